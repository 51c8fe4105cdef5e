"""The repair of one segment, from recordings to a verdict."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from trodden.analysis.repair.comparison import Comparison, Road
from trodden.analysis.repair.parameters import DEFAULTS, Parameters
from trodden.analysis.repair.passes import distinct, gather
from trodden.analysis.repair.validation import CrossValidation
from trodden.analysis.repair.verdict import objection, too_few, worse_fit
from trodden.domain.arrays import Floats
from trodden.domain.errors import TooLarge
from trodden.domain.repair import (
    AVERAGE_METHODS,
    AverageMethod,
    Candidate,
    Method,
    Recording,
    Repair,
    Validation,
)
from trodden.kernels.efforts import CORRIDOR_M
from trodden.kernels.geo import Plane, length_m


def repair(
    line: Floats,
    recordings: Iterable[Recording],
    road: Road | None = None,
    methods: Sequence[AverageMethod] = AVERAGE_METHODS,
    p: Parameters = DEFAULTS,
    corridor_m: float = CORRIDOR_M,
) -> Repair:
    """Test a line of (lon, lat) or (lon, lat, ele) rows against candidates drawn from recordings.

    `road` may add a candidate: it gets an average as (lon, lat) rows, and gives the same way along
    a road network, or None. The `methods` must hold the robust one. `corridor_m` is the one in
    which the segment's efforts are timed.
    """
    segment_m, plane = _checked_length_m(line, p), Plane.around(line)
    passes = gather(plane.to_xy(line[:, :2]), plane, distinct(recordings), p)
    if len(passes) < p.min_passes:
        reason = f"A repair needs {p.min_passes} different passes, and found {len(passes)}."
        original = Candidate("original", line, Validation(0, 0, segment_m))
        return Repair("too_few_passes", reason, None, original)

    comparison = Comparison(line, plane, passes, corridor_m, p)
    position, heights = comparison.position, comparison.heights.test
    # Bonferroni's correction, where the line and its heights each have a chance.
    p_values = {test: test.p_value for test in (position, heights) if test}
    p_values = {test: min(1.0, each * len(p_values)) for test, each in p_values.items()}
    p_value = min(p_values.values())
    level = p.accept_p if p_value <= p.accept_p else p.review_p
    passed = [test for test, each in p_values.items() if each <= level]

    best, candidates = _candidates(comparison, comparison.from_training(methods, road), passed)
    xy, own_m = comparison.original.xy, comparison.heights.original_m
    result = Repair(
        "keep",
        _why_kept(comparison),
        None,
        comparison.candidate("original", xy, own_m, comparison.fit(xy)),
        tuple(candidates.values()),
        training=tuple(each.range for each in comparison.training),
        test=tuple(each.range for each in comparison.test),
        p_value=p_value,
        misfit_m=comparison.misfit_m(xy),
    )
    if not passed:
        return result

    doubt = too_few(passes, comparison.athletes(best), passed, p)
    if not doubt and p_value > p.accept_p:
        doubt = f"that may be chance (p = {p_value:.2f})"
    if not doubt and position in passed:
        forks = comparison.averages.forks
        doubt = objection(comparison.original, position.faults, forks, passes, corridor_m)
        doubt = doubt or worse_fit(result.original.validation, candidates[best].validation, p)
    finding = _finding(comparison, best, passed)
    reason = f"{finding}, but {doubt}." if doubt else f"{finding}."
    return replace(result, verdict="review" if doubt else "accept", reason=reason, best=best)


def _checked_length_m(line: Floats, p: Parameters) -> float:
    segment_m = length_m(line[:, :2])
    if segment_m > p.max_segment_m:
        raise TooLarge(
            f"The segment is {segment_m / 1000:,.0f} km long, and a repair takes at most"
            f" {p.max_segment_m / 1000:,.0f} km."
        )
    return segment_m


def _candidates(
    comparison: Comparison, trained: Mapping[Method, Floats], passed: Sequence[CrossValidation]
) -> tuple[Method, dict[Method, Candidate]]:
    """The best method, and each one's line. The robust line is drawn again from all the passes."""
    position, heights, original = comparison.position, comparison.heights, comparison.original
    moved = position in passed
    # Heights that no test has spoken against stay, but a new line gets some if it has none.
    redraped = heights.test in passed or (moved and heights.original_m is None)
    ele_m = heights.repaired_m() if redraped else heights.original_m
    fits = {method: comparison.fit(xy) for method, xy in trained.items()}
    best: Method = "robust"
    candidates = {}
    for method, xy in trained.items():
        gain = (method == "robust" and position.gain) or comparison.gain(xy)
        if method == "robust":
            xy = comparison.redrawn() if moved or not passed else original.xy
        # The medoid is only for a person to choose: it has all of one pass's error.
        elif moved and method != "medoid" and comparison.is_closer(fits[method], fits[best]):
            best = method
        candidates[method] = comparison.candidate(method, xy, ele_m, fits[method], gain)
    return best, candidates


def _why_kept(comparison: Comparison) -> str:
    kept = "No candidate fits held-out passes clearly better than the segment does."
    if forks := comparison.averages.forks:
        following = min(fork.passes for fork in forks)
        return f"The passes take two paths, and {following} follow the one that counts. {kept}"
    return kept


def _finding(comparison: Comparison, best: Method, passed: Sequence[CrossValidation]) -> str:
    errors = " and ".join(
        f"{test.gain.metres:.1f} m{'' if test is comparison.position else ' in height'}"
        for test in passed
        if test.gain
    )
    return f"On held-out passes, the {best} line takes out an error of {errors} where it differs"
