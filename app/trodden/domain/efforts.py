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
    """A timed pass. Times are interpolated at the start and finish lines, and include pauses."""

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
    """Whether a track has an effort on a segment, and where its best attempt came to an end."""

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
