"""Timing tracks on segments, flagging what no person can do, and explaining a miss."""

import math
from bisect import bisect
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.efforts import Effort, Explanation, Flag, MissReason
from trodden.domain.errors import InvalidInput, TooLarge
from trodden.domain.track import UNTRAVELLED_SPORTS, Sport, Track
from trodden.kernels.efforts import MAX_SEGMENT_M, Corridor, Pass, PreparedTrack
from trodden.kernels.geo import length_m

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

SENTENCES: dict[MissReason, str] = {
    "missed_start": "The track does not go through the start: it comes no nearer than {offset}.",
    "wrong_direction": "The track follows the segment the wrong way, from its finish to its start.",
    "left_segment": "The track leaves the segment after {along} of {length}, for too long.",
    "shortcut": "The track cuts off part of the segment, which shows after {along} of {length}.",
    "turned_back": "The track turns back after {along} of {length}.",
    "track_ended": "The recording ends before the finish, having reached {along} of {length}.",
    "missed_finish": "The track turns away just before the finish.",
    "strayed": "The track reaches the finish, but keeps to only {progress:.0%} of the segment.",
    "alongside": "The track runs beside the segment rather than on it.",
    "unrecorded": "The recording has no fixes for most of the segment.",
    "crossed": "The track crosses the segment at an angle, rather than following it.",
}


def find_efforts(
    lines: Iterable[Floats], track: Track, sport: Sport | None = None
) -> list[list[Effort]]:
    """For each line, the track's efforts on it, in order. `sport` defaults to the track's own."""
    prepared = _prepare(track)
    return [_efforts(_corridor(line), prepared, track, sport) for line in lines]


def find_efforts_along(
    line: Floats, tracks: Iterable[Track], sport: Sport | None = None
) -> list[list[Effort]]:
    """For each track, its efforts on the line, in order. `sport` defaults to each track's own."""
    corridor = _corridor(line)
    return [_efforts(corridor, _prepare(track), track, sport) for track in tracks]


def explain(line: Floats, track: Track) -> Explanation:
    """Whether the track has an effort on the line, and if not, where and why."""
    return explain_each([line], track)[0]


def explain_each(lines: Iterable[Floats], track: Track) -> list[Explanation]:
    """`explain` for many lines, which prepares the track only once."""
    if track.lon_lat is None or len(track) == 0:
        return [Explanation(False, "no_positions", "The track has no positions.") for _ in lines]
    prepared = PreparedTrack(track.lon_lat, track.time_s)
    return [_explain(_corridor(line), prepared, track.time_s is not None) for line in lines]


def shares_followed(lines: Iterable[Floats], track: Track) -> list[float]:
    """The share of each line that the track goes along, before and after any fault."""
    prepared = PreparedTrack(track.positions(), track.time_s)
    return [_corridor(line).fit(prepared).progress for line in lines]


def _corridor(line: Floats) -> Corridor:
    try:
        return Corridor(line[:, :2])
    except ValueError as error:
        if length_m(line[:, :2]) > MAX_SEGMENT_M / 2:
            raise TooLarge(f"A segment can be at most {MAX_SEGMENT_M / 1000:,.0f} km.") from error
        raise InvalidInput("A segment needs two different points.", "invalid_geometry") from error


def _prepare(track: Track) -> PreparedTrack | None:
    if track.lon_lat is None or track.time_s is None:
        return None
    return PreparedTrack(track.lon_lat, track.time_s)


def _efforts(
    corridor: Corridor, prepared: PreparedTrack | None, track: Track, sport: Sport | None
) -> list[Effort]:
    sport = sport or track.sport
    if prepared is None or sport in UNTRAVELLED_SPORTS:
        return []
    limits = LIMITS.get(sport, OTHERWISE)
    return [
        Effort(
            found.start_time_s,
            found.end_time_s - found.start_time_s,
            found.start_index,
            found.end_index,
            found.progress,
            found.jump_quality,
            _flag(corridor, prepared, found, track.ele_m, limits),
        )
        for found in corridor.passes(prepared)
    ]


def _flag(
    corridor: Corridor, prepared: PreparedTrack, found: Pass, ele_m: Floats | None, limits: Limits
) -> Flag | None:
    pace = corridor.pace(prepared, found, DURATIONS_S)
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


def _explain(corridor: Corridor, prepared: PreparedTrack, timed: bool) -> Explanation:
    if passes := corridor.passes(prepared):
        progress = max(found.progress for found in passes)
        if not timed:
            detail = "The track follows the segment, but has no times."
            return Explanation(False, "no_times", detail, progress)
        often = "once" if len(passes) == 1 else f"{len(passes)} times"
        detail = f"The track follows the segment from start to finish {often}."
        return Explanation(True, "matched", detail, progress)
    miss = corridor.miss(prepared)
    detail = SENTENCES[miss.reason].format(
        along=f"{miss.along_m:,.0f} m",
        length=f"{corridor.length_m:,.0f} m",
        offset=f"{miss.offset_m:,.0f} m",
        progress=miss.progress,
    )
    lon, lat = corridor.place_at(miss.along_m)
    where = (miss.along_m, lon, lat, miss.track_index, miss.offset_m)
    return Explanation(False, miss.reason, detail, miss.progress, *where)
