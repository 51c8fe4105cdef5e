"""Four ways to draw one line through many passes."""

from collections.abc import Sequence
from itertools import compress
from statistics import median_low

import numpy as np

from trodden.analysis.geometry.polylines import (
    bends,
    blurred,
    medians,
    normals,
    resampled,
    runs,
    simplified,
    steps,
)
from trodden.analysis.repair.parameters import Parameters
from trodden.analysis.repair.paths import Fork, on_one_path
from trodden.analysis.repair.splice import Beside, with_level_ends
from trodden.analysis.repair.survey import Centre, Survey, masked
from trodden.domain.arrays import Floats, Ints
from trodden.domain.repair import AverageMethod
from trodden.kernels import dtw
from trodden.kernels.repair import Trace, Votes, smooth


class Averages:
    """Passes that vote on each point of a first, rough average. They keep to one path."""

    def __init__(
        self,
        traces: Sequence[Trace],
        weights: Floats,
        units: Ints,
        p: Parameters,
        original: Floats | None = None,
    ) -> None:
        def surveyed(line: Floats, traces: Sequence[Trace]) -> tuple[Survey, Beside | None]:
            line = resampled(line if original is None else with_level_ends(line, original, p))
            across = normals(line, steps(p.shape_m))
            survey = Survey(Votes.on(line, traces), across, weights, units, p)
            return survey, None if original is None else Beside(survey, original)

        self.traces, self.p = traces, p
        first, beside = surveyed(self._first_line(weights[: p.sample]), traces)
        self.survey, forks = on_one_path(first, beside.offset_m if beside else None)
        if self.survey is not first:
            self.survey, beside = surveyed(self.survey.centre.line, masked(traces, self.survey))
        self.original = beside
        scale = len(self.survey.normals) / len(first.normals)
        self.forks = [Fork(round(f.start * scale), round(f.stop * scale), f.passes) for f in forks]

    def _first_line(self, weights: Floats) -> Floats:
        """Searched for from the geometric median of the votes on a real pass."""
        medoid = _medoid([trace.points for trace in self.traces[: self.p.sample // 2]])
        line = resampled(simplified(medoid, self.p.start_simplify_m))
        votes = Votes.on(line, self.traces[: len(weights)])
        return Centre.of(votes, weights, votes.geometric_medians(weights), self.p).line

    def line(self, method: AverageMethod, centre: Centre) -> Floats:
        """Of the centre's passes. Robust and ridge lines have a point for each of the survey's."""
        if method == "medoid":
            return _medoid(self._well_recorded(centre))
        if method == "dba":
            return self._dba(centre)
        robust = self._with_full_tips(centre)
        return robust if method == "robust" else self._onto_ridge(robust, centre)

    def _well_recorded(self, centre: Centre) -> list[Floats]:
        """A sample of those that keep best to the path, with fixes no sparser than is usual."""
        present = self.survey.on_path.sum(axis=1) * (centre.weights > 0)
        rows = np.flatnonzero(present == present.max())[: self.p.sample]
        error_m = self.survey.votes.interpolation_m[rows].mean(axis=1)
        rows = rows[error_m <= self.p.outlier_ratio * max(median_low(error_m), self.p.at_fix_m)]
        return [self.traces[row].points for row in rows]

    def _dba(self, centre: Centre) -> Floats:
        """Barycentre averaging gives each point a vote, so passes that scribble are left out."""
        lines = self._well_recorded(centre)
        longest = self.p.outlier_ratio * median_low(map(len, lines))
        lines = [line for line in lines if len(line) <= longest]
        line = dtw.dba(lines, centre.line, self.p.iterations, 0.0, dtw.reach_at_even_steps(lines))
        line = resampled(simplified(line, self.p.right_m))
        precision = np.full(len(line), centre.precision.mean())
        return smooth(line, precision, self.p.stiffness, self.p.corner_m)

    def _with_full_tips(self, centre: Centre) -> Floats:
        """Averaging draws a turnaround short, so its tip goes to where the median pass turns."""
        line, reach = centre.line, steps(self.p.far_m)
        bend = bends(line, reach)
        heights_m = np.hypot(*bend.T)
        index, full = np.arange(len(line)), line.copy()
        for start, stop in runs(heights_m > self.p.tip_share * self.p.far_m):
            tip = start + int(heights_m[start:stop].argmax())
            outwards = bend[tip] / heights_m[tip]
            around = self.survey.votes.positions[
                :, index.take([tip - reach, tip + reach], mode="clip")
            ]
            passes = compress(zip(self.traces, around, strict=True), centre.weights > 0)
            turns_m = np.array([_furthest_m(*each, outwards) for each in passes])
            short_m = np.clip(medians(turns_m) - line[tip] @ outwards, 0, self.p.far_m)
            full += np.outer((1 - np.abs(index - tip) / reach).clip(min=0), short_m * outwards)
        return full

    def _onto_ridge(self, line: Floats, centre: Centre) -> Floats:
        """The line, slid sideways by mean shift onto the ridge of the density of the real fixes."""
        survey, p = self.survey, self.p
        passes, points = np.nonzero(survey.at_fix & (centre.weights > 0)[:, None])
        if not len(points):
            return line
        offsets = survey.offset_m[passes, points] - survey.offsets_of(line)[points]
        width_m = max(p.ridge_width * float(medians(np.abs(offsets))), p.right_m)
        weights, shift = centre.weights[passes], np.zeros(len(line))
        for _ in range(p.iterations):
            pull = weights * np.exp(-0.5 * ((offsets - shift[points]) / width_m) ** 2)
            moment, mass = (
                blurred(np.bincount(points, values, len(line)).astype(float), steps(p.far_m))
                for values in (pull * offsets, pull)
            )
            shift = moment / (mass + 1)  # The 1 holds the line still where fixes are scarce.
        slid: Floats = line + shift[:, None] * survey.normals
        return slid


def _medoid(lines: Sequence[Floats]) -> Floats:
    """The real pass that is nearest to the others by DTW. Every other point tells as well."""
    halves = [np.ascontiguousarray(line[::2]) for line in lines]
    return lines[dtw.likely_medoid(halves, dtw.reach_at_even_steps(halves))]


def _furthest_m(trace: Trace, around: Floats, outwards: Floats) -> float:
    """How far out a pass's fixes go between two of its positions."""
    start, stop = np.searchsorted(trace.fix_positions, around)
    return float((trace.fixes[max(start - 1, 0) : stop + 1] @ outwards).max())
