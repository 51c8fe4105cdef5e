"""All that is one athlete's, found from the schema, so that no feature's table can be forgotten.

A row is theirs if its `athlete` column names them, or if it belongs to an activity of theirs.
An admin's job goes with them if it is about them.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB, insert

from trodden.domain.access import Scope
from trodden.domain.errors import NotFound
from trodden.store.activities.activities import activities, pieces
from trodden.store.activities.receipts import receipts
from trodden.store.activities.zones import zones
from trodden.store.events import events
from trodden.store.heat import sums, traces
from trodden.store.jobs import jobs
from trodden.store.postgres import records
from trodden.store.postgres.database import Condition, Tx, belongs_to, holds_text, metadata
from trodden.store.postgres.geometry import Shape
from trodden.store.postgres.paging import Page, Paging
from trodden.store.segments.efforts import efforts
from trodden.store.segments.segments import segments
from trodden.store.segments.standings import standings
from trodden.store.tokens import tokens

# The athletes whose name or data an admin's job may hold, in its request, result or error.
job_subjects = sa.Table(
    "job_subjects",
    metadata,
    belongs_to("job_id", "jobs.id", primary_key=True),
    sa.Column("athlete", sa.Text, primary_key=True, index=True),
)

# A job's checkpoint may be the id of somebody else's private activity.
_SECRET = {jobs.c.checkpoint, zones.c.hidden_lon, zones.c.hidden_lat, zones.c.hidden_radius_m}


def add_subjects(tx: Tx, job_id: int, athletes: Iterable[str | None]) -> None:
    if rows := [{"job_id": job_id, "athlete": name} for name in set(athletes) - {None}]:
        tx.execute(insert(job_subjects).on_conflict_do_nothing(), rows)


def must_exist(tx: Tx, athlete: str) -> None:
    tables = (table for table in metadata.tables.values() if "athlete" in table.c)
    if not tx.scalar(
        sa.select(sa.or_(*(sa.exists().where(t.c.athlete == athlete) for t in tables)))
    ):
        raise NotFound(f"There is no athlete {athlete!r}. Case, spaces and slashes count.")


@dataclass(frozen=True)
class Athlete:
    athlete: str
    first_active_at: datetime | None
    last_active_at: datetime | None


def page(tx: Tx, scope: Scope, paging: Paging, part: str | None = None) -> Page[Athlete]:
    """Those with an activity, a token, a segment or a zone, by name. The cursor is a name."""

    def following(name: Any) -> sa.ColumnElement[str]:
        """One probe of each table's index, however many rows an athlete has."""
        tables = (each.alias() for each in (activities, tokens, segments, zones))
        firsts = (
            sa.select(sa.func.min(t.c.athlete)).where(t.c.athlete > name).correlate_except(t)
            for t in tables
        )
        return sa.func.least(*(each.scalar_subquery() for each in firsts), type_=sa.Text)

    if scope.is_admin:
        names = sa.select(following(paging.after or "").label("athlete")).cte(recursive=True)
        onwards = sa.select(following(names.c.athlete)).where(names.c.athlete.is_not(None))
        found = sa.select(every := names.union_all(onwards)).where(every.c.athlete.is_not(None))
    else:
        found = sa.select(sa.literal(scope.athlete, sa.Text).label("athlete"))
    if part is not None:
        found = found.where(holds_text(found.selected_columns.athlete, part))
    listed = found.limit(paging.limit + 1).subquery()

    def active(extreme: Any) -> sa.ColumnElement[datetime]:
        theirs = activities.c.athlete == listed.c.athlete
        at_s = sa.select(extreme(activities.c.last_fix_s)).where(theirs).scalar_subquery()
        return sa.func.to_timestamp(at_s)

    first, last = active(sa.func.min), active(sa.func.max)
    query = sa.select(listed, first.label("first_active_at"), last.label("last_active_at"))
    rows = records.fetch(tx, Athlete, query.order_by(listed.c.athlete))
    return Page(rows[: paging.limit], rows[-2].athlete if len(rows) > paging.limit else None)


def exported_tables() -> list[sa.Table]:
    """Activities, with their efforts, and segments are exported in forms of their own."""
    apart = {activities, efforts, segments, pieces, receipts, events, job_subjects}
    apart |= {standings, traces, sums}
    tables = [table for table in metadata.sorted_tables if table not in apart]
    return [table for table in tables if _theirs(table, "") is not None and _tells(table)]


def _readable(table: sa.Table) -> list[sa.Column[Any]]:
    """All but the binary columns, which hold tokens' digests and derived arrays, and secrets."""
    kinds = {c: getattr(c.type, "impl_instance", c.type) for c in table.c if c not in _SECRET}
    return [c for c, kind in kinds.items() if not isinstance(kind, sa.LargeBinary)]


def _tells(table: sa.Table) -> bool:
    """The keys of derived arrays, without the arrays, tell nothing."""
    readable = _readable(table)
    return len(readable) == len(table.c) or not all(c.primary_key for c in readable)


def _theirs(table: sa.Table, athlete: str) -> Condition | None:
    if "athlete" in table.c:
        return table.c.athlete == athlete
    own = sa.select(activities.c.id).where(activities.c.athlete == athlete)
    keys = (key for key in table.foreign_keys if key.references(activities))
    return next((key.parent.in_(own) for key in keys), None)


def rows_as_json(tx: Tx, table: sa.Table, athlete: str) -> Iterator[str]:
    columns = [
        sa.cast(sa.func.ST_AsGeoJSON(c), JSONB).label(c.name) if isinstance(c.type, Shape) else c
        for c in _readable(table)
    ]
    theirs = _theirs(table, athlete)
    rows = sa.select(*columns).where(sa.false() if theirs is None else theirs).subquery()
    line = sa.cast(sa.func.to_jsonb(rows.table_valued()), sa.Text)
    query = sa.select(line).order_by(*(rows.c[key.name] for key in table.primary_key), line)
    yield from tx.scalars(query.execution_options(yield_per=1000))


def job_ids(tx: Tx, athlete: str, kind: str) -> Sequence[int]:
    theirs = sa.select(jobs.c.id).where(jobs.c.athlete == athlete, jobs.c.kind == kind)
    return tx.scalars(theirs.order_by(jobs.c.id)).all()


def disown_segment_jobs(tx: Tx, athlete: str) -> None:
    """The jobs that are matching their remaining segments become an admin's."""
    theirs = segments.c.athlete == athlete
    matching = jobs.c.id.in_(sa.select(segments.c.job_id).where(theirs))
    tx.execute(jobs.update().where(matching).values(athlete=None))


def delete_rows(tx: Tx, athlete: str) -> None:
    about = sa.select(job_subjects.c.job_id).where(job_subjects.c.athlete == athlete)
    tx.execute(jobs.delete().where(jobs.c.id.in_(about)))
    for table in reversed(metadata.sorted_tables):
        if "athlete" in table.c and table is not events:
            tx.execute(table.delete().where(table.c.athlete == athlete))
