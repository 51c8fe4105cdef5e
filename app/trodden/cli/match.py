"""`trodden match`: match files to the roads of an extract, with no database."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from trodden.cli.output import LineFormat, checked_format
from trodden.domain.errors import InvalidInput, TroddenError

if TYPE_CHECKING:
    from trodden.domain.matches import Match
    from trodden.domain.track import Track
    from trodden.tables.options import Options

app = typer.Typer()

Matched = tuple[Path, "Track", "Match"]


@app.command()
def match(
    roads_file: Annotated[
        str,
        typer.Argument(metavar="ROADS", help="An .osm.pbf or .osm extract, or a saved network."),
    ],
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Recordings, archives of them, or tables of fixes."),
    ],
    profile: Annotated[
        Literal["car", "bike", "foot", "bus", "rail"] | None,
        typer.Option(help="By default, the one for each track's sport or pace."),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", help="Where to write the routes, if not stdout."),
    ] = None,
    format: Annotated[
        LineFormat | None, typer.Option(help="By default, the output's suffix, or geojson.")
    ] = None,
    edges: Annotated[
        bool, typer.Option("--edges", help="In GeoJSON, a feature for each edge, with its times.")
    ] = False,
    split_by: Annotated[
        str, typer.Option(help="The columns that tell a table's tracks apart, with commas between.")
    ] = "",
    timezone: Annotated[
        str | None, typer.Option(help="The zone of times that name none, if not UTC.")
    ] = None,
    fixes: Annotated[
        str | None, typer.Option(help="With Parquet: where to write each fix's place on the road.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="With Parquet: the cores to use, if not all.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(help="With Parquet: the address of a Dask cluster to run on.")
    ] = None,
) -> None:
    """Match recordings to OpenStreetMap: write their routes and print a line about each.

    A file that cannot be read is reported, the rest are matched, and the exit status is 1.

    With an output that ends in .parquet, the files are one table of any size, in Parquet or CSV,
    and may be globs or URLs. The output is GeoParquet, with a row for each pass over an edge.
    """
    if output and format is None and output.rstrip("/").lower().endswith(".parquet"):
        outputs = {"edges": output} | ({"fixes": fixes} if fixes else {})
        options: Options = {"timezone": timezone, "workers": workers, "scheduler": scheduler}
        _match_table(roads_file, files, split_by, profile, options | {"output": outputs})
    elif fixes or workers or scheduler:
        raise InvalidInput(
            "--fixes, --workers and --scheduler need an output that ends in .parquet."
        )
    else:
        paths, target = list(map(Path, files)), Path(output) if output else None
        format = checked_format(format, target, [Path(roads_file), *paths])
        _match_files(roads_file, paths, profile, target, format, edges, split_by, timezone)


def _match_table(
    roads_file: str, files: list[str], split_by: str, profile: str | None, options: "Options"
) -> None:
    from trodden import tables
    from trodden.formats.text import tidy_name

    by = list(filter(None, map(str.strip, split_by.split(",")))) or None
    failures = tables.match(files, roads_file, by, profile=profile, **options)
    for *keys, _, _, detail in failures.itertuples(index=False):
        typer.echo(
            f"Error: {tidy_name(' '.join(map(str, keys))) or 'The track'}: {detail}", err=True
        )
    raise typer.Exit(1 if len(failures) else 0)


def _match_files(
    roads_file: str,
    files: list[Path],
    profile: str | None,
    output: Path | None,
    format: LineFormat,
    edges: bool,
    split_by: str,
    timezone: str | None,
) -> None:
    from functools import cache

    from trodden.analysis.travellers import profile_of
    from trodden.library.read import read_many
    from trodden.library.roads import Roads

    network = Roads.load(roads_file).network
    roads = cache(lambda name: Roads(network, name))
    results: list[Matched] = []
    failures = 0
    for path in files:
        try:
            tracks = read_many(path, split_by or (), timezone)
        except (TroddenError, OSError) as error:
            typer.echo(f"Error: {path}: {error}", err=True)
            tracks, failures = [], failures + 1
        for track in tracks:
            label = f"{path} ({track.name})" if track.name else str(path)
            try:
                chosen = profile or profile_of(track.sport, track)
                results.append((path, track, roads(chosen).match(track)))
            except TroddenError as error:
                typer.echo(f"Error: {label}: {error}", err=True)
                failures += 1
            else:
                typer.echo(f"{label}, {chosen}: {_summary(results[-1][2])}", err=True)
    if results:
        write = output.write_bytes if output else sys.stdout.buffer.write
        write(_gpx(results) if format == "gpx" else _geojson(results, edges))
    raise typer.Exit(1 if failures else 0)


def _summary(match: "Match") -> str:
    import numpy as np

    from trodden.kernels.geo import length_m

    if not len(match.edges):
        return "no road of the extract is near this track"
    lengths_m = np.array([length_m(part.lon_lat) for part in match.parts])
    on_road = np.array([part.kind == "road" for part in match.parts])
    road_m, off_m = lengths_m[on_road].sum(), lengths_m[~on_road].sum()
    confidence = lengths_m @ [part.confidence for part in match.parts] / max(road_m, 1e-9)
    return f"{road_m:.0f} m on roads with confidence {confidence:.2f}, {off_m:.0f} m off them"


def _gpx(results: list[Matched]) -> bytes:
    from trodden.formats.output.matches import as_track
    from trodden.formats.write import write_tracks

    return write_tracks([as_track(match, track) for _, track, match in results], "gpx")


def _geojson(results: list[Matched], by_edge: bool) -> bytes:
    import orjson

    from trodden.formats.output.matches import features

    found = []
    for index, (path, track, match) in enumerate(results):
        about = {"file": typer.format_filename(path), "track_index": index, "track": track.name}
        found += features(match, {**track.group, **about}, by_edge)
    collection = {"type": "FeatureCollection", "features": found}
    return orjson.dumps(collection, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)
