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

    | `kind` | `data` is |
    |---|---|
    | `effort.saved` | The whole effort. It replaces any that you hold with its `id` |
    | `effort.deleted` | `{id, segment_id}`. It may name an effort that you never saw |
    | `record.personal` | An uploaded effort that beats all its athlete's others |
    | `record.course` | An uploaded effort that beats all public others |
    | `segment.saved` | The segment, without its line |
    | `activity.saved`, `activity.deleted`, `segment.deleted` | `{id}` |
    | `repair.accepted`, `repair.rejected` | `{id, segment_id}` |

    A cursor whose next events have been pruned gets a 410, `cursor_expired`. So does `after=0`,
    once anything has been pruned.
    """
    rows, position = events.after(db, after, limit)
    cursor = str(position)
    return FeedOut.of(
        {"items": rows, "next": cursor if len(rows) == limit else None, "cursor": cursor}
    )
