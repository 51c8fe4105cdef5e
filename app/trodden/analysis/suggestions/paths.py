"""What is kept of an activity: evenly spaced points, away from places that could be a home."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from trodden.analysis.geometry.polylines import points_at, runs, smoothed
from trodden.analysis.maps.courses import ZONE_MARGIN_M, pieces_of
from trodden.analysis.privacy import outside
from trodden.domain.arrays import Floats
from trodden.domain.track import Track
from trodden.kernels.geo import Plane, steps_m

STEP_M = 10.0
# Across a longer step between two fixes, the way that was taken is unknown.
MAX_STEP_M = 400.0
# Recordings start and stop at people's doors, so this much is left off each end.
DOORSTEP_M = 200.0
# A shorter segment is timed mostly by GPS noise.
MIN_LENGTH_M = 300.0

# A climb rises this much, at this mean grade or more.
MIN_RISE_M = 30.0
MIN_GRADE = 0.03
# It starts and ends where the road flattens to this, and goes on through a dip this deep.
FOOT_GRADE = 0.02
MAX_DIP_M = 15.0
ELEVATION_BLUR_M = 40.0


@dataclass(frozen=True, eq=False)
class Path:
    """An unbroken part of an activity, with a point every STEP_M."""

    activity_id: int
    athlete: str
    lon_lat: Floats
    ele_m: Floats | None


def paths_of(
    activity_id: int, athlete: str, track: Track, zones: Floats | Sequence[Floats] = ()
) -> Iterator[Path]:
    """The track between its gaps, without its ends, its spikes and all that is in the zones.

    A zone is a longitude, a latitude and a radius.
    """
    # A doorstep round a home inside a zone could stick out of it, and its rim would give it away.
    doors = outside(track.positions()[[0, -1]], zones, ZONE_MARGIN_M)
    if not (pieces := list(pieces_of(track, activity_id, 0, zones, MAX_STEP_M))):
        return
    alongs = [np.append(0, np.cumsum(steps_m(piece.lon_lat))) for piece in pieces]
    stations = [np.arange(0, along[-1] + 1e-9, STEP_M) for along in alongs]
    lines = list(map(_placed, (piece.lon_lat for piece in pieces), alongs, stations))
    lon_lat = np.vstack(lines)
    usable = np.ones(len(lon_lat), bool)
    for lon, lat in np.array([pieces[0].lon_lat[0], pieces[-1].lon_lat[-1]])[doors].tolist():
        # Only on the way out and in: a circuit may well pass its start again.
        near = _distances_m(lon_lat, lon, lat) < DOORSTEP_M
        usable &= ~(np.logical_and.accumulate(near) | np.logical_and.accumulate(near[::-1])[::-1])
    masks = np.split(usable, np.cumsum([len(line) for line in lines])[:-1])
    for piece, along, at, line, mask in zip(pieces, alongs, stations, lines, masks, strict=True):
        for start, stop in runs(mask).tolist():
            if (stop - start) * STEP_M > MIN_LENGTH_M:
                ele_m = _elevations(piece.ele_m, along, at)
                part = slice(start, stop)
                yield Path(activity_id, athlete, line[part], None if ele_m is None else ele_m[part])


def evened(lon_lat: Floats) -> Floats:
    along = np.concatenate([[0], np.cumsum(steps_m(lon_lat))])
    return _placed(lon_lat, along, np.linspace(0, along[-1], int(along[-1] / STEP_M) + 2))


def _placed(lon_lat: Floats, along: Floats, at: Floats) -> Floats:
    """The points at these distances along a line, which may cross the antimeridian."""
    if np.ptp(lon_lat[:, 0]) < 180:
        return points_at(lon_lat, along, at)
    points = points_at(np.unwrap(lon_lat, period=360, axis=0), along, at)
    points[:, 0] = (points[:, 0] + 180) % 360 - 180
    return points


def _distances_m(lon_lat: Floats, lon: float, lat: float) -> Floats:
    distances: Floats = np.hypot(*Plane(lon, lat).to_xy(lon_lat).T)
    return distances


def _elevations(heights: Floats | None, along: Floats, at: Floats) -> Floats | None:
    """None for few readings."""
    if heights is None or len(at) == 0:
        return None
    known = np.isfinite(heights)
    if known.mean() < 0.5:
        return None
    return smoothed(np.interp(at, along[known], heights[known]), ELEVATION_BLUR_M / STEP_M)


def is_climb(rise_m: float, length_m: float) -> bool:
    return rise_m >= max(MIN_RISE_M, MIN_GRADE * length_m)


def climbs(path: Path) -> Iterator[slice]:
    """From each trough to the next peak, of the height above a road that rises at FOOT_GRADE."""
    if (ele_m := path.ele_m) is None:
        return
    above = ele_m - FOOT_GRADE * STEP_M * np.arange(len(ele_m))
    above = np.append(above, -np.inf)
    turns = np.flatnonzero(np.diff(np.diff(above) > 0)) + 1
    foot = top = 0
    for here in [*turns.tolist(), len(ele_m)]:
        if above[here] > above[top]:
            top = here
        elif above[here] < max(above[foot], above[top] - MAX_DIP_M):
            if is_climb(ele_m[top] - ele_m[foot], (top - foot) * STEP_M):
                yield slice(foot, top + 1)
            foot = top = here
