from typing import Annotated

from fastapi import Query
from pydantic import Field

from trodden.api.http.params import Admin, Db
from trodden.api.http.routing import Router
from trodden.api.http.schemas import MAX_ID, Out
from trodden.domain.events import FeedEvent
from trodden.services import events

router = Router(prefix="/v1/events", tags=["events"])


class FeedOut(Out):
    items: list[FeedEvent]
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
