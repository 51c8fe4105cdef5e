"""What routes ask for: the database, the caller, and the parameters that many of them share."""

import math
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Annotated, Literal

from fastapi import Depends, Path, Query, Request
from fastapi.security import HTTPBearer
from pydantic import TypeAdapter, ValidationError

from trodden.api.http.schemas import MAX_ID, Text
from trodden.domain.access import Scope
from trodden.domain.errors import Forbidden, InvalidInput
from trodden.formats.times import zone_named
from trodden.store.postgres.database import Database
from trodden.store.postgres.geometry import Box
from trodden.store.postgres.paging import Paging

_DATETIME = TypeAdapter(datetime)


async def _database(request: Request) -> Database:
    db: Database = request.app.state.db
    return db


class _Caller(HTTPBearer):
    """The middleware has checked the token. As a scheme, this also puts it in OpenAPI."""

    async def __call__(self, request: Request) -> Scope:  # type: ignore[override]
        scope: Scope = request.state.scope
        return scope


class _Admin(_Caller):
    async def __call__(self, request: Request) -> Scope:  # type: ignore[override]
        scope = await super().__call__(request)
        if not scope.is_admin:
            raise Forbidden("This needs an admin's token.")
        return scope


Db = Annotated[Database, Depends(_database)]
# Each route takes one of these two. `Caller` opens it to athletes, and must be passed to the store.
Caller = Annotated[Scope, Depends(_Caller(scheme_name="AnyToken"))]
Admin = Annotated[Scope, Depends(_Admin(scheme_name="AdminToken"))]

Id = Annotated[int, Path(ge=0, le=MAX_ID)]
QueryId = Annotated[int, Query(ge=0, le=MAX_ID)]
OptionalId = Annotated[int | None, Query(ge=0, le=MAX_ID)]


async def _athlete(athlete: Annotated[Text, Path()], scope: Caller) -> str:
    scope.must_reach(athlete)
    return athlete


# For a path with `{athlete:path}`, since the string may hold a slash.
Athlete = Annotated[str, Depends(_athlete)]


async def _paging(
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    after: Annotated[Text | None, Query(description="The `next` of the page before.")] = None,
) -> Paging:
    return Paging(limit, after)


async def _newest_first(order: Literal["oldest", "newest"] = "oldest") -> bool:
    return order == "newest"


Pages = Annotated[Paging, Depends(_paging)]
NewestFirst = Annotated[bool, Depends(_newest_first)]


def checked_box(edges: str | list[float]) -> Box:
    try:
        box = Box(*map(float, edges.split(",") if isinstance(edges, str) else edges))
    except (TypeError, ValueError):
        box = Box(*[math.nan] * 4)
    if not (abs(box.west) <= 180 and abs(box.east) <= 180 and -90 <= box.south <= box.north <= 90):
        raise InvalidInput("`bbox` must be west,south,east,north in degrees.", "invalid_request")
    return box


async def _bbox(
    bbox: Annotated[str | None, Query(description="west,south,east,north in degrees.")] = None,
) -> Box | None:
    return None if bbox is None else checked_box(bbox)


Bbox = Annotated[Box | None, Depends(_bbox)]


@dataclass(frozen=True)
class Period:
    """From `since` up to, but not including, `until`."""

    since: datetime | None
    until: datetime | None
    zone: tzinfo

    @property
    def days(self) -> tuple[date | None, date | None]:
        """The first and the last day that it touches, in its zone."""

        def day(moment: datetime, back: timedelta = timedelta()) -> date:
            # In the calendar's first and last year, a step may lead out of it.
            inside = date.min.year < moment.year < date.max.year
            return ((moment - back).astimezone(self.zone) if inside else moment).date()

        since, until = self.since, self.until
        return day(since) if since else None, day(until, timedelta.resolution) if until else None


async def _period(
    since: Annotated[str | None, Query(description="A date or an RFC 3339 time.")] = None,
    until: Annotated[str | None, Query(description="A date includes its whole day.")] = None,
    timezone: Annotated[Text, Query(description="The IANA zone of bare dates and hours.")] = "UTC",
) -> Period:
    zone = zone_named(timezone) or UTC
    return Period(_moment("since", since, zone, 0), _moment("until", until, zone, 1), zone)


def _moment(name: str, text: str | None, zone: tzinfo, days_on: int) -> datetime | None:
    if text is None:
        return None
    try:
        if len(text) <= len("2024-05-01"):
            moment = datetime.combine(date.fromisoformat(text) + timedelta(days_on), time())
        else:
            moment = _DATETIME.validate_python(text)
        return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
    except (ValidationError, ValueError, OverflowError):
        raise InvalidInput(
            f"`{name}` must be such as 2024-05-01 or 2024-05-01T08:00:00Z.", "invalid_request"
        ) from None


Dates = Annotated[Period, Depends(_period)]
