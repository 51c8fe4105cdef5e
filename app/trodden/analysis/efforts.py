"""Timing tracks on segments, and explaining a miss."""

from collections.abc import Iterable

from trodden.analysis.flags import DURATIONS_S, flag_of
from trodden.domain.arrays import Floats
from trodden.domain.efforts import Effort, Explanation, MissReason
from trodden.domain.errors import InvalidInput, TooLarge
from trodden.domain.track import UNTRAVELLED_SPORTS, Sport, Track
from trodden.kernels.efforts import MAX_SEGMENT_M, Corridor, PreparedTrack
from trodden.kernels.geo import length_m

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
        # The kernel measures on a plane, which stretches a very long line.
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
    return [
        Effort(
            found.start_time_s,
            found.end_time_s - found.start_time_s,
            found.start_index,
            found.end_index,
            found.progress,
            found.jump_quality,
            flag_of(found, corridor.pace(prepared, found, DURATIONS_S), track.ele_m, sport),
        )
        for found in corridor.passes(prepared)
    ]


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
