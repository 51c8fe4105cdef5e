"""People's rulings on efforts, keyed by activity and time so that they outlive the efforts.

A flag also outlives its activity. It then has no `activity_id`, and holds for whatever the athlete
sends for that time.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from trodden.store.activities.activities import activities
from trodden.store.postgres import records
from trodden.store.postgres.database import Tx, among, belongs_to, id_column, metadata

rulings = sa.Table(
    "effort_rulings",
    metadata,
    id_column(),
    belongs_to("segment_id", "segments.id", index=True),
    sa.Column("activity_id", sa.ForeignKey(activities.c.id, ondelete="SET NULL"), index=True),
    sa.Column("athlete", sa.Text, nullable=False, index=True),
    sa.Column("start_time_s", sa.Double, nullable=False),
    sa.Column("elapsed_s", sa.Double, nullable=False),
    sa.Column("flag", sa.Text),
    sa.Column("granted", sa.Boolean, nullable=False),
)
_c, _activity = rulings.c, activities.c
_OUTLIVED = (
    _c.activity_id.is_(None)
    & (_c.athlete == _activity.athlete)
    & (_c.start_time_s <= _activity.last_fix_s)
    & (_c.start_time_s + _c.elapsed_s >= _activity.first_fix_s)
)
_ON_ACTIVITIES = (
    sa.select(_c.id, _c.segment_id, _c.start_time_s, _c.elapsed_s, _c.flag, _c.granted)
    .add_columns(_activity.id.label("activity_id"))
    .join_from(activities, rulings, (_c.activity_id == _activity.id) | _OUTLIVED)
    .where(_activity.id == sa.any_(sa.bindparam("ids", type_=ARRAY(sa.BigInteger))))
    .order_by(_c.id)
)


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
    return records.fetch(tx, StoredRuling, _ON_ACTIVITIES, {"ids": list(activity_ids)})


def activities_granted(tx: Tx, segment_id: int) -> Sequence[int]:
    query = sa.select(_c.activity_id).where(_c.segment_id == segment_id, _c.granted)
    return tx.scalars(query).all()


def add(tx: Tx, values: Mapping[str, Any]) -> None:
    tx.execute(rulings.insert(), values)


def delete(tx: Tx, ids: Sequence[int]) -> None:
    tx.execute(rulings.delete().where(among(_c.id, ids)))


def keep_only_flags(tx: Tx, activity_ids: Sequence[int]) -> None:
    """For activities that are about to be deleted."""
    theirs = among(_c.activity_id, activity_ids)
    tx.execute(rulings.delete().where(theirs, _c.flag.is_(None)))
    tx.execute(rulings.update().where(theirs).values(granted=False))
