"""A road part of a match as straight pieces between nodes, from which legs and steps are cut."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polyline

from trodden.domain.matches import Match, Part
from trodden.domain.networks import Tags
from trodden.domain.profiles import PACES_MPS, Profile, maxspeed_mps, tolls
from trodden.kernels.geo import steps_m

Json = dict[str, Any]
Place = list[float]

# OSRM's own precision.
DEGREE_DIGITS = 6
# For a trace with no timestamps.
USUAL_MPS = {"bike": 4.2, "foot": 1.4}


class Mark(NamedTuple):
    """A place on the course."""

    at_m: float
    place: Place


class Piece(NamedTuple):
    """The course between two neighbouring nodes of a way, or a part of that."""

    edge: int  # into Match.edges
    from_node: int
    to_node: int
    bearing: int
    usual_mps: float


@dataclass(frozen=True)
class Stretch:
    """Pieces one after another, each with the mark before it and the mark after it."""

    pieces: list[Piece]
    marks: list[Mark]
    metres: list[float]
    seconds: list[float]

    def part(self, first: int, end: int) -> "Stretch":
        these = slice(first, end)
        return Stretch(
            self.pieces[these], self.marks[first : end + 1], self.metres[these], self.seconds[these]
        )

    def totals(self) -> Json:
        duration = round(sum(self.seconds), 1)
        return {"distance": round(sum(self.metres), 1), "duration": duration, "weight": duration}

    def places(self) -> list[Place]:
        return [mark.place for mark in self.marks]


class Course:
    def __init__(self, match: Match, part: Part, profile: Profile) -> None:
        self.pieces: list[Piece] = []
        self.at_m = [0.0]
        self.places = part.lon_lat.round(DEGREE_DIGITS).tolist()
        for edge in range(part.edges.start, part.edges.stop):
            self._add(match, edge, profile)

    def _add(self, match: Match, edge: int, profile: Profile) -> None:
        network, record = match.network, match.edges[edge]
        index, backward = divmod(int(record["arc"]), 2)
        line = match.lon_lat[record["first_point"] : record["end_point"]]
        ends_m = np.cumsum(steps_m(line))
        ends_m *= abs(record["to_m"] - record["from_m"]) / (ends_m[-1] or 1)
        middles_m = (ends_m + np.append(0, ends_m[:-1])) / 2
        points = network.edge_points(index)
        on_way_m = record["from_m"] + (-middles_m if backward else middles_m)
        before = points.start + np.searchsorted(network.point_along_m[points][1:-1], on_way_m)
        starts, ends = before + backward, before + 1 - backward
        east, north = (network.lon_lat(ends) - network.lon_lat(starts)).T
        east = ((east + 180) % 360 - 180) * np.cos(np.radians(line[0, 1]))
        bearings = np.degrees(np.arctan2(east, north)).round().astype(int) % 360
        speed = _usual_mps(network.kinds[network.edge_kinds[index]], profile)
        nodes = network.point_nodes
        for row in zip(
            nodes[starts].tolist(), nodes[ends].tolist(), bearings.tolist(), strict=True
        ):
            self.pieces.append(Piece(edge, *row, speed))
        self.at_m += (self.at_m[-1] + ends_m).tolist()

    def between(self, start: Mark, end: Mark, elapsed_s: float | None) -> Stretch:
        """It has at least one piece. The time that it took, if known, is spread by distance."""
        first = bisect_right(self.at_m, start.at_m, 1, len(self.pieces)) - 1
        stop = bisect_left(self.at_m, end.at_m, first + 1, len(self.pieces))
        inner = map(Mark, self.at_m[first + 1 : stop], self.places[first + 1 : stop])
        pieces, marks = self.pieces[first:stop], [start, *inner, end]
        metres = [b.at_m - a.at_m for a, b in pairwise(marks)]
        if elapsed_s is None:
            seconds = [m / piece.usual_mps for m, piece in zip(metres, pieces, strict=True)]
        else:
            total_m = end.at_m - start.at_m
            seconds = [elapsed_s * (m / total_m if total_m else 1) for m in metres]
        return Stretch(pieces, marks, metres, seconds)


def _usual_mps(tags: Tags, profile: Profile) -> float:
    if profile != "car":
        return USUAL_MPS[profile]
    weight = min(weight for weight, _ in tolls(tags, profile))
    return maxspeed_mps(tags) or PACES_MPS[profile][0] / weight


def encoded(places: list[Any], geometries: str) -> str | Json:
    if geometries == "geojson":
        return {"type": "LineString", "coordinates": places}
    return polyline.encode(places, 6 if geometries == "polyline6" else 5, geojson=True)
