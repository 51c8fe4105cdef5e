from typing import IO, Annotated, Any

from fastapi import Depends, Query
from pydantic import Field, model_validator

from trodden.api.activities.activities import Owner, SentVisibility, SpeedUnit, Timezone
from trodden.api.http.files import TAKES_FILE, file_of_at_most
from trodden.api.http.params import Admin, Caller, Db, Id, NewestFirst, Pages
from trodden.api.http.routing import Router
from trodden.api.http.schemas import JobOut, Out, PageOut, Text
from trodden.domain.errors import Forbidden
from trodden.domain.track import Sport
from trodden.formats.limits import MAX_IMPORT_BYTES
from trodden.formats.tables.columns import columns_of
from trodden.services.activities import imports
from trodden.store.jobs import Job

router = Router(prefix="/v1/imports", tags=["imports"])


class FailureOut(Out):
    file: str
    code: str
    detail: str


class ImportOut(JobOut):
    group: str | None
    counts: dict[str, int] = Field(description="Those of `result` so far, even if it was stopped.")

    @model_validator(mode="before")
    @classmethod
    def _from_job(cls, job: Any) -> Any:
        if not isinstance(job, Job):
            return job
        about = {"name": job.name, "group": job.args["options"].get("group")}
        return vars(job) | about | {"counts": imports.counts_of(job)}


class TableColumnOut(Out):
    name: str
    reading: str | None = Field(description="What it is read as, such as `lat`.")
    examples: list[str] = Field(description="Its first few different values.")
    identifies: bool = Field(description="It is named like a vehicle's, person's or trip's id.")


ImportFile = Annotated[IO[bytes], Depends(file_of_at_most(MAX_IMPORT_BYTES))]
Group = Annotated[Text | None, Query(description="Any label for imports that are sent together.")]


async def _options(
    scope: Caller,
    athlete: Owner = None,
    name: Annotated[Text, Query(description="What failures call the upload itself.")] = "upload",
    sport: Annotated[
        Sport | None, Query(description="For all but virtual, planned and e-bike tracks.")
    ] = None,
    visibility: SentVisibility = None,
    vehicle: Text | None = None,
    timezone: Timezone = None,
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
    group: Group = None,
) -> imports.Options:
    if athlete_column and not scope.is_admin:
        raise Forbidden("This token cannot import for other athletes.")
    owner = None if athlete_column and athlete is None else scope.acting_as(athlete)
    columns = ",".join(split_by or [])
    return imports.Options(
        *(owner, name, sport, visibility, vehicle, timezone, columns, speed_unit),
        *(athlete_column, vehicle_column, group),
    )


@router.post("", status_code=202, openapi_extra=TAKES_FILE)
def start_import(
    options: Annotated[imports.Options, Depends(_options)],
    file: ImportFile,
    db: Db,
    _: Caller,
) -> ImportOut:
    """An archive, or a file with many activities, such as a fleet's CSV or Parquet.

    The job's id is the import's, and its `done` and `total` count the upload's bytes. Its result
    has:

    - `imported`: the tracks that became new activities.
    - `duplicates`: those that the athlete already had.
    - `updated`: the duplicates that changed their activity, as by adding the rest of a day.
    - `skipped`: sound files with no track, such as a gym session; and the tracks of an athlete who
      was deleted meanwhile.
    - `failures`, and the first 5,000 of them as `failed: [{file, code, detail}]`.

    Only an upload that is past a limit as a whole ends early, with a failure `too_large`. With
    `athlete_column`, a track that names nobody goes to `athlete`, and without that it fails.
    """
    return ImportOut.of(imports.start(db, file, options))


@router.post("/columns", openapi_extra=TAKES_FILE)
def list_table_columns(file: ImportFile, _: Admin) -> PageOut[TableColumnOut]:
    """The columns to choose `split_by` from. The start of a CSV is enough. Stores nothing.

    A file that is no table has none.
    """
    return PageOut(items=[TableColumnOut.of(each) for each in columns_of(file)], next=None)


@router.get("")
def list_imports(
    db: Db,
    scope: Caller,
    paging: Pages,
    newest_first: NewestFirst,
    athlete: Text | None = None,
    group: Group = None,
) -> PageOut[ImportOut]:
    """Those that have not been undone."""
    found = imports.page(db, scope, paging, newest_first=newest_first, athlete=athlete, group=group)
    return PageOut[ImportOut].of(found)


@router.get("/{import_id}")
def get_import(import_id: Id, db: Db, scope: Caller) -> ImportOut:
    """Its file's name, its athlete, and how far it has come."""
    return ImportOut.of(imports.get(db, scope, import_id))


@router.get("/{import_id}/failures")
def list_failures(import_id: Id, db: Db, scope: Caller, paging: Pages) -> PageOut[FailureOut]:
    """The files that could not be read, so far."""
    return PageOut[FailureOut].of(imports.failures(db, scope, import_id, paging))


@router.delete("/{import_id}", status_code=202)
def undo_import(import_id: Id, db: Db, scope: Caller) -> JobOut:
    """Stop the import, and delete it with all that only it has sent.

    The job's result is `{deleted}`. An activity that it made longer is cut back.
    """
    return JobOut.of(imports.undo(db, scope, import_id))
