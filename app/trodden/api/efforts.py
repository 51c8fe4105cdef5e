from dataclasses import replace
from datetime import datetime
from typing import Annotated

from fastapi import Depends, Query
from pydantic import Field

from trodden.api.overload import HEAVY
from trodden.api.params import Admin, Athlete, Caller, Dates, Db, Id, OptionalId, Pages, QueryId
from trodden.api.routing import Router
from trodden.api.schemas import BodyId, In, Index, Out, PageOut, Text
from trodden.services import explanations, leaderboards
from trodden.store.leaderboards import Filters

router = Router(prefix="/v1", tags=["efforts"])

MAX_ATHLETES = 10_000


class TimedPassOut(Out):
    segment_id: int
    activity_id: int
    athlete: str
    start_time: datetime
    elapsed_s: float
    start_index: int
    end_index: int
    progress: float = Field(description="The share of the segment that it went through.")
    jump_quality: float = Field(description="Falls from 1 as it leaves the segment and returns.")
    flag: str | None = Field(description="Why it is kept off the leaderboard.")


class EffortOut(TimedPassOut):
    id: int
    segment_name: str
    public: bool = Field(description="Whether other athletes see it.")
    granted: bool = Field(description="Whether it counts only because an admin said so.")


class RankedOut(EffortOut):
    rank: int


class LeaderboardOut(PageOut[RankedOut]):
    hidden: int = Field(description="How many private efforts are left out.")
    segment_version: int | None = Field(description="The line on which these were timed.")


class PreviewOut(Out):
    kept: int
    won: list[TimedPassOut]
    lost: list[TimedPassOut]


class ExplanationOut(Out):
    segment_id: int
    segment_name: str
    matched: bool
    reason: str
    detail: str
    progress: float
    along_m: float | None = Field(description="Where on the segment it went wrong.")
    lon: float | None
    lat: float | None
    track_index: int | None
    offset_m: float | None


class ClubIn(In):
    athletes: list[Text] = Field(max_length=MAX_ATHLETES)


class FlagIn(In):
    flag: Text | None = Field(description="A reason excludes the effort; null lets it count.")


class GrantIn(In):
    activity_id: BodyId
    start_index: Index
    end_index: Index


async def _filters(
    dates: Dates,
    athlete: Text | None = None,
    athletes: Annotated[list[Text] | None, Query(description="Repeat it for each.")] = None,
) -> Filters:
    named = [*(athletes or []), *([athlete] if athlete else [])]
    return Filters(athletes=named or None, since=dates.since, until=dates.until)


Chosen = Annotated[Filters, Depends(_filters)]


@router.get("/segments/{segment_id}/leaderboard")
def get_leaderboard(
    segment_id: Id, db: Db, scope: Caller, filters: Chosen, paging: Pages
) -> LeaderboardOut:
    """Each athlete's best public effort. Equal times share a rank."""
    filters = replace(filters, segment_id=segment_id)
    return LeaderboardOut.of(leaderboards.leaderboard(db, scope, segment_id, filters, paging))


@router.post("/segments/{segment_id}/leaderboard")
def get_club_leaderboard(
    segment_id: Id, club: ClubIn, db: Db, scope: Caller, dates: Dates, paging: Pages
) -> LeaderboardOut:
    """The same, among more athletes than fit in a URL. Stores nothing."""
    filters = Filters(segment_id, athletes=club.athletes, since=dates.since, until=dates.until)
    return LeaderboardOut.of(leaderboards.leaderboard(db, scope, segment_id, filters, paging))


@router.get("/segments/{segment_id}/efforts")
def list_segment_efforts(
    segment_id: Id,
    db: Db,
    scope: Caller,
    filters: Chosen,
    paging: Pages,
    flagged: bool | None = None,
) -> PageOut[EffortOut]:
    """In order of time."""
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
    return EffortOut.of(leaderboards.get(db, scope, effort_id))


@router.patch("/efforts/{effort_id}")
def flag_effort(effort_id: Id, body: FlagIn, db: Db, _: Admin) -> EffortOut:
    """Exclude an effort, or overrule its flag. The ruling survives matching again."""
    return EffortOut.of(leaderboards.set_flag(db, effort_id, body.flag))


@router.post("/segments/{segment_id}/efforts", status_code=201)
def grant_effort(segment_id: Id, body: GrantIn, db: Db, _: Admin) -> EffortOut:
    """Count a stretch of an activity that did not match. The grant survives matching again."""
    granted = leaderboards.grant(db, segment_id, body.activity_id, body.start_index, body.end_index)
    return EffortOut.of(granted)


@router.delete("/efforts/{effort_id}/ruling", status_code=204)
def withdraw_ruling(effort_id: Id, db: Db, _: Admin) -> None:
    """Take back a flag, an overruling or a grant."""
    leaderboards.withdraw_ruling(db, effort_id)


@router.get("/segments/{segment_id}/explain", dependencies=HEAVY)
def explain_match(segment_id: Id, activity_id: QueryId, db: Db, scope: Caller) -> ExplanationOut:
    """Why the activity matched, or where and why it did not."""
    return ExplanationOut.of(explanations.explain(db, scope, segment_id, activity_id))


@router.get("/activities/{activity_id}/near-misses", dependencies=HEAVY)
def list_near_misses(activity_id: Id, db: Db, scope: Caller) -> PageOut[ExplanationOut]:
    """The segments that it followed some way but has no effort on, the nearest first."""
    misses = explanations.near_misses(db, scope, activity_id)
    return PageOut(items=[ExplanationOut.of(miss) for miss in misses], next=None)
