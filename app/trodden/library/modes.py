"""Trips, legs and transport modes, with no labelled data. This is `trodden.modes`."""

import io
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trodden.analysis.modes.functions import FUNCTIONS, LabellingFunction, labelling_function
from trodden.analysis.modes.legs import find_legs
from trodden.analysis.modes.model import DEFAULT_METHOD, Method, ModeModel
from trodden.analysis.modes.report import report
from trodden.analysis.modes.transit import TransitMap
from trodden.domain.errors import InvalidInput
from trodden.domain.modes import MODES, Correction, Features, Leg, Stop
from trodden.domain.track import PHONE_ACTIVITIES, Track
from trodden.formats import stops

__all__ = [
    "FUNCTIONS",
    "MODES",
    "Correction",
    "Features",
    "Leg",
    "ModeModel",
    "Stop",
    "TransitMap",
    "by_fix",
    "labelling_function",
    "legs",
    "read_stops",
    "report",
    "track",
    "train",
]

_UNTRAINED = ModeModel.untrained()


def track(
    lon_lat: ArrayLike,
    time_s: ArrayLike,
    *,
    speed_mps: ArrayLike | None = None,
    accuracy_m: ArrayLike | None = None,
    phone_activity: Iterable[str | None] | None = None,
) -> Track:
    """A track from arrays with a row for each fix. A missing reading is NaN, None or ""."""
    codes = {name: float(code) for code, name in enumerate(PHONE_ACTIVITIES)}
    guesses = None if phone_activity is None else [codes.get(a or "", 0) for a in phone_activity]
    given = {"speed_mps": speed_mps, "accuracy_m": accuracy_m, "phone_activity": guesses}
    try:
        places, times = np.ascontiguousarray(lon_lat, np.float64), np.asarray(time_s, np.float64)
        channels = {k: np.asarray(v, np.float64) for k, v in given.items() if v is not None}
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"Positions, times and readings must be numbers: {error}") from None
    if np.asarray(time_s).dtype.kind == "M":
        times = (np.asarray(time_s) - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    shapes = {times.shape, *(channel.shape for channel in channels.values())}
    if places.shape != (times.size, 2) or shapes != {(times.size,)}:
        raise InvalidInput("`lon_lat` must have the shape (n, 2), and the other arrays (n,).")
    if not (np.abs(places) <= (180, 90)).all():
        raise InvalidInput("`lon_lat` must hold longitudes and latitudes, in that order.")
    if not np.isfinite(times).all() or (np.diff(times) < 0).any():
        raise InvalidInput("`time_s` must be finite, and must never fall.")
    return Track(places, times, channels=channels)


def legs(
    track: Track,
    *,
    transit: TransitMap | None = None,
    model: ModeModel | None = None,
    corrections: Iterable[Correction] = (),
) -> list[Leg]:
    """The track's legs in order. Stays lie between trips, and belong to no leg."""
    return find_legs(track, model or _UNTRAINED, transit, corrections)


def by_fix(track: Track, found: Iterable[Leg]) -> NDArray[np.str_]:
    """The mode of each fix, and "" during stays."""
    modes = np.full(len(track), "", "U5")
    for leg in found:
        modes[leg.start_index : leg.end_index + 1] = leg.mode
    return modes


def train(
    tracks: Iterable[Track],
    *,
    transit: TransitMap | None = None,
    functions: Sequence[LabellingFunction] = FUNCTIONS,
    method: Method = DEFAULT_METHOD,
) -> ModeModel:
    """Learn how far to trust each function, and train the end models on the result."""
    untrained = ModeModel.untrained(functions)
    features = [leg.features for each in tracks for leg in find_legs(each, untrained, transit)]
    return ModeModel.fit(features, functions, method)


def read_stops(source: str | PathLike[str] | bytes) -> list[Stop]:
    """From a GTFS zip, or CSV with `lon,lat,kind,name`."""
    with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
        return stops.read_stops(file)
