"""A receipt for each time that an activity's fixes were sent, by an upload or an import.

They tell what an undone import must leave, and which stored files hold a deleted activity.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from trodden.store.files import files
from trodden.store.jobs import jobs
from trodden.store.postgres import records
from trodden.store.postgres.database import Tx, among, belongs_to, id_column, metadata

receipts = sa.Table(
    "activity_receipts",
    metadata,
    id_column(),
    belongs_to("activity_id", "activities.id", index=True),
    # Null for an upload, and for an import that can no longer be undone.
    sa.Column("job_id", sa.ForeignKey(jobs.c.id, ondelete="SET NULL"), index=True),
    # The file that was sent, for as long as something else keeps it stored.
    sa.Column("file_id", sa.ForeignKey(files.c.id, ondelete="SET NULL"), index=True),
    # The times of the first and the last fix. Null without dates, where a copy is always whole.
    sa.Column("first_s", sa.Double),
    sa.Column("last_s", sa.Double),
)
_c = receipts.c
_FIELDS = [column for column in _c if column is not _c.id]
_GIVEN = [sa.cast(sa.bindparam(column.name), column.type) for column in _FIELDS]
_KNOWN = sa.exists().where(
    _c.activity_id == _GIVEN[0], sa.tuple_(*_FIELDS).is_not_distinct_from(sa.tuple_(*_GIVEN))
)
_ADD = receipts.insert().from_select(_FIELDS, sa.select(*_GIVEN).where(~_KNOWN))


@dataclass(frozen=True)
class Receipt:
    activity_id: int
    job_id: int | None
    file_id: int | None
    first_s: float | None
    last_s: float | None


def add(tx: Tx, new: Sequence[Receipt]) -> None:
    """Those that are not there already."""
    if new:
        tx.execute(_ADD, [vars(each) for each in new])


def of_activities(tx: Tx, activity_ids: Sequence[int]) -> Sequence[Receipt]:
    query = sa.select(*_FIELDS).where(among(_c.activity_id, activity_ids))
    return records.fetch(tx, Receipt, query.order_by(_c.id))


def activities_of_import(tx: Tx, job_id: int) -> Sequence[int]:
    query = sa.select(_c.activity_id).distinct().where(_c.job_id == job_id)
    return tx.scalars(query.order_by(_c.activity_id)).all()


def delete(tx: Tx, job_id: int, activity_ids: Sequence[int]) -> None:
    tx.execute(receipts.delete().where(_c.job_id == job_id, among(_c.activity_id, activity_ids)))
