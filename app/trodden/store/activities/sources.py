"""The activities that lines are drawn from, and whether enough of them still back a stored line."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from trodden.domain.access import MIN_ATHLETES_AVERAGED, Scope
from trodden.domain.track import UNTRAVELLED_SPORTS, Sport
from trodden.store.activities import zones
from trodden.store.activities.activities import Filters, activities, chosen, pieces
from trodden.store.postgres import records
from trodden.store.postgres.database import Condition, Tx, among

_a = activities.c


@dataclass(frozen=True)
class SourceActivity:
    id: int
    athlete: str
    sport: Sport
    distance_m: float


def source_columns() -> list[sa.Column[Any]]:
    """Activities that follow a table's `line`, and the revision of each that was read."""
    return [
        sa.Column("source_ids", ARRAY(sa.BigInteger), nullable=False, server_default="{}"),
        sa.Column("source_revisions", ARRAY(sa.Integer), nullable=False, server_default="{}"),
    ]


def travelled(
    tx: Tx, filters: Filters, most: int, *, newest_first: bool = False
) -> Sequence[SourceActivity]:
    """The activities with times and places, in an order that depends on their content alone."""
    query = sa.select(_a.id, _a.athlete, _a.sport, _a.distance_m).where(
        *chosen(Scope(filters.athlete), filters),
        _a.start_time.is_not(None),
        _a.sport.not_in(UNTRAVELLED_SPORTS),
        sa.exists().where(pieces.c.activity_id == _a.id),
    )
    query = query.order_by(_a.start_time.desc()) if newest_first else query
    return records.fetch(tx, SourceActivity, query.order_by(_a.digest, _a.athlete).limit(most))


def is_backed(table: sa.Table, min_public_athletes: int, leaving: Sequence[int] = ()) -> Condition:
    """Whether enough athletes have a source that is unchanged, and no zone on the row's line.

    `min_public_athletes` are enough only where no source is private.
    """
    c = table.c
    is_source = _a.id == sa.any_(c.source_ids)
    any_private = sa.exists().where(is_source, _a.visibility != "public").correlate(table)
    athletes = sa.select(sa.func.count(_a.athlete.distinct())).where(
        is_source,
        ~among(_a.id, leaving),
        _a.revision == c.source_revisions[sa.func.array_position(c.source_ids, _a.id)],
        ~zones.touches(_a.athlete, c.line),
    )
    needed = sa.case((any_private, MIN_ATHLETES_AVERAGED), else_=min_public_athletes)
    return athletes.correlate(table).scalar_subquery() >= needed


def hold(tx: Tx, activity_ids: Sequence[int]) -> Sequence[int]:
    """Those that still exist. Nobody can delete them until the transaction ends."""
    query = sa.select(_a.id).where(among(_a.id, activity_ids)).order_by(_a.id)
    return tx.scalars(query.with_for_update(read=True)).all()
