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
    Boundary,
    Landmarks,
    Progress,
    Railway,
    Restriction,
    Stop,
    Tags,
    Ways,
)
from trodden.domain.profiles import CLASSES, KEPT_TAGS
from trodden.formats.osm.osm_files import OsmFile, Source, reading

WAYS_PER_REPORT = 10_000
RAILWAYS = ("rail", "light_rail", "subway", "tram", "narrow_gauge", "monorail", "funicular")
BUS_STOPS = (("highway", "bus_stop"), ("amenity", "bus_station"))
RAIL_STOPS = (("railway", "station"), ("railway", "halt"), ("railway", "tram_stop"))
# The vehicles for which a turn restriction may be given, or waived, the most specific first.
VEHICLES = {"car": ("motorcar", "motor_vehicle", "vehicle"), "bike": ("bicycle", "vehicle")}
RESTRICTION_TYPES = {"restriction", *(f"restriction:{v}" for vs in VEHICLES.values() for v in vs)}
# osmium's filter by id keeps a bit for each number up to the largest, and takes no negative one.
FILTERED_IDS = range(1 << 34)


class Extract:
    def __init__(self, source: Source) -> None:
        self._file = OsmFile(source)

    def ways(self, progress: Progress | None = None) -> Ways:
        """The roads and paths, with their turn restrictions."""
        ids, versions, starts, nodes = array("q"), array("q"), array("q", [0]), array("q")
        points, way_kinds, way_names = array("i"), array("I"), array("I")
        kinds: dict[tuple[str | None, ...], int] = {}
        names: dict[str | None, int] = {}
        keys = sorted(KEPT_TAGS)
        roads = TagFilter(*(("highway", name) for name in CLASSES))
        # Tags are decoded only here. Any other error is the callback's own.
        with reading((UnicodeError,)):
            for way in filter(attrgetter("visible"), self._file.ways(roads)):
                tag = way.tags.get
                ids.append(way.id)
                versions.append(way.version)
                way_kinds.append(kinds.setdefault(tuple(map(tag, keys)), len(kinds)))
                way_names.append(names.setdefault(tag("name") or tag("ref"), len(names)))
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
        return Ways(
            np.asarray(ids),
            np.asarray(versions),
            np.asarray(starts),
            np.asarray(nodes),
            places,
            np.asarray(way_kinds),
            np.asarray(way_names),
            [{k: v for k, v in zip(keys, kind, strict=True) if v is not None} for kind in kinds],
            list(names),
            restrictions,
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
    turns = list(product(members["from", "w"], members["via", "n"][:1], members["to", "w"]))
    for profile, vehicles in VEHICLES.items():
        rule = _rule(dict(relation.tags), vehicles)
        # A ban on turning at a red light forbids no route.
        if rule.startswith(("no_", "only_")) and not rule.endswith("_on_red"):
            yield from (Restriction(*turn, rule.startswith("only_"), profile) for turn in turns)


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
