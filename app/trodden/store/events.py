"""The feed of changes.

Transactions commit in any order, so an event's id is no place to resume from. A reader first gives
positions to the committed events that lack one, under a lock, so no event ever appears behind one
that has been read.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from trodden.domain.events import Kind as Kind
from trodden.store import retention
from trodden.store.postgres import locks, records
from trodden.store.postgres.database import Query, Tx, among, created_at_column, id_column, metadata

# Bounds the work of the first reader after a long silence.
NUMBERED_AT_ONCE = 20_000

events = sa.Table(
    "events",
    metadata,
    id_column(),
    sa.Column("position", sa.BigInteger, unique=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("athlete", sa.Text, index=True),
    sa.Column("data", JSONB, nullable=False),
    created_at_column(),
    sa.Index("events_unnumbered_idx", "id", postgresql_where=sa.text("position IS NULL")),
)
positions = sa.Sequence("event_positions", metadata=metadata)
_c = events.c


@dataclass(frozen=True)
class Event:
    position: int
    kind: Kind
    athlete: str | None
    data: dict[str, Any]
    created_at: datetime


def add(tx: Tx, kind: Kind, items: Sequence[tuple[str | None, Mapping[str, Any]]]) -> None:
    """An event for each (athlete, data)."""
    if items:
        rows = [{"kind": kind, "athlete": athlete, "data": data} for athlete, data in items]
        tx.execute(events.insert(), rows)


def from_query(query: Query) -> sa.Insert:
    """The statement that adds an event for each (kind, athlete, data) that the query selects."""
    return events.insert().from_select(["kind", "athlete", "data"], query)


def number(tx: Tx) -> bool:
    """Give positions to the first events that lack one. True if more may be waiting."""
    locks.lock(tx, "events")
    waiting = sa.select(_c.id).where(_c.position.is_(None)).order_by(_c.id).limit(NUMBERED_AT_ONCE)
    # A CTE is worked out once, where the join might run a subquery again for each row.
    numbered = sa.select(waiting.subquery(), positions.next_value().label("position")).cte()
    update = events.update().where(_c.id == numbered.c.id).values(position=numbered.c.position)
    return tx.execute(update).rowcount == NUMBERED_AT_ONCE


def last_position(tx: Tx) -> int:
    return max(tx.scalar(sa.select(sa.func.max(_c.position))) or 0, retention.oldest_cursor(tx))


def after(
    tx: Tx, position: int, limit: int, kinds: Sequence[Kind] | None = None
) -> Sequence[Event]:
    query = sa.select(records.never_null(_c.position), _c.kind, _c.athlete, _c.data, _c.created_at)
    if kinds is not None:
        query = query.where(among(_c.kind, kinds))
    return records.fetch(
        tx, Event, query.where(_c.position > position).order_by(_c.position).limit(limit)
    )


def prune(tx: Tx, age: timedelta, most: int) -> int:
    """Delete the first events, as far as they are that old, and count them."""
    locks.lock(tx, "events")
    first = sa.select(_c.id).order_by(_c.id).limit(most)
    old = events.delete().where(_c.id.in_(first), _c.created_at < sa.func.now() - age)
    if pruned := tx.scalars(old.returning(_c.position)).all():
        # An event with no position yet has been missed by every reader.
        last = (
            tx.execute(sa.select(positions.next_value())).scalar_one()
            if None in pruned
            else max(pruned)
        )
        retention.set_oldest_cursor(tx, max(last, retention.oldest_cursor(tx)))
    return len(pruned)


def forget(tx: Tx, athlete: str, staying_segment_ids: Sequence[int]) -> None:
    """Drop an athlete's events. Deletions, which hold only ids, stay for readers that lag.

    So do the events that made their surviving segments public, which others' efforts follow.
    """
    locks.lock(tx, "events")
    theirs = _c.athlete == athlete
    published = sa.and_(
        _c.kind == "segment.saved",
        _c.data["visibility"].as_string() == "public",
        _c.data["id"].astext.in_([str(each) for each in staying_segment_ids]),
    )
    unnamed = {"athlete": None, "data": _c.data.concat({"external_id": None})}
    tx.execute(events.update().where(theirs, published).values(unnamed))
    tx.execute(events.delete().where(theirs, ~_c.kind.endswith(".deleted")))
    tx.execute(events.update().where(theirs).values(athlete=None))
