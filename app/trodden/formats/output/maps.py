"""A path network or an audit's findings as GeoJSON, GeoPackage or an OpenStreetMap file."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from typing import IO, Any, Literal
from xml.etree import ElementTree

import numpy as np
import orjson
import shapely

from trodden.domain.arrays import Floats
from trodden.domain.extras import extra
from trodden.domain.maps import Finding, Path, PathNetwork

MapFormat = Literal["geojson", "gpkg", "osm"]
Drawn = PathNetwork | Sequence[Finding]
Properties = dict[str, Any]

SUFFIXES: dict[str, MapFormat] = {
    ".geojson": "geojson",
    ".json": "geojson",
    ".gpkg": "gpkg",
    ".osm": "osm",
}
MEDIA_TYPES = {"geojson": "application/geo+json", "osm": "application/vnd.openstreetmap.data+xml"}
GEOJSON_HEAD = {"type": "FeatureCollection", "generator": "trodden map"}
# The line is the geometry, and nobody but its caller knows what a track's number means.
NO_PROPERTIES = ("lon_lat", "ele_m", "track_ids")
COLUMN_TYPES: dict[object, type] = {
    int: np.int64,
    bool: np.bool_,
    float: np.float64,
    float | None: np.float64,
}
ADVICE = {
    "missing": "Check this way, give it its class, and join its ends.",
    "misplaced": "Check this line, and move the mapped way onto it.",
    "disconnected": "Check whether these ways meet here.",
    "wrong_way": "Check the oneway tag: tracks run the way that this line does.",
}


def writer(format: MapFormat) -> Callable[[Drawn], bytes]:
    """Ask for it before a long computation, since it fails if its extra is not installed."""
    if format == "gpkg":
        with extra("gpkg"):
            import pyogrio  # noqa: F401
    return {"geojson": geojson, "gpkg": geopackage, "osm": osm}[format]


def _items(drawn: Drawn) -> Sequence[Path | Finding]:
    return drawn.paths if isinstance(drawn, PathNetwork) else drawn


def _points(item: Path | Finding) -> Floats:
    """To OpenStreetMap's precision, which is a centimetre."""
    lon_lat = item.lon_lat.round(7)
    if isinstance(item, Path) and item.ele_m is not None:
        return np.column_stack([lon_lat, item.ele_m.round(1)])
    return lon_lat


def _properties(item: Path | Finding) -> Properties:
    found = {name: value for name, value in vars(item).items() if name not in NO_PROPERTIES}
    return found | {"length_m": round(item.length_m, 1)}


def geojson(drawn: Drawn) -> bytes:
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "LineString", "coordinates": _points(item).tolist()},
            "properties": _properties(item),
        }
        for item in _items(drawn)
    ]
    return orjson.dumps(GEOJSON_HEAD | {"features": features}, option=orjson.OPT_APPEND_NEWLINE)


def is_own_geojson(file: IO[bytes]) -> bool:
    """Whether `geojson` wrote it. Its lines would pass for tracks."""
    head = orjson.dumps(GEOJSON_HEAD).removesuffix(b"}")
    return file.read(len(head)) == head


def geopackage(drawn: Drawn) -> bytes:
    """One layer, `paths` or `findings`. It has heights if every line has."""
    from pyogrio.raw import write

    layer, kind = ("paths", Path) if isinstance(drawn, PathNetwork) else ("findings", Finding)
    lines = [_points(item) for item in _items(drawn)]
    axes = min((line.shape[1] for line in lines), default=2)
    rows = [_flat(_properties(item)) for item in _items(drawn)]
    columns: dict[str, Any] = {
        field.name: np.array(
            [row[field.name] for row in rows], COLUMN_TYPES.get(field.type, object)
        )
        for field in fields(kind)
        if field.name not in NO_PROPERTIES
    }
    content = io.BytesIO()
    write(
        content,
        np.array([shapely.LineString(line[:, :axes]).wkb for line in lines], object),
        list(columns.values()),
        list(columns),
        layer=layer,
        driver="GPKG",
        geometry_type="LineString Z" if axes == 3 else "LineString",
        crs="EPSG:4326",
    )
    return content.getvalue()


def _flat(properties: Properties) -> Properties:
    return {
        name: ";".join(map(str, value)) if isinstance(value, tuple) else value
        for name, value in properties.items()
    }


def osm(drawn: Drawn) -> bytes:
    """New nodes and ways, in a layer that JOSM refuses to upload. Lines that meet share a node."""
    root = ElementTree.Element("osm", version="0.6", generator="trodden", upload="never")
    nodes: dict[tuple[float, ...], str] = {}
    ways = []
    for number, item in enumerate(_items(drawn), 1):
        way = ElementTree.Element("way", id=str(-number))
        points = _points(item)[:, :2].tolist()
        if points[0] == points[-1] and len(points) == 2:
            # A way needs two nodes, so a gap of no length is drawn 10 cm long.
            points[1][1] -= np.sign(points[1][1] or 1) * 1e-6
        for lon, lat in points:
            if (lon, lat) not in nodes:
                nodes[lon, lat] = str(-len(nodes) - 1)
                place = {"lon": f"{lon:.7f}", "lat": f"{lat:.7f}"}
                ElementTree.SubElement(root, "node", {"id": nodes[lon, lat], **place})
            ElementTree.SubElement(way, "nd", ref=nodes[lon, lat])
        way.extend([ElementTree.Element("tag", k=key, v=value) for key, value in _tags(item)])
        ways.append(way)
    root.extend(ways)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _tags(item: Path | Finding) -> Iterator[tuple[str, str]]:
    # `road` is OpenStreetMap's class for a way whose class nobody has checked.
    if isinstance(item, Path) or item.kind == "missing":
        yield "highway", "road"
    if isinstance(item, Finding):
        yield "fixme", ADVICE[item.kind]
    elif item.one_way:
        yield "oneway", "yes"
    for name, value in _flat(_properties(item)).items():
        if value not in (None, "") and name != "one_way":
            yield f"trodden:{name}", str(value)
