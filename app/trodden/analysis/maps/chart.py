"""The part of a map that lies near some tracks, in metres."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import shapely

from trodden.analysis.geometry.polylines import normals, resampled
from trodden.analysis.maps.courses import REGION_M, Courses
from trodden.domain.arrays import Bools, Floats, Ints
from trodden.domain.networks import UNITS_PER_DEGREE, Network, Tags
from trodden.domain.way_tags import Profile, access
from trodden.kernels.geo import DEGREE_M

# Ways further than this from every track are left out.
NEAR_M = 120.0
# In `poses`, two lines at a right angle are twice this far apart, and at 30 degrees this far.
TURN_M = 6.0
# The cosine of the widest angle at which one line goes on from another.
ALIGNED = 0.85


def poses(xy: Floats, left: Floats) -> Floats:
    """Points with their normals, as rows that are close where lines run together either way."""
    doubled = (left @ (1, 1j)) ** 2 * TURN_M
    return np.column_stack([xy, doubled.real, doubled.imag])


@dataclass(frozen=True, eq=False)
class Chart:
    """Line i is edge `edges[i]` of the network."""

    network: Network
    edges: Ints
    lines: list[Floats]

    @classmethod
    def near(
        cls, network: Network, courses: Courses, profile: Profile, *, usable: bool = True
    ) -> Self:
        """The ways that the profile could travel, or those that it could not, such as railways."""
        from scipy.spatial import KDTree

        sampled = courses.xy[::8]
        latitudes = courses.plane.to_lon_lat(sampled)[:, 1]
        starts = network.edge_starts[:-1].astype(int)
        lat = network.points[starts, 1] / UNITS_PER_DEGREE
        margin = (network.edge_lengths_m + NEAR_M) / DEGREE_M * 1.01
        possible = np.array([access(tags, profile) != "impossible" for tags in network.kinds])
        edges = np.flatnonzero(
            (possible[network.edge_kinds] == usable)
            & (lat + margin > latitudes.min())
            & (lat - margin < latitudes.max())
        )
        firsts = courses.plane.to_xy(network.lon_lat(starts[edges]))
        apart_m = KDTree(sampled).query(firsts, distance_upper_bound=REGION_M)[0]
        edges = edges[apart_m < network.edge_lengths_m[edges] + NEAR_M]
        lines = [courses.plane.to_xy(network.lon_lat(network.edge_points(e))) for e in edges]
        return cls(network, edges, lines)

    def redrawn(self, better: dict[int, Floats]) -> Self:
        return replace(self, lines=[better.get(n, line) for n, line in enumerate(self.lines)])

    def way_id(self, number: int) -> int:
        return int(self.network.edge_ways[self.edges[number]])

    def tags(self, number: int) -> Tags:
        return self.network.kinds[int(self.network.edge_kinds[self.edges[number]])]

    @cached_property
    def shapes(self) -> shapely.STRtree:
        return shapely.STRtree([shapely.LineString(line) for line in self.lines])

    @cached_property
    def stations(self) -> tuple[Floats, Ints]:
        """The poses of points every few metres along the lines, and the line of each."""
        even = [resampled(line) for line in self.lines]
        found = np.vstack([np.empty((0, 4)), *(poses(xy, normals(xy, 1)) for xy in even)])
        return found, np.repeat(np.arange(len(even)), [len(xy) for xy in even])

    @cached_property
    def headings(self) -> Floats:
        """Of the line at each station."""
        xy, lines = self.stations[0][:, :2], self.stations[1]
        firsts = np.arange(len(xy)) - (np.append(lines[1:], -1) != lines)
        ahead: Floats = xy[firsts + 1] - xy[firsts]
        ahead /= np.maximum(np.hypot(*ahead.T), 1e-9)[:, None]
        return ahead

    def stations_of(self, number: int) -> Ints:
        return np.arange(*np.searchsorted(self.stations[1], [number, number + 1]))

    @cached_property
    def nodes(self) -> tuple[Floats, Ints]:
        """The start and the end of each line in turn, and how many edges meet there."""
        xy = np.reshape([line[[0, -1]] for line in self.lines], (-1, 2))
        junctions = self.network.arc_junctions[(2 * self.edges[:, None] + (0, 1)).ravel()]
        starts = self.network.junction_starts
        return xy, (starts[junctions + 1] - starts[junctions]).astype(int)

    @cached_property
    def outward(self) -> Floats:
        """The heading out of the line at each of `nodes`."""
        ahead: Floats = self.nodes[0] - np.reshape([line[[1, -2]] for line in self.lines], (-1, 2))
        ahead /= np.maximum(np.hypot(*ahead.T), 1e-9)[:, None]
        return ahead

    @cached_property
    def is_tip(self) -> Bools:
        """Of `nodes`, those from which no other line goes straight on."""
        from scipy.spatial import KDTree

        xy, ahead = self.nodes[0], self.outward
        bends = KDTree(np.hstack([xy, ahead])).query(np.hstack([xy, -ahead]))[0]
        is_tip: Bools = bends**2 > 2 * (1 - ALIGNED)
        return is_tip

    def faces(self, ends: Ints, ahead: Floats) -> Bools:
        """Which of these `nodes` are tips that a line with this heading would meet head on."""
        faces: Bools = np.vecdot(self.outward[ends], ahead) < -ALIGNED * np.hypot(*ahead.T)
        return faces & self.is_tip[ends]
