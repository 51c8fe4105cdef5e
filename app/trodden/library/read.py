"""Files as tracks."""

import io
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import IO

from trodden.analysis.summary import summarize
from trodden.domain.track import Track
from trodden.formats.read import read_track

Source = bytes | str | PathLike[str]


def read(source: Source, timezone: str | None = None) -> Track:
    """The file at a path, or in some bytes, as one track.

    Times that name no zone are in `timezone`, such as "Europe/Paris", and else in UTC.
    """
    with _opened(source) as file:
        return _with_spikes_reported(read_track(file, timezone))


def _opened(source: Source) -> IO[bytes]:
    return io.BytesIO(source) if isinstance(source, bytes | bytearray) else Path(source).open("rb")


def _with_spikes_reported(track: Track) -> Track:
    warnings = summarize(track).warnings
    return replace(track, warnings=track.warnings + warnings) if warnings else track
