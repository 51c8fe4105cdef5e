"""Ways that stop and start again along a path, beside another way that hides the gap.

One side of a dual carriageway may lie well within the limit of the other side's path.
"""

import numpy as np

from trodden.analysis.maps.chart import ALIGNED, Chart
from trodden.analysis.maps.graph import Graph
from trodden.analysis.maps.parameters import Parameters
from trodden.domain.arrays import Bools, Floats


def interrupted(graph: Graph, apart_m: Floats, chart: Chart, p: Parameters) -> Bools:
    """The edges that go on from a way's end, and keep further from the map than it was.

    `apart_m` is each edge's distance from the nearest way.
    """
    from scipy.spatial import KDTree

    found, (tips, ahead) = np.zeros(len(graph), bool), chart.tips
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
    cosines = np.vecdot(ahead, (heads - tails)[edges]) / np.maximum(graph.lengths_m[edges], 1e-9)
    for tip in np.flatnonzero((beyond_m < p.right_m) & (np.abs(cosines) > ALIGNED)).tolist():
        chain, first = graph.chains[chain_of[edges[tip]]], place[edges[tip]]
        run = chain[first :: 1 if (cosines[tip] > 0) != chain[first] & 1 else -1] >> 1
        aside = apart_m[run] > max(offsets_m[tip], p.side_step_m) + p.side_step_m
        run = run[: np.append(aside, False).argmin()]
        if len(run) * p.step_m > 2 * p.junction_m and (
            aside.all() or at_tips.query(middles[run[-1]])[0] < p.gap_m
        ):
            found[run] = True
    return found
