"""Google's location history: Takeout's Records and Semantic Location History, and the Timeline."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from itertools import groupby
from typing import IO, Any

from trodden.domain.errors import UnreadableFile
from trodden.formats import json_stream, limits
from trodden.formats.tracks import history
from trodden.formats.tracks.raw import Hints, RawTrack, Rows
from trodden.formats.tracks.sports import phone_activity_named

SIGNATURE = re.compile(
    r'"(locations|semanticSegments|rawSignals|timelinePath|timelineObjects)"\s*:|"geo:-?\d'
)
LAT_LON = re.compile(r"(?:geo:)?\s*(-?[\d.]+)\D?\s*,\s*(-?[\d.]+)")

Fix = dict[str, Any]
Json = dict[str, Any]


def read(file: IO[bytes], hints: Hints, head: str) -> Iterator[RawTrack]:
    """All of it as one recording, read as a stream."""
    rows, damaged = Rows(hints.zone, limits.MAX_FILE_FIXES), 0
    for path, fixes_of in _lists(head).items():
        for item in json_stream.items(file, path):
            try:
                found = list(fixes_of(item))
            except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
                found, damaged = [], damaged + 1
            for fix in found:
                rows.add(fix)
    if damaged > len(rows):
        raise UnreadableFile("Most entries of the location history are of an unknown form.")
    recording = history.of_one_person(rows.finish())
    recording.warnings += history.skipped(damaged)
    yield recording


def _lists(head: str) -> dict[str, Callable[[Any], Iterator[Fix]]]:
    """Where the file's entries are, and how to read one."""
    if head.startswith("["):
        return {"item": _segment}
    if '"timelineObjects"' in head:
        return {"timelineObjects.item": _timeline_object}
    if '"locations"' in head:
        return {"locations.item": _record}
    return {"semanticSegments.item": _segment, "rawSignals.item": _signal}


def _record(record: Json) -> Iterator[Fix]:
    fix = {
        "lon": _degrees(record.get("longitudeE7")),
        "lat": _degrees(record.get("latitudeE7")),
        "time_s": record.get("timestamp") or record.get("timestampMs"),
        "ele_m": record.get("altitude"),
        "speed_mps": record.get("velocity"),
        "accuracy_m": record.get("accuracy"),
        "device": record.get("deviceTag"),
    }
    for moment in record.get("activity", [])[:1]:
        for likeliest in moment.get("activity", [])[:1]:
            fix["phone_activity"] = phone_activity_named(likeliest.get("type") or "")
    yield fix


def _timeline_object(entry: Json) -> Iterator[Fix]:
    """Both ends of a visit or a movement, and the fixes on its way.

    Its waypoints and transit stops are Google's guess at a route, with no times, and are left out.
    """
    part = entry.get("activitySegment") or entry.get("placeVisit") or {}
    for point in part.get("simplifiedRawPath", {}).get("points", []):
        fix = _e7_fix(point, _time(point, "timestamp"))
        yield fix | {"accuracy_m": point.get("accuracyMeters")}
    centre = {"latE7": part.get("centerLatE7"), "lngE7": part.get("centerLngE7")}
    for end in "start", "end":
        time = _time(part.get("duration", {}), f"{end}Timestamp")
        places = part.get(f"{end}Location", {}), part.get("location", {}), centre
        found = (_e7_fix(place, time) for place in places if time)
        if fix := next((fix for fix in found if fix["lat"] is not None), {}):
            yield fix


def _time(entry: Json, key: str) -> Any:
    """Entries from before 2022 count milliseconds."""
    if key in entry or f"{key}Ms" not in entry:
        return entry.get(key)
    return _after("1970-01-01T00:00:00Z", timedelta(milliseconds=float(entry[f"{key}Ms"])))


def _e7_fix(place: Json, time: Any) -> Fix:
    return {
        "lon": _degrees(place.get("longitudeE7", place.get("lngE7"))),
        "lat": _degrees(place.get("latitudeE7", place.get("latE7"))),
        "time_s": time,
    }


def _degrees(cell: Any) -> Any:
    """Some exports write negative numbers as unsigned ones. What is no number is reported later."""
    try:
        e7 = float(cell)
    except (TypeError, ValueError):
        return cell
    return (e7 - 2**32 if e7 > 2**31 else e7) / 1e7


def _segment(segment: Json) -> Iterator[Fix]:
    """A path's points, or both ends of a visit or a movement."""
    start, end = segment.get("startTime"), segment.get("endTime")
    for minute, group in groupby(segment.get("timelinePath", []), lambda step: _at(step, segment)):
        # A path's times are whole minutes, and a minute may have several points.
        steps = list(group)
        for number, step in enumerate(steps):
            later = timedelta(minutes=number / len(steps))
            yield _fix(step.get("point"), _after(minute, later) if number else minute)
    visited = segment.get("visit", {}).get("topCandidate", {}).get("placeLocation")
    moved = segment.get("activity", {})
    for place, time in (visited or moved.get("start"), start), (visited or moved.get("end"), end):
        if place and time:
            yield _fix(place, time)


def _at(step: Json, segment: Json) -> str:
    if time := step.get("time"):
        return str(time)
    minutes = float(step["durationMinutesOffsetFromStartTime"])
    return _after(segment["startTime"], timedelta(minutes=minutes))


def _after(time: str, offset: timedelta) -> str:
    return (datetime.fromisoformat(time) + offset).isoformat()


def _signal(signal: Json) -> Iterator[Fix]:
    if position := signal.get("position"):
        yield _fix(position.get("LatLng") or position["latLng"], position["timestamp"]) | {
            "ele_m": position.get("altitudeMeters"),
            "speed_mps": position.get("speedMetersPerSecond"),
            "accuracy_m": position.get("accuracyMeters"),
        }


def _fix(place: Any, time: str) -> Fix:
    found = LAT_LON.match(str(place.get("latLng") if isinstance(place, dict) else place))
    return {"lon": found[2] if found else place, "lat": found and found[1], "time_s": time}
