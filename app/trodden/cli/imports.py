"""`trodden import`: store files, folders and archives as activities."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from trodden.cli.progress import shown_to_its_end
from trodden.domain.errors import InvalidInput, TroddenError
from trodden.domain.track import Sport

app = typer.Typer()


@app.command("import")
def import_files(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Files, folders and zips.")],
    athlete: Annotated[str, typer.Option(help="Whose activities they are.")] = "me",
    sport: Annotated[
        Sport | None, typer.Option(help="For all but virtual, planned and e-bike tracks.")
    ] = None,
    visibility: Literal["private", "public"] = "private",
    vehicle: str | None = None,
    timezone: Annotated[str | None, typer.Option(help="For times that name no zone.")] = None,
    split_by: Annotated[
        str, typer.Option(help="The columns that tell a CSV's tracks apart, the vehicle's first.")
    ] = "",
) -> None:
    """Import files, folders and archives. Running it again adds only what is missing.

    It uses the service's database, whether or not `trodden serve` is running.
    """
    from trodden import server
    from trodden.domain.access import ADMIN
    from trodden.formats.packing import as_one_file
    from trodden.formats.text import tidy_name
    from trodden.services import imports, jobs

    if not 0 < len(athlete) <= 255:
        raise InvalidInput("--athlete must have 1 to 255 characters.")
    name = tidy_name(paths[0].name) or "upload"
    options = imports.Options(athlete, name, sport, visibility, vehicle, timezone, split_by)
    settings = server.read_settings()
    with (
        server.prepared_database(settings) as database,
        server.running(settings, database.url, None),
    ):
        with as_one_file(paths) as file:
            job = imports.start(database.db, file, options)
        try:
            job = shown_to_its_end(database.db, job.id, "Importing")
        except KeyboardInterrupt:
            jobs.cancel(database.db, ADMIN, job.id)
            raise
    if job.state != "done":
        raise TroddenError(job.error["detail"] if job.error else "The import was cancelled.")
    for failure in job.result["failed"]:
        print(tidy_name(failure["file"]), failure["detail"], sep=": ", file=sys.stderr)
    counts = "{imported} imported, {duplicates} duplicates, {skipped} skipped, {failures} failed"
    print(f"Import {job.id} for {athlete}: {counts.format_map(job.result)}")
    if job.result["failures"] and not job.result["imported"] + job.result["duplicates"]:
        raise typer.Exit(1)
