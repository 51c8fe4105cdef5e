"""The paths that a map lacks, cut where they meet its ways and joined to those."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from trodden.analysis.geometry.polylines import simplified
from trodden.analysis.maps.chart import ALIGNED, Chart
from trodden.analysis.maps.contacts import ARM_EDGES
from trodden.analysis.maps.evidence import Witnesses
from trodden.analysis.maps.graph import Graph, Line
from trodden.analysis.maps.inference import Inferred, Quorum
from trodden.analysis.maps.junctions import with_ends
from trodden.analysis.maps.parameters import Parameters
from trodden.domain.arrays import Bools, Floats, Ints
from trodden.domain.maps import Finding
from trodden.domain.way_tags import is_level
from trodden.kernels.geo import along_m


class Joint(NamedTuple):
    xy: Floats
    line: int  # of the chart


def findings(
    inferred: Inferred, unmapped: Bools, chart: Chart, quorum: Quorum, p: Parameters
) -> Iterator[Finding]:
    unmapped = _led_to_the_map(inferred.graph, unmapped, chart, p)
    edges, graph = np.flatnonzero(unmapped), inferred.graph.only(unmapped)
    for chain in graph.chains:
        nodes = graph.nodes_of(chain)
        for start, stop in pairwise(_cuts(graph.nodes[nodes], chart, p)):
            ends, xy = nodes[[start, stop]], graph.nodes[nodes[start : stop + 1]]
            # A junction of missing paths is also one with the map only if it lies on a way.
            reach_m = np.where(graph.degrees[ends] > 2, p.right_m, p.gap_m)
            joints = [_joint(xy, chart, reach_m[0]), _joint(xy[::-1], chart, reach_m[1])]
            xy = with_ends(Line(xy), [each and each.xy for each in joints], p.step_m).xy
            loose = sum(not j and graph.degrees[n] == 1 for j, n in zip(joints, ends, strict=True))
            if along_m(xy)[-1] < loose * p.spur_m or _is_cut_corner(xy, joints, chart, p):
                continue
            witnesses = _witnesses(inferred, edges[chain[start:stop] >> 1])
            if witnesses.meet(quorum):
                way_ids = [chart.way_id(joint.line) for joint in joints if joint]
                lon_lat = inferred.courses.plane.to_lon_lat(simplified(xy))
                reason = "Tracks follow a path that the map lacks."
                yield witnesses.finding("missing", lon_lat, way_ids, reason)


def _led_to_the_map(graph: Graph, unmapped: Bools, chart: Chart, p: Parameters) -> Bools:
    """With the edges that go straight on from each end to the map, if that at most doubles a path.

    Near its end a path is often too close to some way to be clearly off it.
    """
    edges, off, led = np.flatnonzero(unmapped), graph.only(unmapped), unmapped.copy()
    tails, ahead = graph.edges.ravel(), graph.headings
    by_tail, starts = np.argsort(tails, kind="stable"), np.append(0, graph.degrees.cumsum())
    for chain in off.chains:
        for outward in chain[0] ^ 1, chain[-1]:
            arc, route = 2 * edges[outward >> 1] + (outward & 1), list[int]()
            for _ in range(len(chain) + 1):
                node = tails[arc ^ 1]
                if off.degrees[node] > (not route) or _meets(
                    graph.nodes[node], ahead[arc], chart, p
                ):
                    led[route] = True
                    break
                onward = by_tail[starts[node] : starts[node + 1]]
                cosines = ahead[onward] @ ahead[arc]
                if cosines.max() < ALIGNED:
                    break
                arc = onward[cosines.argmax()]
                route.append(arc >> 1)
    return led


def _meets(xy: Floats, ahead: Floats, chart: Chart, p: Parameters) -> bool:
    """Whether a path is on a way here, at a node, or near a way that goes on from it."""
    point = shapely.Point(xy)
    near = chart.shapes.query(point, "dwithin", p.gap_m)
    ends = (2 * near[:, None] + (0, 1)).ravel()
    reach_m = np.where(chart.faces(ends, ahead), p.gap_m, p.right_m)
    is_on = shapely.dwithin(chart.shapes.geometries[near], point, p.step_m / 2).any()
    return bool(is_on or (np.hypot(*(chart.nodes[0][ends] - xy).T) < reach_m).any())


def _cuts(xy: Floats, chart: Chart, p: Parameters) -> list[int]:
    """The line's ends, and where it crosses or touches a way, or passes a dead end."""
    line, places = shapely.LineString(xy), [np.empty((0, 2))]
    node_xy, degrees = chart.nodes
    for number in chart.shapes.query(line, "dwithin", p.right_m).tolist():
        if is_level(chart.tags(number)):
            places.append(shapely.get_coordinates(line & chart.shapes.geometries[number]))
            places.append(xy[_touches(xy, chart.shapes.geometries[number], p)])
            ends = slice(2 * number, 2 * number + 2)
            near = shapely.dwithin(shapely.points(node_xy[ends]), line, p.right_m)
            places.append(node_xy[ends][near & (degrees[ends] == 1)])
    cuts, least = [0], round(p.junction_m / p.step_m)
    for point in sorted(int(np.hypot(*(xy - at).T).argmin()) for at in np.vstack(places)):
        if cuts[-1] + least <= point < len(xy) - least:
            cuts.append(point)
    return [*cuts, len(xy) - 1]


