"""Where an inferred network and a map run together, and where only one of them has a way."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely

from trodden.analysis.geometry.polylines import normals, resampled, runs
from trodden.analysis.maps.chart import Chart, poses
from trodden.analysis.maps.graph import SCATTER
from trodden.analysis.maps.inference import Inferred
from trodden.analysis.maps.interruptions import interrupted
from trodden.analysis.maps.parameters import Parameters
from trodden.domain.arrays import Bools, Floats, Ints
from trodden.domain.way_tags import Profile, access, directions

# What is clearly off the map goes on until it is this share of the limit from a way.
REJOINED = 0.6
# Of a way's untravelled length, the share that must have an unmapped path beside it.
ESCORTED = 0.7
# So many of a path's edges show where it is heading.
END_EDGES = 7


class Suspect(NamedTuple):
    """A line of the chart that nobody follows, and the inferred edges that run beside it."""

    line: int
    edges: Ints
    apart_m: float


class Comparison:
    """Edges are the inferred network's, and lines and their stations the chart's."""

    def __init__(self, inferred: Inferred, chart: Chart, profile: Profile, p: Parameters) -> None:
        self.inferred, self.chart, self.profile, self.p = inferred, chart, profile, p
        graph = inferred.graph
        self._poses = poses(graph.nodes[graph.edges].mean(axis=1), graph.normals)
        self._stations, self._line_of = chart.stations
        self._error_m2 = graph.error_m2 + p.shared_error * graph.support[:, SCATTER]

    def _limit_m(self, stations: Ints, edges: Ints) -> Floats:
        """How far apart these may be: half the way's width, and twice the edge's error."""
        limit_m: Floats = np.sqrt(
            self._right_m[self._line_of[stations]] ** 2 + 4 * self._error_m2[edges]
        )
        return limit_m

    @cached_property
    def _right_m(self) -> Floats:
        is_roadside = [
            self.profile in ("foot", "bike")
            and access(self.chart.tags(number), "car") in ("open", "private")
            for number in range(len(self.chart.lines))
        ]
        return np.where(is_roadside, self.p.right_m + self.p.roadside_m, self.p.right_m)

    @cached_property
    def _nearest_edges(self) -> tuple[Floats, Ints]:
        """To each station."""
        return _nearest(self._poses, self._stations)

    @cached_property
    def unmapped(self) -> Bools:
        """The edges that are clearly on no way, with all that leads from them to one."""
        graph = self.inferred.graph
        if not len(self._stations):
            return np.ones(len(graph), bool)
        apart_m, nearest = _nearest(self._stations, self._poses)
        apart = apart_m / self._limit_m(nearest, np.arange(len(graph)))
        # A way that lies on one path does not stand for the path beside it too.
        rivals_m = self._nearest_edges[0][nearest]
        apart[(apart_m > rivals_m + np.where(graph.one_way, REJOINED, 1) * self.p.divided_m)] += 1
        lines = self._line_of[nearest]
        found = interrupted(graph, apart_m, lines, self._defied(nearest), self.chart, self.p)
        for chain in graph.chains:
            edges = chain >> 1
            if (apart[edges] > 1).any():
                for start, stop in runs(apart[edges] > REJOINED, apart[edges] > 1).tolist():
                    found[edges[start:stop]] = True
        return found

    def _defied(self, stations: Ints) -> Bools:
        """The arcs that many passes follow against the tags, given each edge's nearest station."""
        passes = self.inferred.tracing.passes
        agrees = np.vecdot(self.chart.headings[stations], self.inferred.graph.headings[::2]) > 0
        allowed = self._directions[self._line_of[stations]]
        allowed = np.where(agrees[:, None], allowed, allowed[:, ::-1])
        many = passes >= self.p.wrong_way_share * passes.sum(axis=1, keepdims=True)
        defied: Bools = (many & ~allowed).ravel()
        return defied

    @cached_property
    def _directions(self) -> Bools:
        """Whether the profile may go along each line, and against it."""
        tags = map(self.chart.tags, range(len(self.chart.lines)))
        return np.array([directions(each, self.profile) for each in tags], bool).reshape(-1, 2)

    def has_twin(self, lon_lat: Floats) -> bool:
        """Whether a one-way line runs beside most of this one, the way that it does."""
        xy, reach_m = resampled(self.inferred.courses.plane.to_xy(lon_lat)), self.p.misplaced_m
        ahead = normals(xy, 1)[:, ::-1] * (1, -1)
        signs = -np.diff(self._directions.astype(int))[self._line_of]
        lawful = np.hstack([self._stations[:, :2], reach_m * signs * self.chart.headings])
        if not len(lawful := lawful[signs[:, 0] != 0]):
            return False
        apart_m, nearest = _nearest(lawful, np.hstack([xy, reach_m * ahead]))
        is_abreast = np.abs(np.vecdot(lawful[nearest, :2] - xy, ahead)) < self.p.step_m / 2
        return bool((is_abreast & (apart_m < reach_m)).mean() > 0.5)

    def suspects(self) -> Iterator[Suspect]:
        """The lines that may be unmapped paths, drawn in the wrong place."""
        if not len(self._stations) or not self.unmapped.any():
            return
        apart_m, nearest = self._nearest_edges
        idle = apart_m > self._limit_m(np.arange(len(self._stations)), nearest)
        unmapped = np.flatnonzero(self.unmapped)
        reach_m = self._reach_m()[self._line_of]
        escorted = idle & (_nearest(self._poses[unmapped], self._stations)[0] < reach_m)
        if not escorted.any():
            return
        claims = defaultdict(list)
        partners_m, partners = _nearest(self._stations[escorted], self._poses[unmapped])
        stations = np.flatnonzero(escorted)[partners]
        for edge, station, metres in zip(unmapped, stations, partners_m, strict=True):
            if metres < reach_m[station]:
                claims[int(self._line_of[station])].append((edge, metres))
        size = len(self.chart.lines)
        idling, escorts = (np.bincount(self._line_of[m], minlength=size) for m in (idle, escorted))
        for line, claimed in sorted(claims.items()):
            edges, all_m = map(np.array, zip(*claimed, strict=True))
            is_beside = len(edges) > 1 and escorts[line] > ESCORTED * idling[line]
            if is_beside and self.could_carry(line, edges) and not self._bypasses(line, edges):
                yield Suspect(line, edges, float(np.median(all_m)))

    def _bypasses(self, line: int, edges: Ints) -> bool:
        """Whether the edges lead to another node of the map than the line's own, as a twin does."""
        nodes, across = self.chart.nodes[0], self.inferred.graph.normals[edges]
        for end in nodes[2 * line : 2 * line + 2]:
            to_path = self._poses[edges, :2] - end
            # A path that turns off rounds the corner, so it is taken on straight to the end.
            last = np.hypot(*to_path.T).argsort()[:END_EDGES]
            aside = np.median(across[last] * np.vecdot(to_path, across)[last, None], axis=0)
            other_m = np.hypot(*(nodes - end - aside).T).min()
            if other_m < min(self.p.right_m, np.hypot(*aside) - self.p.right_m / 2):
                return True
        return False

    def rivals_m(self, edges: Ints, line: int) -> Floats:
        """How far each edge is from the nearest other line that runs the same way."""
        poses = self._poses[edges]
        near = self.chart.shapes.query(shapely.multipoints(poses[:, :2]), "dwithin", self.p.gap_m)
        others = [self.chart.stations_of(number) for number in near.tolist() if number != line]
        if not others:
            return np.full(len(edges), np.inf)
        return _nearest(self._stations[np.concatenate(others)], poses)[0]

    def _reach_m(self) -> Floats:
        """How far each line may be from its path, to judge by how the path passes its ends."""
        nodes = self.chart.nodes[0]
        chords = (nodes[1::2] - nodes[::2]).repeat(2, axis=0)
        left = chords[:, ::-1] * (-1, 1) / np.maximum(np.hypot(*chords.T), 1e-9)[:, None]
        edges = _nearest(self._poses, poses(nodes, left))[1]
        to_path, across = self._poses[edges, :2] - nodes, self.inferred.graph.normals[edges]
        # A path that turns off rounds the corner, so it is taken on straight to the end.
        is_abreast = np.hypot(*to_path.T) < self.p.misplaced_m + 1.5 * self.p.step_m
        to_path[is_abreast] = (across * np.vecdot(to_path, across)[:, None])[is_abreast]
        beside, ends_m = nodes + to_path, np.hypot(*to_path.T)
        # A path that goes through another node of the map instead belongs to another way.
        others_m = _nearest(nodes, beside)[0]
        is_bypassed = (others_m < self.p.right_m) & (ends_m > others_m + self.p.right_m / 2)
        reach_m = np.where(is_bypassed, 0, np.where(ends_m < self.p.least_offset_m, 2, 1))
        least_m: Floats = self.p.misplaced_m * reach_m.reshape(-1, 2).min(axis=1)
        return least_m

    def could_carry(self, line: int, edges: Ints) -> bool:
        """Whether the line's tags allow for most of the passes on these edges."""
        tags, graph, xy = self.chart.tags(line), self.inferred.graph, self.chart.lines[line]
        tails, heads = (_nearest(xy, graph.nodes[ends])[1] for ends in graph.edges[edges].T)
        pieces = np.minimum(np.minimum(tails, heads), len(xy) - 2)
        ahead = graph.nodes[graph.edges[edges, 1]] - graph.nodes[graph.edges[edges, 0]]
        agrees = np.vecdot(ahead, xy[pieces + 1] - xy[pieces]) > 0
        passes = self.inferred.tracing.passes[edges]
        along_against = np.where(agrees[:, None], passes, passes[:, ::-1]).sum(axis=0)
        lawful = along_against @ self._directions[line]
        return access(tags, self.profile) != "unfit" and bool(lawful > passes.sum() / 4)


def _nearest(among: Floats, to: Floats) -> tuple[Floats, Ints]:
    from scipy.spatial import KDTree

    found: tuple[Floats, Ints] = KDTree(among).query(to)
    return found
