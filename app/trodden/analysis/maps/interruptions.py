"""Ways that stop and start again along a path, beside another way that hides the gap.

One side of a dual carriageway may lie well within the limit of the other side's path.
"""

import numpy as np
import shapely

from trodden.analysis.maps.chart import ALIGNED, Chart
from trodden.analysis.maps.graph import Graph
from trodden.analysis.maps.parameters import Parameters
from trodden.domain.arrays import Bools, Floats, Ints


def interrupted(
    graph: Graph, apart_m: Floats, lines: Ints, defied: Bools, chart: Chart, p: Parameters
) -> Bools:
    """The edges that go on from a way's end, and keep further from the map than it was.

    Each edge is `apart_m` from the nearest of the chart's `lines`. An arc is `defied` if passes
    follow it against that line's one-way tag, which tells the two apart however close they are.
    """
    from scipy.spatial import KDTree

    found, ends = np.zeros(len(graph), bool), np.flatnonzero(chart.is_tip)
    tips, ahead = chart.nodes[0][ends], chart.outward[ends]
    if not len(tips):
        return found
    tails, heads = graph.nodes[graph.edges.T]
    middles, at_tips = (tails + heads) / 2, KDTree(tips)
    chain_of, place = np.zeros((2, len(graph)), int)
    for number, chain in enumerate(graph.chains):
        chain_of[chain >> 1], place[chain >> 1] = number, np.arange(len(chain))
    # A little further on, the path is clear of the junction at which the way may end.
    beyond_m, edges = KDTree(middles).query(tips + 1.5 * p.step_m * ahead)
    offsets_m = np.abs(np.vecdot(middles[edges] - tips, graph.normals[edges]))
    headings = graph.headings
    cosines = np.vecdot(ahead, headings[2 * edges])
    for tip in np.flatnonzero((beyond_m < p.right_m) & (np.abs(cosines) > ALIGNED)).tolist():
        chain, first = graph.chains[chain_of[edges[tip]]], place[edges[tip]]
        arcs = chain[first:] if (cosines[tip] > 0) != chain[first] & 1 else chain[first::-1] ^ 1
        aside = apart_m[arcs >> 1] > max(offsets_m[tip], p.side_step_m) + p.side_step_m
        # A way that merges into the next is not its other side.
        if chart.shapes.geometries[lines[edges[tip]]].distance(shapely.Point(tips[tip])) > 1:
            aside |= defied[arcs]
        arcs = arcs[: np.append(aside, False).argmin()]
        # The gap ends where a way that faces it starts again.
        next_m, nexts = at_tips.query(middles[arcs >> 1])
        resumes = (next_m < p.right_m) & chart.faces(ends[nexts], headings[arcs])
        run = arcs[: np.append(resumes, True).argmax() + 1] >> 1
        if len(run) * p.step_m > 2 * p.junction_m and (
            aside.all() or next_m[len(run) - 1] < p.gap_m
        ):
            found[run] = True
    return found
