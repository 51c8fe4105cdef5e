"""Finds the pavements that are mapped apart from their streets, and what each one counts for.

1. Each path is cut into steps of a few metres.
2. Each step is linked to the nearest street that runs alongside, if there is one.
3. A path is a pavement if most of it is linked. The links of other paths are dropped.
4. The short connectors between a pavement and its street are linked to nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely
from numpy.typing import NDArray

from trodden.analysis.coverage import spans
from trodden.analysis.coverage.shapes import FlatPieces, Pieces, whole
from trodden.analysis.coverage.streets import PATHS, is_crossing, is_goal, kinds_where, named
from trodden.analysis.squares import SQUARE_DEGREES, square_of
from trodden.domain.arrays import Bools, Floats, Ints
from trodden.domain.coverage import Links
from trodden.domain.networks import UNITS_PER_DEGREE, Network, Tags
from trodden.kernels.geo import Plane, degrees

# From a street's centre line. A way that is tagged as a pavement may lie beside a wider one.
REACH_M = 15.0
TAGGED_REACH_M = 30.0
MAX_ANGLE_DEGREES = 30.0
STEP_M = 4.0
# An edge is a pavement if this share of it, and this length of its way, lie beside streets.
BESIDE_SHARE = 0.6
BESIDE_M = 30.0
# A pavement stops at the kerb, about this far short of the middle of a junction.
KERB_M = 12.0
# Paths are taken a batch at a time, each from one cell of a grid. So memory does not grow with
# the network, and one plane fits each batch.
PATHS_PER_BATCH = 5000
CELL_DEGREES = 1.0


@dataclass(frozen=True, eq=False)
class _Edges:
    """What the tags say of each edge of a network."""

    is_path: Bools
    is_street: Bools  # of a kind that may have a pavement
    is_tagged: Bools  # as a pavement or a crossing
    is_underground: Bools
    has_name: Bools

    @classmethod
    def of(cls, network: Network) -> Self:
        is_path, is_road, is_minor, is_tagged, is_underground = (
            kinds_where(network, holds)[network.edge_kinds]
            for holds in (_is_path, _is_road, _is_minor, _is_tagged, _is_underground)
        )
        has_name = named(network)[network.edge_names]
        return cls(is_path, is_road & (has_name | ~is_minor), is_tagged, is_underground, has_name)


def _is_path(tags: Tags) -> bool:
    return tags["highway"] in PATHS


def _is_road(tags: Tags) -> bool:
    return not _is_path(tags) and tags["highway"] != "pedestrian" and is_goal(tags, "foot")


def _is_minor(tags: Tags) -> bool:
    return tags["highway"] in ("service", "track")


def _is_tagged(tags: Tags) -> bool:
    return "sidewalk" in (tags.get("footway"), tags.get("cycleway")) or is_crossing(tags)


def _is_underground(tags: Tags) -> bool:
    return tags.get("tunnel", "no") not in ("no", "building_passage")


def find(network: Network) -> Links:
    edges = _Edges.of(network)
    links = Links.joined([_link(network, edges, *batch) for batch in _batches(network, edges)])
    links = links[_are_of_pavements(network, edges, links)]
    links = Links.joined([links, _connectors(network, edges, links)])
    return links[np.argsort(spans.starts(links.pavement))]


def _batches(network: Network, edges: _Edges) -> Iterator[tuple[Ints, Ints]]:
    """Some paths that lie close together, with the streets that may come near them."""
    low, high = (
        extreme.reduceat(network.points, network.edge_starts[:-1]) / UNITS_PER_DEGREE
        for extreme in (np.minimum, np.maximum)
    )
    (west, south), (east, north) = low.T, high.T
    for paths in _by_cell(np.flatnonzero(edges.is_path), low):
        reach = degrees(TAGGED_REACH_M, np.concatenate([low[paths], high[paths]]))
        in_row = (south < north[paths].max() + reach) & (north > south[paths].min() - reach)
        in_column = (west < east[paths].max() + reach) & (east > west[paths].min() - reach)
        streets = np.flatnonzero(edges.is_street & in_row & in_column)
        tree = shapely.STRtree(_boxes(low[paths], high[paths], reach))
        yield paths, streets[np.unique(tree.query(_boxes(low[streets], high[streets]))[0])]


def _by_cell(paths: Ints, lon_lat: Floats) -> Iterator[Ints]:
    """Batches that each span few latitudes of one cell. `lon_lat` is of all the network's edges."""
    cells = square_of(lon_lat[paths] * (SQUARE_DEGREES / CELL_DEGREES))
    order = np.lexsort((lon_lat[paths, 1], cells))
    for cell in np.split(paths[order], np.flatnonzero(np.diff(cells[order])) + 1):
        for first in range(0, len(cell), PATHS_PER_BATCH):
            yield np.sort(cell[first : first + PATHS_PER_BATCH])


def _boxes(corners: Floats, opposites: Floats, margin: float = 0) -> NDArray[np.object_]:
    low, high = np.minimum(corners, opposites) - margin, np.maximum(corners, opposites) + margin
    return np.asarray(shapely.box(*low.T, *high.T))


def _link(network: Network, edges: _Edges, paths: Ints, streets: Ints) -> Links:
    """From each step of these paths to the nearest street that runs alongside, if any."""
    plane = Plane.around(network.lon_lat(network.edge_starts[paths].astype(np.int64)))
    steps, roads, step_numbers = _nearby_pairs(
        Pieces.of_edges(network, paths), Pieces.of_edges(network, streets), plane
    )
    apart_m = roads.nearest_to(steps.middles)[0]
    pairs = np.flatnonzero(_run_alongside(network, edges, steps, roads, apart_m))
    pairs = pairs[np.lexsort((apart_m[pairs], step_numbers[pairs]))]
    nearest = pairs[np.unique(step_numbers[pairs], return_index=True)[1]]
    steps, roads = steps[nearest], roads[nearest]
    level = [_level_with(network, roads, places) for places in (steps.starts, steps.ends)]
    return _merged(Links(steps.spans, np.column_stack(level)))


