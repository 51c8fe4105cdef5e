"""Files and DataFrames as tracks."""

import io
import sys
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING

from trodden.analysis.recordings.motion import real_fixes
from trodden.analysis.recordings.summary import outlier_warnings
from trodden.domain.extras import extra
from trodden.domain.track import Track
from trodden.formats.read import read_track, read_tracks, table_tracks
from trodden.formats.tracks.raw import Hints

if TYPE_CHECKING:
    import pandas
    from typing_extensions import TypeIs

Source = bytes | str | PathLike[str]


def read(
    source: "Source | pandas.DataFrame", timezone: str | None = None, speed_unit: str | None = None
) -> Track:
    """All of a file as one track, with its faults mended and named in `warnings`.

    Args:
        source: A path, a file's bytes, or a DataFrame of fixes. The content tells the format.
        timezone: The zone of times that name none, such as "Europe/Paris". By default, UTC.
        speed_unit: "m/s", "km/h", "mph" or "knots", for a table whose speed column names none. By
            default, the speeds are measured against the positions.
    """
    hints = Hints.of(timezone, speed_unit=speed_unit)
    if is_frame(source):
        return _with_outliers_reported(frame_tracks(source, hints)[0])
    with _opened(source) as file:
        return _with_outliers_reported(read_track(file, hints))


def read_many(
    source: "Source | pandas.DataFrame",
    split_by: str | Sequence[str] = (),
    timezone: str | None = None,
    speed_unit: str | None = None,
) -> list[Track]:
    """Each activity in a file or an archive: a triathlon's sports, a location history's days.

    Args:
        source: A path, a file's bytes, or a DataFrame of fixes.
        split_by: The columns that tell a fleet's tracks apart, as a list or with commas between.
            Each track's values of them are in its `group`.
        timezone: The zone of times that name none, such as "Europe/Paris". By default, UTC.
        speed_unit: "m/s", "km/h", "mph" or "knots", for a table whose speed column names none. By
            default, the speeds are measured against the positions.
    """
    hints = Hints.of(timezone, split_by=split_by, speed_unit=speed_unit)
    if is_frame(source):
        return list(map(_with_outliers_reported, frame_tracks(source, hints)))
    with _opened(source) as file:
        return list(map(_with_outliers_reported, read_tracks(file, hints)))


def is_frame(source: object) -> "TypeIs[pandas.DataFrame]":
    """Whoever has a DataFrame has imported pandas, so nobody else pays for it."""
    # Another thread may be half way through importing pandas.
    return isinstance(source, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def frame_tracks(frame: "pandas.DataFrame", hints: Hints) -> list[Track]:
    with extra("pandas"):
        from trodden.formats.tables import dataframes, parquet
    return table_tracks(parquet.recordings(dataframes.table_of(frame), hints), hints)


def _opened(source: Source) -> IO[bytes]:
    return io.BytesIO(source) if isinstance(source, (bytes, bytearray)) else Path(source).open("rb")


def _with_outliers_reported(track: Track) -> Track:
    warnings = () if track.lon_lat is None else outlier_warnings(real_fixes(track), len(track))
    return replace(track, warnings=track.warnings + warnings) if warnings else track
