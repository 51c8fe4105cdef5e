from itertools import pairwise, product

import numpy as np
import pytest
import shapely

from trodden.analysis.maps.graph import Graph, Line
from trodden.analysis.maps.parameters import DEFAULTS as P
from trodden.analysis.maps.tracing import Tracing
from trodden.kernels import maps
from trodden.kernels.geo import resample
from trodden.simulate.tracks import winding_road

SUPPORT = (1, 16, 0)


def traced(graph, lines, grow):
    xy, starts = np.vstack(lines), np.cumsum([0, *map(len, lines)])
    return Tracing.of(graph, xy, np.tile(np.float32(SUPPORT), (len(xy), 1)), starts, P, grow=grow)


@pytest.mark.parametrize("seed", range(20))
def test_chains_hold_each_edge_once_and_end_only_at_junctions(seed):
    edges = np.random.default_rng(seed).integers(12, size=(11, 2))
    arcs, starts = maps.chains(edges, 12)
    tails, degrees = edges.ravel(), np.bincount(edges.ravel())
    assert sorted(arcs >> 1) == list(range(len(edges)))
    for chain in np.split(arcs, starts[1:-1]):
        assert (tails[chain[1:]] == tails[chain[:-1] ^ 1]).all()
        assert (degrees[tails[chain[1:]]] == 2).all()
        ends = tails[[chain[0], chain[-1] ^ 1]]
        assert ends[0] == ends[1] or 2 not in degrees[ends]


def point_costs(graph, xy):
    """For each point, the cost of each arc and, last, that of being off the network."""
    index = np.arange(len(xy))
    ahead = xy[np.minimum(index + 1, len(xy) - 1)] - xy[np.maximum(index - 1, 0)]
    tails, heads = (graph.nodes[graph.edges[:, ::step].ravel()] @ (1, 1j) for step in (1, -1))
    heading = (heads - tails) / abs(heads - tails)
    local = ((xy @ (1, 1j))[:, None] - (tails + heads) / 2) / heading
    beyond = np.maximum(0, abs(local.real) - abs(heads - tails) / 2)
    cosine = np.cos(np.angle(ahead @ (1, 1j))[:, None] - np.angle(heading))
    costs = local.imag**2 / (P.sigmas**2 * 32) + (beyond / 15) ** 2 + P.heading_cost * (1 - cosine)
    return np.column_stack([costs, np.ones(len(xy))])


def move_costs(graph):
    tails, size = graph.edges.ravel(), 2 * len(graph)
    costs, follows = np.full((size + 1, size + 1), np.inf), np.zeros((size, size), int)
    for a, b in product(range(size), repeat=2):
        follows[a, b] = tails[a ^ 1] == tails[b] and b != a ^ 1
    for hops in (3, 2, 1):
        costs[:-1, :-1][np.linalg.matrix_power(follows, hops) > 0] = 0.1 * (hops - 1)
    arcs = np.arange(size)
    costs[arcs, arcs], costs[arcs, arcs ^ 1], costs[-1, -1] = 0.1, P.leave_cost, 0
    costs[:-1, -1] = P.leave_cost * (graph.degrees[tails[arcs ^ 1]] > 1)
    costs[-1, :-1] = P.leave_cost * (graph.degrees[tails] > 1)
    return costs


@pytest.mark.parametrize("seed", range(8))
def test_a_tracing_costs_no_more_than_the_best_of_a_full_table(seed):
    rng = np.random.default_rng(seed)
    roads = [winding_road(rng, 150, 1.2) * side for side in ((1, 1), (-1, 1), (-1, -1))]
    graph = Graph.of([Line(np.hstack([xy, np.tile(SUPPORT, (len(xy), 1))])) for xy in roads], 8)
    onward = roads[1][:20] + np.outer(np.arange(20), rng.normal(0, 2, 2))
    xy = resample(np.vstack([roads[0][::-1], onward]), 8) + rng.normal(0, 3, 2)
    points, moves = point_costs(graph, xy), move_costs(graph)
    best = points[0]
    for row in points[1:]:
        best = (best[:, None] + moves).min(axis=0) + row
    arcs = traced(graph, [xy], grow=False).arcs
    cost = points[np.arange(len(xy)), arcs].sum() + moves[arcs[:-1], arcs[1:]].sum()
    assert cost == pytest.approx(best.min())


@pytest.mark.parametrize("seed", range(8))
def test_a_network_grows_to_carry_each_line_from_end_to_end(seed):
    rng = np.random.default_rng(seed)
    lines = [resample(winding_road(rng, 1500, 2.5), 8) for _ in range(4)]
    tracing = traced(Graph.of([], 8), lines, grow=True)
    graph, tails = tracing.graph, tracing.graph.edges.ravel()
    for number, xy in enumerate(lines):
        arcs = tracing.route_arcs[tracing.route_lines == number]
        assert all({tails[a], tails[a ^ 1]} & {tails[b], tails[b ^ 1]} for a, b in pairwise(arcs))
        route = shapely.MultiLineString(list(graph.nodes[graph.edges[arcs >> 1]]))
        assert shapely.distance(shapely.points(xy), route).max() < 40


def test_a_course_puts_back_a_corner_that_sparse_fixes_cut():
    fixes = np.array([(-130, 0), (-80, 0), (-30, 0), (0, 30), (0, 80), (0, 130)], float)
    xy, doubt_m, places = maps.course(fixes, 8)
    corner = np.hypot(*xy.T).argmin()
    assert np.hypot(*xy[corner]) < 5
    assert (doubt_m.argmax(), doubt_m[0], places[-1]) == (pytest.approx(corner, abs=1), 0, 5)
    assert places[corner] == pytest.approx(2.5, abs=0.1)
