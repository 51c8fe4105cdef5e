"""Measures that let time stretch, and so take series of any lengths."""

from trodden.analysis.series import Many, reach_of
from trodden.analysis.shapes.metric import Metric
from trodden.domain.arrays import Floats, Ints
from trodden.kernels import dtw, shapes


class Elastic(Metric):
    needs_equal_lengths = False
    cost_ns = 0.1

    @property
    def reach(self) -> dtw.Reach:
        return reach_of(self.options.window)

    def cells(self, points: float, other_points: float) -> float:
        shorter, longer = sorted((points, other_points))
        window = longer if self.options.window is None else min(self.options.window, longer)
        # Reading a point costs as much as a few dozen cells.
        return shorter * min(longer, 2 * window + 1 + longer - shorter) + 30 * longer


class Dtw(Elastic):
    def between(self, rows: Many, columns: Many) -> Floats:
        return dtw.distances(rows, columns, self.reach, self.budget.threads)

    def among(self, rows: Many) -> Floats:
        return dtw.distances(rows, None, self.reach, self.budget.threads)

    def least(self, rows: Many, columns: Many, k: int, within: float) -> tuple[Ints, Floats]:
        return shapes.nearest(rows, columns, k, within, self.reach, self.budget.threads)

    def stretch_bounds(self, shape: Floats, series: Floats) -> Floats:
        return shapes.stretch_bounds(shape, series, self.reach)


class Frechet(Elastic):
    def between(self, rows: Many, columns: Many) -> Floats:
        return shapes.frechet_distances(rows, columns, self.reach, self.budget.threads)


class Lcss(Elastic):
    cost_ns = 1

    def between(self, rows: Many, columns: Many) -> Floats:
        epsilon = self.options.epsilon
        return shapes.lcss_distances(rows, columns, epsilon, self.reach, self.budget.threads)


class Hausdorff(Metric):
    needs_equal_lengths = False
    cost_ns = 0.5

    def cells(self, points: float, other_points: float) -> float:
        return points * other_points

    def between(self, rows: Many, columns: Many) -> Floats:
        return shapes.hausdorff_distances(rows, columns, self.budget.threads)
