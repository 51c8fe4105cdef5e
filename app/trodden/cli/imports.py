"""`trodden import`: store files, folders and archives as activities."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from trodden.cli.progress import shown_to_its_end, with_own_worker
from trodden.domain.access import checked_athlete
from trodden.domain.track import Sport

app = typer.Typer()


@app.command("import")
def import_files(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Files, folders and zips.")],
    athlete: Annotated[
        str | None, typer.Option(help="Whose activities they are, if not `me` or a column's.")
    ] = None,
    sport: Annotated[
        Sport | None, typer.Option(help="For all but virtual, planned and e-bike tracks.")
    ] = None,
    visibility: Annotated[
        Literal["private", "public"] | None,
        typer.Option(help="New activities are private by default."),
    ] = None,
    vehicle: Annotated[str | None, typer.Option(help="The car, if not the athlete's own.")] = None,
    timezone: Annotated[str | None, typer.Option(help="For times that name no zone.")] = None,
    split_by: Annotated[
        str, typer.Option(help="The columns that tell a table's tracks apart, the vehicle's first.")
    ] = "",
    speed_unit: Annotated[
        str | None, typer.Option(help="m/s, km/h, mph or knots, for a CSV whose header names none.")
    ] = None,
    athlete_column: Annotated[
        str | None, typer.Option(help="The column of a table that names each track's athlete.")
    ] = None,
    vehicle_column: Annotated[
        str | None, typer.Option(help="The column of a table that names each track's vehicle.")
    ] = None,
) -> None:
    """Import files, folders and archives. Running it again adds only what is missing.

    It uses the service's database, whether or not `trodden serve` is running. Ctrl-C stops it and
    keeps what is stored. It exits with 1 if files failed and none could be read.
    """
    if athlete is not None or not athlete_column:
        athlete = checked_athlete("me" if athlete is None else athlete)
    with with_own_worker() as db:
        from trodden.formats.archives.packing import as_one_file
        from trodden.formats.text import tidy_name
        from trodden.services.activities import imports

        name = tidy_name(paths[0].name) or "upload"
        options = imports.Options(
            *(athlete, name, sport, visibility, vehicle, timezone, split_by, speed_unit),
            *(athlete_column, vehicle_column),
        )
        with as_one_file(paths) as file:
            job = imports.start(db, file, options)
        result = shown_to_its_end(db, job.id, "Importing").result or {}
    for failure in result["failed"]:
        print(tidy_name(failure["file"]), failure["detail"], sep=": ", file=sys.stderr)
    counts = "{imported} imported, {duplicates} duplicates, {skipped} skipped, {failures} failed"
    whose = f"each {athlete_column}" if athlete_column else athlete
    print(f"Import {job.id} for {whose}: {counts.format_map(result)}")
    if result["failures"] and not result["imported"] + result["duplicates"]:
        raise typer.Exit(1)
