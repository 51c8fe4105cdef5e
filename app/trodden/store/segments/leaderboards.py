"""Reading efforts: lists and leaderboards. Each is one statement, so it sees one version whole."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import get_args

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, distinct_on

from trodden.domain.access import Scope
from trodden.domain.efforts import Flag
from trodden.store.activities import zones
from trodden.store.activities.activities import during
from trodden.store.postgres import records
from trodden.store.postgres.database import (
    Condition,
    Query,
    Tx,
    among,
    equal_where_given,
    owned,
)
from trodden.store.postgres.paging import Page, Paging, paged
from trodden.store.segments import segments
from trodden.store.segments.efforts import ON_BOARD, StoredEffort, efforts

# What other athletes read in place of the reason that an admin gave.
EXCLUDED = "excluded"

_c, _segment = efforts.c, segments.segments.c
# An activity lists its effort on a new segment at once, ahead of the segment's first leaderboard.
_OF_ACTIVITY = (_segment.id == _c.segment_id) & (
    sa.func.coalesce(_segment.board_version, _segment.version) == _c.version
)


@dataclass(frozen=True)
class ShownEffort(StoredEffort):
    segment_name: str


@dataclass(frozen=True)
class RankedEffort(ShownEffort):
    rank: int


@dataclass(frozen=True)
class Filters:
    segment_id: int | None = None
    activity_id: int | None = None
    athletes: Sequence[str] | None = None
    since: datetime | None = None
    until: datetime | None = None
    flagged: bool | None = None


def _chosen(filters: Filters) -> list[Condition]:
    conditions = [
        *equal_where_given(efforts, segment_id=filters.segment_id, activity_id=filters.activity_id),
        *during(_c.start_time, filters.since, filters.until),
    ]
    if filters.athletes is not None:
        conditions.append(among(_c.athlete, filters.athletes))
    if filters.flagged is not None:
        conditions.append(_c.flag.is_not(None) if filters.flagged else _c.flag.is_(None))
    return conditions


def _shown(scope: Scope, version: Condition) -> Query:
    """Of another's effort, an athlete sees nothing that tells of the rest of the activity."""
    own = owned(_c.athlete, scope)
    automatic = _c.flag.is_(None) | _c.flag.in_(get_args(Flag))
    guarded = {
        # An index counts the fixes back to where the activity began.
        "start_index": sa.case((own, _c.start_index)),
        "end_index": sa.case((own, _c.end_index)),
        "flag": sa.case((own | automatic, _c.flag), else_=EXCLUDED),
    }
    columns = [guarded[c.name].label(c.name) if c.name in guarded else c for c in _c]
    query = sa.select(*columns, _segment.name.label("segment_name"))
    query = query.join_from(efforts, segments.segments, version)
    return query.where(segments.visible(scope), _c.public | own)


def listed(scope: Scope, filters: Filters) -> Query:
    return _shown(scope, ON_BOARD).where(*_chosen(filters))


def get(tx: Tx, scope: Scope, effort_id: int) -> ShownEffort:
    return records.get(
        tx,
        ShownEffort,
        _shown(scope, _OF_ACTIVITY).where(_c.id == effort_id),
        f"effort {effort_id}",
    )


def page(tx: Tx, scope: Scope, filters: Filters, paging: Paging) -> Page[ShownEffort]:
    """In order of time."""
    when = sa.cast(sa.extract("epoch", _c.start_time), sa.Double)
    return paged(tx, ShownEffort, listed(scope, filters), paging, when, _c.id)


@lru_cache
def _of_activities(scope: Scope) -> Query:
    """Every upload needs it, and it takes longer to build than to run."""
    chosen = _c.activity_id == sa.any_(sa.bindparam("ids", type_=ARRAY(sa.BigInteger)))
    return _shown(scope, _OF_ACTIVITY).where(chosen).order_by(_c.start_time, _c.segment_id)


def by_activity(
    tx: Tx, scope: Scope, activity_ids: Sequence[int]
) -> defaultdict[int, list[ShownEffort]]:
    found = defaultdict(list)
    for row in records.fetch(tx, ShownEffort, _of_activities(scope), {"ids": list(activity_ids)}):
        found[row.activity_id].append(row)
    return found


def ranking(tx: Tx, scope: Scope, filters: Filters, paging: Paging) -> Page[RankedEffort]:
    """Each athlete's best public effort. Equal times share a rank, and the earlier is first."""
    bests = (
        listed(scope, filters)
        .where(_c.public, _c.flag.is_(None))
        .ext(distinct_on(_c.athlete))
        .order_by(_c.athlete, _c.elapsed_s, _c.start_time, _c.id)
        .subquery()
    )
    rank = sa.func.rank().over(order_by=bests.c.elapsed_s).label("rank")
    ranked = sa.select(bests, rank).subquery()
    when = sa.cast(sa.extract("epoch", ranked.c.start_time), sa.Double)
    return paged(tx, RankedEffort, sa.select(ranked), paging, ranked.c.elapsed_s, when, ranked.c.id)


def count_hidden(tx: Tx, scope: Scope, filters: Filters) -> int:
    """For an athlete, without others' efforts in their privacy zones."""
    by_athlete = (
        sa.select(_c.athlete, _c.segment_id, _c.version, sa.func.count().label("efforts"))
        .join(segments.segments, ON_BOARD)
        .where(*_chosen(filters), ~_c.public, _c.flag.is_(None))
        .group_by(_c.athlete, _c.segment_id, _c.version)
        .subquery()
    )
    c, v = by_athlete.c, segments.versions.c
    same = (v.segment_id == c.segment_id) & (v.version == c.version)
    query = sa.select(sa.func.sum(c.efforts)).join_from(by_athlete, segments.versions, same)
    countable = owned(c.athlete, scope) | ~zones.touches(c.athlete, v.line)
    return int(tx.scalar(query.where(countable)) or 0)
