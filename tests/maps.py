"""Street maps drawn in ASCII. Each letter or digit marks a place; other characters only adorn."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from trodden.library.roads import Roads
from trodden.simulate.streets import Drawing
from trodden.simulate.tracks import FOOTHILLS, record


@dataclass
class Map:
    drawing: Drawing
    nodes: dict  # OpenStreetMap ids, by character
    ways: dict  # the same, by the way's characters

    def osm(self):
        """The content of an .osm file."""
        return self.drawing.osm()

    def write(self, path):
        path.write_bytes(self.osm())
        return path

    def roads(self, profile="car"):
        return Roads.load(self.osm(), profile)

    def xy(self, places):
        return np.array([self.drawing.nodes[self.nodes[place] - 1][0] for place in places])

    def at(self, places):
        """The longitude and latitude of each character."""
        return self.drawing.plane.to_lon_lat(self.xy(places))

    def travel(self, places, seed=0, **options):
        """A noisy track in straight lines through the places, with the options of `record`."""
        rng = np.random.default_rng(seed)
        return record(rng, self.xy(places), plane=self.drawing.plane, **options)

    def tag(self, place, **tags):
        self.drawing.nodes[self.nodes[place] - 1][1].update(tags)

    def restrict(self, rule, start, via, end, **tags):
        """Adds a turn restriction, such as ("no_left_turn", "AB", "B", "BC").

        `via` is a place, or a list of ways.
        """
        ends = [("way", self.ways[start], "from"), ("way", self.ways[end], "to")]
        ways = [("way", self.ways[way], "via") for way in via] if isinstance(via, list) else None
        members = [*ends, *(ways or [("node", self.nodes[via], "via")])]
        tags = {"type": "restriction", "restriction": rule, **tags}
        self.drawing.relations.append((members, tags))


def draw(picture, ways, metres_per_char=10, plane=FOOTHILLS):
    """`ways` lists strings of places, or maps them to tags. A way is residential and is named after
    its places, unless its tags say otherwise. A tag whose value is None is left out.
    """
    drawing = Drawing(plane)
    nodes = {
        char: drawing.node(np.array([column, -row], float) * metres_per_char)
        for row, line in enumerate(picture.splitlines())
        for column, char in enumerate(line)
        if char.isalnum()
    }
    ids = {}
    for way in ways:
        tags = {"highway": "residential", "name": way} | (ways[way] if type(ways) is dict else {})
        given = {key: value for key, value in tags.items() if value is not None}
        ids[way] = drawing.way([nodes[char] for char in way], given)
    return Map(drawing, nodes, ids)


def route(match):
    """The names of the ways in the order of travel, with "off" for each part off the road."""
    names = match.names
    visited = [name for part in match.parts for name in names[part.edges] or ["off"]]
    return [name for name, _ in groupby(visited)]
