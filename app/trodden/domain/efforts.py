"""Efforts, and accounts of why a track has one on a segment or has none."""

from dataclasses import dataclass
from typing import Literal

Flag = Literal[
    "impossible_speed",
    "impossible_acceleration",
    "impossible_climb",
    "clock_changed",
    "imprecise_times",
]

MissReason = Literal[
    "missed_start",
    "wrong_direction",
    "left_segment",
    "shortcut",
    "turned_back",
    "track_ended",
    "missed_finish",
    "strayed",
    "alongside",
    "unrecorded",
    "crossed",
]


@dataclass(frozen=True, slots=True)
class Effort:
    """A timed pass. Times are interpolated at the start and finish lines, and include pauses.

    Attributes:
        start_index: The fix nearest to the start line, as `end_index` is to the finish.
        progress: The share of the segment that it went through, from 0 to 1.
        jump_quality: From 0 to 1: the segment's length over the sum of that length, the distance
            travelled outside the corridor, and 100 m for each time that the pass left it.
        flag: Why its time cannot be trusted, or why no person can have done it, if so.
    """

    start_time_s: float
    elapsed_s: float
    start_index: int
    end_index: int
    progress: float
    jump_quality: float
    flag: Flag | None = None


@dataclass(frozen=True, slots=True)
class Explanation:
    """Whether a track has an effort on a segment, and where its best attempt came to an end.

    Unless the `reason` is `matched`, `no_times` or `no_positions`, the track:

    - `missed_start`: does not go through the start;
    - `wrong_direction`: goes from the finish to the start, or round a loop the other way;
    - `left_segment`: leaves the line for too long;
    - `shortcut`: gets further along the line than it has travelled, by 5% and 49 m more;
    - `turned_back`: goes back along the line, and does not return;
    - `track_ended`: ends on the way;
    - `missed_finish`: turns away just before the finish;
    - `strayed`: finishes, with less than three quarters of the line;
    - `alongside`: keeps to the corridor's edge;
    - `unrecorded`: has gaps over more than three quarters of the line;
    - `crossed`: moves sideways by more than 70% of a short segment's length.

    Attributes:
        detail: The reason in words.
        progress: The share of the segment that the best attempt went through.
        along_m: The place on the segment at which it failed, as are `lon` and `lat`. None where
            nothing failed there.
        track_index: The fix at which it failed.
        offset_m: How far the track was from the start if it missed that, or else from the segment
            when the attempt was given up.
    """

    matched: bool
    reason: Literal["matched", "no_times", "no_positions"] | MissReason
    detail: str
    progress: float = 0.0
    along_m: float | None = None
    lon: float | None = None
    lat: float | None = None
    track_index: int | None = None
    offset_m: float | None = None
