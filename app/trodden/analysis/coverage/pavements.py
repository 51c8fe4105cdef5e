"""Finds the pavements that are mapped apart from their streets, and what each one counts for.

A link is a row of four positions: a span of a pavement, and the two places on the street that are
level with its ends. Links are sorted by their spans, which form a set.
"""

from collections.abc import Iterator

import numpy as np
import shapely
from numpy.typing import NDArray

from trodden.analysis.coverage import spans
from trodden.analysis.coverage.shapes import DEGREE_M, Pieces, degrees_between, offsets_m, whole
from trodden.analysis.coverage.streets import PATHS, is_crossing, is_goal, kinds_where, named
from trodden.domain.arrays import Bools, Floats, Ints
from trodden.domain.networks import UNITS_PER_DEGREE, Network, Tags

# From a street's centre line. A way that is tagged as a pavement may lie beside a wider one.
REACH_M = 15.0
TAGGED_REACH_M = 30.0
MAX_ANGLE_DEGREES = 30.0
STEP_M = 4.0
# An edge is a pavement if this share of it, and this length of its way, lie beside streets.
BESIDE_SHARE = 0.6
BESIDE_M = 30.0
# Paths are taken in bands of latitude, so that memory does not grow with the network.
PATHS_PER_BAND = 5000
# A pavement stops at the kerb, about this far short of the middle of a junction.
KERB_M = 12.0


def find(network: Network) -> Ints:
    """The links of a network."""
    is_path = kinds_where(network, lambda tags: tags["highway"] in PATHS)[network.edge_kinds]
    has_name = named(network)[network.edge_names]
    is_street = kinds_where(network, _may_have_pavement)[network.edge_kinds] & (
        has_name | ~kinds_where(network, _is_minor)[network.edge_kinds]
    )
    found = [_beside(network, *band, has_name) for band in _bands(network, is_path, is_street)]
    links = _of_pavements(network, np.concatenate([np.empty((0, 4), np.int64), *found]))
    links = np.concatenate([links, _stubs(network, links, is_path & ~has_name, is_street)])
    return links[np.argsort(links[:, 0])]


def _may_have_pavement(tags: Tags) -> bool:
    return (
        tags["highway"] not in PATHS and tags["highway"] != "pedestrian" and is_goal(tags, "foot")
    )


def _is_minor(tags: Tags) -> bool:
    return tags["highway"] in ("service", "track")


def _is_below(tags: Tags) -> bool:
    return tags.get("tunnel", "no") not in ("no", "building_passage")


def _is_tagged(tags: Tags) -> bool:
    return "sidewalk" in (tags.get("footway"), tags.get("cycleway")) or is_crossing(tags)


def _bands(network: Network, is_path: Bools, is_street: Bools) -> Iterator[tuple[Ints, Ints]]:
    """Some paths at a time, with the streets that may come near them."""
    low, high = (
        extreme.reduceat(network.points, network.edge_starts[:-1]) / UNITS_PER_DEGREE
        for extreme in (np.minimum, np.maximum)
    )
    paths, reach = np.flatnonzero(is_path), TAGGED_REACH_M / DEGREE_M
    paths = paths[np.argsort(low[paths, 1])]
    for first in range(0, len(paths), PATHS_PER_BAND):
        band = np.sort(paths[first : first + PATHS_PER_BAND])
        south, north = low[band, 1].min() - reach, high[band, 1].max() + reach
        streets = np.flatnonzero(is_street & (low[:, 1] < north) & (high[:, 1] > south))
        tree = shapely.STRtree(_boxes(low[band], high[band], TAGGED_REACH_M))
        yield band, streets[np.unique(tree.query(_boxes(low[streets], high[streets], 0))[0])]


def _boxes(ones: Floats, others: Floats, margin_m: float) -> NDArray[np.object_]:
    """From the places of two opposite corners of each."""
    corners = np.stack([ones, ones + degrees_between(ones, others)])
    margin = np.full_like(ones, margin_m / DEGREE_M)
    margin[:, 0] /= np.cos(np.radians(ones[:, 1]))
    return np.asarray(shapely.box(*(corners.min(0) - margin).T, *(corners.max(0) + margin).T))


