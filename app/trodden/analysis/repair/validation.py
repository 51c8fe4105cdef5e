"""How well a line fits passes that had no part in drawing it, and whether it beats the original."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from trodden.analysis.geometry.polylines import resampled
from trodden.analysis.repair.faults import faulty
from trodden.analysis.repair.passes import Pass
from trodden.analysis.repair.survey import Centre, Survey
from trodden.domain.arrays import Bools, Floats, Ints
from trodden.domain.repair import Validation
from trodden.kernels import dtw, efforts
from trodden.kernels.repair import Gaps


@dataclass(frozen=True)
class Gain:
    """A mean fall in squared distance over independent units, with Student's t for its error."""

    mean_m2: float
    standard_error_m2: float
    units: int

    @classmethod
    def of(cls, gains_m2: Floats, units: Ints, roughness: Floats) -> Self | None:
        """Each unit gives the mean of its gains that are not NaN, and a rough one weighs less."""
        known = ~np.isnan(gains_m2)
        table = np.array(
            [np.bincount(units[known], each) for each in (None, gains_m2[known], roughness[known])]
        )
        counts, sums_m2, rough = table[:, table[0] > 0]
        if len(counts) < 2:
            return None
        means, weights = sums_m2 / counts, counts / rough
        mean = float(weights @ means / weights.sum())
        variance = weights @ (means - mean) ** 2 / weights.sum() / (len(means) - 1)
        return cls(mean, max(math.sqrt(variance), 1e-6), len(means))

    @property
    def metres(self) -> float:
        """The error that the gain takes out of the line."""
        return _signed_root(self.mean_m2)

    @property
    def ci95_m(self) -> tuple[float, float]:
        from scipy.special import stdtrit

        reach = float(stdtrit(self.units - 1, 0.975)) * self.standard_error_m2
        return _signed_root(self.mean_m2 - reach), _signed_root(self.mean_m2 + reach)

    def p_above(self, least_m: float) -> float:
        """The one-sided p-value for the claim that the true gain is above `least_m`."""
        from scipy.special import stdtr

        return float(stdtr(self.units - 1, (least_m**2 - self.mean_m2) / self.standard_error_m2))


def _signed_root(square: float) -> float:
    return math.copysign(math.sqrt(abs(square)), square)


def gains_m2(survey: Survey, test: Bools, old_m: Floats, new_m: Floats, where: Bools) -> Floats:
    """For each test pass, the mean fall in squared distance from its fixes, between two offsets.

    A pass's own noise adds the same to both squares, so it hides none of the gain.
    """
    if not where.any():
        return np.zeros(test.sum())
    offset_m, counted = survey.offset_m[test], survey.at_fix[test] & where
    old_m2, new_m2 = (
        np.minimum((offset_m - each) ** 2, survey.p.far_m**2) for each in (old_m, new_m)
    )
    with np.errstate(invalid="ignore"):
        means: Floats = np.vecdot(old_m2 - new_m2, counted) / np.count_nonzero(counted, axis=1)
    return means


class CrossValidation:
    """The original's faults, and what redrawing them gains on each fold as it is held out."""

    def __init__(self, survey: Survey, original_m: Floats) -> None:
        self.survey, self.original_m = survey, original_m
        self.faults = faulty(survey, survey.centre, original_m)
        self.fold_of_pass = survey.units % survey.p.folds
        self._folds: dict[int, tuple[Centre, Bools]] = {}
        self.gain = self._gain() if self.faults.any() else None

    def without(self, fold: int) -> tuple[Centre, Bools]:
        """The centre of the other folds' passes, and the faults that they find."""
        if fold not in self._folds:
            centre = self.survey.centre_of(self.fold_of_pass != fold)
            self._folds[fold] = centre, faulty(self.survey, centre, self.original_m)
        return self._folds[fold]

    @property
    def p_value(self) -> float:
        return self.gain.p_above(self.survey.p.min_gain_m) if self.gain else 1.0

    def _gain(self) -> Gain | None:
        gains = np.empty(len(self.fold_of_pass))
        for fold in np.unique(self.fold_of_pass).tolist():
            (centre, faults), test = self.without(fold), self.fold_of_pass == fold
            redrawn_m = self.survey.offsets_of(centre.line)
            gains[test] = gains_m2(self.survey, test, self.original_m, redrawn_m, faults)
        return Gain.of(gains, self.survey.units, self.survey.drift.roughness)


class Fit(NamedTuple):
    validation: Validation
    means_m: Floats  # the mean distance to each pass, or NaN


def fit_to(xy: Floats, passes: Sequence[Pass], corridor_m: float) -> Fit:
    """The distances and efforts of passes along a line, whose length is left to the caller."""
    points, traces = resampled(xy), [each.trace for each in passes]
    gaps, corridor = Gaps.between(points, traces), efforts.Corridor.on_plane(xy, corridor_m)
    matched, found = zip(*(each.effort_on(corridor) for each in passes), strict=True)
    distances_m = np.abs(gaps.offset_m)
    median_pass = traces[np.argsort(distances_m.max(axis=1), kind="stable")[len(traces) // 2]]
    # Neighbouring points have nearly the same.
    ranked_m = np.sort(distances_m[:, ::3][gaps.count[:, ::3] > 0])
    means_m = gaps.mean_m()
    validation = Validation(
        passes=len(found),
        matched=sum(matched),
        length_m=0.0,
        progress=sum(each.progress for each in found) / len(found),
        jump_quality=sum(each.jump_quality for each in found) / len(found),
        mean_offset_m=float(np.nanmean(means_m)) if len(ranked_m) else None,
        p95_offset_m=float(ranked_m[int(0.95 * len(ranked_m))]) if len(ranked_m) else None,
        hausdorff_m=dtw.hausdorff(points, median_pass.points),
        frechet_m=dtw.frechet(points, median_pass.points),
    )
    return Fit(validation, means_m)
