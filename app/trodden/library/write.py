"""Tracks and results as files."""

from collections.abc import Iterable, Iterator
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from trodden.domain.errors import InvalidInput
from trodden.domain.lines import checked_line
from trodden.domain.maps import Finding, PathNetwork
from trodden.domain.track import Track
from trodden.formats.output import maps
from trodden.formats.write import SUFFIXES, format_of, write_tracks
from trodden.library.inputs import as_track
from trodden.library.read import is_frame


def write(result: Any, path: str | PathLike[str]) -> None:
    """Writes a track, a line, or several, in the format that the path's suffix names.

    Args:
        result: A track; rows of longitude, latitude and perhaps elevation; a result that has a
            line, such as a repair, a match or a leg; or a list of these.
        path: Ends in .gpx, .geojson, .json or .csv. A path network, and an audit's findings, are
            written with their counts to .geojson, .gpkg or .osm.
    """
    is_findings = isinstance(result, list) and all(isinstance(each, Finding) for each in result)
    only_for_maps = Path(path).suffix.lower() in (".gpkg", ".osm")
    if isinstance(result, PathNetwork) or (is_findings and (result or only_for_maps)):
        Path(path).write_bytes(maps.writer(format_of(Path(path), maps.SUFFIXES))(result))
        return
    format = format_of(Path(path), SUFFIXES)
    Path(path).write_bytes(write_tracks(list(_tracks(result)), format))


def _tracks(result: Any) -> Iterator[Track]:
    if isinstance(result, Track):
        yield result
    elif is_frame(result):
        yield as_track(result)
    elif geometry := getattr(result, "__geo_interface__", None):
        if geometry["type"] not in ("LineString", "Point"):
            raise InvalidInput(f"A {geometry['type']} is no line, and cannot be written.")
        yield _along(np.array(geometry["coordinates"], np.float64, ndmin=2))
    elif isinstance(result, str | bytes) or not isinstance(result, Iterable):
        raise InvalidInput(f"A {type(result).__name__} is no track or line, and cannot be written.")
    elif (items := list(result)) and _is_point(items[0]):
        yield _along(checked_line(items))
    else:
        for item in items:
            yield from _tracks(item)


def _is_point(item: Any) -> bool:
    is_row = isinstance(item, list | tuple | np.ndarray) and len(item) > 0
    return is_row and isinstance(item[0], Real)


def _along(line: Any) -> Track:
    return Track(line[:, :2], ele_m=line[:, 2] if line.shape[1] > 2 else None)
