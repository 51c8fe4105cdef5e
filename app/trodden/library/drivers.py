"""Driver profiles and gears from arrays. This module is `trodden.drivers`."""

import operator
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from trodden.analysis.drivers import factors as nmf
from trodden.analysis.drivers import model as models
from trodden.analysis.drivers import profile as profiles
from trodden.analysis.drivers import trips as drives
from trodden.analysis.drivers.gears import Gearbox, gearbox
from trodden.analysis.drivers.model import Model
from trodden.analysis.drivers.profile import Profile
from trodden.domain.arrays import Floats
from trodden.domain.drivers import Driving, Trip
from trodden.domain.errors import InvalidInput
from trodden.kernels.drivers import ACCELERATION_EDGES_MPS2, RPM_EDGES, SPEED_EDGES_MPS
from trodden.library.arrays import numbers, track_of
from trodden.library.inputs import TrackLike, as_track

__all__ = [
    "ACCELERATION_EDGES_MPS2",
    "RPM_EDGES",
    "SPEED_EDGES_MPS",
    "factorise",
    "gears",
    "profile",
    "summarise",
    "train",
    "trip",
]


def trip(
    speed_mps: ArrayLike | None = None,
    time_s: ArrayLike | None = None,
    *,
    rpm: ArrayLike | None = None,
    lon_lat: ArrayLike | None = None,
) -> Trip:
    """One drive's histograms and events, from its speeds or else its positions.

    Args:
        speed_mps: Measured speeds. A NaN is a missing reading.
        time_s: Seconds or dates. Without them there is one reading a second.
        rpm: The engine's speed, which shows the gears.
        lon_lat: Positions, for where the speeds are unknown or miss most of the drive.
    """
    track = track_of(speed_mps=speed_mps, time_s=time_s, rpm=rpm, lon_lat=lon_lat)
    if time_s is None:
        track = replace(track, time_s=np.arange(len(track), dtype=np.float64))
    return summarise(track)


def summarise(track: TrackLike) -> Trip:
    """As `trip`, from a track, a file or a DataFrame."""
    return drives.summarise(as_track(track))


def profile(trips: Trip | Driving | Iterable[Trip], model: Model | None = None) -> Profile:
    """Of one trip, of several together, or of a running total of their `driving`.

    Totals add up: keep `total = total + trip.driving`, and a profile takes the same time however
    many trips are in it. Without a `model`, `factors` and `persona` are None, and `denoised` is
    only smoothed. It needs a minute of driving above 2 m/s.
    """
    if isinstance(trips, Driving):
        return profiles.profile(trips, model)
    totals = [each.driving for each in _listed(trips)]
    if not totals:
        raise InvalidInput("A profile needs at least one trip.", "too_little_driving")
    return profiles.profile(reduce(operator.add, totals), model)


def gears(trips: Trip | Iterable[Trip]) -> Gearbox:
    """Of the one vehicle that made these trips: its transmission, and each gear's shift points.

    With under two minutes in gear, or only one ratio, the transmission is unknown.
    """
    engines = [each.engine for each in _listed(trips) if each.engine is not None]
    return gearbox(reduce(operator.add, engines) if engines else None)


def train(drivers: Collection[Sequence[Trip]], seed: int = 0) -> Model:
    """The denoiser and the factors, from a list of trips for each driver."""
    return models.train(drivers, len(drivers), seed=seed)


def factorise(histograms: ArrayLike, count: int, seed: int = 0) -> tuple[Floats, Floats]:
    """`count` factors of a stack of 2-D histograms, and each histogram's weights on them."""
    stack = numbers(histograms, "histograms")
    if stack.ndim != 3 or not (np.isfinite(stack) & (stack >= 0)).all():
        raise InvalidInput("`histograms` must be a stack of finite, non-negative 2-D arrays.")
    if not stack.any(axis=(1, 2)).all():
        raise InvalidInput("One of the histograms is empty.")
    if not 1 <= count <= len(stack):
        raise InvalidInput(f"`count` must be from 1 to the number of histograms, {len(stack)}.")
    factors = nmf.factorise(stack, count, seed).factors
    return factors, np.array([nmf.weights(histogram, factors) for histogram in stack])


def _listed(trips: Trip | Iterable[Trip]) -> Iterable[Trip]:
    return [trips] if isinstance(trips, Trip) else trips
