"""What the library takes for a track or a line: a `Track`, a file, or rows of coordinates."""

from collections.abc import Iterable
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from trodden.domain.arrays import Floats
from trodden.domain.errors import InvalidInput
from trodden.domain.lines import checked_line
from trodden.domain.track import Track
from trodden.library.read import Source, read

TrackLike = Track | Source | ArrayLike


def as_list(items: Iterable[TrackLike], what: str) -> list[TrackLike]:
    if isinstance(items, Track | str | bytes | PathLike):
        raise InvalidInput(f"The {what} must be given as a list.")
    return list(items)


def as_track(item: TrackLike, what: str = "The track") -> Track:
    if isinstance(item, str | bytes | PathLike):
        return read(item)
    if isinstance(item, Track):
        return item
    points = checked_line(item, what)
    return Track(points[:, :2].copy(), ele_m=points[:, 2].copy() if points.shape[1] == 3 else None)


def as_line(item: TrackLike, what: str = "The line") -> Floats:
    """Rows of longitude and latitude, with the elevation if every point has one."""
    track = as_track(item, what)
    lon_lat = checked_line(track.positions(), what)
    if track.ele_m is None or not np.isfinite(track.ele_m).all():
        return lon_lat
    return np.column_stack([lon_lat, track.ele_m])
