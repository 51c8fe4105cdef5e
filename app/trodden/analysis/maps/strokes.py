"""Rids a network of paths that only repeat busier ones, by tracing it over an empty one."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from trodden.analysis.maps.graph import PASSES, Graph, Line, ends_by_place
from trodden.analysis.maps.parameters import Parameters
from trodden.analysis.maps.tracing import Tracing
from trodden.domain.arrays import Floats

# A stroke goes on along a line that has this share of its own passes.
ONWARD_SHARE = 0.3
# It ends with so many points of the strokes that it joins, so that it is joined to them again.
OVERLAP_POINTS = 3
# It can be made of strays from a path that has this many times its passes.
BUSIER = 3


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

    if not strokes or not len(wild):
        return list(strokes)
    sampled = [rows[::3] for rows in strokes]
    rows, sizes = np.concatenate(sampled), [len(each) for each in sampled]
    stroke_of, passes = np.repeat(np.arange(len(sizes)), sizes), rows[:, 2 + PASSES]
    typical = np.bincount(stroke_of, passes) / sizes
    near = KDTree(rows[:, :2]).sparse_distance_matrix(
        KDTree(wild[:, :2]), p.halo_m, output_type="ndarray"
    )
    # The wilder a point, the further from it its like may have strayed.
    halos_m = np.minimum(p.halo_errors * wild[near["j"], 3], p.halo_m)
    counted = (near["v"] < halos_m) & (wild[near["j"], 2] > BUSIER * typical[stroke_of[near["i"]]])
    wild_passes = np.bincount(near["i"], counted * p.step_m / (2 * halos_m), len(rows))
    sound = np.bincount(stroke_of, passes > wild_passes) / sizes >= 0.5
    return list(compress(strokes, sound))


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
