"""Joins paths that touch although no track has gone from the one to the other.

Two trips that turn at opposite corners of a crossroads leave two bends, back to back.
"""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from trodden.analysis.maps.graph import Graph
from trodden.analysis.maps.parameters import Parameters
from trodden.domain.arrays import Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Paths that touch part again within this many edges, to each side.
ARM_EDGES = 4


def welded(graph: Graph, p: Parameters) -> Graph:
    """With an edge across each gap that the paths' errors explain. Parallel paths stay apart."""
    if not len(graph):
        return graph
    from scipy.sparse import coo_array

    ends = np.vstack([graph.edges, graph.edges[:, ::-1]])
    steps = coo_array((np.ones(len(ends), bool), ends.T), (len(graph.nodes),) * 2).tocsr()
    edge_at = np.zeros(len(graph.nodes), int)
    edge_at[graph.edges] = np.arange(len(graph))[:, None]

    @cache
    def neighbours(node: int) -> list[int]:
        return list(steps.indices[steps.indptr[node] : steps.indptr[node + 1]].tolist())

    def around(node: int) -> tuple[set[int], set[int]]:
        """The nodes on the arms from a node, and those at their far ends."""
        seen = rim = {node}
        for _ in range(ARM_EDGES):
            rim = {onward for each in rim for onward in neighbours(each)} - seen
            seen = seen | rim
        return seen, rim

    links = []
    for a, b, gap_m in _gaps(graph, steps, graph.error_m2[edge_at], p):
        (near_a, rim_a), (near_b, rim_b) = around(a), around(b)
        if near_a.isdisjoint(near_b) and all(
            _least_m(graph.nodes, rim, near) > gap_m + p.step_m
            for rim, near in ((rim_a, near_b), (rim_b, near_a))
        ):
            neighbours(a).append(b)
            neighbours(b).append(a)
            links.append((a, b))
    edges = np.array(links, int).reshape(-1, 2)
    support = np.vstack([graph.support, graph.support[edge_at[edges[:, 0]]]])
    one_way = np.pad(graph.one_way, (0, len(edges)))
    return Graph(graph.nodes, np.vstack([graph.edges, edges]), support, one_way)


def _gaps(
    graph: Graph, steps: "csr_array", error_m2: Floats, p: Parameters
) -> Iterator[tuple[int, int, float]]:
    """The nodes that are near in space but not along the network, the nearest first."""
    from scipy.sparse import eye_array
    from scipy.sparse.linalg import matrix_power
    from scipy.spatial import KDTree

    used = np.flatnonzero(graph.degrees)
    pairs = used[KDTree(graph.nodes[used]).query_pairs(p.touch_m, output_type="ndarray")]
    if not len(pairs):
        return
    steps = steps + eye_array(len(graph.nodes), dtype=bool)
    pairs = pairs[~matrix_power(steps, 2 * ARM_EDGES)[pairs[:, 0], pairs[:, 1]]]
    gaps_m = np.hypot(*(graph.nodes[pairs[:, 0]] - graph.nodes[pairs[:, 1]]).T)
    explained = gaps_m < p.step_m + p.sigmas * np.sqrt(error_m2[pairs].sum(axis=1))
    for gap_m, (a, b) in sorted(zip(gaps_m[explained], pairs[explained].tolist(), strict=True)):
        yield a, b, gap_m


def _least_m(nodes: Floats, these: set[int], those: set[int]) -> float:
    apart = nodes[list(these), None] - nodes[list(those)]
    return float(np.hypot(*apart.T).min(initial=np.inf))