def _touches(xy: Floats, way: shapely.Geometry, p: Parameters) -> list[int]:
    """The point at which the line comes up to a way and leaves it again, if there is one."""
    apart_m = np.asarray(shapely.distance(shapely.points(xy), way))
    nearest = int(apart_m.argmin())
    around_m = apart_m.take([nearest - ARM_EDGES, nearest + ARM_EDGES], mode="clip")
    return [nearest] if around_m.min() > apart_m[nearest] + p.step_m else []


def _joint(path: Floats, chart: Chart, reach_m: float) -> Joint | None:
    """Where a path's start meets the map: at a way that it goes on from, a node, or any way."""
    xy, ahead = path[0], path[0] - path[: 1 + ARM_EDGES][-1]
    point = shapely.Point(xy)
    near = chart.shapes.query(point, "dwithin", reach_m)
    if not len(near):
        return None
    near.sort()
    ends = (2 * near[:, None] + (0, 1)).ravel()
    apart_m = np.hypot(*(chart.nodes[0][ends] - xy).T)
    if apart_m.min() <= reach_m:
        end = ends[np.lexsort([apart_m, ~chart.faces(ends, ahead), apart_m > reach_m])[0]]
        return Joint(chart.nodes[0][end], int(end // 2))
    number = near[shapely.distance(chart.shapes.geometries[near], point).argmin()]
    foot = shapely.get_coordinates(shapely.shortest_line(chart.shapes.geometries[number], point))[0]
    return Joint(foot, int(number))


def _is_cut_corner(xy: Floats, joints: list[Joint | None], chart: Chart, p: Parameters) -> bool:
    """Whether the map has the same short link, or one that is a little further round."""
    start, end = joints
    if not start or not end or along_m(xy)[-1] > 3 * p.junction_m:
        return False
    nearby = shapely.LineString(xy).buffer(p.gap_m)
    ways = shapely.union_all(chart.shapes.geometries[chart.shapes.query(nearby)]) & nearby
    linked = shapely.get_parts(ways.buffer(0.01))
    return bool(shapely.contains_xy(linked[:, None], [start.xy, end.xy]).all(axis=1).any())


def _witnesses(inferred: Inferred, edges: Ints) -> Witnesses:
    """Those that ran along half of these edges or more."""
    courses = inferred.courses
    numbers, points = np.unique(
        courses.course_of[inferred.tracing.points_on(edges)], return_counts=True
    )
    along = numbers[
        np.bincount(courses.tracks[numbers], points)[courses.tracks[numbers]] >= len(edges) / 2
    ]
    return Witnesses.of(courses.pieces[number] for number in along)
