"""Lines matched to a network, which may grow by what it lacks of them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from trodden.analysis.maps.courses import Courses
from trodden.analysis.maps.graph import DOUBT, SCATTER, Graph
from trodden.analysis.maps.parameters import Parameters
from trodden.domain.arrays import Bools, Floats, Ints
from trodden.kernels import maps


@dataclass(frozen=True, eq=False)
class Tracing:
    graph: Graph
    # For each point: its arc, or -1 off the network, and how far to the left of the edge it lies.
    arcs: NDArray[np.int32]
    offset_m: NDArray[np.float32]
    # A line and an arc, for each time that the one ran along the other.
    route_lines: NDArray[np.int32]
    route_arcs: NDArray[np.int32]

    @classmethod
    def of(
        cls,
        graph: Graph,
        xy: Floats,
        support: NDArray[np.float32],
        starts: Ints,
        p: Parameters,
        *,
        grow: bool,
    ) -> Self:
        costs = p.sigmas, p.tail, p.heading_cost, p.leave_cost
        nodes, edges, edge_support, arcs, offset_m, route_lines, route_arcs = maps.trace(
            graph.nodes, graph.edges, graph.support, graph.one_way, xy, support, starts, costs, grow
        )
        one_way = np.pad(graph.one_way, (0, len(edges) - len(graph)))
        graph = Graph(nodes, edges.astype(int), edge_support.astype(float), one_way)
        return cls(graph, arcs, offset_m, route_lines, route_arcs)

    @classmethod
    def of_courses(
        cls, graph: Graph, courses: Courses, scatter_m2: Floats, p: Parameters, *, grow: bool
    ) -> Self:
        """`scatter_m2` is each course's own variance."""
        support = np.ones((len(courses.xy), 3), np.float32)
        support[:, SCATTER] = scatter_m2[courses.course_of]
        support[:, DOUBT] = courses.doubt_m2
        return cls.of(graph, courses.xy, support, courses.starts, p, grow=grow)

    def only(self, kept: Bools) -> Self:
        """As if the other edges had never been there."""
        numbers = np.append(np.where(kept.repeat(2), kept.repeat(2).cumsum() - 1, -1), -1)
        renumbered = numbers.astype(np.int32)
        on = kept[self.route_arcs >> 1]
        return replace(
            self,
            graph=self.graph.only(kept),
            arcs=renumbered[self.arcs],
            route_lines=self.route_lines[on],
            route_arcs=renumbered[self.route_arcs[on]],
        )

    @cached_property
    def passes(self) -> Ints:
        """For each edge, the passes along it and those against it."""
        return np.bincount(self.route_arcs, minlength=2 * len(self.graph)).reshape(-1, 2)

    def visits(self, owners: Ints) -> tuple[Ints, Ints]:
        """Each edge and owner that has been on it, by edge, given the owner of each line."""
        size = owners.max(initial=0) + 1
        pairs = np.sort((self.route_arcs >> 1).astype(int) * size + owners[self.route_lines])
        return np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], size)

    def distinct(self, owners: Ints) -> Ints:
        """For each edge, how many owners have been on it."""
        return np.bincount(self.visits(owners)[0], minlength=len(self.graph))

    @cached_property
    def _by_arc(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.arcs, kind="stable")
        return order, np.searchsorted(self.arcs[order], 2 * np.arange(len(self.graph) + 1))

    def points_on(self, edges: Ints) -> Ints:
        """The points that are matched to these edges, in order."""
        order, starts = self._by_arc
        return np.sort(np.concatenate([order[starts[edge] : starts[edge + 1]] for edge in edges]))
