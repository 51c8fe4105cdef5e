"""Efforts, which belong to a version of a segment."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from trodden.store.activities import zones
from trodden.store.activities.activities import activities
from trodden.store.postgres import records
from trodden.store.postgres.database import Tx, among, belongs_to, given_rows, metadata
from trodden.store.segments.segments import FrozenSegment, segments, versions

# JavaScript holds whole numbers exactly up to here.
ID_RANGE = 2**53

efforts = sa.Table(
    "efforts",
    metadata,
    sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("version", sa.Integer, primary_key=True),
    belongs_to("segment_id", "segments.id"),
    belongs_to("activity_id", "activities.id", index=True),
    sa.Column("athlete", sa.Text, nullable=False),
    # Its activity is public, and the segment enters none of the athlete's privacy zones.
    sa.Column("public", sa.Boolean, nullable=False),
    sa.Column("start_time", sa.DateTime(timezone=True), nullable=False),
    sa.Column("elapsed_s", sa.Double, nullable=False),
    sa.Column("start_index", sa.Integer, nullable=False),
    sa.Column("end_index", sa.Integer, nullable=False),
    sa.Column("progress", sa.Double, nullable=False),
    sa.Column("jump_quality", sa.Double, nullable=False),
    sa.Column("flag", sa.Text),
    sa.Column("granted", sa.Boolean, nullable=False),
    sa.Index("efforts_board_idx", "segment_id", "version", "elapsed_s"),
    # A segment's efforts lie all over the table, so a season is counted from this index alone.
    sa.Index(
        "efforts_dates_idx",
        *("segment_id", "version", "start_time"),
        postgresql_include=["athlete", "elapsed_s", "public"],
        postgresql_where=sa.text("flag IS NULL"),
    ),
    sa.Index("efforts_history_idx", "athlete", "segment_id", "version", "elapsed_s"),
)
_c = efforts.c

ON_BOARD = (segments.c.id == _c.segment_id) & (segments.c.board_version == _c.version)


@dataclass(frozen=True)
class StoredEffort:
    id: int
    version: int
    segment_id: int
    activity_id: int
    athlete: str
    public: bool
    start_time: datetime
    elapsed_s: float
    # None where it is shown to another athlete.
    start_index: int | None
    end_index: int | None
    progress: float
    jump_quality: float
    flag: str | None
    granted: bool


def _is_public(effort: sa.FromClause) -> sa.ScalarSelect[bool]:
    # Not EXISTS, which PostgreSQL may answer by working it out for every activity and version.
    public = (activities.c.visibility == "public") & ~zones.touches(
        activities.c.athlete, versions.c.line
    )
    return (
        sa.select(public)
        .join_from(activities, versions, sa.true())
        .where(activities.c.id == effort.c.activity_id)
        .where(versions.c.segment_id == effort.c.segment_id, versions.c.version == effort.c.version)
        .correlate(effort)
        .scalar_subquery()
    )


def _adding() -> sa.Insert:
    given = [column for column in _c if column is not _c.public]
    rows = given_rows(given)
    public = _is_public(rows)
    return efforts.insert().from_select([*given, _c.public], sa.select(*rows.c, public))


_ADD = _adding()
_TAKEN = sa.select(_c.id).where(_c.id == sa.any_(sa.bindparam("ids", type_=ARRAY(sa.BigInteger))))


def new_ids(tx: Tx, keys: Sequence[str]) -> list[int]:
    """An unused id for each key, from its hash. A counter's gaps would tell of private efforts."""
    ids = [_hashed(key) for key in keys]
    while True:
        taken, clashed = set(tx.scalars(_TAKEN, {"ids": ids})), False
        for index, each in enumerate(ids):
            if each in taken:
                ids[index], clashed = (each + 1) % ID_RANGE, True
            taken.add(each)
        if not clashed:
            return ids


def _hashed(key: str) -> int:
    return int.from_bytes(hashlib.sha256(key.encode()).digest()) % ID_RANGE


