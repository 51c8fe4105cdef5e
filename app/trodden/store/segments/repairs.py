"""Proposed repairs, with their candidates and what became of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, JSON

from trodden.domain.repair import Method, Verdict
from trodden.store.jobs import jobs
from trodden.store.postgres import records
from trodden.store.postgres.database import (
    Tx,
    belongs_to,
    created_at_column,
    equal_where_given,
    id_column,
    metadata,
)
from trodden.store.postgres.paging import Page, Paging, paged
from trodden.store.segments.segments import segments

State = Literal["proposed", "accepted", "rejected"]
BatchAction = Literal["applied", "undone"]

repairs = sa.Table(
    "repairs",
    metadata,
    id_column(),
    belongs_to("segment_id", "segments.id", index=True),
    sa.Column("segment_version", sa.Integer, nullable=False),
    sa.Column("batch_id", sa.ForeignKey(jobs.c.id, ondelete="SET NULL"), index=True),
    sa.Column("state", sa.Text, nullable=False, server_default="proposed"),
    sa.Column("verdict", sa.Text, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("best", sa.Text),
    sa.Column("p_value", sa.Double),
    sa.Column("misfit_m", sa.Double),
    # A hash of the activities that it drew on.
    sa.Column("evidence", sa.LargeBinary, nullable=False),
    # A person, or a batch that applies, has dealt with this evidence.
    sa.Column("settled", sa.Boolean, nullable=False, server_default="false"),
    sa.Column("accepted_method", sa.Text),
    # What its batch did with it. Null where a person accepted it.
    sa.Column("batch_action", sa.Text),
    # The activities of its passes.
    sa.Column("source_ids", ARRAY(sa.BigInteger), nullable=False),
    # The original, the candidates and the passes.
    sa.Column("report", JSON, nullable=False),
    created_at_column(),
    sa.Index("repairs_queue_idx", "state", "verdict", "id"),
    sa.Index("repairs_source_ids_idx", "source_ids", postgresql_using="gin"),
)
_c = repairs.c
_BRIEF = sa.select(*(column for column in _c if column is not _c.report))
_OF_SEGMENT = _BRIEF.where(_c.segment_id == sa.bindparam("segment_id"))
_SEGMENT_NAME = sa.select(segments.c.name).where(segments.c.id == _c.segment_id).scalar_subquery()
_WHOLE = sa.select(repairs, _SEGMENT_NAME.label("segment_name"))


@dataclass(frozen=True)
class BriefProposal:
    """Without the report, which is large."""

    id: int
    segment_id: int
    segment_version: int
    batch_id: int | None
    state: State
    verdict: Verdict
    reason: str
    best: Method | None
    p_value: float | None
    misfit_m: float | None
    evidence: bytes
    settled: bool
    accepted_method: Method | None
    batch_action: BatchAction | None
    source_ids: list[int]
    created_at: datetime


@dataclass(frozen=True)
class Proposal(BriefProposal):
    report: dict[str, Any]
    segment_name: str


@dataclass(frozen=True)
class Filters:
    segment_id: int | None = None
    batch_id: int | None = None
    state: State | None = None
    verdict: Verdict | None = None
    current: bool = False


def add(tx: Tx, values: Mapping[str, Any]) -> int:
    return int(tx.execute(repairs.insert().returning(_c.id), values).scalar_one())


def get(tx: Tx, repair_id: int, *, for_update: bool = False) -> Proposal:
    query = _WHOLE.where(_c.id == repair_id)
    return records.get(
        tx, Proposal, query.with_for_update() if for_update else query, f"repair {repair_id}"
    )


def page(tx: Tx, filters: Filters, paging: Paging, *, newest_first: bool) -> Page[Proposal]:
    plain = dict(vars(filters))
    query = _WHOLE
    if plain.pop("current"):
        later = repairs.alias()
        query = query.where(
            sa.exists().where(
                segments.c.id == _c.segment_id, segments.c.version == _c.segment_version
            ),
            ~sa.exists().where(later.c.segment_id == _c.segment_id, later.c.id > _c.id),
        )
    query = query.where(*equal_where_given(repairs, **plain))
    return paged(tx, Proposal, query, paging, _c.id, descending=newest_first)


def of_segment(tx: Tx, segment_id: int) -> Sequence[BriefProposal]:
    return records.fetch(tx, BriefProposal, _OF_SEGMENT, {"segment_id": segment_id})


def drawing_on(tx: Tx, activity_ids: Sequence[int]) -> Sequence[int]:
    query = sa.select(_c.id).where(_c.source_ids.overlap(list(activity_ids)))
    return tx.scalars(query.order_by(_c.id)).all()


def count_actions(tx: Tx, batch_id: int) -> Counter[str]:
    """How many of a batch's proposals it has `applied`, and how many are `undone` again."""
    acted = (_c.batch_id == batch_id, _c.batch_action.is_not(None))
    query = sa.select(_c.batch_action, sa.func.count()).where(*acted).group_by(_c.batch_action)
    return Counter(dict(tx.execute(query).all()))


def of_batch(tx: Tx, batch_id: int) -> Sequence[BriefProposal]:
    """The worst fit first."""
    query = _BRIEF.where(_c.batch_id == batch_id)
    return records.fetch(tx, BriefProposal, query.order_by(_c.misfit_m.desc().nulls_last(), _c.id))


def update(tx: Tx, repair_id: int, **values: Any) -> None:
    tx.execute(repairs.update().where(_c.id == repair_id).values(values))


def settle_batch(tx: Tx, batch_id: int) -> None:
    tx.execute(repairs.update().where(_c.batch_id == batch_id).values(settled=True))


def delete(tx: Tx, repair_id: int) -> None:
    tx.execute(repairs.delete().where(_c.id == repair_id))
