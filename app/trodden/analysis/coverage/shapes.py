"""Where on the earth spans lie."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from trodden.analysis.coverage import spans
from trodden.domain.arrays import Floats, Ints, ranges
from trodden.domain.networks import Network
from trodden.kernels.geo import Plane


def whole(network: Network, edges: Ints) -> Ints:
    return spans.between(edges, 0, network.point_along_m[network.edge_starts[edges + 1] - 1])


@dataclass(frozen=True, eq=False)
class Pieces:
    """Straight pieces of edges, each with its span and the places of its two ends."""

    spans: Ints
    starts: Floats
    ends: Floats

    @classmethod
    def of(cls, network: Network, these: Ints) -> tuple[Self, Ints]:
        """The pieces of these spans in order, and the index of each one's span."""
        drawn = cls.of_edges(network, np.unique(spans.edges_of(these)))
        parts, sources, within = spans.overlap(these, drawn.spans)
        return drawn[within].cut_to(parts), sources

    @classmethod
    def of_edges(cls, network: Network, edges: Ints) -> Self:
        """All the pieces of these edges, which are distinct and in rising order."""
        first, end = (network.edge_starts[each].astype(np.int64) for each in (edges, edges + 1))
        points, owners = ranges(first, end - first - 1)
        along_m = network.point_along_m
        straight = spans.between(edges[owners], along_m[points], along_m[points + 1])
        is_long = straight[:, 1] > straight[:, 0]
        points = points[is_long]
        return cls(straight[is_long], network.lon_lat(points), network.lon_lat(points + 1))

    def __getitem__(self, chosen: Ints) -> Self:
        return type(self)(self.spans[chosen], self.starts[chosen], self.ends[chosen])

    def cut_to(self, parts: Ints) -> Self:
        """Of each piece, the part that is given for it."""
        shares = (parts - self.spans[:, :1]) / np.diff(self.spans)
        return type(self)(parts, self.at(shares[:, 0]), self.at(shares[:, 1]))

    def at(self, shares: Floats | float) -> Floats:
        return _wrapped(
            self.starts + _wrapped(self.ends - self.starts) * np.reshape(shares, (-1, 1))
        )

    def densified(self, step_m: float) -> Self:
        """The same ground, in pieces no longer than `step_m`."""
        counts = np.ceil(spans.metres(self.spans) / step_m).astype(np.int64)
        steps, owners = ranges(0, counts)
        parents = self[owners]
        cuts = np.diff(parents.spans) * np.column_stack([steps, steps + 1]) // counts[owners, None]
        return parents.cut_to(parents.spans[:, :1] + cuts)

    def on(self, plane: Plane) -> "FlatPieces":
        return FlatPieces(self.spans, plane.to_xy(self.starts), plane.to_xy(self.ends))


def _wrapped(lon_lat: Floats) -> Floats:
    lon_lat[:, 0] -= 360 * np.round(lon_lat[:, 0] / 360)
    return lon_lat


@dataclass(frozen=True, eq=False)
class FlatPieces:
    """Pieces whose ends are in metres on a plane."""

    spans: Ints
    starts: Floats
    ends: Floats

    def __getitem__(self, chosen: Ints) -> Self:
        return type(self)(self.spans[chosen], self.starts[chosen], self.ends[chosen])

    @property
    def middles(self) -> Floats:
        return (self.starts + self.ends) / 2

    @property
    def directions(self) -> Floats:
        """Unit vectors."""
        moves = self.ends - self.starts
        directions: Floats = moves / np.maximum(np.hypot(*moves.T), 1e-9)[:, None]
        return directions

    def nearest_to(self, xy: Floats) -> tuple[Floats, Floats]:
        """For one point, or one for each piece: the metres to it, and the share along the piece."""
        return nearest_to_origin(self.starts - xy, self.ends - self.starts)


def nearest_to_origin(starts: Floats, moves: Floats) -> tuple[Floats, Floats]:
    """For straight lines on a plane: the metres from (0, 0) to each, and the share along it."""
    shares = -(starts * moves).sum(axis=1) / np.maximum((moves**2).sum(axis=1), 1e-9)
    shares = shares.clip(0, 1)
    return np.hypot(*(starts + moves * shares[:, None]).T), shares


def lines(network: Network, these: Ints) -> Iterator[Floats]:
    """The line of each span."""
    pieces, sources = Pieces.of(network, these)
    stops = np.searchsorted(sources, np.arange(len(these)), side="right")
    points = np.insert(pieces.starts, stops, pieces.ends[stops - 1], axis=0).round(7)
    ends = (stops + np.arange(len(these)) + 1).tolist()
    return (points[first:end] for first, end in pairwise([0, *ends]))
