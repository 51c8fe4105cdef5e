"""Four ways to draw one line through many passes."""

from collections.abc import Sequence
from functools import cached_property
from statistics import median_low

import numpy as np

from trodden.analysis.repair.forks import is_muted, on_one_route
from trodden.analysis.repair.polylines import (
    STEP_M,
    blurred,
    even,
    lefts,
    medians,
    simplified,
    smoothed,
)
from trodden.analysis.repair.turnarounds import with_full_tips
from trodden.domain.arrays import Floats, Ints
from trodden.domain.repair import AverageMethod
from trodden.kernels import dtw
from trodden.kernels.geo import resample
from trodden.kernels.repair import Trace, Votes, smooth

# The medoid compares all pairs, so it is sought among this many passes, at this spacing.
MEDOID_PASSES = 30
MEDOID_STEP_M = 16.0

# In points. Past the second number, coarse-to-fine alignment is quicker than a window.
WINDOW = 12
MAX_WINDOWED = 2000

# DBA starts from a line that is nearly right, and saw-tooths the more the longer it runs.
DBA_ITERATIONS = 4
# DBA gives each point a vote, so a pass that scribbles would outvote the others.
DBA_MAX_LENGTH_RATIO = 1.3
DBA_SIMPLIFY_M = 1.0
# Savitzky and Golay's quadratic smoother over seven points.
QUADRATIC_WEIGHTS = np.array([-2, 3, 6, 7, 6, 3, -2]) / 21

# The robust line starts from the medoid without its wiggles, which DTW would keep alive.
START_SIMPLIFY_M = 6.0
MEDIAN_SIMPLIFY_M = 1.0
ROBUST_ROUNDS = 2
# Heavy tails give outliers little weight. A few passes cannot tell an outlier, and then a mean
# that is nearly the plain one is better.
DEGREES_OF_FREEDOM = 3.0
FEW_PASSES = 5
FEW_DEGREES_OF_FREEDOM = 10.0
# What a bend of a metre over one step costs, beside votes weighted in 1/m².
STIFFNESS = 10.0
CORNER_M = 0.2
# Far from any fix, the chords together weigh this much of one vote. So the line follows chords that
# agree, as those of drawn lines do, and takes a smooth curve where they scatter.
CHORD_WEIGHT = 0.3

# The density of the fixes is blurred over this distance along the line, and across it by this many
# times their median distance from it.
RIDGE_ALONG_M = 12.0
RIDGE_ACROSS = 3.0
RIDGE_ROUNDS = 4