def _nearby_pairs(
    paths: Pieces, streets: Pieces, plane: Plane
) -> tuple[FlatPieces, FlatPieces, Ints]:
    """Each pair of a step of path and a piece of street that may be in reach, and which step."""
    walks, roads = paths.on(plane), streets.on(plane)
    tree = shapely.STRtree(_boxes(roads.starts, roads.ends, TAGGED_REACH_M))
    near_a_road = np.unique(tree.query(_boxes(walks.starts, walks.ends))[0])
    steps = paths[near_a_road].densified(STEP_M).on(plane)
    step_numbers, road_numbers = tree.query(shapely.points(steps.middles))
    return steps[step_numbers], roads[road_numbers], step_numbers


def _run_alongside(
    network: Network, edges: _Edges, steps: FlatPieces, roads: FlatPieces, apart_m: Floats
) -> Bools:
    path, street = spans.edges_of(steps.spans), spans.edges_of(roads.spans)
    is_near = apart_m <= np.where(edges.is_tagged[path], TAGGED_REACH_M, REACH_M)
    cosines = np.abs((steps.directions * roads.directions).sum(axis=1))
    is_parallel = cosines > np.cos(np.radians(MAX_ANGLE_DEGREES))
    is_level = edges.is_underground[path] == edges.is_underground[street]
    # A path with a name of its own is a street in its own right, unless its tags say otherwise.
    has_own_name = edges.has_name[path] & (network.edge_names[path] != network.edge_names[street])
    alongside: Bools = is_near & is_parallel & is_level & (edges.is_tagged[path] | ~has_own_name)
    return alongside


def _level_with(network: Network, roads: FlatPieces, places: Floats) -> Ints:
    """The position on each road's edge that is level with the place given for it."""
    ahead_m = ((places - roads.starts) * roads.directions).sum(axis=1)
    positions = spans.starts(roads.spans) + np.rint(ahead_m * spans.UNITS_PER_M).astype(np.int64)
    level: Ints = positions.clip(*whole(network, spans.edges_of(roads.spans)).T)
    return level


def _merged(links: Links) -> Links:
    """One link for each run of steps that go on in one direction along one street."""
    (start, end), (street_start, street_end) = links.pavement.T, links.street.T
    is_forward = street_end >= street_start
    is_first = np.ones(len(links), bool)
    is_first[1:] = (
        (start[1:] != end[:-1])
        | (np.abs(street_start[1:] - street_end[:-1]) >= STEP_M * spans.UNITS_PER_M)
        | (is_forward[1:] != is_forward[:-1])
    )
    is_last = np.roll(is_first, -1)
    return Links(
        pavement=np.column_stack([start[is_first], end[is_last]]),
        street=np.column_stack([street_start[is_first], street_end[is_last]]),
    )


def _are_of_pavements(network: Network, edges: _Edges, links: Links) -> Bools:
    """False for the links of paths that only come near a street for a while."""
    path, linked_m = spans.edges_of(links.pavement), spans.metres(links.pavement)

    def total_m_by(keys: Ints) -> Floats:
        groups = np.unique(keys, return_inverse=True)[1]
        return np.bincount(groups, linked_m)[groups].astype(np.float64)

    is_mostly_linked = total_m_by(path) >= BESIDE_SHARE * spans.metres(whole(network, path))
    is_long = total_m_by(network.edge_ways[path]) >= BESIDE_M
    return is_mostly_linked & (is_long | edges.is_tagged[path])


def _connectors(network: Network, edges: _Edges, links: Links) -> Links:
    """The short, unnamed paths from a pavement to a street. They count for no length of it."""
    junctions = network.arc_junctions.reshape(-1, 2)
    is_pavement = np.zeros(len(network), bool)
    is_pavement[spans.edges_of(links.pavement)] = True
    at_pavement = np.isin(junctions, junctions[is_pavement])
    at_street = np.isin(junctions, junctions[edges.is_street])
    joins_them = (at_pavement & at_street[:, ::-1]).any(axis=1)
    is_plain = edges.is_path & ~edges.has_name & ~is_pavement
    paths = whole(
        network, np.flatnonzero(joins_them & is_plain & (network.edge_lengths_m <= REACH_M))
    )
    paths = paths[spans.metres(paths) > 0]
    return Links(paths, street=np.column_stack([spans.starts(paths)] * 2))


def streets_beside(network: Network, links: Links, travelled: Ints) -> Ints:
    """The set of street that the travelled spans of pavement count for."""
    walked, _, numbers = spans.overlap(travelled, links.pavement)
    pavement, street = links.pavement[numbers], links.street[numbers]
    shares = (walked - spans.starts(pavement)[:, None]) / np.diff(pavement)
    level = spans.starts(street)[:, None] + np.rint(shares * np.diff(street)).astype(np.int64)
    return _past_kerbs(network, spans.union(np.sort(level, axis=1), bridge_m=KERB_M))


def _past_kerbs(network: Network, found: Ints) -> Ints:
    """A span that ends near a junction goes on to it, by no more than its own length."""
    edges = whole(network, spans.edges_of(found))
    reach = np.minimum(np.diff(found), KERB_M * spans.UNITS_PER_M)
    return np.where(np.abs(found - edges) <= reach, edges, found)
