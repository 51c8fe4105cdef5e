"""A track matched to a network."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from trodden.domain.arrays import Bools, Floats, Ints
from trodden.domain.geometry import Geometry, geometry_of
from trodden.domain.networks import Network
from trodden.domain.way_tags import maxspeed_mps

EDGE_FLAGS = (
    "wrong_way",  # it goes against a one-way street
    "banned_turn",  # it begins with a turn that a restriction or a barrier forbids
    "no_access",  # the way is private, or closed to the profile
    "guessed",  # most of it lies in a gap in the recording
    "at_stay",  # it begins or ends where the traveller stayed, which time it leaves out
)
EDGE = np.dtype(
    [(name, "i8") for name in ("arc", "first_point", "end_point")]
    + [(name, "f8") for name in ("from_m", "to_m", "enter_s", "exit_s", "confidence")]
    + [(name, "?") for name in EDGE_FLAGS],
    align=True,
)

FIX = np.dtype(
    [("lon_lat", "f8", 2), ("offset_m", "f8"), ("along_m", "f8"), ("part", "i4"), ("edge", "i4")]
)

# The place on an edge that is nearest to another: between the network's `point` and the next.
NEAR_PLACE = np.dtype([("lon_lat", "f8", 2), ("offset_m", "f8"), ("edge", "i8"), ("point", "i8")])

# What the map says of some edges: an array of this type for each name.
Labels = dict[str, NDArray[Any]]
LABELS = {
    **dict.fromkeys(("way_id", "from_node", "to_node"), "i8"),
    "forward": "?",
    "name": "O",
    "highway": "O",
    "maxspeed_mps": "f8",
}


@dataclass(frozen=True, eq=False)
class Part:
    """A stretch on the network, or one off it. Each part begins where the last one ended.

    Attributes:
        lon_lat: Its line.
        confidence: The share of its length that is expected to be right; 0 off the road.
        edges: Its slice of the match's `edges`, which is empty off the road.
        fixes: Its slice of the match's `fixes`, which is empty if it lies between two.
    """

    lon_lat: Floats = field(repr=False)
    confidence: float
    edges: slice
    fixes: slice

    @property
    def kind(self) -> Literal["road", "off_road"]:
        """Whether it follows the network."""
        return "road" if self.edges.stop > self.edges.start else "off_road"

    @property
    def __geo_interface__(self) -> Geometry:
        return geometry_of(self.lon_lat)


@dataclass(frozen=True, eq=False)
class Match:
    """The route that a track travelled. `trodden.write` saves it, and Shapely takes it as a line.

    An edge is the stretch of a way between two junctions, and a pass is one journey along it.

    Attributes:
        parts: The stretches on and off the road, in the order of travel.
        lon_lat: The lines of all parts, one after another.
        edges: A NumPy record for each pass, whose line is `lon_lat[first_point:end_point]`.
            `from_m` and `to_m` count from the edge's first point, so they fall on a pass against
            the way. `enter_s` and `exit_s` are NaN if the track has no times. `confidence` is the
            probability that the edge was travelled. The [marks](../matching.md#marks) are
            `wrong_way`, `banned_turn`, `no_access`, `guessed` and `at_stay`.
        fixes: A NumPy record for each fix: its matched `lon_lat`, the `offset_m` to there, its
            `along_m` from the start of its part, and the indices of its `part` and `edge`. A fix
            off the road stays where it is, with edge -1. An outlier has part -1 too, and NaN.
        noise_m: The standard deviation on each axis that the track was found to have.
    """

    network: Network = field(repr=False)
    parts: list[Part]
    lon_lat: Floats = field(repr=False)
    edges: NDArray[np.void] = field(repr=False)
    fixes: NDArray[np.void] = field(repr=False)
    noise_m: float

    @property
    def __geo_interface__(self) -> Geometry:
        return geometry_of(self.lon_lat)

    @property
    def edge_indices(self) -> Ints:
        """The network's index of each of `edges`."""
        return self.edges["arc"].astype(np.int64) >> 1

    @property
    def forward(self) -> Bools:
        """Whether each of `edges` was travelled in the direction of its way."""
        return np.equal(self.edges["arc"].astype(np.int64) % 2, 0)

    @property
    def way_ids(self) -> Ints:
        """OpenStreetMap's id of the way of each of `edges`."""
        return self.labels["way_id"]

    @property
    def names(self) -> list[str | None]:
        """The street name of each of `edges`, if it has one."""
        return list(self.labels["name"])

    @cached_property
    def labels(self) -> Labels:
        """What the map says of each of `edges`, as an array for each key.

        The keys are `way_id`, `from_node`, `to_node`, `forward`, `name`, `highway` and
        `maxspeed_mps`. The nodes are the junctions at the edge's ends, in the order of travel.
        """
        return labels_of(self.network, self.edges["arc"].astype(np.int64))

    def __getstate__(self) -> dict[str, Any]:
        """A pickle has the `labels` in place of the `network`, which may be a country's."""
        state = vars(self) | {"labels": self.labels}
        return {name: value for name, value in state.items() if name != "network"}


def labels_of(network: Network, arcs: Ints) -> Labels:
    """`from_node` and `to_node` are the junctions at an edge's ends, in the order of travel."""
    edges, forward = arcs >> 1, arcs % 2 == 0
    first = network.point_nodes[network.edge_starts[edges]]
    last = network.point_nodes[network.edge_starts[edges + 1] - 1]
    names = [network.names[index] for index in network.edge_names[edges].tolist()]
    kinds, of_each = np.unique(network.edge_kinds[edges], return_inverse=True)
    tags = [network.kinds[kind] for kind in kinds.tolist()]
    return {
        "way_id": network.edge_ways[edges],
        "from_node": np.where(forward, first, last),
        "to_node": np.where(forward, last, first),
        "forward": forward,
        "name": np.array(names, object),
        "highway": np.array([each["highway"] for each in tags], object)[of_each],
        "maxspeed_mps": np.array(list(map(maxspeed_mps, tags)), np.float64)[of_each],
    }
