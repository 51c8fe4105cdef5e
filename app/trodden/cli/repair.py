"""`trodden repair`: repair a segment from files, with no database."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from trodden.domain.errors import InvalidInput, TroddenError

if TYPE_CHECKING:
    from trodden.domain.repair import Candidate, Repair
    from trodden.domain.track import Track

app = typer.Typer()

LineFormat = Literal["geojson", "gpx"]
SUFFIXES: dict[str, LineFormat] = {".geojson": "geojson", ".json": "geojson", ".gpx": "gpx"}

# A title, a field of Validation, and its number of decimals.
COLUMNS = [
    ("matched", "matched", 0),
    ("mean m", "mean_offset_m", 2),
    ("p95 m", "p95_offset_m", 1),
    ("Hausdorff m", "hausdorff_m", 1),
    ("Frechet m", "frechet_m", 1),
    ("length m", "length_m", 0),
    ("gain m", "gain_m", 2),
    ("p value", "p_value", 4),
]


@app.command()
def repair(
    segment_file: Annotated[Path, typer.Argument(help="The segment's line, as GPX or GeoJSON.")],
    track_files: Annotated[list[Path], typer.Argument(help="Recordings, or archives of them.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Where to write the line, if not stdout.")
    ] = None,
    format: Annotated[
        LineFormat | None, typer.Option(help="By default, the output's suffix, or geojson.")
    ] = None,
    split_by: Annotated[
        str, typer.Option(help="The columns that tell a CSV's tracks apart, with commas between.")
    ] = "",
) -> None:
    """Repair a segment from recordings: write the best line and print the statistics.

    The line is the original unless the verdict is accept or review.
    """
    from trodden.domain.track import Track
    from trodden.formats.write import write_tracks
    from trodden.library import repair as library
    from trodden.library.read import read

    format = format or _format_of(output)
    if output and output.exists() and any(map(output.samefile, [segment_file, *track_files])):
        raise InvalidInput(f"{output} is one of the inputs. Write the line to another file.")
    segment = read(segment_file)
    result = library.repair(segment, [t for path in track_files for t in _tracks(path, split_by)])
    ele_m = result.line[:, 2] if result.line.shape[1] == 3 else None
    content = write_tracks([Track(result.line[:, :2], ele_m=ele_m, name=segment.name)], format)
    if output:
        output.write_bytes(content)
    else:
        sys.stdout.buffer.write(content)
    typer.echo(statistics(result), err=output is None)


def _format_of(output: Path | None) -> LineFormat:
    if output is None:
        return "geojson"
    if output.suffix.lower() not in SUFFIXES:
        raise InvalidInput(f"End {output} in .geojson or .gpx, or give --format.")
    return SUFFIXES[output.suffix.lower()]


def _tracks(path: Path, split_by: str) -> "list[Track]":
    from trodden.library.read import read_many

    try:
        return read_many(path, split_by or ())
    except TroddenError as error:
        raise InvalidInput(f"{path}: {error.detail}", error.code) from error


def statistics(result: "Repair") -> str:
    """The verdict, and a table of how each line fits the test passes."""
    verdict = f"Verdict: {result.verdict}. {result.reason}"
    if not result.candidates:
        return verdict
    counts = f"{len(result.training)} training passes, {len(result.test)} test passes:"
    titles = "".join(f"  {title}" for title, _, _ in COLUMNS)
    rows = [_row(each, result) for each in (result.original, *result.candidates)]
    return "\n".join([verdict, counts, f"{'':10}{titles}", *rows])


def _row(candidate: "Candidate", result: "Repair") -> str:
    row = f"{'*' if candidate.method == result.best else ' '} {candidate.method:8}"
    for title, field, decimals in COLUMNS:
        value = getattr(candidate.validation, field)
        row += ("-" if value is None else f"{value:.{decimals}f}").rjust(len(title) + 2)
    return row
