"""The named outlines of districts, from GeoJSON."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import IO, Any, NamedTuple

import shapely

from trodden.domain.errors import UnreadableFile
from trodden.domain.lines import checked_line
from trodden.formats import limits
from trodden.formats.text import head_of, quoted, tidy_name

MAX_BYTES = 32 * limits.MB
MAX_OUTLINES = 5000
NAMING = re.compile(r"name|^(nom|nombre|nome|naam|navn|title|label)", re.I)


class Outline(NamedTuple):
    name: str | None
    shape: shapely.Geometry


def read_outlines(file: IO[bytes]) -> list[Outline]:
    """Each polygon of a FeatureCollection, a Feature or a bare geometry. Others are passed over."""
    try:
        features = [each for each in _features(_document(file)) if _polygons(each["geometry"])]
        limits.check(len(features), MAX_OUTLINES, "areas in a file")
        names = _names([each.get("properties") or {} for each in features])
        found = [
            Outline(name, _shape(each["geometry"], name))
            for name, each in zip(names, features, strict=True)
        ]
    except (AttributeError, KeyError, TypeError, RecursionError):
        raise UnreadableFile("The file is JSON, but not laid out as GeoJSON is.") from None
    if not found:
        raise UnreadableFile("The file has no polygon. Lines and points make no area.")
    return found


def polygon_of(rings: Sequence[Any], what: str = "the area") -> shapely.Polygon:
    """The first ring is the outline, and the others are its holes."""
    lines = [checked_line(ring, f"A ring of {what}")[:, :2] for ring in rings]
    if not lines or min(map(len, lines)) < 3:
        raise UnreadableFile(f"A ring of {what} needs three corners.", "invalid_geometry")
    return shapely.Polygon(lines[0], lines[1:])


def _document(file: IO[bytes]) -> Any:
    data = head_of(file, MAX_BYTES)
    try:
        return json.loads(data)
    except UnicodeDecodeError:
        raise UnreadableFile("The file is not UTF-8. Save it as GeoJSON in UTF-8.") from None
    except ValueError as error:
        start = quoted(data.decode(errors="replace"))
        detail = f"The file is not GeoJSON, or is cut short ({error}). It begins {start}."
        raise UnreadableFile(detail) from None


def _features(document: Any) -> list[dict[str, Any]]:
    if document["type"] == "FeatureCollection":
        return list(document["features"])
    return [document if document["type"] == "Feature" else {"geometry": document}]


def _polygons(geometry: Any) -> list[Any]:
    match geometry and geometry["type"]:
        case "Polygon":
            return [geometry["coordinates"]]
        case "MultiPolygon":
            return list(geometry["coordinates"])
        case "GeometryCollection":
            return [rings for each in geometry["geometries"] for rings in _polygons(each)]
    return []


def _shape(geometry: Any, name: str | None) -> shapely.Geometry:
    parts = [
        polygon_of(rings, quoted(name) if name else "an area") for rings in _polygons(geometry)
    ]
    return parts[0] if len(parts) == 1 else shapely.MultiPolygon(parts)


def _names(properties: Sequence[Mapping[str, Any]]) -> list[str | None]:
    """From `name` or, without one, the likeliest text that tells most of the features apart."""

    def column(key: str) -> list[str | None]:
        values = (each.get(key) for each in properties)
        return [tidy_name(value) if isinstance(value, str) else None for value in values]

    def merit(key: str) -> tuple[bool, bool, int]:
        different = len(set(column(key)) - {None})
        return key.lower() == "name", bool(NAMING.search(key)) and different > 1, different

    texts = (key for each in properties for key, value in each.items() if isinstance(value, str))
    keys = sorted(dict.fromkeys(texts), key=lambda key: not NAMING.search(key))[:50]
    return column(max(keys, key=merit, default=""))
