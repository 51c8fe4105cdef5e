"""GPX 1.0 and 1.1."""

from collections.abc import Sequence
from typing import IO
from xml.sax.saxutils import escape

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.track import Track
from trodden.formats.markup import scan
from trodden.formats.output.cells import number_cells, stretches, time_cells
from trodden.formats.text import tidy_name
from trodden.formats.tracks import sports
from trodden.formats.tracks.raw import Hints, RawTrack, Tracks
from trodden.kernels.xml import Element, Schema

# A point's own readings, and those of the extensions of Garmin, Cluetrust, Apple and OpenTracks.
READINGS = {
    "lon": "lon",
    "lat": "lat",
    "ele": "ele_m",
    "time": "time_s",
    "speed": "speed_mps",
    **dict.fromkeys(["hr", "heartrate"], "heart_rate_bpm"),
    **dict.fromkeys(["cad", "cadence"], "cadence_rpm"),
    **dict.fromkeys(["power", "powerinwatts"], "power_w"),
    **dict.fromkeys(["atemp", "temp", "temperature"], "temperature_c"),
    **dict.fromkeys(["hacc", "accuracy", "accuracy_horizontal"], "accuracy_m"),
    "rpm": "rpm",
    "devicedistance": "distance_m",
}
SCHEMA = Schema(
    containers=frozenset({"gpx", "metadata", "trk", "rte", "trkseg"}),
    texts=frozenset({"name", "type", "activity"}),
    # Garmin's route planner keeps the road between two route points as `rpt`.
    points=frozenset({"trkpt", "rtept", "rpt"}),
    readings=READINGS,
)

HEAD = """<?xml version="1.0" encoding="UTF-8"?>
<gpx version="1.1" creator="{creator}" xmlns="http://www.topografix.com/GPX/1/1" \
xmlns:tpx="http://www.garmin.com/xmlschemas/TrackPointExtension/v2" xmlns:trodden="urn:trodden">
"""
# In the order of Garmin's schema, with the decimals and the values that it allows.
GARMIN_EXTENSIONS = [
    ("tpx:atemp", "temperature_c", 1),
    ("tpx:hr", "heart_rate_bpm", 0),
    ("tpx:cad", "cadence_rpm", 0),
    ("tpx:speed", "speed_mps", 3),
]
GARMIN_RANGES = {"heart_rate_bpm": (1, 255), "cadence_rpm": (0, 254)}
OWN_EXTENSIONS = [
    ("trodden:power", "power_w", 1),
    ("trodden:accuracy", "accuracy_m", 2),
    ("trodden:rpm", "rpm", 2),
    ("trodden:deviceDistance", "distance_m", 2),
]


def read(file: IO[bytes], hints: Hints) -> list[RawTrack]:
    """The tracks, or the routes if there is none. A route is a plan."""
    tracks = Tracks(hints.zone)
    rows, creator, title, activity = tracks.begin(), "", None, None
    for found in scan(file, SCHEMA):
        match found:
            case dict():
                rows.extend(found)
            case Element("gpx"):
                creator = found.attributes.get("creator", "")
            case Element("trk" | "rte"):
                rows = tracks.begin()
                rows.recording.sport = "planned" if found.name == "rte" else None
            case Element("trkseg"):
                rows.pause()
            case Element("name", "metadata" | "gpx", text):
                title = text
            case Element("name", "trk" | "rte", text):
                rows.recording.name = text
            case Element("type", "trk", text):
                rows.recording.sport = sports.sport_named(text)
            case Element("activity", _, text):  # OsmAnd's and Locus's extension.
                activity = sports.sport_named(text)
    lines = tracks.finish()
    lines = [track for track in lines if track.sport != "planned"] or lines
    for recording in lines:
        recording.name = recording.name or title
        recording.sport = recording.sport or activity
        sports.note_creator(recording, creator)
    return lines


def write(tracks: Sequence[Track]) -> bytes:
    barometric = bool(tracks) and all(track.barometric for track in tracks)
    head = HEAD.format(creator="trodden with barometer" if barometric else "trodden")
    return (head + "".join(map(_trk, tracks)) + "</gpx>\n").encode()


def _trk(track: Track) -> str:
    lon, lat = track.positions().T
    # The schema has -180 degrees, and not 180.
    lon = np.where(lon.round(8) == 180, -180, lon)
    garmin = _wrapped("tpx:TrackPointExtension", _children(track, GARMIN_EXTENSIONS))
    extensions = map(str.__add__, garmin, _children(track, OWN_EXTENSIONS))
    points = list(
        map(
            '<trkpt lat="{}" lon="{}">{}{}{}</trkpt>\n'.format,
            number_cells(lat, 8),
            number_cells(lon, 8),
            _wrapped("ele", number_cells(track.ele_m, 3, len(track))),
            _wrapped("time", time_cells(track)),
            _wrapped("extensions", list(extensions)),
        )
    )
    name = _wrapped("name", [escape(tidy_name(track.name) or "")])
    segments = _wrapped("trkseg", ["\n" + "".join(points[span]) for span in stretches(track)])
    return "".join(["<trk>", *name, *_wrapped("type", [track.sport or ""]), *segments, "</trk>\n"])


def _children(track: Track, extensions: list[tuple[str, str, int]]) -> list[str]:
    columns = [
        _wrapped(tag, number_cells(_allowed(track, channel), decimals))
        for tag, channel, decimals in extensions
        if channel in track.channels
    ]
    return list(map("".join, zip(*columns, strict=True))) or [""] * len(track)


def _allowed(track: Track, channel: str) -> Floats:
    values, (low, high) = track.channels[channel], GARMIN_RANGES.get(channel, (-np.inf, np.inf))
    return np.where((values >= low) & (values <= high), values, np.nan)


def _wrapped(tag: str, contents: list[str]) -> list[str]:
    return [content and f"<{tag}>{content}</{tag}>" for content in contents]
