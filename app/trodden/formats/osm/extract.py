"""The roads, boundaries, stops and railways of an OpenStreetMap extract."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from operator import attrgetter

import numpy as np
import osmium
import shapely
from numpy.typing import NDArray
from osmium.filter import IdFilter, KeyFilter, TagFilter
from osmium.osm import NODE, RELATION, Relation, Way

from trodden.domain.arrays import Floats
from trodden.domain.networks import (
    MISSING,
    UNITS_PER_DEGREE,
    Barrier,
    Boundary,
    Landmarks,
    Progress,
    Railway,
    Restriction,
    Stop,
    Tags,
    Ways,
)
from trodden.domain.way_tags import (
    ACCESS_TAGS,
    KEPT_TAGS,
    OTHER_WAYS,
    PROFILES,
    RAILWAYS,
    blocks,
    class_of,
)
from trodden.formats.osm.osm_files import OsmFile, Source, reading

WAYS_PER_REPORT = 10_000
WAY_KEYS = sorted({"highway", *(key for key, _ in OTHER_WAYS)})
BUS_STOPS = (("highway", "bus_stop"), ("amenity", "bus_station"))
RAIL_STOPS = (("railway", "station"), ("railway", "halt"), ("railway", "tram_stop"))
# The vehicles for which a turn restriction may be given, or waived, the most specific first.
VEHICLES = {
    profile: ACCESS_TAGS[profile][:-1] for profile in PROFILES if "vehicle" in ACCESS_TAGS[profile]
}
RESTRICTION_TYPES = {"restriction", *(f"restriction:{v}" for vs in VEHICLES.values() for v in vs)}
# osmium's filter by id keeps a bit for each number up to the largest, and takes no negative one.
FILTERED_IDS = range(1 << 34)


class Extract:
    def __init__(self, source: Source) -> None:
        self._file = OsmFile(source)

    def ways(self, progress: Progress | None = None) -> Ways:
        """The ways on which anyone travels, with their turn restrictions and barriers."""
        ids, versions, starts, nodes = array("q"), array("q"), array("q", [0]), array("q")
        points, way_kinds, way_names = array("i"), array("I"), array("I")
        kinds: dict[frozenset[tuple[str, str]], int] = {}
        names: dict[str | None, int] = {}
        # Tags are decoded only here. Any other error is the callback's own.
        with reading((UnicodeError,)):
            for way in filter(attrgetter("visible"), self._file.ways(KeyFilter(*WAY_KEYS))):
                tags = {tag.k: tag.v for tag in way.tags}
                if (highway := class_of(tags)) is None:
                    continue
                tags["highway"] = highway
                kind = frozenset(item for item in tags.items() if item[0] in KEPT_TAGS)
                ids.append(way.id)
                versions.append(way.version)
                way_kinds.append(kinds.setdefault(kind, len(kinds)))
                way_names.append(names.setdefault(tags.get("name") or tags.get("ref"), len(names)))
                for node in way.nodes:
                    place = node.location
                    nodes.append(node.ref)
                    points.extend((place.x, place.y))
                starts.append(len(nodes))
                if progress and len(ids) % WAYS_PER_REPORT == 0:
                    progress(len(ids))
            places = np.asarray(points).reshape(-1, 2)
            self._file.add_places(np.asarray(nodes), places)
            relations = self._file.read(
                RELATION, TagFilter(*(("type", t) for t in RESTRICTION_TYPES))
            )
            restrictions = [found for relation in relations for found in _restrictions(relation)]
            barriers = [_barrier(node) for node in self._file.read(NODE, KeyFilter("barrier"))]
        return Ways(
            np.asarray(ids),
            np.asarray(versions),
            np.asarray(starts),
            np.asarray(nodes),
            places,
            np.asarray(way_kinds),
            np.asarray(way_names),
            [dict(sorted(kind)) for kind in kinds],
            list(names),
            restrictions,
            [barrier for barrier in barriers if barrier.profiles],
        )

    def landmarks(self) -> Landmarks:
        """The named boundaries that close within the extract, the stops and the railways."""
        with reading():
            stops = self._file.read(NODE, TagFilter(*BUS_STOPS, *RAIL_STOPS))
            tracks = TagFilter(*(("railway", kind) for kind in RAILWAYS))
            return Landmarks(
                self._boundaries(),
                [_stop(node) for node in stops if node.location.valid()],
                [
                    Railway(way.tags["railway"], line)
                    for way in self._file.ways(tracks)
                    for line in _unbroken(self._points(way))
                ],
            )

    def _boundaries(self) -> list[Boundary]:
        """osmium's own assembler would refuse an extract that is not sorted."""
        wanted = (TagFilter(("boundary", "administrative")), KeyFilter("name"))
        relations = {
            f"relation/{each.id}": (dict(each.tags), {m.ref for m in each.members if m.type == "w"})
            for each in self._file.read(RELATION, *wanted)
            if each.tags.get("type") in ("boundary", "multipolygon")
        }
        members = {ref for _, refs in relations.values() for ref in refs}
        filters = [IdFilter(members)] if all(ref in FILTERED_IDS for ref in members) else []
        lines = {w.id: self._points(w) for w in self._file.ways(*filters) if w.id in members}
        outlines = {
            osm_id: (tags, [lines[ref] for ref in refs])
            for osm_id, (tags, refs) in relations.items()
            if refs and refs <= lines.keys()
        }
        for way in self._file.ways(*wanted):
            outlines[f"way/{way.id}"] = (dict(way.tags), [self._points(way)])
        return [found for osm_id, each in outlines.items() if (found := _boundary(osm_id, *each))]

    def _points(self, way: Way) -> NDArray[np.int32]:
        nodes = np.array([(n.ref, n.x, n.y) for n in way.nodes], np.int64).reshape(-1, 3)
        points = nodes[:, 1:].astype(np.int32)
        self._file.add_places(nodes[:, 0], points)
        return points


