"""Tracks to files. A segment or a repaired line is a track with no times."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Literal

from trodden.domain.errors import InvalidInput
from trodden.domain.track import Track
from trodden.formats.tables import csv
from trodden.formats.tracks import geojson, gpx

ExportFormat = Literal["gpx", "geojson", "csv"]

WRITERS = {"gpx": gpx.write, "geojson": geojson.write, "csv": csv.write}
MEDIA_TYPES = {
    "gpx": "application/gpx+xml",
    "geojson": "application/geo+json",
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
}
SUFFIXES: dict[str, ExportFormat] = {
    ".gpx": "gpx",
    ".geojson": "geojson",
    ".json": "geojson",
    ".csv": "csv",
}


def format_of(path: PurePath) -> ExportFormat:
    if path.suffix.lower() not in SUFFIXES:
        raise InvalidInput(f"The suffix chooses the format: end {path} in .gpx, .geojson or .csv.")
    return SUFFIXES[path.suffix.lower()]


def write_tracks(tracks: Sequence[Track], format: ExportFormat) -> bytes:
    """Only CSV can hold a drive with no positions."""
    return WRITERS[format](tracks)
