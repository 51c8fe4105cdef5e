from datetime import datetime
from typing import Annotated, Literal

from fastapi import Query
from pydantic import Field

from trodden.api.http.params import Admin, Db
from trodden.api.http.routing import Router
from trodden.api.http.schemas import MAX_ID, Out
from trodden.api.segments.efforts import TimedPassOut
from trodden.domain.access import Visibility
from trodden.domain.track import Sport
from trodden.services import events

router = Router(prefix="/v1/events", tags=["events"])


class _Event(Out):
    position: int
    created_at: datetime


class EffortState(TimedPassOut):
    id: int
    public: bool


class SegmentState(Out):
    id: int
    name: str
    sport: Sport
    version: int
    visibility: Visibility
    external_id: str | None


class Reference(Out):
    id: int
    segment_id: int | None = None


class EffortEvent(_Event):
    kind: Literal["effort.saved", "record.personal", "record.course"]
    data: EffortState


class SegmentEvent(_Event):
    kind: Literal["segment.saved"]
    data: SegmentState


class ReferenceEvent(_Event):
    kind: Literal[
        "activity.saved",
        "activity.deleted",
        "segment.deleted",
        "effort.deleted",
        "repair.accepted",
        "repair.rejected",
    ]
    data: Reference


class FeedOut(Out):
    items: list[Annotated[EffortEvent | SegmentEvent | ReferenceEvent, Field(discriminator="kind")]]
    next: str | None = Field(description="Null once you have caught up.")
    cursor: str = Field(description="Keep this, and pass it as `after` when you poll again.")


@router.get("")
def list_events(
    db: Db,
    _: Admin,
    after: Annotated[
        int | None, Query(ge=0, le=MAX_ID, description="By default, the oldest kept.")
    ] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> FeedOut:
    """What changed, in order. No event ever appears before one that has been read.

    A cursor whose next events have been pruned gets a 410, `cursor_expired`.
    """
    rows, position = events.after(db, after, limit)
    cursor = str(position)
    return FeedOut.of(
        {"items": rows, "next": cursor if len(rows) == limit else None, "cursor": cursor}
    )
