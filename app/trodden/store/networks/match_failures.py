"""Why an activity could not be matched to a version of a network."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from trodden.store.networks.networks import is_current
from trodden.store.postgres.database import Tx, among, belongs_to, metadata
from trodden.store.postgres.upserts import upsert

failures = sa.Table(
    "match_failures",
    metadata,
    belongs_to("activity_id", "activities.id", primary_key=True),
    belongs_to("version_id", "network_versions.id", primary_key=True, index=True),
    sa.Column("detail", sa.Text, nullable=False),
)
_c = failures.c


@dataclass(frozen=True)
class MatchFailure:
    activity_id: int
    version_id: int
    detail: str


def add(tx: Tx, failure: MatchFailure) -> None:
    tx.execute(upsert(failures, "activity_id", "version_id"), vars(failure))


def delete(tx: Tx, activity_ids: Sequence[int], version_id: int | None = None) -> None:
    query = failures.delete().where(among(_c.activity_id, activity_ids))
    tx.execute(query if version_id is None else query.where(_c.version_id == version_id))


def details(activity_id: sa.ColumnElement[int]) -> sa.ColumnElement[Any]:
    """An array of why the activity failed on the networks' current versions."""
    query = sa.select(_c.detail).where(_c.activity_id == activity_id, is_current(_c.version_id))
    each = query.distinct().order_by(_c.detail).scalar_subquery()
    return sa.func.array(each, type_=ARRAY(sa.Text))
