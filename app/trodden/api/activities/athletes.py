from datetime import datetime
from typing import Annotated

from fastapi import Query, Response
from pydantic import Field

from trodden.api.http.files import download, gives
from trodden.api.http.overload import HEAVY
from trodden.api.http.params import Athlete, Caller, Db, Pages
from trodden.api.http.routing import Router
from trodden.api.http.schemas import Out, PageOut, Text
from trodden.api.segments.efforts import PlacedEffortOut
from trodden.domain.track import Sport
from trodden.services.activities import athlete_archives, athletes, records

router = Router(prefix="/v1/athletes", tags=["athletes"])


class AthleteOut(Out):
    athlete: str
    first_active_at: datetime | None = Field(description="When their earliest recording ended.")
    last_active_at: datetime | None = Field(description="When their latest recording ended.")


class BestTimeOut(Out):
    sport: Sport
    distance_m: float
    elapsed_s: float
    activity_id: int
    start_time: datetime | None
    start_index: int
    end_index: int


class RecordsOut(PageOut[PlacedEffortOut]):
    """`items` has the best effort on each segment."""

    best_times: list[BestTimeOut] = Field(description="Whole, on every page.")


@router.get("")
def list_athletes(
    db: Db,
    scope: Caller,
    paging: Pages,
    name: Annotated[Text | None, Query(description="Part of it, in any case.")] = None,
) -> PageOut[AthleteOut]:
    """Those with an activity, a token, a segment or a zone, by name. An athlete sees only one."""
    return PageOut[AthleteOut].of(athletes.page(db, scope, paging, name))


@router.get("/{athlete:path}/records")
def get_records(
    name: Athlete, db: Db, scope: Caller, paging: Pages, sport: Sport | None = None
) -> RecordsOut:
    """Personal records on segments, and best times over the usual distances. Private ones count."""
    return RecordsOut.of(records.of(db, scope, name, sport, paging))


@router.get(
    "/{athlete:path}/export",
    response_class=Response,
    dependencies=HEAVY,
    responses=gives("application/zip"),
)
def export_athlete(name: Athlete, db: Db, scope: Caller) -> Response:
    """All of the athlete's data as one zip, which `POST /v1/imports` can read again.

    | In the zip | Is |
    |---|---|
    | `activities.csv` | A row for each activity, naming its two files |
    | `activities/` | Each track within its crop, as GPX, or CSV where GPX would lose something |
    | `originals/` | Each activity's `original` |
    | `segments/` | Their own segments, as GeoJSON |
    | `data/` | As JSON lines, the activities with their efforts, and their rows of other tables |

    It has no token, and no binary array that derives from the tracks. The answer is 404 if nothing
    is stored under exactly this name.
    """
    athletes.must_exist(db, scope, name)
    return download(athlete_archives.export(db, name), "trodden-export.zip", "application/zip")


@router.delete("/{athlete:path}", status_code=204, dependencies=HEAVY)
def delete_athlete(name: Athlete, db: Db, scope: Caller) -> None:
    """Remove all that is theirs, for good. Their public segments stay, with no owner.

    Their activities, imports, private segments, suggestions, zones, areas, archetypes, rulings,
    jobs, tokens and events go, and any shapes job that an admin ran over their data. A request that
    is still arriving stores nothing, and answers 409 `athlete_deleted`. The name can then be used
    afresh.

    The feed keeps the deletions, and has their public segments saved once more with no owner. The
    answer is 404 if nothing is stored under exactly this name.
    """
    athletes.delete(db, scope, name)
