"""Makes one junction of each tangle, and puts it where its paths would meet if nobody turned."""

from collections.abc import Mapping, Sequence

import numpy as np

from trodden.analysis.geometry.polylines import points_at
from trodden.analysis.maps.contacts import welded
from trodden.analysis.maps.graph import Graph, Line, Place, ends_by_place
from trodden.analysis.maps.parameters import Parameters
from trodden.domain.arrays import Bools, Floats
from trodden.kernels.geo import along_m

# How firmly a junction stays where it is, beside one path's pull to its own line.
INERTIA = 0.1


def tidied(graph: Graph, p: Parameters) -> Graph:
    graph = Graph.of([_unlooped(line, p) for line in graph.lines()], p.step_m)
    graph = welded(graph.only(without_spurs(graph, p)), p)
    # The two halves of a crossroads may come close enough to be one only once they are squared.
    for _ in range(2):
        graph = Graph.of(_contracted(graph.lines(), p), p.step_m)
        graph = Graph.of(_squared(graph.only(without_spurs(graph, p)).lines(), p), p.step_m)
    return graph


def _unlooped(line: Line, p: Parameters) -> Line:
    """A small loop is where passes turned round, so the way out to its far point stands for it."""
    if line.end(0) != line.end(1) or line.length_m > 3 * p.spur_m:
        return line
    furthest = int(np.hypot(*(line.xy - line.xy[0]).T).argmax())
    return Line(line.rows[: max(furthest, 1) + 1])


def without_spurs(graph: Graph, p: Parameters) -> Bools:
    """Which edges are no part of a short dead end, a small loop or a scrap on its own."""
    kept = np.ones(len(graph), bool)
    while True:
        edges, rest = np.flatnonzero(kept), graph.only(kept)
        degrees, tails = rest.degrees.copy(), rest.edges.reshape(-1)
        sized = [(rest.lengths_m[chain >> 1].sum(), chain) for chain in rest.chains]
        # The shortest first, so that a path that ends in a fork keeps its longer tip.
        for length_m, chain in sorted(sized, key=lambda each: each[0]):
            first, last = tails[chain[0]], tails[chain[-1] ^ 1]
            loose = 3 if first == last else (rest.degrees[[first, last]] == 1).sum()
            if length_m < loose * p.spur_m and 2 not in degrees[[first, last]][: 2 * (loose == 1)]:
                kept[edges[chain >> 1]] = False
                np.subtract.at(degrees, [first, last], 1)
        if kept.sum() == len(edges):
            return kept


def _contracted(lines: Sequence[Line], p: Parameters) -> list[Line]:
    ends = ends_by_place(lines)
    tangles = {place: [place] for place, meeting in ends.items() if len(meeting) > 2}
    lengths_m = [line.length_m for line in lines]
    for number in np.argsort(lengths_m).tolist():
        one, other = (tangles.get(lines[number].end(side)) for side in (0, 1))
        if not one or not other or one is other or lengths_m[number] > 1.5 * p.junction_m:
            continue
        if np.hypot(*(np.mean(one, axis=0) - np.mean(other, axis=0))) < p.junction_m:
            one += other
            tangles.update(dict.fromkeys(other, one))
    centres = {place: np.mean(tangle, axis=0) for place, tangle in tangles.items() if tangle[1:]}
    moved, linked = [], set()
    for number in sorted(range(len(lines)), key=lambda n: -lines[n].passes):
        line = _with_ends(lines[number], centres, p.step_m)
        link = frozenset([line.end(0), line.end(1)])
        if lengths_m[number] > 2.5 * p.junction_m or (len(link) == 2 and link not in linked):
            moved.append(line)
            linked.add(link)
    return moved


def _squared(lines: Sequence[Line], p: Parameters) -> list[Line]:
    """Each junction moves to the point that is nearest to all its paths' straight extensions."""
    places = {}
    for place, meeting in ends_by_place(lines).items():
        if len(meeting) > 2:
            matrix, pull = INERTIA * np.eye(2), np.zeros(2)
            for number, side in meeting:
                near, ahead = approach(lines[number].outward(side), p)
                across = np.eye(2) - np.outer(ahead, ahead)
                matrix, pull = matrix + across, pull + across @ (near - place)
            places[place] = place + np.linalg.solve(matrix, pull)
    return [_with_ends(line, places, p.rounding_m) for line in lines]


def approach(rows: Floats, p: Parameters) -> tuple[Floats, Floats]:
    """A point of a line just outside the junction at its start, and its heading from there."""
    xy = rows[:16, :2]
    along = along_m(xy)
    at = np.minimum([p.rounding_m, 3 * p.rounding_m], along[-1] * np.array([0.3, 0.7]))
    near, far = points_at(xy, along, at)
    return near, (far - near) / max(float(np.hypot(*(far - near))), 1e-9)


def _with_ends(line: Line, places: Mapping[Place, Floats], clear_m: float) -> Line:
    return with_ends(line, [places.get(line.end(side)) for side in (0, 1)], clear_m)


def with_ends(line: Line, ends: Sequence[Floats | None], clear_m: float) -> Line:
    """The line with an end moved to each place that is given, and drawn straight to it."""
    rows = line.rows.copy()
    for end in ends:
        if end is not None:
            # The line may run past the place before it leaves it.
            apart_m = np.hypot(*(rows[: max(2, min(8, len(rows) // 2 + 1)), :2] - end).T)
            first = max(
                int(apart_m.argmin()), int(np.flatnonzero(apart_m < clear_m).max(initial=0))
            )
            rows = rows[min(first, len(rows) - 2) :]
            rows[0, :2] = end
        rows = rows[::-1]
    return Line(rows, line.one_way)
