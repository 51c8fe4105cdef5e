"""A made-up town as an OpenStreetMap extract, and journeys through any network."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.errors import InvalidInput
from trodden.domain.networks import Network, Tags
from trodden.domain.profiles import Profile, Rules
from trodden.kernels.geo import Plane
from trodden.simulate.tracks import FOOTHILLS

TREES = ("Alder", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Maple", "Oak", "Rowan", "Willow")
# One street in so many is a main road, and as many are one-way.
MAIN_ROAD_EVERY = 4
# A journey is tried from so many places before the network is called too small for it.
ATTEMPTS = 50


@dataclass
class Drawing:
    """An extract in the making. Nodes are in metres on the plane, and all ids count from 1."""

    plane: Plane = FOOTHILLS
    nodes: list[tuple[Floats, Tags]] = field(default_factory=list)
    ways: list[tuple[Sequence[int], Tags]] = field(default_factory=list)
    # Members are (type, id, role).
    relations: list[tuple[Sequence[tuple[str, int, str]], Tags]] = field(default_factory=list)

    def node(self, xy: Floats, tags: Tags | None = None) -> int:
        self.nodes.append((xy, tags or {}))
        return len(self.nodes)

    def way(self, nodes: Sequence[int], tags: Tags) -> int:
        self.ways.append((nodes, tags))
        return len(self.ways)

    def osm(self) -> bytes:
        """The content of an .osm file."""
        root = ElementTree.Element("osm", version="0.6")

        def add(kind: str, number: int, tags: Tags, **attributes: str) -> ElementTree.Element:
            element = ElementTree.SubElement(root, kind, {"id": str(number), **attributes})
            for key, value in tags.items():
                ElementTree.SubElement(element, "tag", k=key, v=value)
            return element

        for number, (xy, tags) in enumerate(self.nodes, 1):
            lon, lat = self.plane.to_lon_lat(np.array([xy]))[0]
            add("node", number, tags, lon=f"{lon:.7f}", lat=f"{lat:.7f}")
        for number, (nodes, tags) in enumerate(self.ways, 1):
            add("way", number, tags).extend([ElementTree.Element("nd", ref=str(n)) for n in nodes])
        for number, (members, tags) in enumerate(self.relations, 1):
            relation = add("relation", number, tags)
            for kind, member, role in members:
                ElementTree.SubElement(relation, "member", type=kind, ref=str(member), role=role)
        return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def town(
    rng: np.random.Generator, blocks: int = 8, block_m: float = 130.0, plane: Plane = FOOTHILLS
) -> bytes:
    """An .osm file of a crooked grid of streets north-east of the plane's origin.

    It has main roads, one-way streets, footpaths, bus stops and a boundary named Old Town.
    """
    drawing = Drawing(plane)
    grid = np.stack(np.meshgrid(*[np.arange(blocks + 1) * block_m] * 2), axis=-1)
    grid = grid + rng.uniform(-0.15, 0.15, grid.shape) * block_m
    corners = np.array([[drawing.node(xy) for xy in row] for row in grid])
    for suffix, lines in (("Street", corners), ("Lane", corners.T)):
        for number, line in enumerate(lines.tolist()):
            nodes = line[:1]
            for a, b in pairwise(line):
                middle = (drawing.nodes[a - 1][0] + drawing.nodes[b - 1][0]) / 2
                nodes += [drawing.node(middle + rng.normal(0, 0.04 * block_m, 2)), b]
            drawing.way(nodes, _street_tags(number, suffix, is_last=number == blocks))
    for row, column in rng.integers(blocks, size=(blocks // 2, 2)):
        drawing.way([corners[row, column], corners[row + 1, column + 1]], {"highway": "footway"})
    for number, xy in enumerate(grid[0, 1::3], 1):
        drawing.node(xy + np.array([20, -8]), {"highway": "bus_stop", "name": f"Stop {number}"})
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (blocks + 1) * block_m - block_m / 2
    ring = [drawing.node(xy) for xy in square]
    boundary = {"boundary": "administrative", "admin_level": "9", "name": "Old Town"}
    drawing.way([*ring, ring[0]], boundary)
    return drawing.osm()


def _street_tags(number: int, suffix: str, is_last: bool) -> Tags:
    turn, tree = divmod(number, len(TREES))
    name = f"{TREES[tree]} {suffix} {turn + 1}" if turn else f"{TREES[tree]} {suffix}"
    if number % MAIN_ROAD_EVERY == 0:
        return {"highway": "secondary", "name": name, "maxspeed": "50"}
    oneway = number % MAIN_ROAD_EVERY == 2 and not is_last
    return {"highway": "residential", "name": name} | ({"oneway": "yes"} if oneway else {})


@dataclass(frozen=True, eq=False)
class Route:
    arcs: list[int]
    lon_lat: Floats


def random_route(
    rng: np.random.Generator, network: Network, length_m: float, profile: Profile = "car"
) -> Route:
    """A lawful journey of `length_m` or a little more, which uses no edge twice.

    It is three errands, each by a good route, from a place that is drawn at random.
    """
    rules = Rules.of(network, profile)
    arc_costs = rules.costs[network.edge_kinds].ravel()
    lengths_m = network.edge_lengths_m
    # Travellers differ in which streets they like.
    costs = np.repeat(lengths_m * rng.uniform(0.8, 1.25, len(network)), 2) * arc_costs["weight"]
    costs[arc_costs["penalty"] > 0] = np.inf
    lawful = np.flatnonzero(np.isfinite(costs))
    banned = set(rules.banned_turns[rules.ban_starts == 0].tolist())
    for _ in range(ATTEMPTS if len(lawful) else 0):
        arcs = [int(rng.choice(lawful))]
        for share in (1 / 3, 2 / 3, 1):
            wanted_m = share * length_m - lengths_m[np.array(arcs) >> 1].sum()
            arcs += _errand(rng, network, costs, lengths_m, banned, arcs, wanted_m)
        if lengths_m[np.array(arcs) >> 1].sum() >= length_m:
            lines = [network.lon_lat(network.edge_points(a >> 1))[:: 1 - 2 * (a & 1)] for a in arcs]
            return Route(arcs, np.vstack([lines[0][:1], *(line[1:] for line in lines)]))
    raise InvalidInput(f"The network has no route of {length_m:.0f} m for the {profile} profile.")


def _errand(
    rng: np.random.Generator,
    network: Network,
    costs: Floats,
    lengths_m: Floats,
    banned: set[int],
    so_far: list[int],
    wanted_m: float,
) -> list[int]:
    """The cheapest way on to an arc that is `wanted_m` away, or nothing if there is none."""
    used = {arc >> 1 for arc in so_far}
    before: dict[int, int] = {}
    ends = []
    queue = [(0.0, 0.0, so_far[-1], -1)]
    while queue and wanted_m > 0:
        cost, length_m, arc, previous = heapq.heappop(queue)
        if arc in before or arc ^ 1 in before:
            continue
        before[arc] = previous
        if length_m >= wanted_m:
            ends.append(arc)
            continue
        for onward in network.arcs_after(arc):
            if (
                onward >> 1 not in used
                and costs[onward] < np.inf
                and arc << 32 | onward not in banned
            ):
                further_m = length_m + lengths_m[onward >> 1]
                heapq.heappush(queue, (cost + costs[onward], further_m, onward, arc))
    arcs = [int(rng.choice(ends))] if ends else [so_far[-1]]
    while arcs[-1] != so_far[-1]:
        arcs.append(before[arcs[-1]])
    return arcs[-2::-1]