class Averages:
    """The averages of passes that weigh `shares`, each worked out when first asked for."""

    def __init__(self, traces: Sequence[Trace], shares: Floats) -> None:
        self.traces = traces
        self.shares = shares

    def by(self, method: AverageMethod) -> Floats:
        line: Floats = getattr(self, method)
        return line

    @cached_property
    def medoid(self) -> Floats:
        """The real pass that is nearest to the others by DTW, of those that keep to one route."""
        if len(self._unmuted) == len(self.traces):
            return self._overall_medoid
        return _medoid(self._unmuted)

    @cached_property
    def dba(self) -> Floats:
        """Plain DBA of the passes that keep to one route, simplified, filtered and smoothed."""
        longest = DBA_MAX_LENGTH_RATIO * median_low(map(len, self._unmuted))
        lines = [line for line in self._unmuted if len(line) <= longest]
        line = dtw.dba(lines, self._start, DBA_ITERATIONS, 0.0, _quickest(lines))
        line = even(simplified(line, DBA_SIMPLIFY_M))
        line[1:-1] = medians(np.stack([line[:-2], line[1:-1], line[2:]], axis=-1))
        if len(line) >= len(QUADRATIC_WEIGHTS):
            line[3:-3] = np.transpose([np.convolve(c, QUADRATIC_WEIGHTS, "valid") for c in line.T])
        return line

    @cached_property
    def robust(self) -> Floats:
        """One vote per pass per point, weighted by scatter and slack, outliers and forks aside."""
        line = self._start
        for _ in range(ROBUST_ROUNDS):
            votes = Votes.on(line, self._on_route)
            means, precision = self._student_means(votes)
            precision += CHORD_WEIGHT / _scatter_m2(votes, means)
            voted = smooth(means, precision, STIFFNESS, CORNER_M)
            line = even(voted)
        return even(with_full_tips(voted, votes, self.traces))

    @cached_property
    def ridge(self) -> Floats:
        """The robust line, slid sideways onto the ridge of the density of the real fixes."""
        line, left = self.robust, lefts(self.robust)
        stations, fixes, weights = self._placed_fixes()
        offsets = np.vecdot(fixes - line.take(stations, axis=0), left.take(stations, axis=0))
        across_m = max(RIDGE_ACROSS * float(medians(np.abs(offsets))), 1.0)
        shift = np.zeros(len(line))
        for _ in range(RIDGE_ROUNDS):
            pull = weights * np.exp(-0.5 * ((offsets - shift[stations]) / across_m) ** 2)
            moment, mass = (
                blurred(
                    np.bincount(stations, values, len(line)).astype(float), RIDGE_ALONG_M / STEP_M
                )
                for values in (pull * offsets, pull)
            )
            shift = moment / (mass + 1)  # The 1 holds the line still where fixes are scarce.
        slid: Floats = line + shift[:, None] * left
        return slid

    @cached_property
    def votes(self) -> Votes:
        """The votes on the robust line."""
        return Votes.on(self.robust, self._on_route)

    @cached_property
    def standard_error_m(self) -> Floats:
        """Of each point of the robust line."""
        return 1 / np.sqrt(smoothed(self._student_means(self.votes)[1], RIDGE_ALONG_M / STEP_M))

    @cached_property
    def _start(self) -> Floats:
        """The geometric median, on the busier side of each fork."""
        middle = Votes.on(self._guide, self._on_route).geometric_medians(self.shares)
        return even(simplified(middle, MEDIAN_SIMPLIFY_M))

    @cached_property
    def _overall_medoid(self) -> Floats:
        return _medoid([trace.points for trace in self.traces])

    @cached_property
    def _guide(self) -> Floats:
        return even(simplified(self._overall_medoid, START_SIMPLIFY_M))

    @cached_property
    def _unmuted(self) -> list[Floats]:
        """The passes that take no quieter route or, if most do, the half that do so least."""
        muted = [int(is_muted(trace.slack_m).sum()) for trace in self._on_route]
        most = median_low(muted)
        return [
            trace.points for trace, count in zip(self.traces, muted, strict=True) if count <= most
        ]

    @cached_property
    def _on_route(self) -> list[Trace]:
        return on_one_route(self.traces, self.shares, self._guide)

    def _student_means(self, votes: Votes) -> tuple[Floats, Floats]:
        few = len(self.traces) <= FEW_PASSES
        return votes.student_means(
            self.shares, FEW_DEGREES_OF_FREEDOM if few else DEGREES_OF_FREEDOM
        )

    def _placed_fixes(self) -> tuple[Ints, Floats, Floats]:
        """Each fix's point on the robust line, its place, and a weight that is low at a stop."""
        index = np.arange(len(self.robust), dtype=np.float64)
        stations = [
            np.interp(trace.fix_positions, positions, index)
            for trace, positions in zip(self.traces, self.votes.positions, strict=True)
        ]
        counts = [len(trace.fixes) for trace in self.traces]
        spacing = np.diff(np.concatenate([trace.fix_positions for trace in self.traces]), prepend=0)
        weights = np.repeat(self.shares, counts) * spacing.clip(0, 1)
        # A pass's first fix has no spacing, and like its last it may lie beyond the line's end.
        weights[np.cumsum(counts) - 1] = 0
        fixes = np.concatenate([trace.fixes for trace in self.traces])
        return np.concatenate(stations).round().astype(np.int64), fixes, weights


def _scatter_m2(votes: Votes, centres: Floats) -> float:
    """The median pass's mean squared residual, from a sample of the points. It is never zero."""
    residuals = votes.xy[:, ::8] - centres[::8]
    return float(medians(np.vecdot(residuals, residuals).mean(axis=1))) + 0.1


def _medoid(lines: Sequence[Floats]) -> Floats:
    coarse = [resample(line, MEDOID_STEP_M) for line in lines[:MEDOID_PASSES]]
    return lines[dtw.medoid(coarse, _quickest(coarse))]


def _quickest(lines: Sequence[Floats]) -> dtw.Reach:
    """Lines at even steps keep pace with each other, so a window will do for short ones."""
    longest = max(map(len, lines))
    return dtw.Reach(WINDOW + longest // 20) if longest <= MAX_WINDOWED else dtw.COARSE_TO_FINE
