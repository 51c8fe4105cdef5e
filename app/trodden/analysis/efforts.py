"""Timing tracks on segments, and explaining a miss."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from numbers import Real
from typing import NamedTuple, Self

import numpy as np

from trodden.analysis.flags import DURATIONS_S, Limits, clock_flag, limits_of, pace_flag
from trodden.analysis.recordings.motion import Motion, motion_of
from trodden.domain.arrays import Floats
from trodden.domain.efforts import Effort, Explanation, MissReason
from trodden.domain.errors import InvalidInput, TooLarge
from trodden.domain.track import UNTRAVELLED_SPORTS, Sport, Track
from trodden.kernels.efforts import CORRIDOR_M, MAX_SEGMENT_M, Corridor, PreparedTrack
from trodden.kernels.geo import DEGREE_M, Plane, length_m

# A segment may have a narrower corridor than usual, but no receiver keeps within less than this.
MIN_CORRIDOR_M = 5.0
# So many fixes before and after those near a line are enough for the recording model to judge by.
CONTEXT_FIXES = 100
# For more lines than this, to find those fixes takes longer than it saves.
FEW_LINES = 8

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
    lines: Iterable[Floats],
    track: Track,
    sport: Sport | None = None,
    corridors_m: Iterable[float] | None = None,
) -> list[list[Effort]]:
    """For each line, the track's efforts on it, in order. `sport` defaults to the track's own."""
    lines = list(lines)
    few = 0 < len(lines) <= FEW_LINES
    first, near = _part_near(track, [_Disc.around(line) for line in lines]) if few else (0, track)
    timed = _timed(near, sport)
    return [
        _efforts(line, corridor_of(line, width_m), timed, first)
        for line, width_m in zip(lines, corridors_m or repeat(CORRIDOR_M), strict=False)
    ]


def find_efforts_along(
    line: Floats,
    tracks: Iterable[Track],
    sport: Sport | None = None,
    corridor_m: float = CORRIDOR_M,
) -> list[list[Effort]]:
    """For each track, its efforts on the line, in order. `sport` defaults to each track's own."""
    corridor = corridor_of(line, corridor_m)
    disc = _Disc.around(line)
    found = []
    for track in tracks:
        first, near = _part_near(track, [disc])
        found.append(_efforts(line, corridor, _timed(near, sport), first))
    return found


def explain(line: Floats, track: Track, corridor_m: float = CORRIDOR_M) -> Explanation:
    """Whether the track has an effort on the line, and if not, where and why."""
    return explain_each([line], track, [corridor_m])[0]


def explain_each(
    lines: Iterable[Floats], track: Track, corridors_m: Iterable[float]
) -> list[Explanation]:
    """`explain` for many lines, which prepares the track only once."""
    if track.lon_lat is None or len(track) == 0:
        return [Explanation(False, "no_positions", "The track has no positions.") for _ in lines]
    prepared = prepare(track)
    return [
        _explain(corridor_of(line, width_m), prepared, track.time_s is not None)
        for line, width_m in zip(lines, corridors_m, strict=True)
    ]


def shares_followed(lines: Iterable[Floats], track: Track) -> list[float]:
    """The share of each line that the track goes along, before and after any fault."""
    prepared = prepare(track)
    return [corridor_of(line).fit(prepared).progress for line in lines]


def corridor_of(line: Floats, corridor_m: float = CORRIDOR_M) -> Corridor:
    if not (isinstance(corridor_m, Real) and MIN_CORRIDOR_M <= corridor_m <= CORRIDOR_M):
        raise InvalidInput(
            f"`corridor_m` must be from {MIN_CORRIDOR_M:g} to {CORRIDOR_M:g}, not {corridor_m!r}."
        )
    try:
        return Corridor(line[:, :2], corridor_m)
    except ValueError as error:
        # The kernel measures on a plane, which stretches a very long line.
        if length_m(line[:, :2]) > MAX_SEGMENT_M / 2:
            raise TooLarge(f"A segment can be at most {MAX_SEGMENT_M / 1000:,.0f} km.") from error
        raise InvalidInput("A segment needs two different points.", "invalid_geometry") from error


def prepare(track: Track, sport: Sport | None = None) -> PreparedTrack:
    """The track's real fixes, for the matcher. It must have positions."""
    motion = motion_of(track, sport)
    return PreparedTrack.of_motion(
        track.positions(), track.time_s, motion.kept, motion.lon_lat, motion.steps
    )


class _Disc(NamedTuple):
    """It holds a line's corridor, and is centred on its plane."""

    plane: Plane
    radius_m: float

    @classmethod
    def around(cls, line: Floats) -> Self:
        plane = Plane.around(line[:, :2])
        return cls(plane, float(np.hypot(*plane.to_xy(line[:, :2]).T).max()) + CORRIDOR_M)


def _part_near(track: Track, discs: Sequence[_Disc]) -> tuple[int, Track]:
    """Most of a long recording is elsewhere, and its motion would take most of the time.

    Also gives the index of the part's first fix.
    """
    if track.lon_lat is None or len(track) <= 10 * CONTEXT_FIXES:
        return 0, track
    # A step may go by the line with both its fixes far away.
    longest_step_m = 2 * DEGREE_M * float(np.abs(np.diff(track.lon_lat, axis=0)).max())
    ranges = [plane.range_near(track.lon_lat, radius + longest_step_m) for plane, radius in discs]
    ends = [end for start, stop in ranges if start < stop for end in (start, stop)] or [0]
    first, stop = max(0, min(ends) - CONTEXT_FIXES), min(len(track), max(ends) + CONTEXT_FIXES)
    # The whole track's motion may be known already.
    if stop - first > len(track) / 2:
        return 0, track
    return first, track.taken(np.arange(first, stop))


class _Timed(NamedTuple):
    """A track that can have efforts, with what all of them need."""

    track: Track
    motion: Motion
    prepared: PreparedTrack
    limits: Limits


def _timed(track: Track, sport: Sport | None) -> _Timed | None:
    sport = sport or track.sport
    if track.lon_lat is None or track.time_s is None or sport in UNTRAVELLED_SPORTS:
        return None
    return _Timed(track, motion_of(track, sport), prepare(track, sport), limits_of(sport))


def _efforts(
    line: Floats, corridor: Corridor, timed: _Timed | None, first: int = 0
) -> list[Effort]:
    if timed is None:
        return []
    track, motion, prepared, limits = timed
    efforts = []
    for found in corridor.passes(prepared):
        pace = corridor.pace(prepared, found, track.ele_m, limits.demand, DURATIONS_S)
        flag = clock_flag(found, track, motion) or pace_flag(found, pace, line, limits)
        span = found.start_time_s, found.end_time_s - found.start_time_s
        fixes = first + found.start_index, first + found.end_index
        efforts.append(Effort(*span, *fixes, found.progress, found.jump_quality, flag))
    return efforts


def _spoken(metres: float) -> str:
    return f"{metres:,.0f} m" if metres < 10_000 else f"{metres / 1000:,.1f} km"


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
        along=_spoken(miss.along_m),
        length=_spoken(corridor.length_m),
        offset=_spoken(miss.offset_m),
        progress=miss.progress,
    )
    lon, lat = corridor.place_at(miss.along_m)
    where = (miss.along_m, lon, lat, miss.track_index, miss.offset_m)
    return Explanation(False, miss.reason, detail, miss.progress, *where)
