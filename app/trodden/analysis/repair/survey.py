"""What the passes say at each point of one line: where the path is, and how sure that is.

A height profile is a line too, in the plane of distance and height, so the same code serves it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from trodden.analysis.geometry.polylines import bends, medians, runs, smoothed, steps
from trodden.analysis.repair.parameters import Parameters
from trodden.domain.arrays import Bools, Floats, Ints
from trodden.kernels.repair import Trace, Votes, smooth

# The interpolation error that leaves a vote no weight to speak of.
MASKED_M = 1e4


@dataclass(frozen=True, eq=False)
class Centre:
    """The middle of some passes' votes on each point."""

    weights: Floats  # of each pass; 0 for those that had no part in it
    means: Floats
    precision: Floats  # of each mean, in 1/m²
    line: Floats  # the means, smoothed

    @classmethod
    def of(cls, votes: Votes, weights: Floats, start: Floats, p: Parameters) -> Self:
        means, precision = votes.student_means(weights, start, p.degrees_of_freedom)
        # Neighbouring points have nearly the same residuals.
        residuals = (votes.xy[weights > 0, ::8] - means[::8]).reshape(np.count_nonzero(weights), -1)
        scatter_m2 = float(medians(np.vecdot(residuals, residuals))) / len(means[::8]) + 0.1
        line = smooth(means, precision + p.chord_weight / scatter_m2, p.stiffness, p.corner_m)
        return cls(weights, means, precision, line)


@dataclass(frozen=True, eq=False)
class Survey:
    """Tables have a row for each pass and a column for each point of `votes.line`.

    Offsets are metres from that line, along its `normals`. Passes of one unit, which is usually an
    athlete, may share an error.
    """

    votes: Votes
    normals: Floats
    weights: Floats
    units: Ints
    p: Parameters

    def centre_of(self, passes: Bools) -> Centre:
        return Centre.of(self.votes, self.weights * passes, self.votes.line, self.p)

    @cached_property
    def centre(self) -> Centre:
        return self.centre_of(np.ones(len(self.weights), dtype=bool))

    def offsets_of(self, points: Floats) -> Floats:
        """Of a line, or a table of lines, with a point for each of the survey's."""
        line, normals = self.votes.line.T, self.normals.T
        offsets: Floats = (points[..., 0] - line[0]) * normals[0]
        offsets += (points[..., 1] - line[1]) * normals[1]
        return offsets

    @cached_property
    def at_fix(self) -> Bools:
        return self.votes.interpolation_m <= self.p.at_fix_m

    @cached_property
    def on_path(self) -> Bools:
        return self.votes.interpolation_m < MASKED_M / 2

    @cached_property
    def offset_m(self) -> Floats:
        return self.offsets_of(self.votes.xy)

    @cached_property
    def mean_m(self) -> Floats:
        """Of the votes on the path, chords and all: so it is smooth however sparse the fixes."""
        total = np.maximum(self.weights @ self.on_path, self.weights.min())
        mean_m: Floats = self.weights @ (self.offset_m * self.on_path) / total
        return mean_m

    @cached_property
    def residual_m(self) -> Floats:
        return self.offset_m - self.mean_m

    @cached_property
    def rounding_m(self) -> Floats:
        """How far the true corner may be to the left of the centre: more, the sparser the fixes."""
        sparse_m = float(medians(self.votes.interpolation_m[:, ::8][self.on_path[:, ::8]]))
        # The median interpolation error is a fifth of a chord, whose cut reaches twice as far.
        reach = steps(max(self.p.shape_m, 2 * sparse_m))
        bend = bends(self.centre.line, reach)
        bend[:reach] = bend[-reach:] = 0
        left_m: Floats = np.copysign(np.hypot(*bend.T), np.vecdot(bend, self.normals))
        return self.p.rounding * left_m

    @cached_property
    def counts(self) -> Floats:
        """How many independent passes each counts as."""
        counts: Floats = self.weights * self.weights.sum() / (self.weights @ self.weights)
        return counts

    @cached_property
    def drift(self) -> "Drift":
        return Drift.of(self)

    def without(self, strays: Bools) -> Self:
        """The survey without the votes that are set in a table."""
        table = self.votes.table.copy()
        votes = Votes(self.votes.line, table)
        votes.interpolation_m[strays] = MASKED_M
        return replace(self, votes=votes)


@dataclass(frozen=True, eq=False)
class Drift:
    """The receivers' errors, as an autoregressive process along the line."""

    correlation: float  # from one point to the next, over the whole line
    correlations: Floats  # the same at each point: a corner turns the errors out of sight
    variance_m2: Floats  # of the centre at each point
    pass_variance_m2: float  # of the median pass
    roughness: Floats  # of each pass: the variance of its changes, over that of the median pass

    @classmethod
    def of(cls, survey: Survey) -> Self:
        p, reach = survey.p, steps(survey.p.noise_reach_m)
        residuals = survey.residual_m.clip(-p.far_m, p.far_m) * survey.on_path
        lag = min(steps(p.far_m), residuals.shape[1] - 1)
        changes, squares = (residuals[:, lag:] - residuals[:, :-lag]) ** 2, residuals**2
        present = survey.on_path.mean(axis=1)
        usual = present >= present.max() / 2
        change_m2, spread_m2 = (each.mean(axis=1) + 0.01 for each in (changes, squares))
        usual_change_m2, usual_spread_m2 = medians(change_m2[usual]), medians(spread_m2[usual])
        # Each pass's own figure is rough, so it is taken halfway to the median pass's.
        roughness = (change_m2 / usual_change_m2 + 1) / 2
        weights = survey.weights / roughness
        # The variance of a weighted mean, from the sum of each unit's pull on it.
        count = int(survey.units.max()) + 1
        pulls = residuals * weights[:, None]
        if count < len(weights):
            pulls = (survey.units == np.arange(count)[:, None]) @ pulls
        total = np.maximum(weights @ survey.on_path, weights.min())
        variance_m2 = np.vecdot(pulls.T, pulls.T) / total**2 * count / max(count - 1, 1)

        def per_step(change: Floats, spread: Floats) -> Floats:
            return np.maximum(1 - change / (2 * spread), 0.1) ** (1 / lag)

        correlation = float(per_step(usual_change_m2, usual_spread_m2))
        local = (weights @ changes)[
            (np.arange(len(total)) - lag // 2).clip(0, changes.shape[1] - 1)
        ]
        return cls(
            correlation,
            per_step(local, smoothed(weights @ squares + 0.01, reach)).clip(max=correlation),
            smoothed(variance_m2, reach),
            float(usual_spread_m2),
            roughness,
        )


def masked(traces: Sequence[Trace], survey: Survey) -> list[Trace]:
    """The traces with no say where the survey leaves their votes out."""
    found = list(traces)
    for row in np.flatnonzero(~survey.on_path.all(axis=1)):
        interpolation_m, positions = found[row].interpolation_m.copy(), survey.votes.positions[row]
        for start, stop in runs(~survey.on_path[row]):
            first = int(positions[start]) if start else None
            last = int(positions[stop]) + 1 if stop < len(positions) else None
            interpolation_m[first:last] = MASKED_M
        found[row] = replace(found[row], interpolation_m=interpolation_m)
    return found
