"""Each athlete's best on each leaderboard, kept so that no reader goes through all its efforts.

A standing follows from the athlete's unflagged efforts on one version: the one on show, or the one
being matched. Whoever changes those has locked the athlete, and calls `refresh` before committing.
Only the job that matches a new line does not; it refreshes its athletes before it switches.
"""

from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, array, insert

from trodden.store.activities import zones
from trodden.store.postgres.database import Condition, Query, Tx, among, belongs_to, metadata
from trodden.store.postgres.locks import AthleteTx
from trodden.store.segments.counts import BANDS_PER_E, SUMS, band_of, counts, total
from trodden.store.segments.efforts import efforts
from trodden.store.segments.segments import FrozenSegment, Segment, segments, versions

FOLDED_AT_ONCE = 500

standings = sa.Table(
    "standings",
    metadata,
    sa.Column("athlete", sa.Text, primary_key=True),
    belongs_to("segment_id", "segments.id", primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True),
    # Their personal record, which may be private.
    sa.Column("record_id", sa.BigInteger, nullable=False),
    # Their best public effort, if they have one.
    sa.Column("elapsed_s", sa.Double),
    sa.Column("start_s", sa.Double),
    sa.Column("effort_id", sa.BigInteger),
    *(sa.Column(name, sa.Integer, nullable=False) for name in SUMS[1:]),
    sa.Index("standings_board_idx", "segment_id", "version", "elapsed_s", "start_s", "effort_id"),
)
_c, _e, fn = standings.c, efforts.c, sa.func
START_S = sa.cast(sa.extract("epoch", _e.start_time), sa.Double)


def _is_asked(table: sa.Table, asked: sa.FromClause) -> Condition:
    """Adding 0 keeps a planner with no statistics from reading a whole leaderboard for each."""
    c, a = table.c, asked.c
    return (c.athlete == a.athlete) & (c.segment_id == a.segment_id) & (c.version + 0 == a.version)


def _worked_out(asked: sa.FromClause) -> Query:
    # The least of these is the fastest, and then the earliest. A double holds any id exactly.
    order = array([_e.elapsed_s, START_S, sa.cast(_e.id, sa.Double)])
    leaving = sa.bindparam("leaving", type_=ARRAY(sa.BigInteger))
    found = (
        sa.select(
            fn.min(order).label("record"),
            sa.type_coerce(fn.min(order).filter(_e.public), ARRAY(sa.Double)).label("best"),
            fn.count().filter(_e.public).label("efforts"),
            fn.count().filter(~_e.public).label("hidden"),
        )
        .where(_is_asked(efforts, asked), _e.activity_id != sa.all_(leaving))
        # Not IS NULL, which would offer it the index by date.
        .where(fn.num_nulls(_e.flag) > 0)
        .correlate_except(efforts)
        .lateral()
    )
    v, f = versions.c, found.c
    in_zone = sa.select(zones.touches(asked.c.athlete, v.line)).select_from(versions)
    in_zone = in_zone.where(v.segment_id == asked.c.segment_id, v.version == asked.c.version)
    hides = (f.hidden > 0) & in_zone.correlate_except(versions).scalar_subquery()
    return (
        sa.select(
            *asked.c,
            sa.cast(f.record[3], sa.BigInteger).label("record_id"),
            f.best[1].label("elapsed_s"),
            f.best[2].label("start_s"),
            sa.cast(f.best[3], sa.BigInteger).label("effort_id"),
            f.efforts,
            f.hidden,
            sa.case((hides, f.hidden), else_=0).label("in_zones"),
        )
        .join_from(asked, found, sa.true())
        .where(f.record.is_not(None))
    )


def _signed(rows: sa.FromClause, sign: int) -> Query:
    """What these standings add to their leaderboards' counts."""
    c = rows.c
    sums = (sa.cast(c.effort_id.is_not(None), sa.Integer), c.efforts, c.hidden, c.in_zones)
    band = fn.coalesce(band_of(c.elapsed_s), 0).label("band")
    signed = ((sign * each).label(name) for name, each in zip(SUMS, sums, strict=True))
    return sa.select(c.segment_id, c.version, band, *signed)


def _summed(rows: sa.FromClause) -> Query:
    keys = (rows.c.segment_id, rows.c.version, rows.c.band)
    sums = [fn.sum(rows.c[name]) for name in SUMS]
    return sa.select(*keys, *sums).group_by(*keys).having(sa.or_(*(each != 0 for each in sums)))


def _refreshing() -> sa.Insert:
    """One statement, all of whose parts see the standings as they were before it."""
    given = fn.unnest(
        sa.bindparam("athletes", type_=ARRAY(sa.Text)),
        sa.bindparam("segments", type_=ARRAY(sa.BigInteger)),
    )
    pairs = given.table_valued("athlete", "segment_id").render_derived()
    live = fn.unnest(array([segments.c.version, segments.c.board_version])).label("version")
    its = sa.select(pairs, live).join_from(pairs, segments, segments.c.id == pairs.c.segment_id)
    asked = its.distinct().cte("asked")
    fresh = _worked_out(asked).cte("fresh")
    # OFFSET 0 keeps it a look-up by key, whatever the planner believes about the table.
    stored = (
        standings.select().where(_is_asked(standings, asked)).correlate(asked).offset(0).lateral()
    )
    old = sa.select(stored).join_from(asked, stored, sa.true()).cte("earlier")
    lost = sa.except_(*(sa.select(*each.c[:3]) for each in (old, fresh)))
    dropping = standings.delete().where(sa.tuple_(*standings.primary_key).in_(lost))
    writing = insert(standings).from_select(_c.keys(), sa.except_(fresh.select(), old.select()))
    writing = writing.on_conflict_do_update(
        index_elements=standings.primary_key,
        set_={c.name: writing.excluded[c.name] for c in _c if not c.primary_key},
    )
    changes = sa.union_all(_signed(fresh, 1), _signed(old, -1)).subquery()
    counting = counts.insert().from_select(
        ["segment_id", "version", "band", *SUMS], _summed(changes)
    )
    return counting.add_cte(dropping.cte("dropping"), writing.cte("writing"))


