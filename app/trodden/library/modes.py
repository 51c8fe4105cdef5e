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
    channels = {"speed_mps": speed_mps, "accuracy_m": accuracy_m, "phone_activity": guesses}
    return track_of(lon_lat=lon_lat, time_s=time_s, **channels)


def legs(
    track: TrackLike,
    *,
    transit: TransitMap | None = None,
    model: ModeModel | None = None,
    corrections: Iterable[Correction] = (),
) -> list[Leg]:
    """The track's legs in order. Stays lie between trips, and belong to no leg."""
    return find_legs(as_track(track), model or _UNTRAINED, transit, corrections)


def by_fix(track: Track, found: Iterable[Leg]) -> NDArray[np.str_]:
    """The mode of each fix, and "" during stays."""
    modes = np.full(len(track), "", "U5")
    for leg in found:
        modes[leg.start_index : leg.end_index + 1] = leg.mode
    return modes


def train(
    tracks: Iterable[TrackLike],
    *,
    transit: TransitMap | None = None,
    functions: Sequence[LabellingFunction] = FUNCTIONS,
    method: Method = DEFAULT_METHOD,
) -> ModeModel:
    """Learn how far to trust each function, and train the end models on the result."""
    untrained = ModeModel.untrained(functions)
    features = [
        leg.features for each in tracks for leg in find_legs(as_track(each), untrained, transit)
    ]
    return ModeModel.fit(features, functions, method)


def read_stops(source: str | PathLike[str] | bytes) -> list[Stop]:
    """From a GTFS zip, or CSV with `lon,lat,kind,name`."""
    with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
        return stops.read_stops(file)
