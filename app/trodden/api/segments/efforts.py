from dataclasses import replace
from typing import Annotated

from fastapi import Depends, Query
from pydantic import Field

from trodden.analysis.standings import Move
from trodden.api.http.params import Admin, Athlete, Caller, Dates, Db, Id, OptionalId, Pages
from trodden.api.http.routing import Router
from trodden.api.http.schemas import In, Out, PageOut, Text
from trodden.domain.events import TimedPass
from trodden.services.segments import leaderboards
from trodden.store.segments.leaderboards import Filters

router = Router(prefix="/v1", tags=["efforts"])

MAX_ATHLETES = 10_000


class TimedPassOut(Out, TimedPass):
    pass


class EffortOut(TimedPassOut):
    id: int
    segment_name: str
    public: bool = Field(description="Whether other athletes see it.")
    granted: bool = Field(description="Whether it counts only because an admin said so.")


class RankedEffortOut(EffortOut):
    rank: int = Field(description="Among those who match the filters.")
    overall_rank: int = Field(description="Among all athletes, within the same dates.")


class PlacedEffortOut(EffortOut):
    rank: int | None = Field(
        description="The place that this time now has among other athletes' best public efforts."
        " Null if it is flagged, or while a new segment has no leaderboard."
    )
    personal_record: bool = Field(description="Whether it is its athlete's best, public or not.")
    course_record: bool = Field(description="Whether it leads the leaderboard.")


class LeaderboardOut(PageOut[RankedEffortOut]):
    hidden: int = Field(description="How many private efforts are left out.")
    segment_version: int | None = Field(description="The line on which these were timed.")


class ReflaggedOut(TimedPassOut):
    earlier_flag: str | None


class PreviewOut(Out):
    kept: int
    won: list[TimedPassOut]
    lost: list[TimedPassOut]
    reflagged: list[ReflaggedOut] = Field(description="Kept efforts whose flag would change.")
    leaderboard: list[Move] = Field(
        description="Each athlete's standing now and with the line, if either is among the first"
        " hundred. Null is off the leaderboard."
    )
    rank_changes: int = Field(description="How many athletes of all would have another rank.")


class ClubIn(In):
    athletes: list[Text] = Field(max_length=MAX_ATHLETES)


async def _filters(
    dates: Dates,
    athlete: Text | None = None,
    athletes: Annotated[list[Text] | None, Query(description="Repeat it for each.")] = None,
) -> Filters:
    named = [*(athletes or []), *([athlete] if athlete else [])]
    return Filters(athletes=named or None, since=dates.since, until=dates.until)


Chosen = Annotated[Filters, Depends(_filters)]
Around = Annotated[
    Text | None,
    Query(
        description="Put this athlete in the middle of the page. It is empty if they have no rank."
    ),
]


@router.get("/segments/{segment_id}/leaderboard")
def get_leaderboard(
    segment_id: Id, db: Db, scope: Caller, filters: Chosen, paging: Pages, around: Around = None
) -> LeaderboardOut:
    """Each athlete's best public effort. Equal times share a rank."""
    filters = replace(filters, segment_id=segment_id)
    return LeaderboardOut.of(
        leaderboards.leaderboard(db, scope, segment_id, filters, paging, around)
    )


@router.post("/segments/{segment_id}/leaderboard")
def get_club_leaderboard(
    segment_id: Id,
    club: ClubIn,
    db: Db,
    scope: Caller,
    dates: Dates,
    paging: Pages,
    around: Around = None,
) -> LeaderboardOut:
    """The same, among more athletes than fit in a URL. Stores nothing."""
    filters = Filters(segment_id, athletes=club.athletes, since=dates.since, until=dates.until)
    return LeaderboardOut.of(
        leaderboards.leaderboard(db, scope, segment_id, filters, paging, around)
    )


@router.get("/segments/{segment_id}/efforts")
def list_segment_efforts(
    segment_id: Id,
    db: Db,
    scope: Caller,
    filters: Chosen,
    paging: Pages,
    flagged: bool | None = None,
) -> PageOut[EffortOut]:
    """In order of time. An athlete sees the public ones and their own."""
    filters = replace(filters, segment_id=segment_id, flagged=flagged)
    return PageOut[EffortOut].of(leaderboards.page(db, scope, filters, paging))


@router.get("/athletes/{athlete:path}/efforts")
def list_athlete_efforts(
    athlete: Athlete,
    db: Db,
    scope: Caller,
    dates: Dates,
    paging: Pages,
    segment_id: OptionalId = None,
) -> PageOut[EffortOut]:
    """An athlete's history, in order of time."""
    filters = Filters(segment_id, athletes=[athlete], since=dates.since, until=dates.until)
    return PageOut[EffortOut].of(leaderboards.page(db, scope, filters, paging))


@router.get("/efforts")
def list_efforts(
    db: Db,
    scope: Admin,
    filters: Chosen,
    paging: Pages,
    activity_id: OptionalId = None,
    flagged: bool | None = None,
) -> PageOut[EffortOut]:
    """On all segments, in order of time."""
    filters = replace(filters, activity_id=activity_id, flagged=flagged)
    return PageOut[EffortOut].of(leaderboards.page(db, scope, filters, paging))


@router.get("/efforts/{effort_id}")
def get_effort(effort_id: Id, db: Db, scope: Caller) -> EffortOut:
    """An athlete can read their own efforts, and others' public ones."""
    return EffortOut.of(leaderboards.get(db, scope, effort_id))
