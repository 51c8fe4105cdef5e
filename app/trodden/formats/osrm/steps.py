"""The turn-by-turn steps of a leg."""

from collections.abc import Iterator
from itertools import pairwise

from trodden.domain.matches import Match
from trodden.domain.networks import Tags
from trodden.domain.profiles import Profile, access, directions
from trodden.formats.osrm.course import Json, Piece, Place, Stretch, encoded

MODES = {"car": "driving", "bike": "cycling", "foot": "walking"}
# A turn of up to so many degrees has this word before its side.
SHARPNESS = ((20, None), (60, "slight "), (120, ""), (180, "sharp "))
# Along one street, a bend of less than this at a junction is not worth a step.
BEND_DEGREES = 60


class Guide:
    def __init__(self, match: Match, profile: Profile, geometries: str) -> None:
        self.network, self.profile, self.geometries = match.network, profile, geometries
        self.arcs: list[int] = match.edges["arc"].tolist()
        self.names = [name or "" for name in match.names]

    def steps(self, leg: Stretch) -> list[Json]:
        first, last = leg.pieces[0], leg.pieces[-1]
        start, end = leg.marks[0].place, leg.marks[-1].place
        depart = {"location": start, "bearings": [first.bearing], "entry": [True], "out": 0}
        arrive = {"location": end, "bearings": [_back(last)], "entry": [True], "in": 0}
        # For each step: its first piece, its manoeuvre and its intersections.
        found: list[tuple[int, Json, list[Json]]]
        found = [(0, _manoeuvre("depart", start, 0, first.bearing), [depart])]
        for index, kind, junction in self._junctions(leg):
            if kind is None:
                found[-1][2].append(junction)
                continue
            before, after = leg.pieces[index - 1 : index + 1]
            turn = _manoeuvre(kind, junction["location"], before.bearing, after.bearing)
            turn["modifier"] = self._modifier(before, after)
            if kind == "exit roundabout" and found[-1][1]["type"] == "roundabout":
                passed = sum(sum(each["entry"]) > 1 for each in found[-1][2][1:])
                found[-1][1]["exit"] = turn["exit"] = passed + 1
            found.append((index, turn, [junction]))
        stops = [*(index for index, _, _ in found[1:]), len(leg.pieces)]
        steps = [
            self._step(leg.part(index, stop), turn, junctions)
            for (index, turn, junctions), stop in zip(found, stops, strict=True)
        ]
        standing = Stretch([last], [leg.marks[-1]] * 2, [0.0], [0.0])
        return [*steps, self._step(standing, _manoeuvre("arrive", end, last.bearing, 0), [arrive])]

    def _step(self, stretch: Stretch, manoeuvre: Json, intersections: list[Json]) -> Json:
        return {
            **stretch.totals(),
            "geometry": encoded(stretch.places(), self.geometries),
            "name": self.names[stretch.pieces[0].edge],
            "mode": MODES[self.profile],
            "driving_side": "right",
            "maneuver": manoeuvre,
            "intersections": intersections,
        }

    def _junctions(self, leg: Stretch) -> Iterator[tuple[int, str | None, Json]]:
        """Where each further edge begins: the piece, the manoeuvre's type, and the intersection."""
        for index, (before, after) in enumerate(pairwise(leg.pieces), 1):
            if before.edge != after.edge:
                junction = self._intersection(before, after, leg.marks[index].place)
                yield index, self._kind(before, after, len(junction["bearings"]) > 2), junction

    def _intersection(self, before: Piece, after: Piece, place: Place) -> Json:
        network, back, onward = self.network, self.arcs[before.edge] ^ 1, self.arcs[after.edge]
        roads = {back: (_back(before), False), onward: (after.bearing, True)}
        if onward != back:
            junction = network.arc_junctions[onward]
            first, end = network.junction_starts[junction : junction + 2]
            for arc in network.junction_arcs[first:end].tolist():
                tags = self._tags(arc)
                if access(tags, self.profile) == "open":
                    bearing = round(int(network.arc_bearings[arc]) * 360 / 256)
                    roads.setdefault(arc, (bearing, directions(tags, self.profile)[arc & 1]))
        order = sorted(roads, key=roads.__getitem__)
        return {
            "location": place,
            "bearings": [roads[arc][0] for arc in order],
            "entry": [roads[arc][1] for arc in order],
            "in": order.index(back),
            "out": order.index(onward),
        }

    def _kind(self, before: Piece, after: Piece, has_choice: bool) -> str | None:
        was_circling, circles = (
            self._tags(self.arcs[piece.edge]).get("junction") in ("roundabout", "circular")
            for piece in (before, after)
        )
        if was_circling or circles:
            return (
                None if was_circling == circles else "roundabout" if circles else "exit roundabout"
            )
        modifier = self._modifier(before, after)
        if self.names[before.edge] != self.names[after.edge]:
            return "turn" if has_choice and modifier != "straight" else "new name"
        bends = has_choice and abs(_turn_degrees(before, after)) > BEND_DEGREES
        return "continue" if bends or modifier == "uturn" else None

    def _modifier(self, before: Piece, after: Piece) -> str:
        if self.arcs[before.edge] ^ 1 == self.arcs[after.edge]:
            return "uturn"
        degrees = _turn_degrees(before, after)
        word = next(word for limit, word in SHARPNESS if abs(degrees) <= limit)
        return "straight" if word is None else word + ("right" if degrees > 0 else "left")

    def _tags(self, arc: int) -> Tags:
        return self.network.kinds[int(self.network.edge_kinds[arc >> 1])]


def _back(piece: Piece) -> int:
    return (piece.bearing + 180) % 360


def _turn_degrees(before: Piece, after: Piece) -> int:
    return (after.bearing - before.bearing + 180) % 360 - 180


def _manoeuvre(kind: str, place: Place, before: int, after: int) -> Json:
    return {"type": kind, "location": place, "bearing_before": before, "bearing_after": after}
