"""Google's location history: Takeout's Records, and the Timeline that a phone exports."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import IO, Any

import numpy as np

from trodden.domain.errors import UnreadableFile
from trodden.formats import json_stream, limits
from trodden.formats.text import fixes
from trodden.formats.tracks.devices import left_behind
from trodden.formats.tracks.raw import Hints, RawTrack, Rows
from trodden.formats.tracks.sports import phone_activity_named

SIGNATURE = re.compile(r'"(locations|semanticSegments|rawSignals|timelinePath)"\s*:|"geo:-?\d')
LAT_LON = re.compile(r"(?:geo:)?\s*(-?[\d.]+)\D?\s*,\s*(-?[\d.]+)")

Fix = dict[str, Any]


def read(file: IO[bytes], hints: Hints, head: str) -> Iterator[RawTrack]:
    """All of it as one recording, read as a stream."""
    rows = Rows(hints.zone, limits.MAX_FILE_FIXES)
    lists: dict[str, Callable[[Any], Iterator[Fix]]]
    if head.startswith("["):
        lists = {"item": _segment}
    elif '"locations"' in head:
        lists = {"locations.item": _record}
    else:
        lists = {"semanticSegments.item": _segment, "rawSignals.item": _signal}
    for path, fixes_of in lists.items():
        for item in json_stream.items(file, path):
            try:
                found = list(fixes_of(item))
            except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
                raise UnreadableFile(
                    f"The location history has an entry of unknown form after fix {len(rows)}."
                ) from error
            for fix in found:
                rows.add(fix)
    yield _of_one_person(_in_time_order(rows.finish()))


def _in_time_order(recording: RawTrack) -> RawTrack:
    """Paths, visits and signals are listed apart, so their order is no fault to report."""
    if (time_s := recording.columns.get("time_s")) is not None:
        order = np.argsort(time_s, kind="stable")
        for name, values in recording.columns.items():
            recording.columns[name] = values[order]
    return recording


def _of_one_person(recording: RawTrack) -> RawTrack:
    """Records.json interleaves every device of the account."""
    columns = recording.columns
    if (device := columns.pop("device", None)) is None or not recording.placed:
        return recording
    lon, lat, time_s = (columns[name] for name in ("lon", "lat", "time_s"))
    rows = np.flatnonzero(np.isfinite(lon + lat + time_s + device) & (lat != 0))
    if len(rows):
        rows = rows[left_behind(np.column_stack([lon, lat])[rows], time_s[rows], device[rows])]
    if len(rows):
        recording.warnings.append(f"Dropped {fixes(len(rows))} of devices that were left behind.")
        for name, values in columns.items():
            columns[name] = np.delete(values, rows)
    return recording


def _record(record: dict[str, Any]) -> Iterator[Fix]:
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


def _degrees(cell: Any) -> float | None:
    """Some exports write negative numbers as unsigned ones."""
    if cell is None:
        return None
    e7 = float(cell)
    return (e7 - 2**32 if e7 > 2**31 else e7) / 1e7


def _segment(segment: dict[str, Any]) -> Iterator[Fix]:
    """A path's points, or both ends of a visit or a movement."""
    start, end = segment.get("startTime"), segment.get("endTime")
    for step in segment.get("timelinePath", []):
        time = step.get("time")
        if time is None:
            offset = timedelta(minutes=float(step["durationMinutesOffsetFromStartTime"]))
            time = (datetime.fromisoformat(segment["startTime"]) + offset).isoformat()
        yield _fix(step["point"], time)
    visited = segment.get("visit", {}).get("topCandidate", {}).get("placeLocation")
    moved = segment.get("activity", {})
    for place, time in (visited or moved.get("start"), start), (visited or moved.get("end"), end):
        if place and time:
            yield _fix(place, time)


def _signal(signal: dict[str, Any]) -> Iterator[Fix]:
    if position := signal.get("position"):
        yield _fix(position.get("LatLng") or position["latLng"], position["timestamp"]) | {
            "ele_m": position.get("altitudeMeters"),
            "speed_mps": position.get("speedMetersPerSecond"),
            "accuracy_m": position.get("accuracyMeters"),
        }


def _fix(place: Any, time: str) -> Fix:
    found = LAT_LON.match(place["latLng"] if isinstance(place, dict) else place)
    if found is None:
        raise ValueError(place)
    return {"lon": found[2], "lat": found[1], "time_s": time}
