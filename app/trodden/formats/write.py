"""Tracks to files. A segment or a repaired line is a track with no times."""

from collections.abc import Sequence
from typing import Literal

from trodden.domain.track import Track
from trodden.formats.tables import csv
from trodden.formats.tracks import geojson, gpx

ExportFormat = Literal["gpx", "geojson", "csv"]

WRITERS = {"gpx": gpx.write, "geojson": geojson.write, "csv": csv.write}
MEDIA_TYPES = {"gpx": "application/gpx+xml", "geojson": "application/geo+json", "csv": "text/csv"}


def write_tracks(tracks: Sequence[Track], format: ExportFormat) -> bytes:
    """Only CSV can hold a drive with no positions."""
    return WRITERS[format](tracks)