def _boundary(osm_id: str, tags: Tags, lines: list[NDArray[np.int32]]) -> Boundary | None:
    if any(len(line) < 2 or MISSING in line for line in lines):
        return None
    outline = shapely.MultiLineString([line / UNITS_PER_DEGREE for line in lines])
    # An outline with loose ends does not close, whatever islands it has.
    if not outline.boundary.is_empty:
        return None
    polygons = [
        [shapely.get_coordinates(ring) for ring in shapely.get_rings(polygon)]
        for polygon in shapely.get_parts(shapely.build_area(shapely.node(outline)))
    ]
    level = tags.get("admin_level", "")
    admin_level = int(level) if level.isdecimal() and len(level) < 3 else None
    return Boundary(osm_id, tags["name"], admin_level, polygons) if polygons else None


def _restrictions(relation: Relation) -> Iterator[Restriction]:
    members: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for member in relation.members:
        members[member.role, member.type].append(member.ref)
    via_node, via_ways = next(iter(members["via", "n"]), None), tuple(members["via", "w"])
    rules = {profile: _rule(dict(relation.tags), names) for profile, names in VEHICLES.items()}
    for only, prefix in ((False, "no_"), (True, "only_")):
        # A ban on turning at a red light forbids no route.
        profiles = tuple(
            profile
            for profile, rule in rules.items()
            if rule.startswith(prefix) and not rule.endswith("_on_red")
        )
        for start, end in product(members["from", "w"], members["to", "w"]) if profiles else ():
            yield Restriction(start, via_node, via_ways, end, only, profiles)


def _barrier(node: osmium.osm.Node) -> Barrier:
    tags = dict(node.tags)
    return Barrier(node.id, tuple(profile for profile in PROFILES if blocks(tags, profile)))


def _rule(tags: Tags, vehicles: tuple[str, ...]) -> str:
    """What a restriction says to these vehicles, such as "no_left_turn", or nothing."""
    if {name.strip() for name in tags.get("except", "").split(";")} & set(vehicles):
        return ""
    keys = [*(f"restriction:{vehicle}" for vehicle in vehicles), "restriction"]
    return next((tags[key] for key in keys if key in tags), "") if tags["type"] in keys else ""


def _stop(node: osmium.osm.Node) -> Stop:
    by_rail = ("railway", node.tags.get("railway")) in RAIL_STOPS
    return Stop(node.lon, node.lat, "rail" if by_rail else "bus", node.tags.get("name"))


def _unbroken(points: NDArray[np.int32]) -> Iterator[Floats]:
    """The lines between a way's missing nodes."""
    for run in np.split(points, np.flatnonzero(points[:, 0] == MISSING)):
        line: Floats = run[run[:, 0] != MISSING] / UNITS_PER_DEGREE
        if len(line) > 1:
            yield line
