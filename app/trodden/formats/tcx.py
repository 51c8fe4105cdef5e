"""Garmin's Training Center XML: activities and courses."""

from collections.abc import Iterator
from typing import IO, Any

from trodden.formats import sports
from trodden.formats.markup import elements, local_name, parent_name
from trodden.formats.recording import Hints, Recording, Tracks

READINGS = {
    "time": "time_s",
    "latitudedegrees": "lat",
    "longitudedegrees": "lon",
    "altitudemeters": "ele_m",
    "value": "heart_rate_bpm",
    "cadence": "cadence_rpm",
    "runcadence": "cadence_rpm",
    "speed": "speed_mps",
    "watts": "power_w",
}


def read(file: IO[bytes], hints: Hints, root_name: str) -> Iterator[Recording]:
    tracks = Tracks(hints.zone)
    rows, tracks_in_lap = tracks.begin(), 0
    point: dict[str, Any] = {}
    for element in elements(file, root_name):
        name = local_name(element.tag)
        if name in READINGS:
            point[READINGS[name]] = element.text
        elif name == "trackpoint":
            point = rows.add({})
        elif name in ("lap", "coursepoint"):
            # These have readings of their own, which belong to no fix.
            point, tracks_in_lap = {}, 0
        elif name == "track":
            if tracks_in_lap:
                rows.pause()
            tracks_in_lap += 1
        elif name in ("activity", "course"):
            rows, point = tracks.begin(), {}
            label = "course" if name == "course" else element.get("Sport")
            rows.recording.sport = sports.sport_named(label)
        elif name == "name" and parent_name(element) == "course":
            rows.recording.name = element.text
        elif name == "name" and parent_name(element) in ("creator", "author"):
            sports.note_creator(rows.recording, element.text or "")
    return iter(tracks.finish())
