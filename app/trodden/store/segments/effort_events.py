"""Tells the feed of the efforts on show. Their rows never leave the database."""

from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from trodden.store import events
from trodden.store.postgres.database import Condition, Query, Tx
from trodden.store.segments.efforts import ON_BOARD, efforts
from trodden.store.segments.segments import segments

_c, _other = efforts.c, efforts.alias().c
_WHOLE = sa.func.to_jsonb(efforts.table_valued())
_REFERENCE = sa.func.jsonb_build_object(
    sa.text("'id'"), _c.id, sa.text("'segment_id'"), _c.segment_id
)
_IDS = sa.any_(sa.bindparam("ids", type_=ARRAY(sa.BigInteger)))
_OF_SEGMENT = _c.segment_id == sa.bindparam("segment")
# The feed still has the efforts of a replaced line until `board_switched` has reached them.
_EVER_SHOWN = (segments.c.id == _c.segment_id) & (_c.version <= segments.c.board_version)


def _selected(kind: events.Kind, *which: Condition) -> Query:
    data, known = (_REFERENCE, _EVER_SHOWN) if kind == "effort.deleted" else (_WHOLE, ON_BOARD)
    query = sa.select(sa.literal(kind), _c.athlete, data).join(segments, known)
    return query.where(*which).order_by(_c.start_time)


def _statement(kind: events.Kind, *which: Condition) -> sa.Insert:
    return events.from_query(_selected(kind, *which))


def _fastest_of(rivals: Condition) -> Condition:
    equalled = sa.exists().where(
        _other.segment_id == _c.segment_id,
        _other.version == _c.version,
        _other.id != _c.id,
        _other.elapsed_s <= _c.elapsed_s,
        _other.flag.is_(None),
        rivals,
    )
    return _c.flag.is_(None) & ~equalled


_SAVED = _statement("effort.saved", _c.id == _IDS)
_DELETED = _statement("effort.deleted", _c.id == _IDS)
_NEWS = sa.union_all(
    _selected("effort.saved", _c.id == _IDS),
    _selected("record.personal", _c.id == _IDS, _fastest_of(_other.athlete == _c.athlete)),
    _selected("record.course", _c.id == _IDS, _c.public, _fastest_of(_other.public)),
)
_UPLOADED = events.from_query(_NEWS.subquery().select())
_ACTIVITIES_LEAVING = _statement("effort.deleted", _c.activity_id == _IDS)
_HAS_HEIR = sa.exists().where(_other.id == _c.id, _other.version == segments.c.board_version)
_BOARD_LEAVING = _statement("effort.deleted", _OF_SEGMENT)
_BOARD_SWITCHED = (
    _statement("effort.deleted", _OF_SEGMENT, _c.activity_id == _IDS, ~_HAS_HEIR),
    _statement("effort.saved", _OF_SEGMENT, _c.activity_id == _IDS),
)


def saved(tx: Tx, ids: Sequence[int]) -> None:
    tx.execute(_SAVED, {"ids": ids})


def uploaded(tx: Tx, ids: Sequence[int]) -> None:
    """All as saved, and then those that beat all their athlete's others, or all public others."""
    tx.execute(_UPLOADED, {"ids": ids})


def leaving(tx: Tx, ids: Sequence[int]) -> None:
    tx.execute(_DELETED, {"ids": ids})


def activities_leaving(tx: Tx, activity_ids: Sequence[int]) -> None:
    tx.execute(_ACTIVITIES_LEAVING, {"ids": activity_ids})


def board_leaving(tx: Tx, segment_id: int) -> None:
    tx.execute(_BOARD_LEAVING, {"segment": segment_id})


def board_switched(tx: Tx, segment_id: int, activity_ids: Sequence[int]) -> None:
    """These activities' efforts that the new line has lost, and then those that it has."""
    for statement in _BOARD_SWITCHED:
        tx.execute(statement, {"segment": segment_id, "ids": activity_ids})
