"""Flags for efforts whose time cannot be trusted, or that no person can have done."""

import math
from bisect import bisect
from dataclasses import dataclass, replace

import numpy as np

from trodden.analysis.recordings.motion import Motion
from trodden.domain.arrays import Floats
from trodden.domain.efforts import Flag
from trodden.domain.track import Sport, Track
from trodden.kernels.efforts import Demand, Pace, Pass

DURATIONS_S = (10.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1800.0)
# By how much a rise may be overstated, by a wandering elevation or by the speed carried into it.
RISE_ERROR_M = 25.0
# Within an effort, elevations are too rough to judge a shorter stretch by.
STEADY_S = 120.0
# A time that may be wrong by more than both of these cannot be ranked.
TIME_ERROR_S = 2.0
TIME_ERROR_SHARE = 0.01


@dataclass(frozen=True)
class Limits:
    """What nobody exceeds in a sport, even with the wind behind them."""

    # Held for each of DURATIONS_S, on any slope.
    speeds_mps: tuple[float, ...]
    # Held for six seconds.
    acceleration_mps2: float = math.inf
    # What speed and climbing take together: watts for each kilogram, or a speed on the flat.
    demand: Demand = Demand(0, 0, 0, 0)  # noqa: RUF009  (it is immutable)
    # The most of it that can be held for t seconds is critical + reserve / (t + lag_s): the
    # critical power model with three parameters.
    critical: float = math.inf
    reserve: float = 0.0
    lag_s: float = 0.0

    def speed_mps(self, duration_s: float) -> float:
        """The limit for any duration: that of the longest one that it lasts."""
        return self.speeds_mps[max(0, bisect(DURATIONS_S, duration_s) - 1)]

    def capacity(self, duration_s: float) -> float:
        """The greatest demand for so long, with room for an overstated rise."""
        held = self.critical + self.reserve / (duration_s + self.lag_s)
        return held + self.demand.per_climb * RISE_ERROR_M / duration_s


def _cycling(bike_kg: float) -> Demand:
    """For a rider of 70 kg on good tyres, with the drag that is left in a bunch or a tailwind."""
    rider_kg, rolling, drag_area_m2, air_kg_m3 = 70, 0.004, 0.12, 1.15
    weight = 9.81 * (rider_kg + bike_kg) / rider_kg
    return Demand(rolling * weight, air_kg_m3 * drag_area_m2 / 2 / rider_kg, weight, steepest=0.3)


# A metre up takes a runner as long as six on the flat. The curve lies about 8% above the world
# records, which average 10.4 m/s over 200 m, 7.3 over 1,500 m and 6.4 over 10 km.
ON_FOOT = Limits(
    speeds_mps=(12.5, 11.0, 10.0, 9.0, 8.5, 8.0, 7.5),
    acceleration_mps2=3.0,
    demand=Demand(per_speed=1, per_speed_cubed=0, per_climb=6, steepest=1),
    critical=6.7,
    reserve=310.0,
    lag_s=50.0,
)
# Racers touch 130 km/h (36 m/s) on alpine descents, but hardly average 90 km/h for minutes. The
# best hold about 11.5 W/kg for a minute, 7.7 for five, and under 7 for forty.
ON_A_BIKE = Limits(
    speeds_mps=(37.0, 31.0, 28.0, 26.0, 24.0, 22.0, 20.0),
    acceleration_mps2=3.0,
    demand=_cycling(bike_kg=7),
    critical=6.9,
    reserve=450.0,
    lag_s=18.0,
)
# A motor adds about 500 W.
ON_AN_EBIKE = replace(ON_A_BIKE, demand=_cycling(bike_kg=20), critical=ON_A_BIKE.critical + 7)
# Faster than any road car.
OTHERWISE = Limits((140.0,) * len(DURATIONS_S), lag_s=1.0)
LIMITS: dict[Sport, Limits] = {
    "run": ON_FOOT,
    "walk": ON_FOOT,
    "hike": ON_FOOT,
    "ride": ON_A_BIKE,
    "ebike": ON_AN_EBIKE,
}


def limits_of(sport: Sport | None) -> Limits:
    return LIMITS.get(sport, OTHERWISE) if sport else OTHERWISE


def clock_flag(found: Pass, track: Track, motion: Motion) -> Flag | None:
    first, last = math.floor(found.start), math.ceil(found.end)
    if len(steps := motion.clock_steps) and ((first < steps) & (steps <= last)).any():
        return "clock_changed"
    if (errors_s := track.channels.get("time_error_s")) is not None:
        at_the_lines_s = np.nan_to_num(errors_s[[first, first + 1, last - 1, last]]).max()
        elapsed_s = found.end_time_s - found.start_time_s
        if at_the_lines_s > max(TIME_ERROR_S, TIME_ERROR_SHARE * elapsed_s):
            return "imprecise_times"
    return None


def pace_flag(found: Pass, pace: Pace, line: Floats, limits: Limits) -> Flag | None:
    """`pace` is the pass's, for DURATIONS_S and the demand of these limits."""
    elapsed_s, mean_mps = found.end_time_s - found.start_time_s, pace.mean_mps
    if mean_mps > limits.speed_mps(elapsed_s) or any(
        speed > top for speed, top in zip(pace.sustained_mps, limits.speeds_mps, strict=False)
    ):
        return "impossible_speed"
    if pace.acceleration_mps2 > limits.acceleration_mps2:
        return "impossible_acceleration"
    if math.isnan(rise_m := _least_rise_m(pace, line)):
        return None
    stretches = zip(DURATIONS_S, pace.sustained_demand, strict=False)
    if limits.demand.of(mean_mps, rise_m / elapsed_s) > limits.capacity(elapsed_s) or any(
        held_s >= STEADY_S and demand > limits.capacity(held_s) for held_s, demand in stretches
    ):
        return "impossible_climb" if rise_m > RISE_ERROR_M else "impossible_speed"
    return None


def _least_rise_m(pace: Pace, line: Floats) -> float:
    """By the track's elevations or the segment's, whichever favours the athlete; or NaN."""
    # Planners that have no elevations write the same one throughout.
    if line.shape[1] < 3 or line[-1, 2] == line[0, 2]:
        return pace.rise_m
    return float(np.fmin(pace.rise_m, line[-1, 2] - line[0, 2]))
