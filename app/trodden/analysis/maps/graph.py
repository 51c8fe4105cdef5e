"""A network in metres: as short edges to trace over, and as lines between its junctions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from trodden.analysis.geometry.polylines import points_at
from trodden.domain.arrays import Bools, Floats, Ints
from trodden.kernels import maps
from trodden.kernels.geo import along_m

# The columns of a support: how many passes stand behind a point or an edge, their variance across
# it, and its own variance for lying between fixes.
PASSES, SCATTER, DOUBT = range(3)

Place = tuple[float, float]


class Line(NamedTuple):
    """`rows` has x, y and a support for each point. Lines that meet end at the very same point."""

    rows: Floats
    one_way: bool = False

    @property
    def xy(self) -> Floats:
        return self.rows[:, :2]

    @property
    def length_m(self) -> float:
        return float(along_m(self.xy)[-1])

    @property
    def passes(self) -> float:
        return float(self.rows[:, 2 + PASSES].mean())

    def end(self, side: int) -> Place:
        """The first point for side 0, and the last for side 1."""
        x, y = self.rows[-side, :2].tolist()
        return x, y

    def outward(self, side: int) -> Floats:
        """The rows from this end on."""
        return self.rows[::-1] if side else self.rows

    def evened(self, step_m: float) -> Floats:
        along = along_m(self.xy)
        # A loop needs three edges to have an inside.
        steps = max(round(along[-1] / step_m), 3 if self.end(0) == self.end(1) else 1)
        return points_at(self.rows, along, np.linspace(0, along[-1], steps + 1))


def ends_by_place(lines: Sequence[Line]) -> dict[Place, list[tuple[int, int]]]:
    """The number and the side of each line that ends at a place."""
    ends: dict[Place, list[tuple[int, int]]] = {}
    for number, line in enumerate(lines):
        for side in (0, 1):
            ends.setdefault(line.end(side), []).append((number, side))
    return ends


@dataclass(frozen=True, eq=False)
class Graph:
    """An arc is twice an edge's index, and one more against the edge."""

    nodes: Floats
    edges: Ints
    support: Floats
    one_way: Bools

    @classmethod
    def of(cls, lines: Sequence[Line], step_m: float) -> Self:
        if not lines:
            return cls(np.empty((0, 2)), np.empty((0, 2), int), np.empty((0, 3)), np.empty(0, bool))
        evened = [line.evened(step_m) for line in lines]
        sizes = np.array([len(each) for each in evened])
        rows, lasts = np.concatenate(evened), sizes.cumsum() - 1
        numbers, first_at = np.arange(len(rows)), dict[Place, int]()
        for end in np.concatenate([lasts - sizes + 1, lasts]).tolist():
            numbers[end] = first_at.setdefault((rows[end, 0], rows[end, 1]), end)
        tails = np.delete(np.arange(len(rows)), lasts)
        return cls(
            rows[:, :2],
            np.column_stack([numbers[tails], numbers[tails + 1]]),
            (rows[tails, 2:] + rows[tails + 1, 2:]) / 2,
            np.repeat([line.one_way for line in lines], sizes - 1),
        )

    def __len__(self) -> int:
        return len(self.edges)

    def only(self, kept: Bools) -> Self:
        return replace(
            self, edges=self.edges[kept], support=self.support[kept], one_way=self.one_way[kept]
        )

    @cached_property
    def chains(self) -> list[Ints]:
        """The arcs from each junction or dead end to the next."""
        arcs, starts = maps.chains(self.edges, len(self.nodes))
        return [arcs[start:stop] for start, stop in pairwise(starts.tolist())]

    @cached_property
    def degrees(self) -> Ints:
        return np.bincount(self.edges.ravel(), minlength=len(self.nodes))

    @cached_property
    def lengths_m(self) -> Floats:
        lengths_m: Floats = np.hypot(
            *(self.nodes[self.edges[:, 0]] - self.nodes[self.edges[:, 1]]).T
        )
        return lengths_m

    @property
    def normals(self) -> Floats:
        """The unit vector to the left of each edge."""
        ahead = self.nodes[self.edges[:, 1]] - self.nodes[self.edges[:, 0]]
        left: Floats = ahead[:, ::-1] * (-1, 1) / np.maximum(np.hypot(*ahead.T), 1e-9)[:, None]
        return left

    @property
    def headings(self) -> Floats:
        """The unit vector along each arc."""
        ahead = self.normals[:, ::-1] * (1, -1)
        return np.hstack([ahead, -ahead]).reshape(-1, 2)

    @property
    def error_m2(self) -> Floats:
        """The variance of each edge's own place, if its passes err independently."""
        passes, scatter_m2, doubt_m2 = self.support[:, [PASSES, SCATTER, DOUBT]].T
        error_m2: Floats = scatter_m2 / passes + doubt_m2
        return error_m2

    def nodes_of(self, chain: Ints) -> Ints:
        tails = self.edges.reshape(-1)
        return np.append(tails[chain], tails[chain[-1] ^ 1])

    def line(self, chain: Ints) -> Line:
        support = at_nodes(self.support[chain >> 1])
        return Line(np.hstack([self.nodes[self.nodes_of(chain)], support]))

    def lines(self) -> list[Line]:
        return [self.line(chain) for chain in self.chains]


def at_nodes(of_edges: Floats) -> Floats:
    """For each node of a chain, the mean of its edges' values."""
    padded = np.concatenate([of_edges[:1], of_edges, of_edges[-1:]])
    means: Floats = (padded[:-1] + padded[1:]) / 2
    return means
