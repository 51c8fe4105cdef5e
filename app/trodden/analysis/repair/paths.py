"""Where the passes take two paths, such as both sides of a pond, only one path may vote.

A pass keeps to its side for a whole stretch. So each pass gets one number for the stretch, which is
how far it swings out there, and a mixture of two groups is weighed against a single crowd.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trodden.analysis.geometry.polylines import blurred, runs, smoothed, steps
from trodden.analysis.repair.faults import faulty
from trodden.analysis.repair.survey import Survey
from trodden.domain.arrays import Bools, Floats
from trodden.kernels.repair import swings, two_groups


@dataclass(frozen=True)
class Fork:
    """A stretch where a second path is left out, and how many passes take the first."""

    start: int
    stop: int
    passes: int


class Split(NamedTuple):
    evidence: float
    start: int
    stop: int
    # For each pass. One with no fix there is on neither side.
    upper: Bools
    lower: Bools


def on_one_path(survey: Survey, original_m: Floats | None = None) -> tuple[Survey, list[Fork]]:
    """Keeps the path that the original follows, or else the busier one."""
    forks: list[Fork] = []
    for _ in range(survey.p.iterations):
        strays = np.zeros_like(survey.on_path)
        forks += _settle(survey, _forks(survey), original_m, strays)
        if not strays.any() and original_m is not None:
            forks += _settle(survey, _followers(survey, original_m), original_m, strays)
        if not strays.any():
            break
        survey = survey.without(strays)
    return survey, forks


def _settle(
    survey: Survey, splits: list[Split], original_m: Floats | None, strays: Bools
) -> list[Fork]:
    """Of splits that overlap, the surest counts."""
    forks = []
    for split in sorted(splits, key=lambda each: -each.evidence):
        if not strays[:, split.start : split.stop].any():
            forks += _choose(survey, split, original_m, strays)
    return forks


def _forks(survey: Survey) -> list[Split]:
    """Stretches of every length, anywhere along the line, where two groups fit better than one."""
    p, drift, splits = survey.p, survey.drift, []
    tables = survey.residual_m, survey.at_fix, survey.on_path
    weights = survey.weights / drift.roughness
    # The longer the line, the more places chance has to make a fork in.
    cost = p.fork_cost + np.log(len(survey.normals))
    for start, stop, usual_m2, height_m in swings(
        *tables, weights, drift.correlation, steps(p.shape_m)
    ):
        if np.fmax.reduce(height_m) - np.fmin.reduce(height_m) > p.separate_m:
            evidence, apart_m, upper = _two_groups(survey, height_m, usual_m2)
            if evidence > cost and apart_m > p.separate_m:
                splits.append(Split(evidence, start, stop, upper, ~upper & ~np.isnan(height_m)))
    return splits


def _followers(survey: Survey, original_m: Floats) -> list[Split]:
    """Stretches that look faulty only because the passes that follow the original are few."""
    p, splits = survey.p, []
    apart_m = original_m - survey.mean_m
    for start, stop in runs(faulty(survey, survey.centre, original_m)).tolist():
        shape_m = apart_m[start:stop]
        if (peak_m := np.abs(shape_m).max()) < p.separate_m:
            continue
        weights = _whitened(smoothed(shape_m, steps(p.shape_m)), survey.drift.correlation)
        height_m = survey.residual_m[:, start:stop] @ weights / (shape_m @ weights) * peak_m
        seen = survey.at_fix[:, start:stop].any(axis=1) & survey.on_path[:, start:stop].all(axis=1)
        evidence, _, following = _two_groups(survey, np.where(seen, height_m, np.nan), at_m=peak_m)
        if evidence > p.own_path_cost and following.sum() >= p.path_passes:
            splits.append(Split(evidence, start, stop, following, seen & ~following))
    return splits


def _whitened(shape: Floats, correlation: float) -> Floats:
    """Times the inverse of the drift's covariance, as generalised least squares weigh it."""
    product = shape.copy()
    product[1:-1] *= 1 + correlation**2
    product[1:] -= correlation * shape[:-1]
    product[:-1] -= correlation * shape[1:]
    return product


def _two_groups(
    survey: Survey, height_m: Floats, usual_m2: float = 0, at_m: float = np.nan
) -> tuple[float, float, Bools]:
    """What a second group adds to the log-likelihood, how far off it is, and who is the upper."""
    p = survey.p
    prior = usual_m2, p.usual_scatter_passes if usual_m2 else 0
    model = p.degrees_of_freedom, *prior, p.right_m**2, at_m, p.iterations
    evidence, apart_m, upper = two_groups(height_m, survey.counts, survey.drift.roughness, *model)
    return evidence, apart_m, upper.view(bool)


def _choose(survey: Survey, split: Split, original_m: Floats | None, strays: Bools) -> list[Fork]:
    """Sets the strays of one split, from where its paths part until they have met again."""
    p, middle = survey.p, slice(split.start, split.stop)
    sides = split.upper, split.lower
    weights = [survey.weights * side for side in sides]
    if not all(side.any() for side in sides):
        return []
    paths_m = [each @ survey.residual_m / each.sum() for each in weights]
    apart_m = smoothed(paths_m[0] - paths_m[1], steps(p.shape_m))
    peak = split.start + np.abs(apart_m[middle]).argmax()
    # Chords that cut a corner look like a second path, so the real fixes must be apart too.
    least_m = p.separate_m + abs(survey.rounding_m[peak]) / 2
    if abs(_apart_at_fixes_m(survey, weights)[peak]) < least_m:
        return []
    at_peak = np.arange(len(apart_m)) == peak
    parted = apart_m * np.sign(apart_m[peak]) > p.separate_m / 2
    [(start, stop)] = runs(parted, at_peak, steps(p.shape_m)).tolist()
    kept = int(weights[1].sum() > weights[0].sum())
    are_paths = min(len(np.unique(survey.units[side])) for side in sides) >= p.path_passes
    if are_paths and original_m is not None:
        own_m = (original_m - survey.mean_m - paths_m[kept])[start:stop]
        other_m = (paths_m[1 - kept] - paths_m[kept])[start:stop]
        if abs(own_m @ other_m / (other_m @ other_m) - 1) < 1 / 3:
            kept = 1 - kept
    strays[sides[1 - kept], start:stop] = True
    return [Fork(start, stop, int(sides[kept].sum()))] if are_paths else []


def _apart_at_fixes_m(survey: Survey, weights: list[Floats]) -> Floats:
    residual_m = (survey.offset_m - survey.offsets_of(survey.centre.line)) * survey.at_fix
    reach = steps(survey.p.shape_m)
    first_m, second_m = (
        blurred(side @ residual_m, reach) / (blurred(side @ survey.at_fix, reach) + 1)
        for side in weights
    )
    return first_m - second_m
