"""People's rulings on efforts, keyed by activity and time so that they outlive the efforts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from trodden.store.postgres import records
from trodden.store.postgres.database import Tx, among, belongs_to, id_column, metadata

rulings = sa.Table(
    "effort_rulings",
    metadata,
    id_column(),
    belongs_to("segment_id", "segments.id", index=True),
    belongs_to("activity_id", "activities.id", index=True),
    sa.Column("start_time_s", sa.Double, nullable=False),
    sa.Column("elapsed_s", sa.Double, nullable=False),
    sa.Column("flag", sa.Text),
    sa.Column("granted", sa.Boolean, nullable=False),
)
_c = rulings.c


@dataclass(frozen=True)
class StoredRuling:
    id: int
    segment_id: int
    activity_id: int
    start_time_s: float
    elapsed_s: float
    flag: str | None
    granted: bool


def on_activities(tx: Tx, activity_ids: Sequence[int]) -> Sequence[StoredRuling]:
    """The oldest first."""
    query = rulings.select().where(among(_c.activity_id, activity_ids))
    return records.fetch(tx, StoredRuling, query.order_by(_c.id))


def activities_granted(tx: Tx, segment_id: int) -> Sequence[int]:
    query = sa.select(_c.activity_id).where(_c.segment_id == segment_id, _c.granted)
    return tx.scalars(query).all()


def add(tx: Tx, values: Mapping[str, Any]) -> None:
    tx.execute(rulings.insert(), values)


def delete(tx: Tx, ids: Sequence[int]) -> None:
    tx.execute(rulings.delete().where(among(_c.id, ids)))