def _beside(network: Network, paths: Ints, streets: Ints, has_name: Bools) -> Ints:
    """A link from each few metres of path to the nearest street that runs alongside, if any."""
    roads, walks = Pieces.of_edges(network, streets), Pieces.of_edges(network, paths)
    tree = shapely.STRtree(_boxes(roads.starts, roads.ends, TAGGED_REACH_M))
    steps = walks[np.unique(tree.query(_boxes(walks.starts, walks.ends, 0))[0])].diced(STEP_M)
    of_step, of_road = tree.query(shapely.points(steps.at(0.5)))
    step, road = steps[of_step], roads[of_road]
    path, street = spans.edges_of(step.spans), spans.edges_of(road.spans)
    apart_m = road.nearest_to(step.at(0.5))[0]
    tagged = kinds_where(network, _is_tagged)[network.edge_kinds[path]]
    below = kinds_where(network, _is_below)
    fits = np.flatnonzero(
        (apart_m <= np.where(tagged, TAGGED_REACH_M, REACH_M))
        & (np.abs((_heading(step) * _heading(road)).sum(1)) > np.cos(np.radians(MAX_ANGLE_DEGREES)))
        & (below[network.edge_kinds[path]] == below[network.edge_kinds[street]])
        # A path with a name of its own is a street in its own right.
        & (tagged | ~has_name[path] | (network.edge_names[path] == network.edge_names[street]))
    )
    fits = fits[np.lexsort((apart_m[fits], of_step[fits]))]
    best = fits[np.unique(of_step[fits], return_index=True)[1]]
    step, road = step[best], road[best]
    level = [_level_with(network, road, places) for places in (step.starts, step.ends)]
    return _joined(np.column_stack([step.spans, *level]))


def _heading(pieces: Pieces) -> Floats:
    ahead = offsets_m(pieces.starts, pieces.ends)
    heading: Floats = ahead / np.maximum(np.hypot(*ahead.T), 1e-9)[:, None]
    return heading


def _level_with(network: Network, roads: Pieces, places: Floats) -> Ints:
    ahead_m = (offsets_m(roads.starts, places) * _heading(roads)).sum(axis=1)
    positions = roads.spans[:, 0] + np.rint(ahead_m * spans.UNITS_PER_M).astype(np.int64)
    level: Ints = positions.clip(*whole(network, spans.edges_of(roads.spans)).T)
    return level


def _joined(links: Ints) -> Ints:
    """One link for each run of steps that go on along one street."""
    opens = np.ones(len(links), bool)
    goes_on = np.abs(links[1:, 2] - links[:-1, 3]) < STEP_M * spans.UNITS_PER_M
    rises = links[:, 3] >= links[:, 2]
    opens[1:] = (links[1:, 0] != links[:-1, 1]) | ~goes_on | (rises[1:] != rises[:-1])
    first, last = links[opens], links[np.roll(opens, -1)]
    return np.column_stack([first[:, 0], last[:, 1], first[:, 2], last[:, 3]])


def _of_pavements(network: Network, links: Ints) -> Ints:
    """Leaves out the paths that only come near a street for a while."""
    edges, metres = spans.edges_of(links), spans.metres(links)

    def total_by(keys: Ints) -> Floats:
        groups = np.unique(keys, return_inverse=True)[1]
        return np.bincount(groups, metres)[groups].astype(np.float64)

    mostly = total_by(edges) >= BESIDE_SHARE * spans.metres(whole(network, edges))
    tagged = kinds_where(network, _is_tagged)[network.edge_kinds[edges]]
    kept: Ints = links[mostly & (tagged | (total_by(network.edge_ways[edges]) >= BESIDE_M))]
    return kept


def _stubs(network: Network, links: Ints, is_plain_path: Bools, is_street: Bools) -> Ints:
    """Links that lead nowhere, for the short paths from a pavement to its street."""
    ends = network.arc_junctions.reshape(-1, 2)
    is_pavement = np.zeros(len(network), bool)
    is_pavement[spans.edges_of(links)] = True
    by_pavement, by_street = (np.isin(ends, ends[each]) for each in (is_pavement, is_street))
    joins = (by_pavement & by_street[:, ::-1]).any(axis=1) & (network.edge_lengths_m <= REACH_M)
    stubs = whole(network, np.flatnonzero(joins & is_plain_path & ~is_pavement))
    return stubs[stubs[:, 1] > stubs[:, 0]][:, [0, 1, 0, 0]]


def streets_beside(network: Network, links: Ints, travelled: Ints) -> Ints:
    """The set of street that the travelled spans of pavement count for."""
    parts, _, used = spans.overlap(travelled, links[:, :2])
    link = links[used]
    shares = (parts - link[:, :1]) / np.diff(link[:, :2])
    level = link[:, 2:3] + np.rint(shares * np.diff(link[:, 2:])).astype(np.int64)
    found = spans.union(np.sort(level, axis=1), bridge_m=KERB_M)
    edges = whole(network, spans.edges_of(found))
    slack = np.minimum(np.diff(found), KERB_M * spans.UNITS_PER_M)
    return np.where(np.abs(found - edges) <= slack, edges, found)
