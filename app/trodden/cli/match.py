"""`trodden match`: match files to the roads of an extract, with no database."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from trodden.cli.output import LineFormat, checked_format
from trodden.domain.errors import TroddenError

if TYPE_CHECKING:
    from trodden.domain.matches import Match
    from trodden.domain.track import Track

app = typer.Typer()

Matched = tuple[Path, "Track", "Match"]


@app.command()
def match(
    roads_file: Annotated[
        Path,
        typer.Argument(metavar="ROADS", help="An .osm.pbf or .osm extract, or a saved network."),
    ],
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Recordings, or archives of them.")
    ],
    profile: Annotated[
        Literal["car", "bike", "foot"] | None,
        typer.Option(help="By default, the one for each track's sport or pace."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Where to write the routes, if not stdout."),
    ] = None,
    format: Annotated[
        LineFormat | None, typer.Option(help="By default, the output's suffix, or geojson.")
    ] = None,
    edges: Annotated[
        bool, typer.Option("--edges", help="In GeoJSON, a feature for each edge, with its times.")
    ] = False,
    split_by: Annotated[
        str, typer.Option(help="The columns that tell a CSV's tracks apart, with commas between.")
    ] = "",
    timezone: Annotated[
        str | None, typer.Option(help="The zone of times that name none, if not UTC.")
    ] = None,
) -> None:
    """Match recordings to OpenStreetMap: write their routes and print a line about each.

    A file that cannot be read is reported, the rest are matched, and the exit status is 1.
    """
    from functools import cache

    from trodden.analysis.travellers import profile_of
    from trodden.library.read import read_many
    from trodden.library.roads import Roads

    format = checked_format(format, output, [roads_file, *files])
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
