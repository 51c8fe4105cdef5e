"""Flags for efforts at a speed, acceleration or rate of climb that no person can reach."""

import math
from bisect import bisect
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.efforts import Flag
from trodden.domain.track import Sport
from trodden.kernels.efforts import Pace, Pass

DURATIONS_S = (10.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1800.0)


@dataclass(frozen=True)
class Limits:
    """What nobody exceeds in a sport, even with the wind behind them."""

    speeds_mps: tuple[float, ...]  # Held for each of DURATIONS_S, downhill.
    acceleration_mps2: float = math.inf  # Held for eight seconds.
    level_mps: float = math.inf  # Held on level ground, for STEADY_S or more.
    climb_mps: float = math.inf  # Upwards, likewise.

    def speed_mps(self, duration_s: float) -> float:
        """The limit for any duration: that of the longest one that it lasts."""
        return self.speeds_mps[max(0, bisect(DURATIONS_S, duration_s) - 1)]


# World records on the flat average 10.4 m/s over 200 m, 9.3 over 400 m and 6.4 over 10 km.
ON_FOOT = Limits((12.5, 11.0, 10.0, 9.0, 8.5, 8.0, 7.5), acceleration_mps2=3.0)
# Racers touch 130 km/h (36 m/s) on alpine descents, but hardly average 90 km/h for minutes.
ON_AN_EBIKE = Limits(
    (37.0, 31.0, 28.0, 26.0, 24.0, 22.0, 20.0), acceleration_mps2=3.0, level_mps=22.0
)
# Climbing at 1.2 m/s takes 12 W for each kilogram of rider and bike.
ON_A_BIKE = replace(ON_AN_EBIKE, climb_mps=1.2)
# Faster than any road car.
OTHERWISE = Limits((140.0,) * len(DURATIONS_S))
LIMITS: dict[Sport | None, Limits] = {
    "run": ON_FOOT,
    "walk": ON_FOOT,
    "hike": ON_FOOT,
    "ride": ON_A_BIKE,
    "ebike": ON_AN_EBIKE,
}

# In less time than this, elevations are too coarse to judge by, and momentum carries a rider.
STEADY_S = 40.0
# Ground that falls by less than this cannot carry a rider near the limit for level ground.
LEVEL_GRADE = 0.02
# By how much a receiver's elevation may wander during an effort.
ELEVATION_ERROR_M = 50.0
# Few roads are steeper for long, so a steeper rise is a fault of the altimeter.
STEEPEST_GRADE = 0.25


def flag_of(found: Pass, pace: Pace, ele_m: Floats | None, sport: Sport | None) -> Flag | None:
    """`pace` is the pass's, for DURATIONS_S, and `ele_m` is the whole track's."""
    limits = LIMITS.get(sport, OTHERWISE)
    elapsed_s = found.end_time_s - found.start_time_s
    held = zip(pace.sustained_mps, limits.speeds_mps, strict=True)
    if pace.mean_mps > limits.speed_mps(elapsed_s) or any(speed > top for speed, top in held):
        return "impossible_speed"
    if pace.acceleration_mps2 > limits.acceleration_mps2:
        return "impossible_acceleration"
    if ele_m is None or elapsed_s < STEADY_S:
        return None
    return _terrain_flag(
        ele_m[found.start_index : found.end_index + 1], pace.mean_mps, elapsed_s, limits
    )


def _terrain_flag(ele_m: Floats, speed_mps: float, elapsed_s: float, limits: Limits) -> Flag | None:
    # Elevations that never change are a device's stand-in for having none.
    if speed_mps > limits.level_mps and 0 < np.ptp(ele_m) < LEVEL_GRADE * speed_mps * elapsed_s:
        return "impossible_speed"
    could_climb = speed_mps * STEEPEST_GRADE > limits.climb_mps
    if could_climb and _steady_rise_m(ele_m) - ELEVATION_ERROR_M > limits.climb_mps * elapsed_s:
        return "impossible_climb"
    return None


def _steady_rise_m(ele_m: Floats) -> float:
    """The rise at the median rate of nine parts, which an altimeter's leaps do not change."""
    stride = max(1, (len(ele_m) - 1) // 9)
    heights = ele_m[::stride].tolist()
    rises = [0.0 if math.isnan(b - a) else b - a for a, b in pairwise(heights)]
    return median(rises) * (len(ele_m) - 1) / stride
