"""Garmin's Training Center XML: activities and courses."""

from collections.abc import Iterator
from typing import IO

from trodden.formats import sports
from trodden.formats.markup import Run, elements, local_name, parent_name
from trodden.formats.recording import Hints, Recording, Tracks

READINGS = {
    "Time": "time_s",
    "LatitudeDegrees": "lat",
    "LongitudeDegrees": "lon",
    "AltitudeMeters": "ele_m",
    "Value": "heart_rate_bpm",
    "Cadence": "cadence_rpm",
    "RunCadence": "cadence_rpm",
    "Speed": "speed_mps",
    "Watts": "power_w",
}


def read(file: IO[bytes], hints: Hints, root_name: str) -> Iterator[Recording]:
    tracks = Tracks(hints.zone)
    rows, lap_has_track = tracks.begin(), False
    for element in elements(file, root_name, "track"):
        if isinstance(element, Run):
            rows.extend(element.columns("Trackpoint", READINGS))
            continue
        name = local_name(element.tag)
        if name in ("lap", "track"):
            if name == "track" and lap_has_track:
                rows.pause()
            lap_has_track = name == "track"
        elif name in ("activity", "course"):
            rows = tracks.begin()
            label = "course" if name == "course" else element.get("Sport")
            rows.recording.sport = sports.sport_named(label)
        elif name == "name" and parent_name(element) == "course":
            rows.recording.name = element.text
        elif name == "name" and parent_name(element) in ("creator", "author"):
            sports.note_creator(rows.recording, element.text or "")
    return iter(tracks.finish())
