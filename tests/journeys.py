"""Roads and journeys drawn in metres, for the tests of the segment matcher."""

from dataclasses import replace

import numpy as np

from trodden.analysis.efforts import explain, find_efforts
from trodden.domain.track import Track
from trodden.kernels.geo import along_m, resample
from trodden.simulate.tracks import FOOTHILLS, MAY_MORNING_S, drift, winding_road

SPEED_MPS = 8.0


def path(*corners):
    return np.vstack(corners).astype(float)


def with_run_in(xy, length_m=200):
    """The line, carried straight on at both ends."""
    ends = [xy[0] - xy[1], xy[-1] - xy[-2]]
    before, after = (length_m * end / np.hypot(*end) for end in ends)
    return path(xy[0] + before, xy, xy[-1] + after)


def road(length_m, seed=0):
    return winding_road(np.random.default_rng(seed), length_m)


def switchbacks(legs, leg_m, apart_m):
    """Legs that run east and west by turns, each further north."""
    ends = [(0, leg_m), (leg_m, 0)]
    return path(*[(x, leg * apart_m) for leg in range(legs) for x in ends[leg % 2]])


def circuit(length_m, laps=1.0, from_lap=0.0):
    """Anticlockwise round a circle, on which whole laps begin and end at (0, 0)."""
    turn = 2 * np.pi * (from_lap + np.linspace(0, laps, int(72 * laps) + 1))
    return length_m / (2 * np.pi) * np.column_stack([np.sin(turn), 1 - np.cos(turn)])


def fine(xy):
    return resample(xy, 5.0)


def journey(xy, *, stops=(), speed_mps=SPEED_MPS, every_s=1, noise_m=3, seed=0, plane=FOOTHILLS):
    """A track along `xy`, which stands still for each (metres along, seconds) in `stops`."""
    rng = np.random.default_rng(seed)
    along = along_m(xy)
    marks = np.array([0, *np.repeat([at for at, _ in stops], 2), along[-1]])
    stood = np.repeat(np.cumsum([0, *[seconds for _, seconds in stops]]), 2)
    times = marks / speed_mps + stood
    time_s = np.concatenate(
        [[0], np.arange(rng.uniform(0, every_s), times[-1], every_s), times[-1:]]
    )
    reached = np.interp(time_s, times, marks)
    fixes = [
        np.interp(reached, along, axis) + noise_m * drift(rng, len(time_s), 30 / every_s)
        for axis in xy.T
    ]
    return Track(plane.to_lon_lat(np.column_stack(fixes)), MAY_MORNING_S + time_s)


def without(track, from_s, to_s):
    """The track, less the fixes between two times from its start."""
    since = track.time_s - track.time_s[0]
    kept = (since <= from_s) | (since >= to_s)
    return Track(track.lon_lat[kept], track.time_s[kept])


def displaced(track, fixes, by_m):
    xy = FOOTHILLS.to_xy(track.lon_lat)
    xy[fixes] += by_m
    return replace(track, lon_lat=FOOTHILLS.to_lon_lat(xy))


def efforts(xy, track, sport="ride"):
    return find_efforts([FOOTHILLS.to_lon_lat(xy)], track, sport)[0]


def times_s(xy, track):
    return [effort.elapsed_s for effort in efforts(xy, track)]


def ideal_s(xy):
    return along_m(xy)[-1] / SPEED_MPS


def why(xy, track):
    return explain(FOOTHILLS.to_lon_lat(xy), track)
