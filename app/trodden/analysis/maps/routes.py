"""What matched routes show about a map's rules: ways that do not join, and wrong one-way tags."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

import numpy as np
import shapely

from trodden.analysis.maps.courses import Piece
from trodden.analysis.maps.evidence import Witnesses
from trodden.analysis.maps.inference import Quorum
from trodden.analysis.maps.parameters import Parameters
from trodden.domain.arrays import Bools, Floats
from trodden.domain.maps import Finding
from trodden.domain.matches import Match
from trodden.domain.networks import Network
from trodden.domain.way_tags import Profile, directions, is_level
from trodden.kernels.geo import Plane

# A route may leave the map this far from a gap in it, and come back this far beyond.
GAP_REACH_M = 60.0
# A pass counts against a one-way tag if the matcher is this sure of the edge.
SURE = 0.5


class Routes:
    """Counts what each match shows, and keeps none of them."""

    def __init__(self, network: Network, quorum: Quorum, p: Parameters) -> None:
        self._network, self._quorum, self._p = network, quorum, p
        self._allowed: dict[Profile, Bools] = {}
        self._forbidden: set[int] = set()
        self._lengths_m = network.edge_lengths_m
        self._on_one_ways: defaultdict[int, list[Piece]] = defaultdict(list)
        # By the two edges, each piece that leaps from one to the other, and the leap's two ends.
        self._leaps: defaultdict[tuple[int, int], list[tuple[Piece, Floats]]] = defaultdict(list)

    def add(self, piece: Piece, profile: Profile, match: Match) -> None:
        if profile not in self._allowed:
            self._allowed[profile] = np.array([directions(t, profile) for t in self._network.kinds])
        passes, edges, arcs = match.edges, match.edge_indices, match.edges["arc"]
        allowed = self._allowed[profile][self._network.edge_kinds[edges]]
        one_way = allowed.sum(axis=1) == 1
        self._forbidden.update(arcs[one_way & (allowed.argmin(axis=1) == arcs & 1)].tolist())
        whole = np.abs(passes["to_m"] - passes["from_m"]) > self._lengths_m[edges] / 2
        # Where a way is missing, its passes are matched to the nearest, whatever its tags.
        fixes = match.fixes[match.fixes["edge"] >= 0]
        votes = np.where(fixes["offset_m"] > self._p.misplaced_m, -1, 1)
        near = np.bincount(fixes["edge"], votes, len(arcs)) >= 0
        for arc in arcs[one_way & whole & near & (passes["confidence"] > SURE)].tolist():
            self._on_one_ways[arc].append(piece)
        junctions = self._network.arc_junctions
        for i in np.flatnonzero(junctions[arcs[:-1] ^ 1] != junctions[arcs[1:]]).tolist():
            ends = match.lon_lat[[passes["end_point"][i] - 1, passes["first_point"][i + 1]]]
            one, other = sorted(edges[i : i + 2].tolist())
            self._leaps[one, other].append((piece, ends))

    def disconnected(self) -> Iterator[Finding]:
        gaps: dict[bytes, tuple[Floats, list[int], list[Piece]]] = {}
        for edges, leaps in sorted(self._leaps.items()):
            plane = Plane.around(leaps[0][1])
            ends = np.array([plane.to_xy(each) for _, each in leaps])
            for gap in self._gaps(edges, plane):
                near = np.hypot(*(ends - gap.mean(axis=0)).T).max(axis=0) < GAP_REACH_M
                lon_lat = plane.to_lon_lat(gap)
                way_ids = self._network.edge_ways[list(edges)].tolist()
                found = gaps.setdefault(lon_lat[0].round(6).tobytes(), (lon_lat, way_ids, []))
                found[2].extend(piece for (piece, _), by in zip(leaps, near, strict=True) if by)
        for lon_lat, way_ids, pieces in gaps.values():
            if (witnesses := Witnesses.of(pieces)).meet(self._quorum):
                reason = "Tracks go from one way to the other, which the map does not join."
                yield witnesses.finding("disconnected", lon_lat, way_ids, reason)

    def _gaps(self, edges: tuple[int, int], plane: Plane) -> Iterator[Floats]:
        """The link from a dead end of one edge to the other, or where they cross on one level."""
        network = self._network
        one, other = (set(network.arc_junctions[2 * e : 2 * e + 2].tolist()) for e in edges)
        if one & other:
            return
        xy = [plane.to_xy(network.lon_lat(network.edge_points(edge))) for edge in edges]
        lines = [shapely.LineString(each) for each in xy]
        links = [
            shapely.shortest_line(shapely.Point(xy[which][-side]), lines[1 - which])
            for which in (0, 1)
            for side in (0, 1)
            if len(network.arcs_after(2 * edges[which] + 1 - side)) == 1
        ]
        if links and (link := min(links, key=shapely.length)).length <= self._p.gap_m:
            yield shapely.get_coordinates(link)
            return
        kinds = [network.kinds[int(network.edge_kinds[edge])] for edge in edges]
        if all(map(is_level, kinds)):
            for crossing in shapely.get_coordinates(lines[0] & lines[1]):
                yield np.array([crossing, crossing])

    def wrong_way(self) -> Iterator[Finding]:
        """One finding for each run of a way's edges."""
        network, doubted = self._network, []
        for arc, pieces in sorted(self._on_one_ways.items()):
            if arc in self._forbidden:
                against, along = (
                    Witnesses.of(pieces),
                    Witnesses.of(self._on_one_ways.get(arc ^ 1, [])),
                )
                share = len(against) / (len(against) + len(along))
                if against.meet(self._quorum) and share >= self._p.wrong_way_share:
                    doubted.append(arc)
        by_run = groupby(
            enumerate(doubted),
            lambda each: (network.edge_ways[each[1] >> 1], each[1] - 2 * each[0]),
        )
        for (way_id, _), numbered in by_run:
            arcs = [arc for _, arc in numbered]
            lines = [network.lon_lat(network.edge_points(arc >> 1)) for arc in arcs]
            lon_lat = np.vstack([lines[0][:1], *(line[1:] for line in lines)])
            against, along = (
                Witnesses.of(
                    piece for arc in arcs for piece in self._on_one_ways.get(arc ^ turn, [])
                )
                for turn in (0, 1)
            )
            share = len(against) / (len(against) + len(along))
            yield against.finding(
                "wrong_way",
                lon_lat[:: -1 if arcs[0] & 1 else 1],
                [int(way_id)],
                f"{share:.0%} of the tracks go against the one-way tag.",
                min(1.0, 2 * share),
            )
