"""Moves a network to the middle of its passes, and measures how they scatter about it."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from trodden.analysis.geometry.polylines import blurred
from trodden.analysis.maps.courses import Courses
from trodden.analysis.maps.graph import DOUBT, PASSES, SCATTER, Graph, at_nodes
from trodden.analysis.maps.parameters import Parameters
from trodden.analysis.maps.tracing import Tracing
from trodden.domain.arrays import Floats, Ints
from trodden.kernels.repair import smooth

# The median and the mean size of a normal error, in standard deviations.
MEDIAN_SIGMAS, MEAN_SIGMAS = 0.6745, 0.7979
# A receiver's error lasts for about this many points, which so count as one.
CORRELATED_POINTS = 10
# The precision, in 1/m², of a node that has no votes, and of one that must not move.
LOOSE, PINNED = 1e-3, 1e9


class Votes:
    """What the matched points say about each edge. Arrays by arc have a row for each edge."""

    def __init__(
        self, tracing: Tracing, courses: Courses, scatter_m2: Floats, p: Parameters
    ) -> None:
        """`scatter_m2` is each course's own variance."""
        self.graph, self.passes, self.p, self._courses = tracing.graph, tracing.passes, p, courses
        self._matched = matched = tracing.arcs >= 0
        self._arcs, self._offset_m = tracing.arcs[matched].astype(int), tracing.offset_m[matched]
        self._course_of, self._doubt_m2 = courses.course_of[matched], courses.doubt_m2[matched]
        self._scatter_m2 = scatter_m2[self._course_of]
        variance_m2 = self._scatter_m2 + self._doubt_m2
        self._weigh(1 / variance_m2)
        variance_m2 *= p.degrees_of_freedom
        for _ in range(3):
            spread_m2 = self._residuals_m2()
            spread_m2 += variance_m2
            self._weigh(np.divide(p.degrees_of_freedom + 1, spread_m2, out=spread_m2))

    def _weigh(self, weights: Floats) -> None:
        self.precision = self._sums(weights)
        self.lanes_m = self._sums(weights * self._offset_m) / np.maximum(self.precision, 1e-12)

    def _residuals_m2(self) -> Floats:
        """Of each point from its lane. It works in place, as these arrays outgrow the cache."""
        residuals: Floats = self.lanes_m.take(self._arcs)
        residuals -= self._offset_m
        residuals **= 2
        return residuals

    def _sums(self, values: Floats) -> Floats:
        return np.bincount(self._arcs, values, 2 * len(self.graph)).reshape(-1, 2).astype(float)

    def _totals(self, values: Floats) -> Floats:
        totals: Floats = self._sums(values).sum(axis=1)
        return totals

    @cached_property
    def middle_m(self) -> Floats:
        """Each edge's offset to the middle. A busy direction does not pull it into its own lane."""
        weights = self.precision / (1 + self.precision * self.p.lane_m**2)
        middle: Floats = np.vecdot(weights, self.lanes_m) / np.maximum(weights.sum(axis=1), 1e-12)
        return middle

    @cached_property
    def _errors(self) -> tuple[Floats, Floats]:
        """The size of each point's error, and its weight. A lone pass says nothing about it."""
        edges = self._arcs >> 1
        freedom = 1 - 1 / np.maximum(self.passes.sum(axis=1), 1)
        scale = 1 / np.sqrt(np.maximum(freedom, 0.5))
        weights = freedom[edges] / (1 + self._doubt_m2 / self.p.scatter_m**2)
        return np.abs(self._offset_m - self.middle_m[edges]) * scale[edges], weights

    @cached_property
    def usual_scatter_m(self) -> float:
        """From the median, so that a few streets among tall buildings do not set it for all."""
        errors_m, weights = self._errors
        sure = errors_m[weights > 0.3]
        share = len(sure) / (len(sure) + CORRELATED_POINTS * self.p.usual_passes)
        measured_m = float(np.median(sure)) / MEDIAN_SIGMAS if len(sure) else 0
        return max(share * measured_m + (1 - share) * self.p.scatter_m, self.p.least_scatter_m)

    def course_scatter_m2(self) -> Floats:
        """Each course's own variance, since receivers differ."""
        (errors_m, weights), size = self._errors, len(self._courses)
        prior = self.p.usual_passes * CORRELATED_POINTS
        sums_m = np.bincount(self._course_of, weights * errors_m, size) / MEAN_SIGMAS
        counts = np.bincount(self._course_of, weights, size)
        scatter_m = (sums_m + prior * self.usual_scatter_m) / (counts + prior)
        squares: Floats = np.maximum(scatter_m, self.p.least_scatter_m) ** 2
        return squares

    def wild_points(self) -> Floats:
        """The points that lie much further from their lane than the usual scatter explains.

        Each row has x, y, the passes of the point's path, and its distance from its lane.
        """
        residual_m2 = self._residuals_m2()
        wild = residual_m2 > self.p.wild_sigmas**2 * (self.usual_scatter_m**2 + self._doubt_m2)
        passes = self.passes.sum(axis=1)[self._arcs[wild] >> 1]
        xy = self._courses.xy[np.flatnonzero(self._matched)[wild]]
        return np.column_stack([xy, passes, np.sqrt(residual_m2[wild])])

    def centred(self) -> Graph:
        """The same nodes and edges, moved and smoothed, with their support as it was measured."""
        return replace(self.graph, nodes=self._nodes(), support=self._support())

    def _nodes(self) -> Floats:
        graph, precision = self.graph, self.precision.sum(axis=1) + LOOSE
        ends, size = graph.edges.ravel(), len(graph.nodes)
        pulls = graph.normals * (self.middle_m * precision)[:, None]
        totals = np.maximum(np.bincount(ends, precision.repeat(2), size), LOOSE)
        shifts = [np.bincount(ends, axis.repeat(2), size) / totals for axis in pulls.T]
        nodes = graph.nodes + np.column_stack(shifts)
        tips, beyond = self._beyond_dead_ends()
        nodes[tips] += beyond
        for chain in graph.chains:
            if len(chain) > 1:
                on, firmness = graph.nodes_of(chain), at_nodes(precision[chain >> 1])
                firmness[[0, -1]] = PINNED
                line = smooth(nodes[on], firmness, self.p.stiffness, self.p.corner_m)
                nodes[on[1:-1]] = line[1:-1]
        return nodes

    def _beyond_dead_ends(self) -> tuple[Ints, Floats]:
        """Each dead end, and the way on from it to where its courses turn or stop on average."""
        graph, ends = self.graph, self.graph.edges.ravel()
        inward = np.flatnonzero(graph.degrees[ends] == 1)
        outward = graph.nodes[ends[inward]] - graph.nodes[ends[inward ^ 1]]
        outward /= np.maximum(np.hypot(*outward.T), 1e-9)[:, None]
        tip_of = np.full(len(graph), -1)
        tip_of[inward >> 1] = np.arange(len(inward))
        points = np.flatnonzero(tip_of[self._arcs >> 1] >= 0)
        tip = tip_of[self._arcs[points] >> 1]
        xy = self._courses.xy[np.flatnonzero(self._matched)[points]]
        visits, visit = np.unique(
            tip * len(self._courses) + self._course_of[points], return_inverse=True
        )
        furthest_m = np.zeros(len(visits))
        np.maximum.at(
            furthest_m, visit, np.vecdot(xy - graph.nodes[ends[inward[tip]]], outward[tip])
        )
        tip = visits // len(self._courses)
        counts = np.maximum(np.bincount(tip, minlength=len(inward)), 1)
        return ends[inward], outward * (np.bincount(tip, furthest_m, len(inward)) / counts)[:, None]

    def _support(self) -> Floats:
        support, p = self.graph.support.copy(), self.p
        support[:, PASSES] = np.maximum(self.passes.sum(axis=1), 1)
        sureness = self._totals(1 / (self._doubt_m2 + 1))
        voted = sureness > 0
        support[voted, DOUBT] = 1 / sureness[voted]
        points = np.bincount(self._arcs >> 1, minlength=len(support))
        support[voted, SCATTER] = self._totals(self._scatter_m2)[voted] / points[voted]

        errors_m, weights = self._errors
        sums_m2 = self._totals(weights * errors_m**2) + p.usual_passes * support[:, SCATTER]
        counts = self._totals(weights) + p.usual_passes
        for chain in self.graph.chains:
            edges, reach = chain >> 1, p.noise_reach_m / p.step_m
            support[edges, SCATTER] = blurred(sums_m2[edges], reach) / blurred(counts[edges], reach)
        support[:, SCATTER] = np.maximum(support[:, SCATTER], p.least_scatter_m**2)
        return support
