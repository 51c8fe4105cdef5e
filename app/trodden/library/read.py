"""Files as tracks."""

import io
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import IO

from trodden.analysis.recordings.motion import real_fixes
from trodden.analysis.recordings.summary import outlier_warnings
from trodden.domain.track import Track
from trodden.formats.read import read_track, read_tracks
from trodden.formats.tracks.raw import Hints

Source = bytes | str | PathLike[str]


def read(source: Source, timezone: str | None = None, speed_unit: str | None = None) -> Track:
    """The file at a path, or in some bytes, as one track.

    Times that name no zone are in `timezone`, such as "Europe/Paris", and else in UTC.
    `speed_unit`, such as "km/h" or "mph", is for a table whose speed column names none.
    """
    with _opened(source) as file:
        return _with_outliers_reported(read_track(file, Hints.of(timezone, speed_unit=speed_unit)))


def read_many(
    source: Source,
    split_by: str | Sequence[str] = (),
    timezone: str | None = None,
    speed_unit: str | None = None,
) -> list[Track]:
    """Each activity in a file or an archive: a triathlon's sports, a location history's days.

    `split_by` names the columns that tell a fleet's tracks apart, as a list or with commas between.
    Each track's values of them are in its `group`.
    """
    with _opened(source) as file:
        tracks = read_tracks(file, Hints.of(timezone, split_by=split_by, speed_unit=speed_unit))
        return list(map(_with_outliers_reported, tracks))


def _opened(source: Source) -> IO[bytes]:
    return io.BytesIO(source) if isinstance(source, (bytes, bytearray)) else Path(source).open("rb")


def _with_outliers_reported(track: Track) -> Track:
    warnings = () if track.lon_lat is None else outlier_warnings(real_fixes(track), len(track))
    return replace(track, warnings=track.warnings + warnings) if warnings else track
