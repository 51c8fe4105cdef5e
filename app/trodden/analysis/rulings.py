"""People's rulings on efforts, laid over what the matcher found."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from trodden.analysis.efforts import corridor_of, prepare
from trodden.domain.arrays import Floats
from trodden.domain.efforts import Effort
from trodden.domain.track import Track

# A start time and a duration, in seconds.
Span = tuple[float, float]


class Ruling(NamedTuple):
    """The pass at this time has this flag. If `granted`, it counts even where it does not match."""

    start_time_s: float
    elapsed_s: float
    flag: str | None
    granted: bool


class Ruled(NamedTuple):
    effort: Effort
    flag: str | None
    granted: bool  # only a grant put it there

    @property
    def span(self) -> Span:
        return self.effort.start_time_s, self.effort.elapsed_s


def same_pass(a: Span, b: Span) -> bool:
    """Whether they share half of the shorter one, as they do after an end has been moved."""
    shared_s = min(a[0] + a[1], b[0] + b[1]) - max(a[0], b[0])
    return shared_s >= min(a[1], b[1]) / 2


def with_rulings(
    found: Sequence[Effort], rulings: Sequence[Ruling], line: Floats, track: Track
) -> Iterator[Ruled]:
    """The last ruling on a pass stands."""
    granted: list[Effort] = []
    for ruling in rulings:
        if ruling.granted and not any(_concerns(ruling, effort) for effort in (*found, *granted)):
            granted += _granted(ruling, line, track)
    for index, effort in enumerate((*found, *granted)):
        flags = [ruling.flag for ruling in rulings if _concerns(ruling, effort)]
        yield Ruled(effort, flags[-1] if flags else effort.flag, granted=index >= len(found))


def _concerns(ruling: Ruling, effort: Effort) -> bool:
    return same_pass(ruling[:2], (effort.start_time_s, effort.elapsed_s))


def _granted(ruling: Ruling, line: Floats, track: Track) -> list[Effort]:
    """The effort, unless it has been cropped away."""
    assert track.time_s is not None
    # Stored times are whole milliseconds.
    ends_s = np.round([ruling.start_time_s, ruling.start_time_s + ruling.elapsed_s], 3)
    if ends_s[0] < track.time_s[0] - 1e-3 or ends_s[1] > track.time_s[-1] + 1e-3:
        return []
    indices = np.interp(ends_s, track.time_s, np.arange(len(track)))
    start, end = map(round, indices.tolist())
    fit = corridor_of(line).fit(prepare(track), start, end)
    return [Effort(*ruling[:2], start, end, fit.progress, fit.jump_quality, None)]
