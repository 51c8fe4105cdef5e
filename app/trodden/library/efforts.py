"""Timing a track on segments, from files, tracks or arrays."""

from collections.abc import Iterable
from typing import get_args

from trodden.analysis import efforts as analysis
from trodden.domain.efforts import Effort, Explanation
from trodden.domain.errors import InvalidInput
from trodden.domain.track import Sport
from trodden.kernels.efforts import CORRIDOR_M
from trodden.library.inputs import TrackLike, as_line, as_list, as_track


def find_efforts(
    lines: Iterable[TrackLike],
    track: TrackLike,
    sport: Sport | None = None,
    *,
    corridor_m: float | Iterable[float] = CORRIDOR_M,
) -> list[list[Effort]]:
    """For each line, the track's efforts on it, in order of time. A track with no times has none.

    Args:
        sport: Decides what is flagged as impossible. By default, the track's own.
        corridor_m: How far a pass may be from a line, from 5 to 35 m to each side. Give one number
            for all lines, or one for each.
    """
    if sport is not None and sport not in get_args(Sport):
        raise InvalidInput(f"`sport` must be one of {', '.join(get_args(Sport))}, not {sport!r}.")
    segments = [as_line(each, f"Line {i}") for i, each in enumerate(as_list(lines, "lines"))]
    widths_m = (
        list(corridor_m) if isinstance(corridor_m, Iterable) else [corridor_m] * len(segments)
    )
    if len(widths_m) != len(segments):
        raise InvalidInput("`corridor_m` must be one number, or have one for each line.")
    return analysis.find_efforts(segments, as_track(track), sport, widths_m)


def explain_effort(
    line: TrackLike, track: TrackLike, *, corridor_m: float = CORRIDOR_M
) -> Explanation:
    """Whether the track has an effort on the line, and if not, where and why."""
    return analysis.explain(as_line(line), as_track(track), corridor_m)