_REFRESH = _refreshing()
_SEGMENT = sa.bindparam("segment", type_=sa.BigInteger)
_ATHLETES = sa.select(_e.athlete).distinct()
_ATHLETES = _ATHLETES.where(_e.segment_id == _SEGMENT, _e.version == sa.bindparam("version"))
_FOLDED = (segments.c.id, segments.c.board_version, counts.c.folded)
_SHOW_TOTALS = segments.update().values(
    effort_count=total("efforts", *_FOLDED), athlete_count=total("athletes", *_FOLDED)
)


def _replaced(table: sa.Table) -> sa.Delete:
    shown = sa.select(segments.c.board_version).where(segments.c.id == _SEGMENT).scalar_subquery()
    return table.delete().where(table.c.segment_id == _SEGMENT, table.c.version < shown)


_SWITCH = _SHOW_TOTALS.where(segments.c.id == _SEGMENT).add_cte(_replaced(counts).cte())
_DELETE_REPLACED = _replaced(standings)


def refresh(tx: AthleteTx, pairs: Collection[tuple[str, int]], leaving: Sequence[int] = ()) -> None:
    """Of each (athlete, segment id), without the activities that are `leaving`."""
    _refresh(tx, pairs, leaving)


def refresh_athlete(tx: AthleteTx, athlete: str) -> None:
    theirs = tx.scalars(sa.select(_c.segment_id).where(_c.athlete == athlete))
    _refresh(tx, [(athlete, segment_id) for segment_id in theirs])


def athletes_on(tx: Tx, segment_id: int, version: int) -> Sequence[str]:
    return tx.scalars(_ATHLETES, {"segment": segment_id, "version": version}).all()


def switch(tx: Tx, segment: FrozenSegment, behind: Collection[str]) -> None:
    """Once another version is on show. Those `behind` have yet to be refreshed on it."""
    _refresh(tx, [(athlete, segment.id) for athlete in behind])
    tx.execute(_SWITCH, {"segment": segment.id})


def delete_replaced(tx: Tx, segment_id: int) -> None:
    """Those on the lines that the leaderboard has left, which nobody reads or writes."""
    tx.execute(_DELETE_REPLACED, {"segment": segment_id})


def _refresh(tx: Tx, pairs: Collection[tuple[str, int]], leaving: Sequence[int] = ()) -> None:
    if pairs:
        athletes, segment_ids = map(list, zip(*set(pairs), strict=True))
        tx.execute(_REFRESH, {"athletes": athletes, "segments": segment_ids, "leaving": [*leaving]})


def record_ids(tx: Tx, athlete: str, segment: Segment) -> Sequence[int]:
    """That of the athlete's personal record, if they have one."""
    theirs = (
        _c.athlete == athlete,
        _c.segment_id == segment.id,
        _c.version == segment.board_version,
    )
    return tx.scalars(sa.select(_c.record_id).where(*theirs)).all()


def faster_than(
    segment_id: Any, version: Any, elapsed_s: sa.ColumnElement[Any]
) -> sa.ColumnElement[int]:
    """How many athletes on the leaderboard are."""
    band, rival = band_of(elapsed_s), standings.alias()
    # A little below the band's edge, so that `band_of` alone says who is in it.
    edge_s = fn.exp((sa.cast(band, sa.Double) - 0.001) * (1 / BANDS_PER_E)) - 1
    in_band = sa.select(fn.count()).where(
        rival.c.segment_id == segment_id,
        rival.c.version == version,
        rival.c.elapsed_s >= edge_s,
        rival.c.elapsed_s < elapsed_s,
        band_of(rival.c.elapsed_s) == band,
    )
    before = total("athletes", segment_id, version, counts.c.band < band)
    return before + in_band.correlate_except(rival).scalar_subquery()


_UNFOLDED = (
    sa.select(segments.c.id)
    .where(
        segments.c.id
        == sa.any_(
            fn.array(sa.select(counts.c.segment_id).where(~counts.c.folded).scalar_subquery())
        )
    )
    .limit(FOLDED_AT_ONCE)
    .with_for_update(key_share=True, skip_locked=True)
)


def fold_counts(tx: Tx) -> bool:
    """True if more may be waiting. It passes over segments that are locked, so it never waits."""
    if ids := tx.scalars(_UNFOLDED).all():
        c = counts.c
        touched = sa.select(c.segment_id, c.band).where(among(c.segment_id, ids), ~c.folded)
        in_touched = sa.tuple_(c.segment_id, c.band).in_(touched.correlate(None))
        moved = counts.delete().where(among(c.segment_id, ids), in_touched).returning(counts).cte()
        rows = _summed(moved).add_columns(sa.true())
        tx.execute(counts.insert().from_select(c.keys(), rows))
        tx.execute(_SHOW_TOTALS.where(among(segments.c.id, ids)))
    return len(ids) == FOLDED_AT_ONCE
