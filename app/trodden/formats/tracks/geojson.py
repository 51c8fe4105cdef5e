"""GeoJSON: lines, with times and readings as togeojson writes them, or one point for each fix."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import IO, Any

import numpy as np
import orjson

from trodden.domain.errors import TooLarge, UnreadableFile
from trodden.domain.track import Track
from trodden.formats import json_stream, limits
from trodden.formats.output.cells import stretches, time_cells, titled
from trodden.formats.tables import fleet
from trodden.formats.text import as_text, quoted, utf8_chunks
from trodden.formats.tracks import sports
from trodden.formats.tracks.raw import Hints, NotATrack, RawTrack, Rows, Tracks

SIGNATURE = re.compile(
    r'"(coordinates|features|geometry|geometries|coordTimes)"\s*:|"Feature', re.I
)
CHANNELS = ["speed_mps", "accuracy_m", "rpm", "heart_rate_bpm", "cadence_rpm", "power_w"]
READINGS = {
    **{name: name for name in [*CHANNELS, "temperature_c", "ele_m"]},
    **dict.fromkeys(["coordtimes", "times", "time", "timestamps", "timestamp", "t_s"], "time_s"),
    **dict.fromkeys(["datetime", "date_time", "recorded_at", "tracked_at", "tst"], "time_s"),
    **dict.fromkeys(["heartrates", "heart"], "heart_rate_bpm"),
    **dict.fromkeys(["ele", "elevation", "altitude"], "ele_m"),
    "device_distance_m": "distance_m",
}
# An object takes the memory of this many other values.
OBJECT_VALUES = 4
# Some writers add the time as a fourth number.
AXES = ("lon", "lat", "ele_m", "time_s")
LINES = ("linestring", "multilinestring", "multipoint")
Json = dict[str, Any]


def read(file: IO[bytes], hints: Hints) -> Iterator[RawTrack]:
    """Each feature's lines, or else the points that have times, as one track."""
    features = list(_features(_document(file)))
    unknown = [kind for kind, _, _ in features if kind not in (*LINES, "point")]
    if 2 * len(unknown) > len(features):
        raise NotATrack(
            f"The `type` of a geometry is {quoted(unknown[0])}, which GeoJSON lacks."
            " A track is a LineString or a MultiLineString."
        )
    for recording in _recordings(features, hints):
        if unknown:
            recording.warnings.append(f"Left out geometries of the type {quoted(unknown[0])}.")
        yield recording


def _recordings(features: list[tuple[str, Any, Json]], hints: Hints) -> Iterator[RawTrack]:
    tracks, lines = Tracks(hints.zone), []
    for kind, coordinates, properties in features:
        if kind in LINES:
            parts = _listed(coordinates) if kind == "multilinestring" else [coordinates]
            line = _line(tracks.begin(), [_listed(part) for part in parts], properties)
            if kind != "multipoint" or _timed(line):
                lines.append(line)
    points = [(point, _readings(about)) for kind, point, about in features if kind == "point"]
    points = [(point, readings) for point, readings in points if "time_s" in readings]
    # Exporters draw a line through the points as well. Fewer points are pins along it.
    if any(map(_timed, lines)) or len(points) < sum(map(len, lines)):
        yield from lines
        return
    rows = tracks.begin()
    for point, readings in points:
        rows.add(readings | dict(zip(AXES, _position(point), strict=False)))
    fleet.refuse_mixture(recording := rows.finish())
    yield recording


def _readings(properties: Json) -> Json:
    return {READINGS[k]: v for k, v in properties.items() if k in READINGS and v is not None}


def _timed(recording: RawTrack) -> bool:
    return bool(np.isfinite(recording.columns.get("time_s", np.nan)).any())


def _document(file: IO[bytes]) -> Any:
    content = b"".join(utf8_chunks(as_text(file), limits.MB))
    values = content.count(b",") + content.count(b"[") + OBJECT_VALUES * content.count(b"{")
    limits.check(values, limits.MAX_GEOJSON_VALUES, "values in GeoJSON")
    try:
        return json_stream.loads(content)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg or "memory" in error.msg:
            raise TooLarge(f"The JSON is past a limit of nesting or size: {error.msg}.") from None
        rest = error.doc[error.pos : error.pos + 20]
        state = (
            f"is broken at line {error.lineno}, before {quoted(rest)}" if rest else "is cut short"
        )
        raise UnreadableFile(f"The JSON {state}: {error.msg}.") from None


