"""Why a person should look at a line that has passed its test, alone or in a batch."""

from collections.abc import Sequence

import numpy as np

from trodden.analysis.repair.parameters import DEFAULTS, Parameters
from trodden.analysis.repair.passes import Pass
from trodden.analysis.repair.paths import Fork
from trodden.analysis.repair.splice import Beside
from trodden.analysis.repair.validation import CrossValidation
from trodden.domain.arrays import Bools, Floats
from trodden.domain.repair import Validation, Verdict
from trodden.kernels.geo import along_m

# The reason for a verdict that `control_false_discoveries` has changed.
MAY_BE_CHANCE = "Among all the segments tested together, a gain like this may be chance."


def too_few(
    passes: Sequence[Pass], averaged: int, tests: Sequence[CrossValidation], p: Parameters
) -> str | None:
    """One receiver repeats its errors, so only different athletes' passes prove a change.

    `averaged` is the least number of athletes behind any point of the new line.
    """
    athletes = {each.source.recording.athlete for each in passes}
    if len(athletes - {None}) < p.enough_athletes and None in athletes:
        return "it is not known whose the passes are, and one receiver repeats its errors"
    fewest_athletes = min(averaged, *(test.gain.units if test.gain else 0 for test in tests))
    if len(passes) < p.enough_passes or fewest_athletes < p.enough_athletes:
        needed = f"{p.enough_passes} passes by {p.enough_athletes} athletes"
        return f"a change with no review needs {needed}"
    return None


def objection(
    original: Beside,
    faults: Bools,
    forks: Sequence[Fork],
    passes: Sequence[Pass],
    corridor_m: float,
) -> str | None:
    """What the test cannot see about redrawing the original's faults."""
    survey, p = original.survey, original.survey.p
    if any(faults[fork.start : fork.stop].any() for fork in forks):
        return "the passes take two paths there, and it follows one of them"
    if (np.abs(original.offset_m) > p.elsewhere_m).mean() > 0.5:
        return f"most of it lies over {p.elsewhere_m:.0f} m away, perhaps on another road"
    if original.overhang_m() > p.elsewhere_m:
        return "it leaves out a stretch at one end of the segment"
    fixes_per_m = np.mean([_fixes_per_m(each.trace.fixes) for each in passes])
    if (spacing_m := 1 / fixes_per_m) > p.blind_m:
        return f"the fixes are {spacing_m:.0f} m apart, too far to vouch for bends"
    apart_m = original.offset_m - survey.mean_m
    far = np.abs(apart_m) > corridor_m
    on_original = np.abs(survey.residual_m[:, far] / apart_m[far] - 1) < 1 / 4
    following = (on_original & (survey.at_fix | ~survey.on_path)[:, far]).any(axis=1).sum()
    if following > p.lost_efforts:
        return f"{following} passes follow the segment, too far from it to be timed on it"
    return None


def worse_fit(original: Validation, new: Validation, p: Parameters) -> str | None:
    """The test looks across the line, so it misses a knot or a spur that the average pulls in."""
    lost = original.matched - new.matched if new.matched else new.passes
    if lost > p.lost_efforts:
        return f"only {new.matched} of {new.passes} test passes would be timed on it"
    return None


def _fixes_per_m(fixes: Floats) -> float:
    return (len(fixes) - 1) / max(float(along_m(fixes)[-1]), 1)


def control_false_discoveries(
    verdicts: Sequence[Verdict], p_values: Sequence[float | None], rate: float = DEFAULTS.accept_p
) -> list[Verdict]:
    """The verdicts of a batch, with `review` for each `accept` that Benjamini-Hochberg turns down.

    Pass every repair of the batch, the kept ones too. A p-value of None means no test.
    """
    from scipy.stats import false_discovery_control

    adjusted = np.array(p_values, dtype=float)
    tested = ~np.isnan(adjusted)
    adjusted[tested] = false_discovery_control(adjusted[tested])
    return [
        "review" if verdict == "accept" and not p <= rate else verdict
        for verdict, p in zip(verdicts, adjusted, strict=True)
    ]
