"""Garmin's Training Center XML: activities and courses."""

from typing import IO

from trodden.formats.markup import Run, elements, parent_name
from trodden.formats.tracks import sports
from trodden.formats.tracks.points import columns_of
from trodden.formats.tracks.raw import Hints, RawTrack, Tracks

READINGS = {
    "Time": "time_s",
    "LatitudeDegrees": "lat",
    "LongitudeDegrees": "lon",
    "AltitudeMeters": "ele_m",
    "DistanceMeters": "distance_m",
    "Value": "heart_rate_bpm",
    "Cadence": "cadence_rpm",
    "RunCadence": "cadence_rpm",
    "Speed": "speed_mps",
    "Watts": "power_w",
}


def read(file: IO[bytes], hints: Hints) -> list[RawTrack]:
    tracks = Tracks(hints.zone)
    rows, lap_has_track, author = tracks.begin(), False, ""
    for name, element in elements(file, "track"):
        if isinstance(element, Run):
            rows.extend(columns_of(element, "trackpoint", READINGS))
        elif name in ("lap", "transition", "track"):
            if name == "track" and lap_has_track:
                rows.pause()
            lap_has_track = name == "track"
        elif name in ("activity", "course"):
            rows = tracks.begin()
            label = "course" if name == "course" else element.get("Sport")
            rows.recording.sport = sports.sport_named(label)
        elif name == "name" and parent_name(element) == "course":
            rows.recording.name = element.text
        elif name == "name" and parent_name(element) == "creator":
            sports.note_creator(rows.recording, element.text or "")
        elif name == "name" and parent_name(element) == "author":
            author = element.text or ""
    found = tracks.finish()
    for recording in found:
        sports.note_creator(recording, author)
    return found
