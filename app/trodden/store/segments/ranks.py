"""Who stands where on a leaderboard. Read these in one snapshot.

Without dates they come from the standings, and take the same time on a leaderboard of any size.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from trodden.store.activities.activities import during
from trodden.store.postgres import records
from trodden.store.postgres.database import Condition, Query, Tx, among
from trodden.store.postgres.paging import Page, Paging, paged
from trodden.store.segments.counts import total
from trodden.store.segments.efforts import efforts
from trodden.store.segments.leaderboards import Filters, chosen
from trodden.store.segments.segments import Segment
from trodden.store.segments.standings import START_S, faster_than, standings

_e, _s = efforts.c, standings.c
_SEGMENT = sa.bindparam("segment", type_=sa.BigInteger)
_VERSION = sa.bindparam("version", type_=sa.Integer)
_TIMES = (
    sa.func.unnest(sa.bindparam("times", type_=ARRAY(sa.Double)))
    .table_valued(sa.column("elapsed_s", sa.Double), with_ordinality="turn")
    .render_derived()
)
_RANKS = sa.select(1 + faster_than(_SEGMENT, _VERSION, _TIMES.c.elapsed_s)).select_from(_TIMES)
_RANKS = _RANKS.order_by(_TIMES.c.turn)
_OWN = sa.select(_s.hidden, _s.in_zones).where(
    _s.segment_id == _SEGMENT, _s.version == _VERSION, _s.athlete == sa.bindparam("athlete")
)
_HIDDEN = sa.select(
    *(total(each, _SEGMENT, _VERSION).label(each) for each in ("hidden", "in_zones"))
)


@dataclass(frozen=True)
class Best:
    """An athlete's best public effort, by the keys that order a leaderboard."""

    elapsed_s: float
    start_s: float
    id: int


def _board(segment: Segment) -> dict[str, int | None]:
    return {"segment": segment.id, "version": segment.board_version}


def _counting(segment: Segment, filters: Filters) -> list[Condition]:
    on_board = (_e.segment_id == segment.id, _e.version == segment.board_version)
    return [*on_board, _e.flag.is_(None), *chosen(filters)]


def _bests(segment: Segment, filters: Filters) -> Query:
    if filters.since is None and filters.until is None:
        keys = map(records.never_null, (_s.elapsed_s, _s.start_s))
        query = sa.select(*keys, records.never_null(_s.effort_id).label("id"))
        club = [] if filters.athletes is None else [among(_s.athlete, filters.athletes)]
        on_board = (_s.segment_id == segment.id, _s.version == segment.board_version)
        return query.where(*on_board, _s.elapsed_s.is_not(None), *club)
    other = efforts.alias()
    o = other.c
    # A look-up for each effort, in order, until the page is full. With the comparison outside it,
    # the planner would expect hardly any to pass, and so go through them all.
    is_best = (
        sa.select(o.id == _e.id)
        .where(o.athlete == _e.athlete, o.segment_id == _e.segment_id, o.version == _e.version)
        .where(o.public, o.flag.is_(None), *during(o.start_time, filters.since, filters.until))
        .order_by(o.elapsed_s, o.start_time, o.id)
        .limit(1)
        .correlate(efforts)
    )
    query = sa.select(_e.elapsed_s, START_S.label("start_s"), _e.id)
    return query.where(*_counting(segment, filters), _e.public, is_best.scalar_subquery())


def page(
    tx: Tx, segment: Segment, filters: Filters, paging: Paging, around: str | None = None
) -> Page[Best]:
    """With `around`, the first page has that athlete in its middle, or is empty."""
    query = _bests(segment, filters)
    keys = list(query.selected_columns)
    if around is not None and paging.after is None:
        member = filters.athletes is None or around in filters.athletes
        own = records.first(tx, Best, _bests(segment, replace(filters, athletes=[around])))
        if own is None or not member:
            return Page([])
        above = query.where(sa.tuple_(*keys) < _keys(own)).order_by(*map(sa.desc, keys))
        first = [own, *records.fetch(tx, Best, above.limit((paging.limit - 1) // 2))][-1]
        query = query.where(sa.tuple_(*keys) >= _keys(first))
    return paged(tx, Best, query, paging, *keys)


def _keys(best: Best) -> sa.Tuple:
    return sa.tuple_(best.elapsed_s, best.start_s, sa.literal(best.id, sa.BigInteger))


def of_times(tx: Tx, segment: Segment, filters: Filters, times_s: Sequence[float]) -> list[int]:
    """The rank that each time has among those who match the filters."""
    if not times_s:
        return []
    if (filters.since, filters.until, filters.athletes) == (None, None, None):
        return list(tx.scalars(_RANKS, {**_board(segment), "times": list(times_s)}))
    faster = (*_counting(segment, filters), _e.public, _e.elapsed_s < max(times_s))
    bests = sa.select(sa.func.min(_e.elapsed_s).label("best_s")).where(*faster).group_by(_e.athlete)
    edges_s = sorted(set(times_s))
    # How many of the times are no slower than that best.
    bucket = sa.func.width_bucket(bests.subquery().c.best_s, sa.literal(edges_s, ARRAY(sa.Double)))
    buckets = sa.select(bucket.label("bucket")).subquery().c.bucket
    athletes = dict(tx.execute(sa.select(buckets, sa.func.count()).group_by(buckets)).all())
    ahead = list(accumulate(athletes.get(each, 0) for each in range(len(edges_s))))
    return [1 + ahead[bisect_left(edges_s, each)] for each in times_s]


def of_page(tx: Tx, segment: Segment, filters: Filters, times_s: Sequence[float]) -> list[int]:
    """The same for consecutive rows. Only the first time can be shared with an earlier page."""
    first_two = sorted(set(times_s))[:2]
    known = of_times(tx, segment, filters, first_two)
    second = times_s.index(first_two[-1]) if times_s else 0
    starts = (bisect_left(times_s, each) for each in times_s)
    return [known[-1] + start - second if start else known[0] for start in starts]


def count_hidden(tx: Tx, segment: Segment, filters: Filters) -> int:
    """All the private efforts that match, for an admin."""
    if (filters.since, filters.until, filters.athletes) == (None, None, None):
        return int(tx.execute(_HIDDEN, _board(segment)).scalar_one())
    query = sa.select(sa.func.count()).where(*_counting(segment, filters), ~_e.public)
    return tx.execute(query).scalar_one()


def count_hidden_from(tx: Tx, segment: Segment, athlete: str) -> int:
    """An athlete must not learn who went somewhere in private, or when, so no filter applies.

    Others' efforts in their zones are left out. And on a line that an athlete drew, perhaps up
    somebody's drive, only their own count.
    """
    asked = {**_board(segment), "athlete": athlete}
    own, own_in_zones = tx.execute(_OWN, asked).first() or (0, 0)
    if segment.drawn_by_athlete:
        return int(own)
    everybodys = tx.execute(_HIDDEN, asked).one()
    return int(everybodys.hidden - everybodys.in_zones + own_in_zones)
