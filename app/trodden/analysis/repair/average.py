"""One line from several that run the same way, with no original and no test."""

from collections.abc import Sequence

import numpy as np

from trodden.analysis.geometry.polylines import STEP_M, points_at, simplified
from trodden.analysis.repair.candidates import Averages
from trodden.analysis.repair.parameters import DEFAULTS
from trodden.analysis.repair.passes import digest
from trodden.domain.arrays import Floats
from trodden.domain.errors import InvalidInput, TooLarge
from trodden.domain.repair import AVERAGE_METHODS, AverageMethod
from trodden.kernels import dtw
from trodden.kernels.efforts import MAX_SEGMENT_M
from trodden.kernels.geo import Plane, along_m, length_m, steps_m
from trodden.kernels.repair import Trace


def average(lines: Sequence[Floats], method: AverageMethod = "robust") -> Floats:
    """The average of lines of (lon, lat) rows. It runs the way that most of them run."""
    _check(lines, method)
    ordered = sorted((line[:, :2] for line in lines), key=digest)
    plane = Plane.around(ordered[0])
    oriented = _running_one_way([plane.to_xy(line) for line in ordered])
    traces = [Trace.through(xy, STEP_M) for xy in oriented]
    averages = Averages(traces, np.ones(len(lines)), np.arange(len(lines)), DEFAULTS)
    return plane.to_lon_lat(simplified(averages.line(method, averages.survey.centre)))


def _check(lines: Sequence[Floats], method: str) -> None:
    if method not in AVERAGE_METHODS:
        known = ", ".join(AVERAGE_METHODS)
        raise InvalidInput(f"The method must be one of {known}, not {method!r}.")
    if len(lines) == 0:
        raise InvalidInput("An average needs at least one line.")
    longest_m = max(length_m(line[:, :2]) for line in lines)
    if longest_m > MAX_SEGMENT_M:
        raise TooLarge(
            f"A line is {longest_m / 1000:,.0f} km long, and an average takes at most"
            f" {MAX_SEGMENT_M / 1000:,.0f} km."
        )
    if len(lines) * longest_m > DEFAULTS.max_work_m:
        raise TooLarge(
            f"{len(lines)} lines of up to {longest_m / 1000:,.0f} km are too much to average:"
            f" their number times the longest may be {DEFAULTS.max_work_m / 1000:,.0f} km at most."
        )
    apart_m = steps_m(np.array([line[0, :2] for line in lines])).max(initial=0)
    if apart_m > DEFAULTS.max_apart_m:
        raise InvalidInput(
            f"The lines start up to {apart_m / 1000:,.0f} km apart, so they do not follow one path."
        )


def _running_one_way(lines: list[Floats]) -> list[Floats]:
    outlines = np.array([_outline(line) for line in lines])
    guide = outlines[dtw.medoid(outlines[: DEFAULTS.sample], dtw.EXACT)]
    forward, backward = dtw.distances([guide, guide[::-1]], outlines, dtw.EXACT)
    # Only a line that is much nearer backwards is turned round, so an out-and-back is not.
    turned = backward < forward / 2
    if turned.mean() > 0.5:
        turned = ~turned
    return [line[::-1] if turn else line for line, turn in zip(lines, turned, strict=True)]


def _outline(line: Floats) -> Floats:
    along = along_m(line)
    return points_at(line, along, np.linspace(0, along[-1], DEFAULTS.sample))
