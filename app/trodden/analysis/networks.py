"""Cuts ways into edges at their junctions, and links them into a graph."""

import numpy as np

from trodden.analysis.bans import with_bans
from trodden.domain.arrays import Bools, Ints
from trodden.domain.errors import InvalidInput, TooLarge
from trodden.domain.networks import UNITS_PER_DEGREE, Network, Ways
from trodden.kernels.matching import connected, survey

# Nodes of a road are never this many degrees of latitude apart, or twice as many of longitude. One
# of them is misplaced, and the line between them would cross a country.
LONGEST_PIECE_DEGREES = 2.0
# The spatial index grows with the length of the roads. Real pieces average a thirtieth of this.
MEAN_PIECE_DEGREES = 0.01
SMALL_EXTRACT_NODES = 100_000


def build(ways: Ways) -> Network:
    way_of = np.repeat(np.arange(len(ways.ids), dtype=np.uint32), np.diff(ways.starts))
    linked = _linked(ways, way_of)
    if not linked.any():
        raise InvalidInput(
            "The extract has no roads: no way has a road's or a path's `highway` tag and two nodes"
            " whose places are in the file.",
            "no_roads",
        )
    first, last = _edge_ends(ways.nodes, linked, [barrier.node for barrier in ways.barriers])
    sizes = last - first + 1
    edge_starts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.uint32)
    taken = np.arange(edge_starts[-1]) + np.repeat(first - edge_starts[:-1], sizes)
    points = ways.points[taken]
    point_along_m, arc_bearings, cells = survey(points, edge_starts)
    arc_nodes = ways.nodes[np.column_stack([first, last]).ravel()]
    junction_nodes, arc_junctions, arc_counts = np.unique(
        arc_nodes, return_inverse=True, return_counts=True
    )
    network = Network(
        edge_starts=edge_starts,
        points=points,
        point_nodes=ways.nodes[taken],
        point_along_m=point_along_m,
        edge_ways=ways.ids[way_of[first]],
        edge_kinds=ways.way_kinds[way_of[first]],
        edge_names=ways.way_names[way_of[first]],
        arc_junctions=arc_junctions.astype(np.uint32),
        arc_bearings=arc_bearings,
        junction_starts=np.concatenate([[0], np.cumsum(arc_counts)]).astype(np.uint32),
        junction_arcs=np.argsort(arc_junctions, kind="stable").astype(np.uint32),
        banned_turns=np.empty(0, np.uint64),
        banned_profiles=np.empty(0, np.uint8),
        ban_starts=np.empty(0, np.uint32),
        ban_approaches=np.empty(0, np.uint32),
        cells=cells,
        arcs=np.empty(0, np.uint8),
        breaks=np.empty(0, np.uint8),
        cell_boxes=np.empty(0, np.uint8),
        kinds=ways.kinds,
        names=ways.names,
    )
    return connected(with_bans(network, junction_nodes, ways))


def _linked(ways: Ways, way_of: np.typing.NDArray[np.uint32]) -> Bools:
    """Whether a straight piece of road runs from each node of the ways to the next."""
    lon, lat = (ways.points.astype(np.float32) / np.float32(UNITS_PER_DEGREE)).T
    usable = (np.abs(lon) <= 180) & (np.abs(lat) <= 90) & _is_newest(ways)[way_of]
    east = 180 - np.abs(180 - np.abs(np.diff(lon)))
    degrees = np.maximum(east / 2, np.abs(np.diff(lat)))
    linked: Bools = usable[:-1] & usable[1:] & (np.diff(way_of) == 0)
    linked[(np.diff(ways.nodes) == 0) | (degrees > LONGEST_PIECE_DEGREES)] = False
    if degrees[linked].sum() > MEAN_PIECE_DEGREES * max(len(linked), SMALL_EXTRACT_NODES):
        raise TooLarge("The extract's nodes lie kilometres apart on average, as no roads' do.")
    return linked


def _is_newest(ways: Ways) -> Bools:
    """Extracts that were merged hold some ways twice, and perhaps as of different days."""
    newest_first = np.argsort(-ways.versions, kind="stable")
    is_newest = np.zeros(len(ways.ids), bool)
    is_newest[newest_first[np.unique(ways.ids[newest_first], return_index=True)[1]]] = True
    return is_newest


def _edge_ends(nodes: Ints, linked: Bools, barriers: list[int]) -> tuple[Ints, Ints]:
    """The index in `nodes` of each edge's first and last. Shared nodes and barriers end one."""
    leads_on, follows = np.append(linked, False), np.append(False, linked)
    used = np.sort(nodes[leads_on | follows])
    is_junction = np.isin(
        nodes, np.append(used[1:][used[1:] == used[:-1]], np.array(barriers, np.int64))
    )
    is_end = is_junction | ~leads_on | ~follows
    return np.flatnonzero(linked & is_end[:-1]), np.flatnonzero(linked & is_end[1:]) + 1
