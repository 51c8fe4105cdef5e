"""Four ways to draw one line through many passes."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from statistics import median_low
from typing import NamedTuple

import numpy as np

from trodden.analysis.geometry.polylines import even, medians, simplified, smoothed, steps
from trodden.analysis.repair.forks import MUTED_M, muted, on_quieter_route
from trodden.analysis.repair.ridge import onto_ridge
from trodden.analysis.repair.turnarounds import with_full_tips
from trodden.domain.arrays import Bools, Floats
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
# Tails this heavy give a stray pass little weight, and cost little where there is none.
DEGREES_OF_FREEDOM = 8.0
# What a bend of a metre over one step costs, beside votes weighted in 1/m². Above the second
# number the cost grows only in proportion, so straights come out straight and corners stay.
STIFFNESS = 100.0
CORNER_M = 0.03
# Far from any fix, the chords together weigh this much of one vote. So the line follows chords that
# agree, as those of drawn lines do, and takes a smooth curve where they scatter.
CHORD_WEIGHT = 0.3

# The votes' weights are averaged over this distance for a standard error, to bridge fixes.
ERROR_ALONG_M = 12.0


class Tally(NamedTuple):
    """A line, and for each of its points the votes and the sum of their weights in 1/m²."""

    line: Floats
    votes: Votes
    precision: Floats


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

    @property
    def robust(self) -> Floats:
        """One vote per pass per point, weighted by scatter and slack, outliers and forks aside."""
        return self._tally.line

    @cached_property
    def ridge(self) -> Floats:
        """The robust line, slid sideways onto the ridge of the density of the real fixes."""
        return onto_ridge(self.robust, self.votes, self.traces, self.shares)

    @property
    def votes(self) -> Votes:
        """For each point of the robust line, and of the ridge."""
        return self._tally.votes

    @property
    def standard_error_m(self) -> Floats:
        """Of each point of the robust line, by its votes' weights."""
        return 1 / np.sqrt(smoothed(self._tally.precision, steps(ERROR_ALONG_M)))

    @cached_property
    def _tally(self) -> Tally:
        """The second vote, on the line that the first gave."""
        votes = Votes.on(self._start, self._on_route)
        line, precision = self._centres(votes, votes.line)
        return Tally(with_full_tips(line, votes, self.traces), votes, precision)

    @cached_property
    def _start(self) -> Floats:
        """A first line, searched for from the geometric median of the votes on a real pass."""
        votes, _ = self._first_votes
        return even(self._centres(votes, votes.geometric_medians(self.shares))[0])

    def _centres(self, votes: Votes, start: Floats) -> tuple[Floats, Floats]:
        """A smooth line through the votes, and the sum of their weights at each point."""
        means, precision = votes.student_means(self.shares, start, DEGREES_OF_FREEDOM)
        with_chords = precision + CHORD_WEIGHT / _scatter_m2(votes, means)
        return smooth(means, with_chords, STIFFNESS, CORNER_M), precision

    @cached_property
    def _overall_medoid(self) -> Floats:
        return _medoid([trace.points for trace in self.traces])

    @cached_property
    def _first_votes(self) -> tuple[Votes, Bools]:
        """The votes on a real pass, and which of them are muted for taking a quieter route."""
        votes = Votes.on(even(simplified(self._overall_medoid, START_SIMPLIFY_M)), self.traces)
        quieter = on_quieter_route(votes, self.shares)
        votes.slack_m[quieter] = MUTED_M
        return votes, quieter

    @cached_property
    def _unmuted(self) -> list[Floats]:
        """The passes that take no quieter route or, if most do, the half that do so least."""
        counts = self._first_votes[1].sum(axis=1)
        return [trace.points for trace in compress(self.traces, counts <= median_low(counts))]

    @cached_property
    def _on_route(self) -> list[Trace]:
        votes, quieter = self._first_votes
        return list(map(muted, self.traces, votes.positions, quieter))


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
