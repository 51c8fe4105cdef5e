"""Ways that leave a path and rejoin it, beside or across another way that hides the fault.

Nearness cannot tell which side of a dual carriageway a path belongs to. A way's two ends can.
"""

import heapq
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence

import numpy as np
import shapely

from trodden.analysis.maps.comparison import Comparison, Suspect
from trodden.domain.arrays import Floats, Ints
from trodden.kernels.geo import along_m

# For each node: the node at the far end of each link, the link's number, and its length.
Links = Mapping[int, Sequence[tuple[int, int, float]]]


def suspects(comparison: Comparison) -> Iterator[Suspect]:
    """The lines whose ends are linked by a path that is no other way's, and that stray from it.

    A line is in order if the map has that path too, or the tracks have the line too.
    """
    from scipy.spatial import KDTree

    graph, chart, p = comparison.inferred.graph, comparison.chart, comparison.p
    if not chart.lines:
        return
    paths = _links(graph.edges, graph.lengths_m)
    junctions = chart.network.arc_junctions[2 * chart.edges[:, None] + (0, 1)]
    lengths_m = np.array([along_m(line)[-1] for line in chart.lines])
    ways, used = _links(junctions, lengths_m), np.flatnonzero(graph.degrees)
    ends_m, ends = KDTree(graph.nodes[used]).query(chart.nodes[0].reshape(-1, 2, 2))
    is_candidate = (ends_m.max(axis=1) < np.hypot(p.right_m, p.step_m / 2)) & (
        lengths_m > 2 * p.junction_m
    )
    for line in np.flatnonzero(is_candidate).tolist():
        edges = _route(paths, used[ends[line]], lengths_m[line] + 2 * p.step_m)
        if not len(edges):
            continue
        mapped, pieces = chart.shapes.geometries[line], graph.nodes[graph.edges[edges]]
        apart_m = shapely.distance(shapely.points(pieces.mean(axis=1)), mapped)
        if not p.least_offset_m < apart_m.max() < 2 * p.misplaced_m:
            continue
        route, aside = shapely.multilinestrings(pieces), edges[apart_m > p.right_m]
        tips = shapely.points(chart.lines[line][[0, -1]])
        is_nearest = (
            np.median(comparison.rivals_m(aside, line)) > shapely.distance(tips, route).mean()
        )
        same_m = graph.lengths_m[edges].sum() + p.step_m
        if (
            is_nearest
            and not len(_route(ways, junctions[line], same_m, {line}))
            and not len(_route(paths, used[ends[line]], lengths_m[line] + p.step_m, set(aside)))
            and comparison.could_carry(line, edges)
        ):
            yield Suspect(line, edges, float(np.median(apart_m)))


def _links(ends: Ints, lengths_m: Floats) -> Links:
    links = defaultdict(list)
    for number, ((a, b), length_m) in enumerate(
        zip(ends.tolist(), lengths_m.tolist(), strict=True)
    ):
        links[a].append((b, number, length_m))
        links[b].append((a, number, length_m))
    return links


def _route(links: Links, ends: Ints, limit_m: float, without: Container[int] = ()) -> Ints:
    """The links of the shortest way between two nodes, or none if it is over the limit."""
    start, end = ends.tolist()
    queue, before = [(0.0, start, start, -1)], {}
    while queue and end not in before:
        so_far_m, node, last, link = heapq.heappop(queue)
        if node not in before:
            before[node] = last, link
            for onward, number, length_m in links[node]:
                if number not in without and so_far_m + length_m <= limit_m:
                    heapq.heappush(queue, (so_far_m + length_m, onward, node, number))
    route = []
    while end in before and end != start:
        end, link = before[end]
        route.append(link)
    return np.array(route, int)