def _features(
    node: Any, properties: Json | None = None, depth: int = 0
) -> Iterator[tuple[str, Any, Json]]:
    """The kind, coordinates and properties of each geometry but polygons."""
    limits.check(depth, limits.MAX_JSON_DEPTH, "levels of nesting")
    if isinstance(node, list):
        for member in node:
            yield from _features(member, properties, depth + 1)
    elif found := _lowered(node):
        properties = _lowered(found.get("properties")) or properties or {}
        kind = str(found.get("type")).strip().lower()
        if kind in (*LINES, "point"):
            yield kind, found.get("coordinates"), properties
        elif "coordinates" in found and kind not in ("polygon", "multipolygon"):
            yield str(found.get("type")), None, properties
        # Overland and the servers that it feeds list their features as `locations`.
        for key in sorted(found.keys() & {"features", "geometry", "geometries", "locations"}):
            yield from _features(found[key], properties, depth + 1)


def _lowered(node: Any) -> Json:
    return {key.lower(): value for key, value in node.items()} if isinstance(node, dict) else {}


def _listed(coordinates: Any) -> list[Any]:
    """A line with null for its coordinates is an empty one."""
    if not isinstance(coordinates, list | None):
        raise UnreadableFile(f"The coordinates {quoted(coordinates)} are not a list.")
    return coordinates or []


def _position(point: Any) -> list[Any]:
    """What is no position counts as a missing one."""
    return point if _is_position(point) else [None, None]


def _is_position(point: Any) -> bool:
    return isinstance(point, list) and len(point) >= 2


def _line(rows: Rows, parts: list[list[Any]], properties: Json) -> RawTrack:
    readings = {}
    properties = properties | _lowered(properties.get("coordinateproperties"))
    for key, cells in properties.items():
        if key in READINGS and isinstance(cells, list):
            nested = all(isinstance(cell, list) for cell in cells)
            flat = list(chain.from_iterable(cells)) if nested else cells
            if len(flat) == sum(map(len, parts)):
                readings[READINGS[key]] = flat
            else:
                rows.recording.warnings.append(f"Ignored `{key}`, which has not one value a fix.")
    points = list(chain.from_iterable(parts))
    if points and not any(map(_is_position, points)):
        raise UnreadableFile(f"The position {quoted(points[0])} is not [longitude, latitude].")
    rows.add_line(AXES, map(_position, points), readings)
    rows.recording.pauses = list(accumulate(map(len, parts)))
    recording = rows.finish()
    if recording.relative and "t_s" not in properties:
        # These are a route planner's estimates.
        del recording.columns["time_s"]
    recording.name = str(properties.get("name") or "")
    recording.sport = sports.sport_named(str(properties.get("sport") or properties.get("type")))
    recording.barometric = properties.get("barometric") is True
    return recording


def write(tracks: Sequence[Track]) -> bytes:
    """A FeatureCollection. A track with pauses is a MultiLineString."""
    collection = {"type": "FeatureCollection", "features": list(map(_feature, tracks))}
    return orjson.dumps(collection, option=orjson.OPT_APPEND_NEWLINE)


def _feature(track: Track) -> Json:
    # A line needs two positions, so a lone fix between pauses costs the pauses.
    spans = stretches(track)
    several = len(spans) > 1 and all(span.stop - span.start > 1 for span in spans)

    def shaped(values: list[Any]) -> list[Any]:
        return [values[span] for span in spans] if several else values

    points = np.round(track.positions(), 8)
    readings = {name: values for name, values in titled(track).items() if name in READINGS}
    if track.ele_m is not None and np.isfinite(track.ele_m).all():
        points = np.column_stack([points, np.round(track.ele_m, 3)])
    elif track.ele_m is not None:
        readings["ele_m"] = track.ele_m
    if track.time_s is not None and not track.dated:
        readings["t_s"] = track.time_s
    properties: Json = {"name": track.name, "sport": track.sport, "barometric": track.barometric}
    if track.dated:
        properties["coordTimes"] = shaped(time_cells(track))
    if readings:
        properties["coordinateProperties"] = {k: shaped(v.tolist()) for k, v in readings.items()}
    kind = "MultiLineString" if several else "LineString"
    geometry = {"type": kind, "coordinates": shaped(points.tolist())}
    return {"type": "Feature", "properties": properties, "geometry": geometry}
