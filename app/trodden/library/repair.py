"""Averaging lines and repairing a segment, from files, tracks or arrays."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from trodden.analysis import repair as analysis
from trodden.domain.arrays import Floats
from trodden.domain.errors import InvalidInput
from trodden.domain.lines import checked_line
from trodden.domain.repair import AverageMethod, Recording, Repair
from trodden.domain.track import Track
from trodden.library.read import Source, read

TrackLike = Track | Source | ArrayLike


def average(lines: Iterable[TrackLike], method: AverageMethod = "robust") -> Floats:
    """One line of (lon, lat) rows through several that cover the same stretch from end to end."""
    return analysis.average(
        [_line(each, f"Line {index}") for index, each in enumerate(_listed(lines, "lines"))], method
    )


def repair(
    line: TrackLike, tracks: Iterable[TrackLike], athletes: Iterable[Hashable] | None = None
) -> Repair:
    """Candidate lines for a segment, their validation on held-out passes, and the verdict.

    Tracks may run beyond the segment or miss it. `athletes` names whose each track is; without it,
    each counts as another athlete's. The ids in the result are positions in `tracks`.
    """
    segment = _line(line, "The segment")
    given = _listed(tracks, "tracks")
    names = [None] * len(given) if athletes is None else list(athletes)
    if len(names) != len(given):
        raise InvalidInput(f"There are {len(given)} tracks but {len(names)} athletes.")
    recordings = [
        Recording(index, _track(each, f"Track {index}"), None if name is None else str(name))
        for index, (each, name) in enumerate(zip(given, names, strict=True))
    ]
    return analysis.repair(segment, recordings)


def _listed(items: Iterable[TrackLike], what: str) -> list[TrackLike]:
    if isinstance(items, Track | str | bytes | PathLike):
        raise InvalidInput(f"The {what} must be given as a list.")
    return list(items)


def _track(item: TrackLike, what: str) -> Track:
    if isinstance(item, str | bytes | PathLike):
        item = read(item)
    if isinstance(item, Track):
        # A file with no times reads as a plan, but the caller offers it as a recording.
        return replace(item, sport=None) if item.sport == "planned" else item
    points = checked_line(item, what)
    return Track(points[:, :2].copy(), ele_m=points[:, 2].copy() if points.shape[1] == 3 else None)


def _line(item: TrackLike, what: str) -> Floats:
    track = _track(item, what)
    lon_lat = checked_line(track.positions(), what)
    if track.ele_m is None or not np.isfinite(track.ele_m).all():
        return lon_lat
    return np.column_stack([lon_lat, track.ele_m])
