"""Timing a track on segments, from files, tracks or arrays."""

from collections.abc import Iterable
from typing import get_args

from trodden.analysis import efforts as analysis
from trodden.domain.efforts import Effort, Explanation
from trodden.domain.errors import InvalidInput
from trodden.domain.track import Sport
from trodden.library.inputs import TrackLike, as_line, as_list, as_track


def find_efforts(
    lines: Iterable[TrackLike], track: TrackLike, sport: Sport | None = None
) -> list[list[Effort]]:
    """For each line, the track's efforts on it, in order of time.

    `sport` decides what is flagged as impossible, and defaults to the track's own. A track with no
    times has no efforts.
    """
    if sport is not None and sport not in get_args(Sport):
        raise InvalidInput(f"`sport` must be one of {', '.join(get_args(Sport))}, not {sport!r}.")
    segments = [as_line(each, f"Line {i}") for i, each in enumerate(as_list(lines, "lines"))]
    return analysis.find_efforts(segments, as_track(track), sport)


def explain_effort(line: TrackLike, track: TrackLike) -> Explanation:
    """Whether the track has an effort on the line, and if not, where and why."""
    return analysis.explain(as_line(line), as_track(track))
