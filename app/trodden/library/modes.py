"""Trips, legs and transport modes, with no labelled data."""

import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trodden.analysis.modes.functions import (
    FUNCTIONS,
    Graded,
    LabellingFunction,
    labelling_function,
    ramp,
)
from trodden.analysis.modes.legs import find_legs
from trodden.analysis.modes.model import DEFAULT_METHOD, Method, ModeModel, shipped_model
from trodden.analysis.modes.report import report
from trodden.analysis.modes.transit import TransitMap
from trodden.domain.errors import InvalidInput
from trodden.domain.modes import MODES, Correction, Features, Leg, Stop
from trodden.domain.track import PHONE_ACTIVITIES, Track
from trodden.formats.tables import stops
from trodden.library.arrays import track_of
from trodden.library.inputs import TrackLike, as_track

__all__ = [
    "FUNCTIONS",
    "MODES",
    "Correction",
    "Features",
    "Graded",
    "Leg",
    "ModeModel",
    "Stop",
    "TransitMap",
    "by_fix",
    "labelling_function",
    "legs",
    "ramp",
    "read_stops",
    "report",
    "track",
    "train",
]


def track(
    lon_lat: ArrayLike,
    time_s: ArrayLike,
    *,
    ele_m: ArrayLike | None = None,
    speed_mps: ArrayLike | None = None,
    accuracy_m: ArrayLike | None = None,
    phone_activity: Iterable[str | None] | None = None,
) -> Track:
    """A track from arrays with a row for each fix. A missing reading is NaN, None or "".

    Args:
        lon_lat: Longitudes and latitudes in degrees.
        time_s: Seconds since 1970, or since any start.
        ele_m: Elevations, which show how the speed follows the slope.
        speed_mps: The receiver's own speeds.
        accuracy_m: The accuracies that it states.
        phone_activity: The phone's guesses: `still`, `walking`, `running`, `cycling` or
            `automotive`. Any other word counts as no guess.
    """
    codes = {name: float(code) for code, name in enumerate(PHONE_ACTIVITIES)}
    guesses = None if phone_activity is None else [codes.get(a or "", 0) for a in phone_activity]
    channels = {"speed_mps": speed_mps, "accuracy_m": accuracy_m, "phone_activity": guesses}
    return track_of(lon_lat=lon_lat, time_s=time_s, ele_m=ele_m, **channels)


def legs(
    track: TrackLike,
    *,
    transit: TransitMap | None = None,
    model: ModeModel | None = None,
    corrections: Iterable[Correction] = (),
) -> list[Leg]:
    """The track's legs in order. Stays lie between trips, and belong to no leg.

    Args:
        track: A track with positions and times, or a file of one. Its sport, if it has one, is a
            strong vote.
        transit: Stops and ways, which help most in telling cars, buses and trains apart.
        model: One from `train`, in place of the shipped one.
        corrections: Each makes its time one leg of its mode, whatever the model says.
    """
    return find_legs(as_track(track), model or shipped_model(), transit, corrections)


def by_fix(track: TrackLike, found: Iterable[Leg]) -> NDArray[np.str_]:
    """The mode of each of the track's fixes, given its legs, and "" during stays."""
    modes = np.full(len(as_track(track)), "", "U7")
    for leg in found:
        modes[leg.start_index : leg.end_index + 1] = leg.mode
    return modes


def train(
    tracks: Iterable[TrackLike],
    *,
    transit: TransitMap | None = None,
    functions: Sequence[LabellingFunction] = FUNCTIONS,
    method: Method = DEFAULT_METHOD,
    corrections: Mapping[int, Iterable[Correction]] | None = None,
) -> ModeModel:
    """A model fitted to these tracks. It needs no labels, and learns from any that they carry.

    Those are their sports, engine data and phones' guesses, the map, and `corrections`. Keep the
    model with `np.savez(path, **model.to_arrays())` and `ModeModel.from_arrays(np.load(path))`.

    Args:
        tracks: Tracks with positions and times, or files of them.
        transit: Stops and ways. What they show carries over to legs off the map.
        functions: The labelling functions that vote. Add your own to `FUNCTIONS`.
        method: `majority` counts the votes, `label_model` weighs them, and `network` adds the end
            model.
        corrections: For each track that has any, by its position in `tracks`.
    """
    start = replace(ModeModel.untrained(functions), method=method)
    if not isinstance(by_track := corrections or {}, Mapping):
        raise InvalidInput("`corrections` must be a dict from a track's position to its own.")
    found = [
        leg
        for index, each in enumerate(tracks)
        for leg in find_legs(as_track(each), start.stated, transit, by_track.get(index, ()))
    ]
    corrected = [leg.mode if leg.corrected else None for leg in found]
    return start.trained([leg.features for leg in found], corrected)


def read_stops(source: str | PathLike[str] | bytes) -> list[Stop]:
    """The stops for a `TransitMap`, from a GTFS zip, or from CSV with `lon,lat,kind,name`."""
    with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
        return stops.read_stops(file)
