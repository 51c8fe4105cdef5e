"""The turn-by-turn steps of a route's legs."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trodden.domain.matches import Match
from trodden.domain.networks import Tags
from trodden.domain.profiles import Profile, is_banned
from trodden.domain.way_tags import access, directions, is_roundabout
from trodden.formats.osrm.course import DEGREE_DIGITS, Json, Route, encoded

MODES = {"car": "driving", "bike": "cycling", "foot": "walking", "bus": "driving", "rail": "train"}
# A turn of up to so many degrees has this word before its side.
SHARPNESS = ((20, None), (60, "slight "), (120, ""), (180, "sharp "))
# Along one street, a bend of less than this at a junction is not worth a step.
BEND_DEGREES = 60


class RouteStep(NamedTuple):
    start: int  # its first piece. An arrival has none, and starts where its leg ends.
    name: str
    manoeuvre: Json
    intersections: list[Json]


class Guide:
    """Its methods take the index of a piece, and speak of the place at which that starts."""

    def __init__(self, match: Match, names: list[str], route: Route, profile: Profile) -> None:
        course = route.course
        self.network, self.route, self.profile = match.network, route, profile
        self.places = course.lon_lat.round(DEGREE_DIGITS).tolist()
        # A stay cuts a pass in two, which is no junction.
        same_arc = np.diff(match.edges["arc"], prepend=-1) == 0
        self.passes: list[int] = np.cumsum(~(same_arc & match.edges["at_stay"]))[
            course.edges
        ].tolist()
        self.edges: list[int] = course.edges.tolist()
        self.arcs: list[int] = match.edges["arc"][course.edges].tolist()
        self.names = [names[edge] for edge in self.edges]
        starts = self.network.lon_lat(course.from_points)
        east, north = (self.network.lon_lat(course.to_points) - starts).T
        east = ((east + 180) % 360 - 180) * np.cos(np.radians(starts[:, 1]))
        self.bearings = (np.degrees(np.arctan2(east, north)).round().astype(int) % 360).tolist()

    def steps_by_leg(self, geometries: str) -> list[list[Json]]:
        legs = [self._steps(*ends) for ends in pairwise(self.route.leg_starts.tolist())]
        steps = [step for leg in legs for step in leg]
        starts = [*(step.start for step in steps), len(self.edges)]
        described = (
            {
                **totals,
                "geometry": encoded(self._line(step.start, end), geometries),
                "name": step.name,
                "mode": MODES[self.profile],
                "driving_side": "right",
                "maneuver": step.manoeuvre,
                "intersections": step.intersections,
            }
            for step, end, totals in zip(
                steps, starts[1:], self.route.totals(np.array(starts)), strict=True
            )
        )
        return [[next(described) for _ in leg] for leg in legs]

    def _line(self, first: int, end: int) -> list[list[float]]:
        return [self.places[first], *self.places[first + 1 : end], self.places[end]]

    def _steps(self, first: int, end: int) -> list[RouteStep]:
        steps = [self._departure(first)]
        for piece in range(first + 1, end):
            if self.passes[piece - 1] == self.passes[piece]:
                continue
            junction, last = self._intersection(piece), steps[-1]
            kind = self._kind(piece, has_choice=len(junction["bearings"]) > 2)
            if kind is None:
                last.intersections.append(junction)
                continue
            turn = self._manoeuvre(kind, piece, *self.bearings[piece - 1 : piece + 1])
            turn["modifier"] = self._modifier(piece)
            if kind == "exit roundabout" and last.manoeuvre["type"] == "roundabout":
                passed = sum(sum(each["entry"]) > 1 for each in last.intersections[1:])
                last.manoeuvre["exit"] = turn["exit"] = passed + 1
            steps.append(RouteStep(piece, self.names[piece], turn, [junction]))
        return [*steps, self._arrival(end)]

    def _departure(self, piece: int) -> RouteStep:
        ahead = self.bearings[piece]
        place = {"location": self.places[piece], "bearings": [ahead], "entry": [True], "out": 0}
        return RouteStep(
            piece, self.names[piece], self._manoeuvre("depart", piece, 0, ahead), [place]
        )

    def _arrival(self, piece: int) -> RouteStep:
        back = self._bearing_back(piece)
        place = {"location": self.places[piece], "bearings": [back], "entry": [True], "in": 0}
        manoeuvre = self._manoeuvre("arrive", piece, self.bearings[piece - 1], 0)
        return RouteStep(piece, self.names[piece - 1], manoeuvre, [place])

    def _manoeuvre(self, kind: str, piece: int, before: int, after: int) -> Json:
        place = self.places[piece]
        return {"type": kind, "location": place, "bearing_before": before, "bearing_after": after}

    def _intersection(self, piece: int) -> Json:
        network, profile = self.network, self.profile
        arrived, onward = self.arcs[piece - 1 : piece + 1]
        back = arrived ^ 1
        # The bearing of each road, and whether it may be entered.
        roads = {back: (self._bearing_back(piece), False), onward: (self.bearings[piece], True)}
        for arc in network.arcs_after(arrived) if onward != back else ():
            if arc not in roads and access(tags := self._tags(arc), profile) == "open":
                may_enter = directions(tags, profile)[arc & 1]
                roads[arc] = (
                    round(int(network.arc_bearings[arc]) * 360 / 256),
                    may_enter and not is_banned(network, arrived, arc, profile),
                )
        order = sorted(roads, key=roads.__getitem__)
        return {
            "location": self.places[piece],
            "bearings": [roads[arc][0] for arc in order],
            "entry": [roads[arc][1] for arc in order],
            "in": order.index(back),
            "out": order.index(onward),
        }

    def _kind(self, piece: int, has_choice: bool) -> str | None:
        """The type of the manoeuvre, if there is one."""
        was_circling = is_roundabout(self._tags(self.arcs[piece - 1]))
        if is_roundabout(self._tags(self.arcs[piece])):
            return None if was_circling else "roundabout"
        if was_circling:
            return "exit roundabout"
        modifier = self._modifier(piece)
        if self.names[piece - 1] != self.names[piece]:
            return "turn" if has_choice and modifier != "straight" else "new name"
        bends = has_choice and abs(self._turn_degrees(piece)) > BEND_DEGREES
        return "continue" if bends or modifier == "uturn" else None

    def _modifier(self, piece: int) -> str:
        if self.arcs[piece - 1] ^ 1 == self.arcs[piece]:
            return "uturn"
        degrees = self._turn_degrees(piece)
        word = next(word for limit, word in SHARPNESS if abs(degrees) <= limit)
        return "straight" if word is None else word + ("right" if degrees > 0 else "left")

    def _bearing_back(self, piece: int) -> int:
        return int(self.bearings[piece - 1] + 180) % 360

    def _turn_degrees(self, piece: int) -> int:
        return int(self.bearings[piece] - self.bearings[piece - 1] + 180) % 360 - 180

    def _tags(self, arc: int) -> Tags:
        return self.network.kinds[int(self.network.edge_kinds[arc >> 1])]
