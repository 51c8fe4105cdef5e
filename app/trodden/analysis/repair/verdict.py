"""From the trials of the candidates to a verdict, for one segment and for a batch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from trodden.analysis.repair.contest import Contest
from trodden.analysis.repair.passes import ENOUGH_ATHLETES, ENOUGH_PASSES, STRAY_PASSES, are_enough
from trodden.analysis.repair.validation import MIN_GAIN_M, Estimate, Evidence, Trial
from trodden.domain.repair import Method, Verdict

# For p-values that are corrected for the number of candidates. A gain that misses the first level
# and meets the second is worth a person's look.
ACCEPT_P = 0.05
REVIEW_P = 0.2
FALSE_DISCOVERY_RATE = 0.05

# Good lines fit the test passes so alike that chance would pick among them. So a method goes before
# the later ones here unless one of them fits better at this level. The medoid is only for a person
# to choose: it has all of one pass's error, which the next repair would find.
PREFERENCE: tuple[Method, ...] = ("ridge", "robust", "road", "dba")
BETTER_P = 0.01
# The first is nearly always the one that is tested, so it gets most of the error rate.
FAVOURITE_SHARE = 0.7

# A stretch is clearly worse if it loses more than this, at `ACCEPT_P` over all the stretches.
WORSE_M = 0.5
# The athletes that must have fixes where the line changes.
MIN_WITNESSES = 3
# Chords between fixes this far apart may cut corners by more than a bad segment does. The line must
# then be the better one at its worst place too.
SPARSE_M = 65.0
# A whole switchback fits between fixes this far apart in a straight line.
BLIND_M = 90.0
# A line that lies this far off for most of its length may mean another road that nobody has taken.
ELSEWHERE_M = 30.0
# Where a bad line ends between two legs of a switchback, its passes may all end on the wrong one.
# Zigzags alone leave less of the original than this beyond the candidate's end.
OVERHANG_M = 35.0


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    reason: str
    best: Method | None
    p_value: float


def leader(evidence: Mapping[Method, Evidence]) -> Method:
    """The candidate that fits the test passes best over the whole line, unless it is unproven."""
    best, *rivals = _preferred(evidence)
    for rival in rivals:
        lead_m = evidence[best].mean_offsets_m - evidence[rival].mean_offsets_m
        lead = Estimate.of(lead_m, evidence[rival].units)
        if (
            lead
            and lead.p_above(0) < BETTER_P
            and _corrected_p(rival, evidence) <= max(ACCEPT_P, _corrected_p(best, evidence))
        ):
            best = rival
    return best


def judge(contest: Contest, best: Method, objection: str | None = None) -> Ruling:
    """An `objection` sends a line that passes the test to review."""
    gain = contest.evidence[best].gain
    p_value = _corrected_p(best, contest.evidence)
    if p_value > ACCEPT_P and contest.drafts.original_misses_a_fork():
        # Half of the test passes take the other route, so no line can win the test.
        best = _preferred(contest.evidence)[0]
        reason = f"The segment is on neither of two routes. The {best} line takes the busier."
        return Ruling("review", reason, best, p_value)
    if p_value > REVIEW_P or gain is None:
        reason = "No candidate fits the test passes clearly better than the segment does."
        return Ruling("keep", reason, None, p_value)
    finding = (
        f"Where it differs from the segment, the {best} line is {gain.mean:.1f} m"
        f" closer to {len(contest.test)} test passes"
    )
    doubt = _too_weak(contest, gain, p_value) or objection or _harm(contest.evidence[best])
    if doubt:
        return Ruling("review", f"{finding}, but {doubt}.", best, p_value)
    return Ruling("accept", f"{finding}.", best, p_value)


def _corrected_p(method: Method, evidence: Mapping[Method, Evidence]) -> float:
    """Bonferroni's correction, with weights, as the test passes also choose the candidate."""
    favourite, *others = _preferred(evidence)
    share = 1.0
    if others:
        share = FAVOURITE_SHARE if method == favourite else (1 - FAVOURITE_SHARE) / len(others)
    gain = evidence[method].gain
    return min(1.0, gain.p_above(MIN_GAIN_M) / share) if gain else 1.0


def _preferred(evidence: Mapping[Method, Evidence]) -> list[Method]:
    return [method for method in PREFERENCE if method in evidence]


def _too_weak(contest: Contest, gain: Estimate, p_value: float) -> str | None:
    if not are_enough(contest.passes):
        return f"a change with no review needs {ENOUGH_PASSES} passes by {ENOUGH_ATHLETES} athletes"
    if p_value > ACCEPT_P:
        return f"that may be chance (p = {p_value:.2f})"
    if gain.count < MIN_WITNESSES:
        return "few test athletes have fixes where it changes"
    return None


def _harm(evidence: Evidence) -> str | None:
    """Why a person should look at a line that has passed the test on a single split, if at all."""
    [trial] = evidence.trials
    for gains_m in trial.stretch_gains_m.T:
        gain = Estimate.of(gains_m, evidence.units)
        if gain and gain.p_below(-WORSE_M) < ACCEPT_P / len(trial.changes.on_original):
            return f"one stretch fits {-gain.mean:.1f} m worse"
    before, after = (
        sum(matched for matched, _ in fit.efforts) for fit in (trial.original, trial.fit)
    )
    if before - after > STRAY_PASSES:
        return f"only {after} test passes would be timed on it, against {before} now"
    if (trial.changes.original_apart_m > ELSEWHERE_M).mean() > 0.5:
        return f"most of it lies over {ELSEWHERE_M:.0f} m away, perhaps on another road"
    if trial.changes.overhang_m > OVERHANG_M:
        return "it leaves out a stretch at one end of the segment"
    return _guesswork(trial)


def _guesswork(trial: Trial) -> str | None:
    """Between fixes a line is a guess, which a mean gain at the fixes cannot show to be wrong."""
    if trial.fit.fix_spacing_m < SPARSE_M:
        return None
    if trial.fit.fix_spacing_m > BLIND_M:
        return f"the fixes are {trial.fit.fix_spacing_m:.0f} m apart, too far to vouch for bends"
    worst_m = trial.fit.worst_place_m(trial.changes.on_candidate)
    if worst_m > trial.original.worst_place_m(trial.changes.on_original):
        return f"it misses the fixes at one place by {worst_m:.0f} m, more than the segment does"
    return None


def control_false_discoveries(
    verdicts: Sequence[Verdict],
    p_values: Sequence[float | None],
    rate: float = FALSE_DISCOVERY_RATE,
) -> list[Verdict]:
    """The verdicts of a batch, with `review` for each `accept` that Benjamini-Hochberg turns down.

    Pass every repair of the batch, the kept ones too. A p-value of None means no test.
    """
    ranked = np.sort([p for p in p_values if p is not None])
    discoveries = ranked[ranked * len(ranked) <= rate * np.arange(1, len(ranked) + 1)]
    cutoff = discoveries.max(initial=-1.0)
    return [
        "review" if verdict == "accept" and (p is None or p > cutoff) else verdict
        for verdict, p in zip(verdicts, p_values, strict=True)
    ]
