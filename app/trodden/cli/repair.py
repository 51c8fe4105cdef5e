"""`trodden repair`: repair a segment from files with no database, or all the stored ones."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trodden.cli.batches import repair_all
from trodden.cli.output import LineFormat, checked_format
from trodden.cli.tracks import SplitBy, read_with_athletes

if TYPE_CHECKING:
    from trodden.domain.repair import Candidate, Repair

app = typer.Typer()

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
    segment_file: Annotated[
        Path | None, typer.Argument(help="The segment's line, as GPX or GeoJSON.")
    ] = None,
    track_files: Annotated[
        list[Path] | None, typer.Argument(help="Recordings, or archives of them.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Where to write the line, if not stdout.")
    ] = None,
    format: Annotated[
        LineFormat | None, typer.Option(help="By default, the output's suffix, or geojson.")
    ] = None,
    split_by: SplitBy = "",
    athlete_by: Annotated[
        str,
        typer.Option(
            help="Whose each track is: `folder` for a folder per athlete, or a CSV's column."
            " Without it, the verdict is at most review."
        ),
    ] = "",
    stored: Annotated[
        bool, typer.Option("--all", help="Test every segment in the service's database instead.")
    ] = False,
    apply: Annotated[
        bool, typer.Option("--apply", help="With --all: accept the repairs that pass.")
    ] = False,
) -> None:
    """Repair a segment from recordings: write the best line and print the statistics.

    The line is the original unless the verdict is accept or review.
    """
    if stored and (segment_file or output or format or split_by or athlete_by):
        raise typer.BadParameter("--all works on the database, and takes no files or formats.")
    if stored:
        repair_all(apply)
    elif apply:
        raise typer.BadParameter("--apply goes with --all.")
    elif segment_file and track_files:
        format = checked_format(format, output, [segment_file, *track_files])
        _repair_files(segment_file, track_files, split_by, athlete_by, output, format)
    else:
        raise typer.BadParameter("Give a segment's file and at least one track's, or --all.")


def _repair_files(
    segment_file: Path,
    track_files: list[Path],
    split_by: str,
    athlete_by: str,
    output: Path | None,
    format: LineFormat,
) -> None:
    from trodden.domain.track import Track
    from trodden.formats.write import write_tracks
    from trodden.library import repair as library
    from trodden.library.read import read

    segment = read(segment_file)
    found = [
        each for path in track_files for each in read_with_athletes(path, split_by, athlete_by)
    ]
    result = library.repair(segment, [track for track, _ in found], [who for _, who in found])
    ele_m = result.line[:, 2] if result.line.shape[1] == 3 else None
    content = write_tracks([Track(result.line[:, :2], ele_m=ele_m, name=segment.name)], format)
    if output:
        output.write_bytes(content)
    else:
        sys.stdout.buffer.write(content)
    typer.echo(statistics(result), err=output is None)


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
