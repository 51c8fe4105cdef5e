"""OpenStreetMap extracts: PBF, or XML that may be compressed."""

import os
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import osmium
import shapely
from osmium.filter import IdFilter, KeyFilter, TagFilter
from osmium.osm import NODE, RELATION, WAY, Relation, Way

from trodden.domain.arrays import Floats, Ints
from trodden.domain.errors import UnreadableFile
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

Source = str | os.PathLike[str] | bytes

OSMIUM_ERRORS = (RuntimeError, ValueError, IndexError, osmium.InvalidLocationError)
WAYS_PER_REPORT = 10_000
RAILWAYS = ("rail", "light_rail", "subway", "tram", "narrow_gauge", "monorail", "funicular")
BUS_STOPS = (("highway", "bus_stop"), ("amenity", "bus_station"))
RAIL_STOPS = (("railway", "station"), ("railway", "halt"), ("railway", "tram_stop"))
# The vehicles for which a turn restriction may be given, or waived.
VEHICLES = {"car": "motorcar", "bike": "bicycle"}


class Extract:
    """An extract, which is read several times. It need not be sorted, and may lack nodes."""

    def __init__(self, source: Source) -> None:
        self._file: osmium.io.File | osmium.io.FileBuffer
        if isinstance(source, bytes):
            self._file = osmium.io.FileBuffer(source, _format(source[:16]))
        else:
            # osmium would download a name that looks like a URL, which no absolute path does.
            path = Path(source).resolve()
            with path.open("rb") as file:
                self._file = osmium.io.File(path, _format(file.read(16)))
        self._places = osmium.index.create_map("flex_mem")
        self._locator = osmium.NodeLocationsForWays(self._places)
        self._locator.ignore_errors()
        with _reading(), osmium.io.Reader(self._file, NODE) as reader:
            osmium.apply(reader, self._locator)

    def _read(self, entities: osmium.osm.osm_entity_bits, *filters: object) -> Iterator[Any]:
        with _reading(), osmium.io.Reader(self._file, entities) as reader:
            yield from osmium.OsmFileIterator(reader, *filters)

    def ways(self, progress: Progress | None = None) -> Ways:
        """The roads and paths, with their turn restrictions."""
        ids, starts, nodes = array("q"), array("q", [0]), array("q")
        points, way_kinds, way_names = array("i"), array("I"), array("I")
        kinds: dict[tuple[str | None, ...], int] = {}
        names: dict[str | None, int] = {}
        keys = sorted(KEPT_TAGS)
        roads = TagFilter(*(("highway", name) for name in CLASSES))
        # Tags are decoded only here. Any other error is the callback's own.
        with _reading((UnicodeError,)):
            for way in self._read(WAY, roads, self._locator):
                tag = way.tags.get
                ids.append(way.id)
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
            self._place_drafts(np.asarray(nodes), places)
            relations = self._read(RELATION, TagFilter(("type", "restriction")))
            restrictions = [found for relation in relations for found in _restrictions(relation)]
        return Ways(
            np.asarray(ids),
            np.asarray(starts),
            np.asarray(nodes),
            places,
            np.asarray(way_kinds),
            np.asarray(way_names),
            [{k: v for k, v in zip(keys, kind, strict=True) if v is not None} for kind in kinds],
            list(names),
            restrictions,
        )

    def _place_drafts(self, nodes: Ints, points: np.ndarray[Any, Any]) -> None:
        """Editors give negative ids to nodes not yet uploaded, which osmium's index leaves out."""
        drafts = np.flatnonzero(nodes < 0)
        if len(drafts):
            places = {n.id: (n.location.x, n.location.y) for n in self._read(NODE) if n.id < 0}
            points[drafts] = [places.get(n, (MISSING, MISSING)) for n in nodes[drafts].tolist()]

    def landmarks(self) -> Landmarks:
        """The named boundaries that close within the extract, the stops and the railways."""
        with _reading():
            stops = self._read(NODE, TagFilter(*BUS_STOPS, *RAIL_STOPS))
            tracks = TagFilter(*(("railway", kind) for kind in RAILWAYS))
            return Landmarks(
                self._boundaries(),
                [_stop(node) for node in stops if node.location.valid()],
                [line for way in self._read(WAY, tracks, self._locator) for line in _railways(way)],
            )

    def _boundaries(self) -> list[Boundary]:
        """osmium's own assembler would refuse an extract that is not sorted."""
        wanted = (TagFilter(("boundary", "administrative")), KeyFilter("name"))
        relations = {
            f"relation/{each.id}": (dict(each.tags), {m.ref for m in each.members if m.type == "w"})
            for each in self._read(RELATION, *wanted)
            if each.tags.get("type") in ("boundary", "multipolygon")
        }
        members = IdFilter({ref for _, refs in relations.values() for ref in refs if ref > 0})
        lines = {way.id: _points(way) for way in self._read(WAY, members, self._locator)}
        outlines = {
            osm_id: (tags, [lines[ref] for ref in refs])
            for osm_id, (tags, refs) in relations.items()
            if refs and refs <= lines.keys()
        }
        for way in self._read(WAY, *wanted, self._locator):
            outlines[f"way/{way.id}"] = (dict(way.tags), [_points(way)])
        return [found for osm_id, each in outlines.items() if (found := _boundary(osm_id, *each))]


def _points(way: Way) -> Ints:
    return np.array([(node.x, node.y) for node in way.nodes], np.int64).reshape(-1, 2)


def _boundary(osm_id: str, tags: Tags, lines: list[Ints]) -> Boundary | None:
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


def _format(head: bytes) -> str:
    if b"OSMHeader" in head:
        return "pbf"
    return "osm.gz" if head[:2] == b"\x1f\x8b" else "osm.bz2" if head[:3] == b"BZh" else "osm"


@contextmanager
def _reading(errors: tuple[type[Exception], ...] = OSMIUM_ERRORS) -> Iterator[None]:
    try:
        yield
    except UnreadableFile:
        raise
    except errors as error:
        raise UnreadableFile(
            f"The file is no OpenStreetMap extract (.osm.pbf or .osm), or is damaged: {error}"
        ) from error


def _restrictions(relation: Relation) -> Iterator[Restriction]:
    members: dict[tuple[str, str], list[int]] = {}
    for member in relation.members:
        members.setdefault((member.role, member.type), []).append(member.ref)
    tags = relation.tags
    for profile, vehicle in VEHICLES.items():
        rule = tags.get(f"restriction:{vehicle}") or tags.get("restriction") or ""
        if rule.startswith(("no_", "only_")) and vehicle not in (tags.get("except") or ""):
            for via in members.get(("via", "n"), [])[:1]:
                for start in members.get(("from", "w"), []):
                    for end in members.get(("to", "w"), []):
                        yield Restriction(start, via, end, rule.startswith("only_"), profile)


def _stop(node: osmium.osm.Node) -> Stop:
    by_rail = ("railway", node.tags.get("railway")) in RAIL_STOPS
    return Stop(node.lon, node.lat, "rail" if by_rail else "bus", node.tags.get("name"))


def _railways(way: Way) -> Iterator[Railway]:
    points = _points(way)
    for run in np.split(points, np.flatnonzero(points[:, 0] == MISSING)):
        line: Floats = run[run[:, 0] != MISSING] / UNITS_PER_DEGREE
        if len(line) > 1:
            yield Railway(way.tags["railway"], line)
