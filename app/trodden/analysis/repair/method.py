"""The repair of one segment, from recordings to a verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress

from trodden.analysis.repair.contest import Contest
from trodden.analysis.repair.drafts import Road, Task
from trodden.analysis.repair.groups import Groups
from trodden.analysis.repair.passes import MIN_PASSES, Pass, distinct, gather, without
from trodden.analysis.repair.verdict import Ruling, judge, leader
from trodden.domain.arrays import Floats
from trodden.domain.errors import TooLarge
from trodden.domain.repair import (
    AVERAGE_METHODS,
    AverageMethod,
    Candidate,
    Recording,
    Repair,
    Validation,
)
from trodden.kernels.geo import length_m

# Memory grows with the length: with 60 passes, by about 3.5 MB for each kilometre.
MAX_REPAIR_M = 500_000.0


def repair(
    line: Floats,
    recordings: Iterable[Recording],
    road: Road | None = None,
    methods: Sequence[AverageMethod] = AVERAGE_METHODS,
) -> Repair:
    """Test a line of (lon, lat) or (lon, lat, ele) rows against candidates drawn from recordings.

    `road` may add a candidate: it gets the robust average as (lon, lat) rows, and gives the same
    way along a road network, or None. The `methods` must hold more than the medoid.
    """
    task = Task(line, methods, road)
    segment_m = _checked_length_m(task.lon_lat)
    sources = distinct(recordings)
    passes = gather(task.xy, task.plane, sources)
    if len(passes) < MIN_PASSES:
        reason = f"A repair needs {MIN_PASSES} different passes, and found {len(passes)}."
        original = Candidate("original", line, Validation(0, 0, segment_m))
        return Repair("too_few_passes", reason, None, original)
    contest = Contest(task, passes, without(sources, passes))
    best = leader(contest.evidence)
    groups = Groups.about(contest, best)
    if groups.staying is not None:
        return _on_its_own_path(contest, list(compress(passes, groups.staying)))
    return _result(contest, judge(contest, best, groups.objection))


def _checked_length_m(lon_lat: Floats) -> float:
    segment_m = length_m(lon_lat)
    if segment_m > MAX_REPAIR_M:
        raise TooLarge(
            f"The segment is {segment_m / 1000:,.0f} km long, and a repair takes at most"
            f" {MAX_REPAIR_M / 1000:,.0f} km."
        )
    return segment_m


def _on_its_own_path(everyone: Contest, group: list[Pass]) -> Repair:
    """Where the passes take two paths, only those on the segment's own may redraw it."""
    if len(group) < MIN_PASSES:
        return _result(everyone, Ruling("keep", "The passes take more than one path.", None, 1.0))
    contest = Contest(everyone.task, group)
    ruling = judge(contest, leader(contest.evidence))
    reason = (
        f"The passes take two paths, and {len(group)} follow the segment's own. {ruling.reason}"
    )
    return _result(
        contest, replace(ruling, verdict="review" if ruling.best else "keep", reason=reason)
    )


def _result(contest: Contest, ruling: Ruling) -> Repair:
    return Repair(
        ruling.verdict,
        ruling.reason,
        ruling.best,
        contest.original(),
        contest.candidates(),
        training=tuple(each.range for each in contest.drafts.training),
        test=tuple(each.range for each in contest.test),
        p_value=ruling.p_value,
        misfit_m=contest.drafts.misfit_m,
    )