def _entering_zones() -> sa.Select[str, int, int]:
    asked, v = given_rows([_c.athlete, _c.segment_id, _c.version]), versions.c
    same = (v.segment_id == asked.c.segment_id) & (v.version == asked.c.version)
    return sa.select(*asked.c).join(versions, same).where(zones.touches(asked.c.athlete, v.line))


_IN_ZONES = _entering_zones()


def in_zones(tx: Tx, lines: Collection[tuple[str, int, int]]) -> set[tuple[str, int, int]]:
    """Those (athlete, segment id, version) whose line enters one of the athlete's zones."""
    if not lines:
        return set()
    rows = [{"athlete": a, "segment_id": s, "version": v} for a, s, v in lines]
    found = tx.execute(_IN_ZONES, {"rows": rows})
    return {(row.athlete, row.segment_id, row.version) for row in found}


def add(tx: Tx, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        tx.execute(_ADD, {"rows": rows})


def of_activities(
    tx: Tx, activity_ids: Sequence[int], segment_id: int | None = None
) -> Sequence[StoredEffort]:
    """Their efforts on every version, the oldest version first."""
    query = efforts.select().where(among(_c.activity_id, activity_ids)).order_by(_c.version)
    if segment_id is not None:
        query = query.where(_c.segment_id == segment_id)
    return records.fetch(tx, StoredEffort, query)


def of_version(tx: Tx, segment_id: int, version: int) -> Sequence[StoredEffort]:
    query = efforts.select().where(_c.segment_id == segment_id, _c.version == version)
    return records.fetch(tx, StoredEffort, query)


def delete_of_activities(tx: Tx, activity_ids: Sequence[int]) -> None:
    tx.execute(efforts.delete().where(among(_c.activity_id, activity_ids)))


def refresh_public(tx: Tx, athlete: str) -> Sequence[int]:
    """Follow a change of privacy zones, and give the ids of the efforts that it touched."""
    public = _is_public(efforts)
    query = efforts.update().where(_c.athlete == athlete, _c.public != public)
    return tx.scalars(query.values(public=~_c.public).returning(_c.id)).all()


def segment_ids(tx: Tx, activity_ids: Sequence[int]) -> Sequence[int]:
    query = sa.select(_c.segment_id).where(among(_c.activity_id, activity_ids))
    return tx.scalars(query.distinct()).all()


_OF_SEGMENT = _c.segment_id == sa.bindparam("segment")
_ACTIVITY_IDS = sa.select(_c.activity_id).where(_OF_SEGMENT)
_SWITCH = (
    segments.update()
    .where(segments.c.id == sa.bindparam("segment"))
    .values(board_version=segments.c.version, job_id=None)
)
_DELETE_BETWEEN = efforts.delete().where(
    _OF_SEGMENT, _c.version > sa.bindparam("shown"), _c.version < sa.bindparam("newest")
)
_DELETE_REPLACED = efforts.delete().where(
    _OF_SEGMENT,
    _c.activity_id == sa.any_(sa.bindparam("ids", type_=ARRAY(sa.BigInteger))),
    segments.c.id == _c.segment_id,
    _c.version < segments.c.board_version,
)


def activity_ids(tx: Tx, segment_id: int, most: int | None = None) -> list[int]:
    """The activity of each effort on any version of the segment, so some come twice."""
    return list(tx.scalars(_ACTIVITY_IDS.limit(most), {"segment": segment_id}))


def switch_board(tx: Tx, segment: FrozenSegment) -> None:
    """Show the efforts of the newest line, and drop those of lines that were never shown."""
    tx.execute(_SWITCH, {"segment": segment.id})
    if (shown := segment.board_version or 0) + 1 < segment.version:
        versions = {"shown": shown, "newest": segment.version}
        tx.execute(_DELETE_BETWEEN, {"segment": segment.id, **versions})


def delete_replaced(tx: Tx, segment_id: int, activity_ids: Sequence[int]) -> None:
    """These activities' efforts on the lines that the leaderboard has left."""
    tx.execute(_DELETE_REPLACED, {"segment": segment_id, "ids": activity_ids})
