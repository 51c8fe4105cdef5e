"""Gives each direction a path of its own where the two keep apart, as on a dual carriageway."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trodden.analysis.geometry.polylines import blurred, normals, runs
from trodden.analysis.maps.centring import CORRELATED_POINTS, Votes
from trodden.analysis.maps.graph import Graph, Line, at_nodes, ends_by_place
from trodden.analysis.maps.junctions import approach, with_ends
from trodden.analysis.maps.parameters import Parameters
from trodden.domain.arrays import Bools, Floats, Ints

# Two paths whose angle has a smaller sine than this meet at no definite point.
LEAST_SINE = 0.5


class Road(NamedTuple):
    """A middle line, and if it is divided, how far to its left each direction runs."""

    line: Line
    lanes_m: Floats | None = None

    def half_width_m(self, side: int) -> float:
        return 0.0 if self.lanes_m is None else float(np.ptp(self.lanes_m[-side]) / 2)


def divided(votes: Votes, least_passes: int, p: Parameters) -> Graph:
    """Where roads meet, each side of one ends at the next road's side, and short paths cross."""
    roads = [road for chain in votes.graph.chains for road in _roads(votes, chain, least_passes, p)]
    # For each end of each road, the corner on its left and the one on its right, looking outward.
    corners: dict[tuple[int, int], tuple[Floats, Floats]] = {}
    crossings: dict[frozenset[bytes], Line] = {}
    for place, meeting in ends_by_place([road.line for road in roads]).items():
        if len(meeting) == 1 or all(roads[number].lanes_m is None for number, _ in meeting):
            continue
        headings = {(n, s): approach(roads[n].line.outward(s), p)[1] for n, s in meeting}
        meeting.sort(key=lambda end: np.arctan2(*headings[end][::-1]))
        widths_m = [roads[number].half_width_m(side) for number, side in meeting]
        found = [place + each for each in _corners([headings[end] for end in meeting], widths_m, p)]
        for index, (number, side) in enumerate(meeting):
            left, right = found[index], found[index - 1]
            if (left != right).any():
                rows = roads[number].line.outward(side)[[0, 0]]
                rows[:, :2] = left, right
                crossings[frozenset([left.tobytes(), right.tobytes()])] = Line(rows)
            if roads[number].lanes_m is None:
                left = right = left if (left - right) @ headings[number, side] > 0 else right
            corners[number, side] = left, right
    lines = list(crossings.values())
    for number, road in enumerate(roads):
        start, end = (corners.get((number, side), (None, None)) for side in (0, 1))
        lines += _lanes(road, [start[0], end[1]], [start[1], end[0]], p)
    return Graph.of(lines, p.step_m)


def _roads(votes: Votes, chain: Ints, least_passes: int, p: Parameters) -> Iterator[Road]:
    """The chain, cut wherever it becomes divided or ceases to be."""
    line, both = votes.graph.line(chain), np.column_stack([chain, chain ^ 1])
    enough = votes.passes.ravel()[both].min(axis=1) >= least_passes
    if not enough.any():
        yield Road(line)
        return
    offsets_m = votes.lanes_m.ravel()[both] * np.where(chain & 1, -1, 1)[:, None]
    precision = votes.precision.ravel()[both]
    reach = p.divided_length_m / p.step_m / 2
    totals = np.column_stack([blurred(each, reach) for each in precision.T]) + 1e-9
    lanes_m = np.column_stack([blurred(each, reach) for each in (offsets_m * precision).T]) / totals
    error_m = np.sqrt((CORRELATED_POINTS / totals).sum(axis=1))
    apart = enough & (np.ptp(lanes_m, axis=1) > np.maximum(p.divided_m, p.gap_sigmas * error_m))
    apart = _steadied(apart, round(2 * reach))
    cuts = [0, *(np.flatnonzero(np.diff(apart)) + 1).tolist(), len(chain)]
    for start, stop in pairwise(cuts):
        part = Line(line.rows[start : stop + 1])
        yield Road(part, at_nodes(lanes_m[start:stop]) if apart[start] else None)


def _steadied(mask: Bools, least: int) -> Bools:
    """The mask with its short runs flipped, the shortest first."""
    mask = mask.copy()
    while len(found := np.vstack([runs(mask), runs(~mask)])) > 1:
        start, stop = found[np.diff(found).argmin()]
        if stop - start >= least:
            break
        mask[start:stop] = ~mask[start]
    return mask


def _corners(headings: Sequence[Floats], widths_m: Sequence[float], p: Parameters) -> list[Floats]:
    """Where the left side of each road meets the right side of the next, from their junction."""
    found: list[Floats] = []
    for index, ahead in enumerate(headings):
        after = (index + 1) % len(headings)
        sides = np.array([ahead[::-1] * (-1, 1), headings[after][::-1] * (1, -1)])
        apart_m = np.array([widths_m[index], widths_m[after]])
        if abs(np.linalg.det(sides)) >= LEAST_SINE:
            corner = np.linalg.solve(sides, apart_m)
        else:
            corner = apart_m.min() * sides.mean(axis=0)
        found.append(next((c for c in found if np.hypot(*(c - corner)) < p.divided_m / 2), corner))
    return found


def _lanes(
    road: Road, left: Sequence[Floats | None], right: Sequence[Floats | None], p: Parameters
) -> list[Line]:
    if road.lanes_m is None:
        return [with_ends(road.line, left, p.step_m)]
    keeps_left = np.diff(road.lanes_m).mean() < 0
    lanes = []
    for direction, ends in enumerate((left, right) if keeps_left else (right, left)):
        rows = road.line.rows.copy()
        rows[:, :2] += normals(road.line.xy) * road.lanes_m[:, direction, None]
        lanes.append(Line(with_ends(Line(rows), ends, p.step_m).outward(direction), one_way=True))
    return lanes
