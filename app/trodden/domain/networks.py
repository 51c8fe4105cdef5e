"""Road networks, and what else an OpenStreetMap extract holds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from trodden.domain.arrays import Floats, Ints

# OpenStreetMap keeps coordinates as whole multiples of a ten-millionth of a degree.
UNITS_PER_DEGREE = 1e7
# The coordinates of a node that was cut from the extract.
MISSING = np.iinfo(np.int32).max
NO_ARC = np.iinfo(np.uint32).max

Tags = Mapping[str, str]
# Called now and then with the number of ways read so far. It may raise, to give up.
Progress = Callable[[int], None]


@dataclass(frozen=True)
class Restriction:
    """A turn through a node or through ways that is forbidden, or is the `only` one allowed."""

    from_way: int
    via_node: int | None
    via_ways: tuple[int, ...]
    to_way: int
    only: bool
    profiles: tuple[str, ...]


@dataclass(frozen=True)
class Barrier:
    """A node that these profiles may not pass."""

    node: int
    profiles: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Ways:
    """The roads and paths of an extract as they are drawn, before they are cut into edges."""

    ids: Ints
    versions: Ints  # 0 where the extract gives none
    starts: Ints  # way i has the nodes from starts[i] up to starts[i + 1]
    nodes: Ints
    points: NDArray[np.int32]  # of each of `nodes`
    way_kinds: NDArray[np.uint32]
    way_names: NDArray[np.uint32]
    kinds: Sequence[Tags]
    names: Sequence[str | None]
    restrictions: Sequence[Restriction]
    barriers: Sequence[Barrier]


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """The ways of one extract, for every profile, as flat arrays that never change.

    An edge is a stretch of one way between junctions. An arc is an edge in one direction: twice
    the edge's index along the way, and one more against it.
    """

    # Edge e has the points from edge_starts[e] up to edge_starts[e + 1], in the order of its way.
    edge_starts: NDArray[np.uint32]
    points: NDArray[np.int32]  # longitude and latitude, in UNITS_PER_DEGREE
    point_nodes: Ints  # OpenStreetMap's ids
    point_along_m: NDArray[np.float32]  # from the start of the edge
    edge_ways: Ints  # OpenStreetMap's ids
    edge_kinds: NDArray[np.uint32]  # into `kinds`
    edge_names: NDArray[np.uint32]  # into `names`
    # Where each arc starts, and its bearing there in 256ths of a turn clockwise from north.
    arc_junctions: NDArray[np.uint32]
    arc_bearings: NDArray[np.uint8]
    # The arcs that leave junction j are junction_arcs[junction_starts[j] : junction_starts[j + 1]].
    junction_starts: NDArray[np.uint32]
    junction_arcs: NDArray[np.uint32]
    # Forbidden turns, sorted, as (from arc << 32) + to arc, each with a bit for each of PROFILES.
    banned_turns: NDArray[np.uint64]
    banned_profiles: NDArray[np.uint8]
    # Some apply only after certain arcs, which are in `ban_approaches`, latest first, from a ban's
    # start up to the next NO_ARC. Other bans start at 0, which holds NO_ARC.
    ban_starts: NDArray[np.uint32]
    ban_approaches: NDArray[np.uint32]
    cells: NDArray[np.uint64]  # the spatial index
    # The bytes of the `ArcSummary`, `MapBreak` and `Box` records of graph.hpp.
    arcs: NDArray[np.uint8]
    breaks: NDArray[np.uint8]
    cell_boxes: NDArray[np.uint8]
    kinds: Sequence[Tags]  # each distinct set of the tags that matter
    names: Sequence[str | None]

    def __len__(self) -> int:
        return len(self.edge_ways)

    @property
    def edge_lengths_m(self) -> Floats:
        return self.point_along_m[self.edge_starts[1:] - 1].astype(np.float64)

    def edge_points(self, edge: int) -> slice:
        """Where an edge lies in `points`, `point_nodes` and `point_along_m`."""
        return slice(int(self.edge_starts[edge]), int(self.edge_starts[edge + 1]))

    def arcs_after(self, arc: int) -> list[int]:
        """The arcs that leave the junction at which this one ends, its own reverse among them."""
        junction = self.arc_junctions[arc ^ 1]
        first, end = self.junction_starts[junction : junction + 2]
        arcs: list[int] = self.junction_arcs[first:end].tolist()
        return arcs

    def lon_lat(self, points: slice | Ints = slice(None)) -> Floats:
        return self.points[points] / UNITS_PER_DEGREE


@dataclass(frozen=True, eq=False)
class Boundary:
    """An administrative area: polygons, each an outer ring and its holes, as in GeoJSON."""

    osm_id: str  # such as "relation/1124039"
    name: str
    admin_level: int | None
    polygons: Sequence[Sequence[Floats]]


@dataclass(frozen=True)
class Stop:
    lon: float
    lat: float
    kind: Literal["bus", "rail"]
    name: str | None


@dataclass(frozen=True, eq=False)
class Railway:
    kind: str  # the value of the `railway` tag
    lon_lat: Floats


@dataclass(frozen=True, eq=False)
class Landmarks:
    """What an extract holds besides its roads."""

    boundaries: list[Boundary]
    stops: list[Stop]
    railways: list[Railway]
