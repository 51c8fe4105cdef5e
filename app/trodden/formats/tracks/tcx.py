"""Garmin's Training Center XML: activities and courses."""

from typing import IO

from trodden.formats.markup import scan
from trodden.formats.tracks import sports
from trodden.formats.tracks.raw import Hints, RawTrack, Tracks
from trodden.kernels.xml import Element, Schema

SCHEMA = Schema(
    containers=frozenset({"activity", "course", "lap", "transition", "track", "creator", "author"}),
    texts=frozenset({"name"}),
    points=frozenset({"trackpoint"}),
    readings={
        "time": "time_s",
        "latitudedegrees": "lat",
        "longitudedegrees": "lon",
        "altitudemeters": "ele_m",
        "distancemeters": "distance_m",
        "heartratebpm": "heart_rate_bpm",
        "cadence": "cadence_rpm",
        "runcadence": "cadence_rpm",
        "speed": "speed_mps",
        "watts": "power_w",
    },
)


def read(file: IO[bytes], hints: Hints) -> list[RawTrack]:
    tracks = Tracks(hints.zone)
    rows, lap_has_track, author = tracks.begin(), False, ""
    for found in scan(file, SCHEMA):
        match found:
            case dict():
                rows.extend(found)
            case Element("lap" | "transition" | "track" as name):
                if name == "track" and lap_has_track:
                    rows.pause()
                lap_has_track = name == "track"
            case Element("activity" | "course" as name):
                rows = tracks.begin()
                label = "course" if name == "course" else found.attributes.get("sport")
                rows.recording.sport = sports.sport_named(label)
            case Element("name", "course", text):
                rows.recording.name = text
            case Element("name", "creator", text):
                sports.note_creator(rows.recording, text)
            case Element("name", "author", text):
                author = text
    recordings = tracks.finish()
    for recording in recordings:
        sports.note_creator(recording, author)
    return recordings
