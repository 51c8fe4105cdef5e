"""What the library takes for a track or a line: a `Track`, a file, a DataFrame, or rows."""

from collections.abc import Hashable, Iterable, Mapping, Set
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trodden.domain.arrays import Floats
from trodden.domain.errors import InvalidInput
from trodden.domain.lines import checked_line
from trodden.domain.repair import athlete_named
from trodden.domain.track import Track
from trodden.formats.tables.headers import recognise
from trodden.formats.tracks.raw import Hints
from trodden.kernels.geo import steps_m
from trodden.library.read import Source, frame_tracks, is_frame, read

TrackLike = Track | Source | ArrayLike


def as_list(items: Iterable[TrackLike], what: str) -> list[TrackLike]:
    if isinstance(items, Track | str | bytes | PathLike) or is_frame(items):
        raise InvalidInput(f"The {what} must be given as a list.")
    return list(items)


def as_athletes(athletes: Iterable[Hashable] | None, tracks: int) -> list[str | None]:
    if isinstance(athletes, str | bytes | Mapping | Set):
        raise InvalidInput("The athletes must be given as a list, with a name for each track.")
    names = [None] * tracks if athletes is None else list(athletes)
    if len(names) != tracks:
        raise InvalidInput(f"There are {tracks} tracks but {len(names)} athletes.")
    return list(map(athlete_named, names))


def as_track(item: TrackLike, what: str = "The track") -> Track:
    if isinstance(item, str | bytes | PathLike):
        return read(item)
    if isinstance(item, Track):
        return item
    if is_frame(item) and names_its_columns(item):
        track = frame_tracks(item, Hints())[0]
        # Without times a file is a plan, but a frame is just its rows.
        return replace(track, sport=None) if track.sport == "planned" else track
    points = checked_line(item, what)
    return Track(points[:, :2].copy(), ele_m=points[:, 2].copy() if points.shape[1] == 3 else None)


def names_its_columns(frame: Any) -> bool:
    """Otherwise it can only be rows of coordinates, as an array is."""
    titles = list(map(str, frame.columns))
    return len(titles) not in (2, 3) or hasattr(frame, "geometry") or bool(recognise(titles))


def positions_of(frame: Any) -> Any:
    """Each row's longitude and latitude, whatever the order of a DataFrame's columns."""
    found = recognise(list(map(str, frame.columns)))
    if found.keys() >= {"lon", "lat"}:
        return frame.iloc[:, [found["lon"][0].index, found["lat"][0].index]]
    if hasattr(frame, "crs"):
        return (frame.to_crs(4326) if frame.crs else frame).get_coordinates()
    return frame


def as_line(item: TrackLike, what: str = "The line") -> Floats:
    """Rows of longitude and latitude, with the elevation if any. Gaps in that are bridged."""
    track = as_track(item, what)
    lon_lat = checked_line(track.positions(), what)
    if track.ele_m is None or not (known := np.isfinite(track.ele_m)).any():
        return lon_lat
    ele_m, at_m = track.ele_m.copy(), np.append(0, steps_m(lon_lat).cumsum())
    ele_m[~known] = np.interp(at_m[~known], at_m[known], ele_m[known])
    return np.column_stack([lon_lat, ele_m])
