"""Saved archetypes, requests that wait as jobs, and the stored series that are searched."""

from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from trodden.domain.access import Scope
from trodden.domain.errors import Conflict
from trodden.domain.track import UNTRAVELLED_SPORTS
from trodden.store.activities import activities
from trodden.store.postgres.database import (
    Condition,
    Row,
    Tx,
    among,
    belongs_to,
    created_at_column,
    equal_where_given,
    id_column,
    metadata,
    one,
    owned,
)
from trodden.store.postgres.paging import Page, Paging, paged
from trodden.store.segments import segments

archetypes = sa.Table(
    "archetypes",
    metadata,
    id_column(),
    # Null for an admin's, which everyone may use.
    sa.Column("athlete", sa.Text),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("shape", ARRAY(sa.Double), nullable=False),
    created_at_column(),
    sa.UniqueConstraint("athlete", "name", postgresql_nulls_not_distinct=True),
)
# Apart from the jobs' own rows, which are listed often and should stay small.
requests = sa.Table(
    "shape_requests",
    metadata,
    belongs_to("job_id", "jobs.id", primary_key=True),
    sa.Column("body", sa.Text, nullable=False),
)
_c = archetypes.c
_activity, _segment, _version = activities.activities.c, segments.segments.c, segments.versions.c


def _visible(scope: Scope) -> Condition:
    return owned(_c.athlete, scope) | _c.athlete.is_(None)


def _named(tx: Tx, query: sa.Insert | sa.Update, name: str) -> Row:
    try:
        return tx.execute(query.values(name=name).returning(archetypes)).one()
    except sa.exc.IntegrityError:
        raise Conflict(f"There is already an archetype {name!r}.", "name_taken") from None


def add(tx: Tx, athlete: str | None, name: str, shape: Sequence[float]) -> Row:
    return _named(tx, archetypes.insert().values(athlete=athlete, shape=shape), name)


def rename(tx: Tx, archetype_id: int, name: str) -> Row:
    return _named(tx, archetypes.update().where(_c.id == archetype_id), name)


def delete(tx: Tx, archetype_id: int) -> None:
    tx.execute(archetypes.delete().where(_c.id == archetype_id))


def get(tx: Tx, scope: Scope, archetype_id: int, *, lock: bool = False) -> Row:
    query = archetypes.select().where(_c.id == archetype_id, _visible(scope))
    return one(tx, query.with_for_update() if lock else query, f"archetype {archetype_id}")


def page(tx: Tx, scope: Scope, athlete: str | None, paging: Paging) -> Page[Row]:
    conditions = [_visible(scope), *equal_where_given(archetypes, athlete=athlete)]
    return paged(tx, archetypes.select().where(*conditions), paging, _c.id)


def usable_by(tx: Tx, athlete: str | None) -> Sequence[Row]:
    """An admin's, and then the athlete's own."""
    query = archetypes.select().where(_c.athlete.is_(None) | (_c.athlete == athlete))
    return tx.execute(query.order_by(_c.athlete.nulls_first(), _c.id)).all()


def keep_request(tx: Tx, job_id: int, body: str) -> None:
    tx.execute(requests.insert().values(job_id=job_id, body=body))


def request_of(tx: Tx, job_id: int) -> str:
    query = sa.select(requests.c.body).where(requests.c.job_id == job_id)
    return str(one(tx, query, f"job {job_id}").body)


def forget_request(tx: Tx, job_id: int) -> None:
    tx.execute(requests.delete().where(requests.c.job_id == job_id))


def segments_with_elevation(tx: Tx, scope: Scope, filters: segments.Filters) -> Sequence[Row]:
    """Rows of (id, name, length_m, fix_count, version). A segment has no fixes."""
    current = (_version.segment_id == _segment.id) & (_version.version == _segment.version)
    fix_count = sa.literal(0).label("fix_count")
    query = sa.select(_segment.id, _segment.name, _version.length_m, fix_count, _segment.version)
    query = query.join_from(segments.segments, segments.versions, current)
    query = query.where(*segments.chosen(scope, filters), _version.ele_m.is_not(None))
    return tx.execute(query.order_by(_segment.id)).all()


def elevation_lines(tx: Tx, listed: Sequence[Row]) -> Sequence[Row]:
    """Rows of (id, line, ele_m) for those of the listed segments that are still there."""
    key = sa.tuple_(_version.segment_id, _version.version)
    query = sa.select(_version.segment_id.label("id"), _version.line, _version.ele_m)
    return tx.execute(query.where(key.in_([(row.id, row.version) for row in listed]))).all()


def _chosen_activities(
    scope: Scope, filters: activities.Filters, ids: Sequence[int] | None
) -> list[Condition]:
    conditions = activities.chosen(scope, filters)
    if ids is not None:
        conditions.append(among(_activity.id, ids))
    elif filters.sport is None:
        conditions.append(_activity.sport.not_in(UNTRAVELLED_SPORTS))
    return conditions


def listed_activities(
    tx: Tx, scope: Scope, filters: activities.Filters, ids: Sequence[int] | None
) -> Sequence[Row]:
    """Rows of (id, name, length_m, fix_count)."""
    length_m = _activity.distance_m.label("length_m")
    query = sa.select(_activity.id, _activity.name, length_m, _activity.fix_count)
    query = query.where(*_chosen_activities(scope, filters, ids))
    return tx.execute(query.order_by(_activity.id)).all()


def weekly_distances(tx: Tx, scope: Scope, filters: activities.Filters) -> Sequence[Row]:
    """Rows of (athlete, week, distance_m) in that order, where `week` is a Monday in UTC."""
    week = sa.cast(sa.func.date_trunc("week", _activity.start_time), sa.Date).label("week")
    query = sa.select(
        _activity.athlete, week, sa.func.sum(_activity.distance_m).label("distance_m")
    )
    query = query.where(
        *_chosen_activities(scope, filters, None), _activity.start_time.is_not(None)
    )
    return tx.execute(query.group_by("athlete", "week").order_by("athlete", "week")).all()
