"""Tracks to files. A segment or a repaired line is a track with no times."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Literal, TypeVar

from trodden.domain.errors import InvalidInput
from trodden.domain.track import Track
from trodden.formats.tables import csv
from trodden.formats.tracks import geojson, gpx

ExportFormat = Literal["gpx", "geojson", "csv"]
Format = TypeVar("Format", bound=str)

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


def format_of(path: PurePath, suffixes: Mapping[str, Format]) -> Format:
    if path.suffix.lower() not in suffixes:
        *others, last = (f".{format}" for format in dict.fromkeys(suffixes.values()))
        choices = f"{', '.join(others)} or {last}"
        raise InvalidInput(f"The suffix chooses the format: end {path} in {choices}.")
    return suffixes[path.suffix.lower()]


def write_tracks(tracks: Sequence[Track], format: ExportFormat) -> bytes:
    """Only CSV can hold a drive with no positions."""
    return WRITERS[format](tracks)
