"""A road part of a match as straight pieces between nodes, and the legs that are cut from them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polyline

from trodden.domain.arrays import Floats, Ints, ranges
from trodden.domain.matches import Match, Part
from trodden.domain.networks import Network
from trodden.domain.profiles import Profile, usual_mps

Json = dict[str, Any]

# OSRM's own precision.
DEGREE_DIGITS = 6
# A waypoint that is meant to be on a node misses it by up to this, through rounding.
ROUNDING_M = 0.2


@dataclass(frozen=True, eq=False)
class Course:
    """Pieces one after another, each of which lies between two neighbouring nodes of a way."""

    # For each piece: its index in Match.edges, and its two nodes among the network's points.
    edges: Ints
    from_points: Ints
    to_points: Ints
    # For each end of a piece, so one more.
    at_m: Floats
    lon_lat: Floats


@dataclass(frozen=True, eq=False)
class Route:
    """A course whose pieces are also cut at each waypoint."""

    course: Course
    leg_starts: Ints  # leg i has the pieces from leg_starts[i] up to leg_starts[i + 1]
    metres: Floats
    seconds: Floats

    def totals(self, starts: Ints) -> list[Json]:
        """Of the pieces from each of `starts` up to the next."""
        metres = np.diff(self.course.at_m[starts]).round(1)
        seconds = np.diff(np.append(0, np.cumsum(self.seconds))[starts]).round(1)
        return [
            {"distance": distance, "duration": duration, "weight": duration}
            for distance, duration in zip(metres.tolist(), seconds.tolist(), strict=True)
        ]


def course_of(match: Match, part: Part) -> Course:
    network, edges = match.network, match.edges[part.edges]
    from_m, to_m = edges["from_m"], edges["to_m"]
    nth, owner = ranges(0, edges["end_point"] - edges["first_point"] - 1)
    arcs = edges["arc"][owner]
    first = np.array([_first_piece(network, *each) for each in edges[["arc", "from_m"]].tolist()])
    backward = arcs & 1
    # A piece is numbered after whichever of its points comes first in the way.
    pieces = np.clip(
        first[owner] + nth * (1 - 2 * backward),
        network.edge_starts[arcs >> 1],
        network.edge_starts[(arcs >> 1) + 1] - 2,
    )
    to_points = pieces + 1 - backward
    lengths_m = np.abs(to_m - from_m)
    into_m = np.minimum(np.abs(network.point_along_m[to_points] - from_m[owner]), lengths_m[owner])
    at_m = np.append(0, np.cumsum(lengths_m))[owner] + into_m
    # A stay cuts a piece in two, of which the second stands for both.
    whole = np.append(to_points[:-1] != to_points[1:], True)
    ends = np.append(True, whole)
    return Course(
        part.edges.start + owner[whole],
        (pieces + backward)[whole],
        to_points[whole],
        np.append(0, at_m)[ends],
        part.lon_lat[ends],
    )


def _first_piece(network: Network, arc: int, from_m: float) -> int:
    points = network.edge_points(arc >> 1)
    bends_m = network.point_along_m[points][1:-1]
    return int(points.start + bends_m.searchsorted(from_m, "left" if arc & 1 else "right"))


def route_of(
    match: Match, whole: Course, waypoints: Ints, time_s: Floats | None, profile: Profile
) -> Route:
    """A leg has at least one piece. The time that it took, if known, is spread by distance."""
    fixes = match.fixes[waypoints]
    at_m, bends_m = fixes["along_m"], whole.at_m[1:-1]
    first = bends_m.searchsorted(at_m[:-1] + ROUNDING_M)
    counts = np.maximum(bends_m.searchsorted(at_m[1:] - ROUNDING_M) - first, 0) + 1
    pieces, legs = ranges(first, counts)
    leg_starts = np.append(0, np.cumsum(counts))
    ends = np.append(0, pieces + 1)
    course = Course(
        whole.edges[pieces],
        whole.from_points[pieces],
        whole.to_points[pieces],
        whole.at_m[ends],
        whole.lon_lat[ends],
    )
    course.at_m[leg_starts], course.lon_lat[leg_starts] = at_m, fixes["lon_lat"]
    metres = np.diff(course.at_m)
    if time_s is None:
        seconds = metres / _usual_mps(match, course.edges, profile)
    else:
        leg_m = np.diff(at_m)[legs]
        shares = np.divide(metres, leg_m, out=np.ones(len(legs)), where=leg_m > 0)
        seconds = np.diff(time_s[waypoints])[legs] * shares
    return Route(course, leg_starts, metres, seconds)


def _usual_mps(match: Match, edges: Ints, profile: Profile) -> Floats:
    network = match.network
    kinds, which = np.unique(
        network.edge_kinds[match.edges["arc"][edges] >> 1], return_inverse=True
    )
    return np.array([usual_mps(network.kinds[kind], profile) for kind in kinds.tolist()])[which]


def encoded(places: list[Any], geometries: str) -> str | Json:
    if geometries == "geojson":
        return {"type": "LineString", "coordinates": places}
    return polyline.encode(places, 6 if geometries == "polyline6" else 5, geojson=True)
