from typing import IO, Annotated

from fastapi import Depends, Query

from trodden.api.activities.activities import SentVisibility, SpeedUnit
from trodden.api.http.files import TAKES_FILE, file_of_at_most
from trodden.api.http.params import Caller, Db, Id, NewestFirst, Pages
from trodden.api.http.routing import Router
from trodden.api.http.schemas import JobOut, Out, PageOut, Text
from trodden.domain.errors import Forbidden
from trodden.domain.track import Sport
from trodden.formats.limits import MAX_IMPORT_BYTES
from trodden.services import jobs
from trodden.services.activities import imports

router = Router(prefix="/v1/imports", tags=["imports"])


class FailureOut(Out):
    file: str
    code: str
    detail: str


async def _options(
    scope: Caller,
    athlete: Annotated[Text | None, Query(description="An athlete's token implies it.")] = None,
    name: Annotated[Text, Query(description="What failures call the upload itself.")] = "upload",
    sport: Annotated[
        Sport | None, Query(description="For all but virtual, planned and e-bike tracks.")
    ] = None,
    visibility: SentVisibility = None,
    vehicle: Text | None = None,
    timezone: Annotated[Text | None, Query(description="For times that name no zone.")] = None,
    split_by: Annotated[
        list[Text] | None,
        Query(description="The columns that tell a table's tracks apart, the vehicle's first."),
    ] = None,
    speed_unit: SpeedUnit = None,
    athlete_column: Annotated[
        Text | None, Query(description="For an admin: the column that names each track's athlete.")
    ] = None,
    vehicle_column: Annotated[
        Text | None, Query(description="The column that names each track's vehicle.")
    ] = None,
) -> imports.Options:
    if athlete_column and not scope.is_admin:
        raise Forbidden("This token cannot import for other athletes.")
    owner = None if athlete_column and athlete is None else scope.acting_as(athlete)
    columns = ",".join(split_by or [])
    return imports.Options(
        *(owner, name, sport, visibility, vehicle, timezone, columns, speed_unit),
        *(athlete_column, vehicle_column),
    )


@router.post("", status_code=202, openapi_extra=TAKES_FILE)
def start_import(
    options: Annotated[imports.Options, Depends(_options)],
    file: Annotated[IO[bytes], Depends(file_of_at_most(MAX_IMPORT_BYTES))],
    db: Db,
    _: Caller,
) -> JobOut:
    """An archive, or a file with many activities, such as a fleet's CSV or Parquet.

    The job's id is the import's. Its result counts `imported`, `duplicates`, `updated`, `skipped`
    and `failures`, and lists `failed: [{file, code, detail}]`.
    """
    return JobOut.of(imports.start(db, file, options))


@router.get("")
def list_imports(
    db: Db, scope: Caller, paging: Pages, newest_first: NewestFirst, athlete: Text | None = None
) -> PageOut[JobOut]:
    filters = {"kind": imports.import_files.name, "athlete": athlete}
    return PageOut[JobOut].of(jobs.page(db, scope, paging, newest_first=newest_first, **filters))


@router.get("/{import_id}")
def get_import(import_id: Id, db: Db, scope: Caller) -> JobOut:
    return JobOut.of(imports.get(db, scope, import_id))


@router.get("/{import_id}/failures")
def list_failures(import_id: Id, db: Db, scope: Caller, paging: Pages) -> PageOut[FailureOut]:
    """The files that could not be read, so far."""
    return PageOut[FailureOut].of(imports.failures(db, scope, import_id, paging))


@router.delete("/{import_id}", status_code=202)
def undo_import(import_id: Id, db: Db, scope: Caller) -> JobOut:
    """Stop the import, and delete it with all that only it has sent."""
    return JobOut.of(imports.undo(db, scope, import_id))
