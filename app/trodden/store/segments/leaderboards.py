"""Reading efforts. Each list is one statement, so it sees one version whole."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import get_args

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from trodden.domain.access import ADMIN, Scope
from trodden.domain.efforts import Flag
from trodden.domain.track import Sport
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
from trodden.store.segments.standings import START_S, faster_than, standings

# What other athletes read in place of the reason that an admin gave.
EXCLUDED = "excluded"

_c, _segment, _standing = efforts.c, segments.segments.c, standings.c
_IDS = sa.any_(sa.bindparam("ids", type_=ARRAY(sa.BigInteger)))
# An activity lists its effort on a new segment at once, ahead of the segment's first leaderboard.
_OF_ACTIVITY = (_segment.id == _c.segment_id) & (
    sa.func.coalesce(_segment.board_version, _segment.version) == _c.version
)


@dataclass(frozen=True)
class ShownEffort(StoredEffort):
    segment_name: str


@dataclass(frozen=True)
class PlacedEffort(ShownEffort):
    # The place of its time among the other athletes on the leaderboard, even if it is private.
    rank: int | None
    personal_record: bool
    course_record: bool


@dataclass(frozen=True)
class Filters:
    segment_id: int | None = None
    activity_id: int | None = None
    athletes: Sequence[str] | None = None
    since: datetime | None = None
    until: datetime | None = None
    flagged: bool | None = None


def chosen(filters: Filters) -> list[Condition]:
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
    return _shown(scope, ON_BOARD).where(*chosen(filters))


def get(tx: Tx, scope: Scope, effort_id: int) -> ShownEffort:
    return records.get(
        tx,
        ShownEffort,
        _shown(scope, _OF_ACTIVITY).where(_c.id == effort_id),
        f"effort {effort_id}",
    )


def page(tx: Tx, scope: Scope, filters: Filters, paging: Paging) -> Page[ShownEffort]:
    """In order of time."""
    return paged(tx, ShownEffort, listed(scope, filters), paging, START_S, _c.id)


@lru_cache
def _placed(scope: Scope) -> Query:
    theirs = (_standing.segment_id == _c.segment_id) & (_standing.athlete == _c.athlete)
    theirs &= _standing.version == _segment.board_version
    ahead = faster_than(_c.segment_id, _c.version, _c.elapsed_s)
    own_ahead = sa.case((_standing.elapsed_s < _c.elapsed_s, 1), else_=0)
    counts = _c.flag.is_(None) & _segment.board_version.is_not(None)
    return (
        _shown(scope, _OF_ACTIVITY)
        .outerjoin(standings, theirs)
        .add_columns(
            sa.case((counts, 1 + ahead - own_ahead)).label("rank"),
            _standing.record_id.is_not_distinct_from(_c.id).label("personal_record"),
            sa.case((_standing.effort_id == _c.id, ahead == 0), else_=False).label("course_record"),
        )
    )


# One for all callers, since every upload needs it and it takes longer to build than to run.
_OF_ACTIVITIES = _placed(ADMIN).where(_c.activity_id == _IDS).order_by(_c.start_time, _c.segment_id)
_CALLER = sa.bindparam("caller", type_=sa.Text)
_OF_OWN_ACTIVITIES = _OF_ACTIVITIES.where(_c.athlete == _CALLER, segments.visible_to(_CALLER))


def by_activity(
    tx: Tx, scope: Scope, activity_ids: Sequence[int]
) -> defaultdict[int, list[PlacedEffort]]:
    """An athlete gets only those of their own activities."""
    query, found = _OF_ACTIVITIES if scope.is_admin else _OF_OWN_ACTIVITIES, defaultdict(list)
    asked = {"ids": list(activity_ids), "caller": scope.athlete}
    for row in records.fetch(tx, PlacedEffort, query, asked):
        found[row.activity_id].append(row)
    return found


def by_ids(tx: Tx, scope: Scope, ids: Sequence[int]) -> list[ShownEffort]:
    """Efforts on show, in the order given."""
    found = records.fetch(tx, ShownEffort, _of_ids(scope), {"ids": list(ids)})
    by_id = {each.id: each for each in found}
    return [by_id[each] for each in ids]


@lru_cache
def _of_ids(scope: Scope) -> Query:
    return _shown(scope, ON_BOARD).where(_c.id == _IDS)


def personal_records(
    tx: Tx, scope: Scope, athlete: str, sport: Sport | None, paging: Paging
) -> Page[PlacedEffort]:
    """In order of segment."""
    theirs = (_standing.athlete == athlete, _standing.record_id == _c.id)
    query = _placed(scope).where(*theirs, *equal_where_given(segments.segments, sport=sport))
    return paged(tx, PlacedEffort, query, paging, _standing.segment_id)
