"""`trodden map`: the path network in some files of tracks, or where a map differs from it."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trodden.cli.output import refuse_overwriting
from trodden.cli.progress import progress_bar
from trodden.cli.tracks import SplitBy, files_in, read_with_athletes
from trodden.domain.errors import InvalidInput, TroddenError

if TYPE_CHECKING:
    from rich.progress import Progress

    from trodden.domain.track import Track
    from trodden.formats.output.maps import Drawn

app = typer.Typer()


@app.command("map")
def draw_map(
    paths: Annotated[
        list[Path], typer.Argument(help="Recordings, or archives or folders of them.", exists=True)
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A .geojson, .gpkg or .osm file to write.")
    ],
    against: Annotated[
        Path | None, typer.Option(help="An OpenStreetMap extract to audit.", exists=True)
    ] = None,
    profile: Annotated[
        str, typer.Option(help="With --against: how the tracks were travelled, such as car.")
    ] = "foot",
    min_tracks: Annotated[
        int | None,
        typer.Option(min=1, help="The least number of tracks. By default 2, or 3 with --against."),
    ] = None,
    split_by: SplitBy = "",
    athlete_by: Annotated[
        str,
        typer.Option(
            help="Whose each track is: `folder` for a folder per athlete, or a CSV's column."
        ),
    ] = "",
) -> None:
    """Draw the network of paths that tracks follow or, with --against, a map's faults."""
    from trodden.formats.output import maps as files
    from trodden.formats.write import format_of
    from trodden.library import maps
    from trodden.library.roads import Roads

    write = files.writer(format := format_of(output, files.SUFFIXES))
    extracts = [against] if against else []
    # Of the outputs' formats, only GeoJSON can be a recording.
    found = _files(paths, extracts if format == "geojson" else [*extracts, output])
    refuse_overwriting(output, [*paths, *extracts, *found])
    if not output.absolute().parent.is_dir():
        raise InvalidInput(f"There is no folder {output.parent} to write {output.name} in.")
    drawn: Drawn
    with progress_bar() as bar:
        roads = Roads.load(against, profile) if against else None
        tracks, athletes = _read(found, set(paths), split_by, athlete_by, bar)
        task = bar.add_task("Auditing" if against else "Drawing", total=1)

        def show(share: float) -> None:
            bar.update(task, completed=share)

        least = min_tracks or (3 if roads else 2)
        if roads:
            drawn = maps.audit_map(tracks, roads, profile, athletes, least, progress=show)
        else:
            drawn = maps.infer_network(tracks, athletes, least, progress=show)
    output.write_bytes(write(drawn))
    typer.echo(f"{_counted(len(tracks), 'track')}: {_summary(drawn, least)}")


def _files(paths: list[Path], others: list[Path]) -> list[Path]:
    """Those that are named, and those in the folders but for `others` and earlier outputs."""
    from trodden.formats.output.maps import is_own_geojson

    not_tracks = {path.resolve() for path in others}

    def is_wanted(path: Path) -> bool:
        with path.open("rb") as file:
            return path.resolve() not in not_tracks and not is_own_geojson(file)

    return [
        file
        for path in paths
        for file in (filter(is_wanted, files_in(path)) if path.is_dir() else [path])
    ]


def _read(
    files: list[Path], named: set[Path], split_by: str, athlete_by: str, bar: "Progress"
) -> "tuple[list[Track], list[str | None]]":
    """A file that is named must be readable. One in a folder is passed over, with a note."""
    found = []
    for file in bar.track(files, description="Reading"):
        try:
            found += read_with_athletes(file, split_by, athlete_by)
        except TroddenError as error:
            if file in named:
                raise
            bar.console.out(f"Skipped {error.detail}", highlight=False)
    # Traces are often shared without their times. A few such among recordings are plans.
    travelled = [(track, athlete) for track, athlete in found if track.sport != "planned"]
    if 0 < (plans := len(found) - len(travelled)) < len(travelled):
        bar.console.out(f"Skipped {_counted(plans, 'planned route')}.", highlight=False)
        found = travelled
    if not any(track.lon_lat is not None for track, _ in found):
        raise InvalidInput("None of the files holds a track with positions.")
    return [track for track, _ in found], [athlete for _, athlete in found]


def _summary(drawn: "Drawn", least: int) -> str:
    from trodden.domain.maps import PathNetwork

    why = f". Each needs {least} tracks, which --min-tracks changes." if least > 1 else ""
    if not isinstance(drawn, PathNetwork):
        counts = Counter(finding.kind for finding in drawn)
        return ", ".join(f"{n:,} {kind}" for kind, n in counts.items()) or f"no findings{why}"
    if not drawn.paths:
        return f"no paths{why}"
    return f"{_counted(len(drawn.paths), 'path')}, {drawn.length_m / 1000:,.1f} km"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
