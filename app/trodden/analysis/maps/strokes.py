"""Rids a network of paths that only repeat busier ones, by tracing it over an empty one."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from trodden.analysis.maps.graph import PASSES, Graph, Line, ends_by_place
from trodden.analysis.maps.parameters import Parameters
from trodden.analysis.maps.tracing import Tracing
from trodden.domain.arrays import Floats

# A stroke goes on along a line that has this share of its own passes.
ONWARD_SHARE = 0.3
# It ends with so many points of the strokes that it joins, so that it is joined to them again.
OVERLAP_POINTS = 3


def merged(graph: Graph, wild: Floats, p: Parameters) -> Graph:
    """The busiest strokes come first, and each adds only what lies out of the others' reach."""
    strokes = [Line(rows).evened(p.step_m) for rows in _strokes(graph.lines())]
    strokes = _no_strays(strokes, wild, p)
    if not strokes:
        return Graph.of([], p.step_m)
    rows, starts = np.concatenate(strokes), np.cumsum([0, *map(len, strokes)])
    support = rows[:, 2:].astype(np.float32)
    return Tracing.of(Graph.of([], p.step_m), rows[:, :2], support, starts, p, grow=True).graph


def _no_strays(strokes: Sequence[Floats], wild: Floats, p: Parameters) -> list[Floats]:
    """Where many passes go wild, as among tall buildings, a few of them agree by chance."""
    from scipy.spatial import KDTree

    @cache
    def on_paths_over(doublings: int) -> KDTree:
        return KDTree(wild[wild[:, 2] >= 2**doublings, :2])

    kept = []
    for rows in strokes:
        xy, passes = rows[::3, :2], rows[::3, 2 + PASSES]
        busier = on_paths_over(int(np.log2(passes.mean())) + 2)
        wild_m = p.step_m * busier.query_ball_point(xy, p.halo_m, return_length=True)
        if (passes > wild_m / (2 * p.halo_m)).mean() >= 0.5:
            kept.append(rows)
    return kept


def _strokes(lines: Sequence[Line]) -> Iterator[Floats]:
    """Lines strung together the way that most passes go."""
    ends, passes = ends_by_place(lines), [line.passes for line in lines]
    stroke_of: dict[int, int] = {}

    def onward(seed: int, side: int) -> list[Floats]:
        parts: list[Floats] = []
        number = seed
        while True:
            back = _heading(lines[number].outward(side))
            ranked = sorted(
                (-passes[n] * (1.01 - back @ _heading(lines[n].outward(s))), n, s)
                for n, s in ends[lines[number].end(side)]
                if (n, s) != (number, side)
            )
            if not ranked:
                return parts
            free = [each for each in ranked if each[1] not in stroke_of]
            if not free or -free[0][0] < ONWARD_SHARE * 2 * passes[number]:
                if taken := [each for each in ranked if each[1] in stroke_of]:
                    _, n, s = taken[0]
                    overlap = lines[n].outward(s)[1 : 1 + OVERLAP_POINTS].copy()
                    overlap[:, 2:] = lines[number].outward(side)[0, 2:]
                    parts.append(overlap)
                return parts
            _, number, entry = free[0]
            stroke_of[number], side = seed, 1 - entry
            parts.append(lines[number].outward(entry)[1:])

    for seed in sorted(range(len(lines)), key=lambda n: -passes[n]):
        if seed not in stroke_of:
            stroke_of[seed] = seed
            behind, ahead = onward(seed, 0), onward(seed, 1)
            yield np.concatenate([*(r[::-1] for r in behind[::-1]), lines[seed].rows, *ahead])


def _heading(rows: Floats) -> Floats:
    ahead: Floats = rows[min(OVERLAP_POINTS, len(rows) - 1), :2] - rows[0, :2]
    return ahead / max(float(np.hypot(*ahead)), 1e-9)
