"""The fastest stretch of a recording over each of the usual distances."""

from dataclasses import dataclass

import numpy as np

from trodden.analysis.flags import TIME_ERROR_S, TIME_ERROR_SHARE, Limits, limits_of
from trodden.analysis.recordings.motion import motion_of
from trodden.domain.arrays import Bools, Floats
from trodden.domain.track import Sport, Track

_ON_FOOT_M = (400.0, 1000.0, 1609.344, 5000.0, 10_000.0, 21_097.5, 42_195.0)
_ON_A_BIKE_M = (1000.0, 5000.0, 10_000.0, 20_000.0, 40_000.0, 50_000.0, 100_000.0, 160_934.4)
DISTANCES_M: dict[Sport, tuple[float, ...]] = {
    "run": _ON_FOOT_M,
    "walk": _ON_FOOT_M,
    "hike": _ON_FOOT_M,
    "ride": _ON_A_BIKE_M,
    "ebike": _ON_A_BIKE_M,
}
# A stretch of one of these durations that nobody could do was spent in a vehicle.
JUDGED_OVER_S = (30.0, 120.0, 600.0)
# A step that cannot count is given this duration, so that no best time includes it.
NEVER_S = 1e9


@dataclass(frozen=True)
class BestTime:
    distance_m: float
    elapsed_s: float
    start_time_s: float
    start_index: int
    end_index: int


def best_times(track: Track, sport: Sport) -> list[BestTime]:
    """By the recording's own distance, to which spikes, jitter and leaps add nothing.

    Stops count. No stretch spans a change of the clock, or a speed that nobody can hold.
    """
    if sport not in DISTANCES_M or track.lon_lat is None or track.time_s is None:
        return []
    motion, limits = motion_of(track, sport), limits_of(sport)
    if not (distances_m := [each for each in DISTANCES_M[sport] if each <= motion.distance_m]):
        return []
    along_m, time_s = motion.along_m, track.time_s[motion.kept]
    barred = _too_fast(along_m, time_s, limits)
    barred |= np.diff(motion.clock_steps.searchsorted(motion.kept, "right")) > 0
    clock_s = np.append(0, np.cumsum(np.where(barred, NEVER_S, np.diff(time_s))))
    errors_s = np.nan_to_num(track.channels.get("time_error_s", np.zeros(len(track))))
    found = []
    for distance_m in distances_m:
        start_m, elapsed_s = _fastest(along_m, clock_s, distance_m)
        first = max(0, int(along_m.searchsorted(start_m, "right")) - 1)
        last = min(len(along_m) - 1, int(along_m.searchsorted(start_m + distance_m)))
        ends = motion.kept[[first, last]]
        possible = distance_m / limits.speed_mps(elapsed_s) <= elapsed_s
        certain = errors_s[ends].max() <= max(TIME_ERROR_S, TIME_ERROR_SHARE * elapsed_s)
        if possible and certain and not barred[first:last].any():
            start_s = float(np.interp(start_m, along_m, time_s))
            found.append(BestTime(distance_m, round(elapsed_s, 1), start_s, *ends.tolist()))
    return found


def _too_fast(along_m: Floats, time_s: Floats, limits: Limits) -> Bools:
    """For each step, whether it lies in a stretch that is beyond the limits."""
    covered_until_s = np.full(len(time_s), -np.inf)
    for held_s in JUDGED_OVER_S:
        gone_m = np.interp(time_s + held_s, time_s, along_m) - along_m
        beyond = gone_m > limits.speed_mps(held_s) * held_s
        covered_until_s[beyond] = time_s[beyond] + held_s
    return (np.maximum.accumulate(covered_until_s) > time_s)[:-1]


def _fastest(along_m: Floats, clock_s: Floats, distance_m: float) -> tuple[float, float]:
    """Where it starts and how long it takes. One of its ends is at a fix."""
    stop = max(1, int(along_m.searchsorted(along_m[-1] - distance_m, "right")))
    first = along_m.searchsorted(distance_m)
    onwards_s = np.interp(along_m[:stop] + distance_m, along_m, clock_s) - clock_s[:stop]
    backwards_s = clock_s[first:] - np.interp(along_m[first:] - distance_m, along_m, clock_s)
    start, end = onwards_s.argmin(), backwards_s.argmin()
    if onwards_s[start] <= backwards_s[end]:
        return float(along_m[start]), float(onwards_s[start])
    return float(along_m[first + end] - distance_m), float(backwards_s[end])
