"""How well a line fits passes that had no part in drawing it, and whether it beats the original."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import Self

import numpy as np

from trodden.analysis.geometry.polylines import STEP_M, blurred, even, steps
from trodden.analysis.repair.changes import Changes
from trodden.analysis.repair.passes import Pass
from trodden.domain.arrays import Floats, Ints
from trodden.domain.repair import Validation
from trodden.kernels import dtw, efforts
from trodden.kernels.repair import Gaps, Singles

# A smaller gain is not worth a change. It tells right lines from bad ones on 800 m segments.
MIN_GAIN_M = 0.5
# Zigzags no wider than the noise hardly add to the distance, but no pass shares their shape.
WIGGLE_WEIGHT = 0.5
# A fix vouches for the line this far to each side of it.
VOUCHED_M = 8.0


@dataclass(frozen=True)
class Estimate:
    """A mean over independent values, with Student's t for its uncertainty."""

    mean: float
    standard_error: float
    count: int

    @classmethod
    def of(cls, values: Floats, units: Sequence[Hashable]) -> Self | None:
        """Each unit, such as an athlete, gives the mean of its values that are not NaN."""
        groups = defaultdict(list)
        for unit, value in zip(units, values.tolist(), strict=True):
            if not math.isnan(value):
                groups[unit].append(value)
        means = [math.fsum(group) / len(group) for group in groups.values()]
        if len(means) < 2:
            return None
        mean = math.fsum(means) / len(means)
        variance = math.fsum((each - mean) ** 2 for each in means) / (len(means) - 1)
        return cls(mean, max(math.sqrt(variance / len(means)), 1e-6), len(means))

    def p_above(self, least: float) -> float:
        """The one-sided p-value for the claim that the true mean is above `least`."""
        from scipy.special import stdtr

        return float(stdtr(self.count - 1, (least - self.mean) / self.standard_error))

    def p_below(self, most: float) -> float:
        return 1 - self.p_above(most)

    @property
    def ci95(self) -> tuple[float, float]:
        from scipy.special import stdtrit

        reach = float(stdtrit(self.count - 1, 0.975)) * self.standard_error
        return self.mean - reach, self.mean + reach


class Fit:
    """A line laid against test passes."""

    def __init__(self, xy: Floats, passes: Sequence[Pass]) -> None:
        self.points = even(xy)
        traces = [each.trace for each in passes]
        self.gaps = Gaps.between(self.points, traces)
        corridor = efforts.Corridor.on_plane(xy)
        self.efforts = [each.effort_on(corridor) for each in passes]
        whole = self.gaps.distances(np.array([[0, len(self.points)]]), np.ones(len(self.points)))
        self.mean_offset_m = whole.mean_m[:, 0]
        median_pass = traces[np.argsort(whole.largest_m[:, 0], kind="stable")[len(traces) // 2]]
        self.hausdorff_m = dtw.hausdorff(self.points, median_pass.points)
        self.frechet_m = dtw.frechet(self.points, median_pass.points)

    @property
    def fix_spacing_m(self) -> float:
        """Roughly how far apart a pass's fixes are, if that is more than a step."""
        return STEP_M / max(float(self.gaps.fixes.mean()), 1e-9)

    def worst_place_m(self, ranges: Ints) -> float:
        """The mean distance from the fixes to the line, where in `ranges` it is largest."""
        total_m, count = (
            blurred(table.sum(axis=0, dtype=float), steps(VOUCHED_M))
            for table in (self.gaps.fix_distances_m, self.gaps.fixes)
        )
        means_m = total_m / (count + 1)  # The 1 keeps a lone fix from making a place the worst.
        return max((float(means_m[start:stop].max()) for start, stop in ranges), default=0.0)

    @cached_property
    def offsets_m(self) -> Singles:
        """From every third point to each pass: neighbouring points have nearly the same."""
        return np.abs(self.gaps.offset_m[:, ::3][self.gaps.count[:, ::3] > 0])


@dataclass(frozen=True, eq=False)
class Trial:
    """A candidate against the original, on the test passes of one fold."""

    original: Fit
    fit: Fit
    changes: Changes
    stretch_gains_m: Floats  # for each pass and changed stretch; NaN where the pass has no fix
    gains_m: Floats  # for each pass, with each point weighted by how far it moves

    @classmethod
    def of(cls, original: Fit, candidate: Fit, tolerance_m: Floats) -> Self:
        changes = Changes.between(original.points, candidate.points, tolerance_m)
        before = original.gaps.distances(changes.on_original, changes.original_apart_m)
        after = candidate.gaps.distances(changes.on_candidate, changes.candidate_apart_m)
        gains = before.mean_m - after.mean_m + WIGGLE_WEIGHT * (before.wiggle_m - after.wiggle_m)
        weights = (before.weight + after.weight) * ~np.isnan(gains)
        with np.errstate(invalid="ignore"):
            overall = np.nansum(weights * gains, axis=1) / weights.sum(axis=1)
        return cls(
            original, candidate, changes, gains, overall if gains.size else np.zeros(len(gains))
        )


@dataclass(frozen=True, eq=False)
class Evidence:
    """A candidate's trials in each fold. `units` says whose each test pass is."""

    trials: Sequence[Trial]
    units: Sequence[Hashable]

    @cached_property
    def gain(self) -> Estimate | None:
        return Estimate.of(np.concatenate([trial.gains_m for trial in self.trials]), self.units)

    @property
    def fits(self) -> list[Fit]:
        return [trial.fit for trial in self.trials]

    @property
    def mean_offsets_m(self) -> Floats:
        return np.concatenate([fit.mean_offset_m for fit in self.fits])


def summary(fits: Sequence[Fit], length_m: float, gain: Estimate | None = None) -> Validation:
    """The figures of one line over all folds."""
    matched, found = zip(*(effort for fit in fits for effort in fit.efforts), strict=True)
    means_m = np.concatenate([fit.mean_offset_m for fit in fits])
    offsets_m = np.sort(np.concatenate([fit.offsets_m for fit in fits]))
    return Validation(
        passes=len(found),
        matched=sum(matched),
        length_m=length_m,
        progress=sum(each.progress for each in found) / len(found),
        jump_quality=sum(each.jump_quality for each in found) / len(found),
        mean_offset_m=float(np.nanmean(means_m)) if len(offsets_m) else None,
        p95_offset_m=float(offsets_m[int(0.95 * len(offsets_m))]) if len(offsets_m) else None,
        hausdorff_m=median(fit.hausdorff_m for fit in fits),
        frechet_m=median(fit.frechet_m for fit in fits),
        gain_m=gain.mean if gain else None,
        gain_ci95_m=gain.ci95 if gain else None,
        p_value=gain.p_above(MIN_GAIN_M) if gain else None,
    )
