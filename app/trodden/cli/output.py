"""Where a command writes its lines."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from trodden.domain.errors import InvalidInput

LineFormat = Literal["geojson", "gpx"]
SUFFIXES: dict[str, LineFormat] = {".geojson": "geojson", ".json": "geojson", ".gpx": "gpx"}


def checked_format(
    format: LineFormat | None, output: Path | None, inputs: Sequence[Path]
) -> LineFormat:
    """The format that was asked for or that the suffix names. No input may be overwritten."""
    if output is None:
        return format or "geojson"
    refuse_overwriting(output, inputs)
    if format is None and output.suffix.lower() not in SUFFIXES:
        raise InvalidInput(f"End {output} in .geojson or .gpx, or give --format.")
    return format or SUFFIXES[output.suffix.lower()]


def refuse_overwriting(output: Path, inputs: Sequence[Path]) -> None:
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise InvalidInput(f"{output} is one of the inputs. Write to another file.")
