"""The sport of a track that names none, where its motion makes it plain.

A wrong guess would put a ride on the runners' leaderboard, so where sports overlap there is none.
"""

from dataclasses import dataclass

import numpy as np

from trodden.analysis.recordings.motion import motion_of
from trodden.domain.arrays import Floats
from trodden.domain.track import Sport, Track
from trodden.kernels.geo import Plane

# Speeds are taken over this long, and there must be this many of them above a standstill.
WINDOW_S = 10.0
LEAST_WINDOWS = 12
STANDING_MPS = 0.5
# A longer track, or a sparser one, is a location history and no single outing.
LONGEST_S = 24 * 3600.0
SPARSEST_S = 30.0
# Rails do not bend by this much from one window to the next. A car does, between these speeds.
CORNER_RAD = 1.0
CORNER_MPS = (3.0, 12.0)


@dataclass(frozen=True)
class Pace:
    """The speeds are the 10th, 50th, 90th and 98th percentiles of the time in motion."""

    slow_mps: float
    usual_mps: float
    fast_mps: float
    top_mps: float
    # The 90th percentile.
    acceleration_mps2: float
    standing_share: float
    between_fixes_s: float
    turns_corners: bool


def infer_sport(track: Track) -> Sport | None:
    """`walk`, `run`, `ride`, `drive`, or None where it could be several, or something else."""
    if (pace := _pace_of(track)) is None:
        return None
    # Swimmers are slower.
    if 0.9 <= pace.usual_mps <= 1.7 and pace.fast_mps <= 2.1 and pace.top_mps <= 3.2:
        return "walk"
    # Long waits speak of a bus or a train.
    if pace.standing_share > 0.35:
        return None
    # A cyclist who is this slow goes faster downhill, or waits at lights.
    if 2 <= pace.usual_mps <= 4.2 and pace.top_mps <= 5 and pace.standing_share <= 0.1:
        return "run"
    # So do walks between faster parts. Sparse fixes hide how it pulls away and turns.
    if pace.slow_mps < 1.5 or pace.between_fixes_s > WINDOW_S:
        return None
    # Buses and cars in town are no faster, but accelerate and brake harder.
    gentle = pace.acceleration_mps2 <= 0.3
    if 3 <= pace.usual_mps <= 11 and pace.fast_mps >= 6 and pace.top_mps <= 17 and gentle:
        return "ride"
    # The fixes of a train may jump about as if it turned, but then its speed jumps too.
    smooth = pace.acceleration_mps2 <= 0.8
    if pace.fast_mps >= 21 and pace.top_mps <= 55 and pace.turns_corners and smooth:
        return "drive"
    return None


def _pace_of(track: Track) -> Pace | None:
    if track.lon_lat is None or track.time_s is None or len(track) < 2:
        return None
    motion = motion_of(track)
    time_s = track.time_s[motion.kept]
    if not LEAST_WINDOWS * WINDOW_S < time_s[-1] - time_s[0] <= LONGEST_S:
        return None
    moments_s = np.arange(time_s[0], time_s[-1], WINDOW_S)
    speeds = np.diff(np.interp(moments_s, time_s, motion.along_m)) / WINDOW_S
    moving, between_s = speeds > STANDING_MPS, _percentiles(np.diff(time_s), 50)[0]
    if moving.sum() < LEAST_WINDOWS or between_s > SPARSEST_S:
        return None
    slow, usual, fast, top = _percentiles(speeds[moving], 10, 50, 90, 98)
    [acceleration] = _percentiles(np.abs(np.diff(speeds))[moving[1:]] / WINDOW_S, 90)
    places = motion.lon_lat[time_s.searchsorted(moments_s)]
    return Pace(slow, usual, fast, top, acceleration, 1 - moving.mean(), between_s, _turns(places))


def _percentiles(values: Floats, *percents: float) -> list[float]:
    """NumPy's own function would take most of the time that this module needs."""
    ranks = np.linspace(0, 100, len(values))
    return list(map(float, np.interp(percents, ranks, np.sort(values))))


def _turns(lon_lat: Floats) -> bool:
    steps = np.diff(Plane.around(lon_lat).to_xy(lon_lat), axis=0) @ (1, 1j)
    steps = steps[steps != 0]
    brisk = np.digitize(np.abs(steps) / WINDOW_S, CORNER_MPS) == 1
    turns_rad = np.abs(np.angle(steps[1:] / steps[:-1]))
    return bool(((turns_rad > CORNER_RAD) & brisk[1:] & brisk[:-1]).any())
