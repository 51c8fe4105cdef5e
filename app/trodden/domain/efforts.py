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

    `progress` is the share of the segment that it went through. `jump_quality` is the segment's
    length over the sum of that length, the distance travelled outside the corridor, and 100 m for
    each time that the pass left it.
    """

    start_time_s: float
    elapsed_s: float
    # The fixes nearest to the two lines.
    start_index: int
    end_index: int
    # Both run from 0 to 1, and 1 is best.
    progress: float
    jump_quality: float
    # Why its time cannot be trusted, or why no person can have done it, if so.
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
    """

    matched: bool
    reason: Literal["matched", "no_times", "no_positions"] | MissReason
    detail: str
    # The share of the segment that the best attempt went through.
    progress: float = 0.0
    # The place on the segment, and the fix, at which it failed. None where nothing failed there.
    along_m: float | None = None
    lon: float | None = None
    lat: float | None = None
    track_index: int | None = None
    # How far the track was from the start if it missed that, or else from the segment when the
    # attempt was given up.
    offset_m: float | None = None
