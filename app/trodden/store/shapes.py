"""Saved archetypes, requests that wait as jobs, and the stored series that are searched."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

import shapely
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from trodden.domain.access import Scope
from trodden.domain.errors import Conflict
from trodden.domain.track import UNTRAVELLED_SPORTS
from trodden.store.activities import activities
from trodden.store.postgres import records
from trodden.store.postgres.database import (
    Condition,
    Tx,
    among,
    belongs_to,
    created_at_column,
    equal_where_given,
    id_column,
    metadata,
    one_value,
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


@dataclass(frozen=True)
class StoredArchetype:
    id: int
    athlete: str | None
    name: str
    shape: list[float]
    created_at: datetime


@dataclass(frozen=True)
class ListedLine:
    """An activity, or a segment, which has no fixes."""

    id: int
    name: str | None
    length_m: float
    fix_count: int
    version: int
    athlete: str | None


@dataclass(frozen=True)
class ElevationLine:
    id: int
    line: shapely.LineString
    ele_m: list[float]


@dataclass(frozen=True)
class WeeklyDistance:
    athlete: str
    week: date  # its Monday, in UTC
    distance_m: float


def _visible(scope: Scope) -> Condition:
    return owned(_c.athlete, scope) | _c.athlete.is_(None)


def _named(tx: Tx, query: sa.Insert | sa.Update, name: str) -> StoredArchetype:
    try:
        return records.only(tx, StoredArchetype, query.values(name=name).returning(archetypes))
    except sa.exc.IntegrityError:
        raise Conflict(f"There is already an archetype {name!r}.", "name_taken") from None


def add(tx: Tx, athlete: str | None, name: str, shape: Sequence[float]) -> StoredArchetype:
    return _named(tx, archetypes.insert().values(athlete=athlete, shape=shape), name)


def rename(tx: Tx, archetype_id: int, name: str) -> StoredArchetype:
    return _named(tx, archetypes.update().where(_c.id == archetype_id), name)


def delete(tx: Tx, archetype_id: int) -> None:
    tx.execute(archetypes.delete().where(_c.id == archetype_id))


def get(tx: Tx, scope: Scope, archetype_id: int, *, lock: bool = False) -> StoredArchetype:
    query = archetypes.select().where(_c.id == archetype_id, _visible(scope))
    return records.get(
        tx, StoredArchetype, query.with_for_update() if lock else query, f"archetype {archetype_id}"
    )


def page(tx: Tx, scope: Scope, athlete: str | None, paging: Paging) -> Page[StoredArchetype]:
    conditions = [_visible(scope), *equal_where_given(archetypes, athlete=athlete)]
    return paged(tx, StoredArchetype, archetypes.select().where(*conditions), paging, _c.id)


def usable_by(tx: Tx, athlete: str | None) -> Sequence[StoredArchetype]:
    """An admin's, and then the athlete's own."""
    query = archetypes.select().where(_c.athlete.is_(None) | (_c.athlete == athlete))
    return records.fetch(tx, StoredArchetype, query.order_by(_c.athlete.nulls_first(), _c.id))


def keep_request(tx: Tx, job_id: int, body: str) -> None:
    tx.execute(requests.insert().values(job_id=job_id, body=body))


def request_of(tx: Tx, job_id: int) -> str:
    query = sa.select(requests.c.body).where(requests.c.job_id == job_id)
    return str(one_value(tx, query, f"job {job_id}"))


def forget_request(tx: Tx, job_id: int) -> None:
    tx.execute(requests.delete().where(requests.c.job_id == job_id))


def segments_with_elevation(
    tx: Tx, scope: Scope, filters: segments.Filters
) -> Sequence[ListedLine]:
    current = (_version.segment_id == _segment.id) & (_version.version == _segment.version)
    fix_count = sa.literal(0).label("fix_count")
    query = sa.select(_segment.id, _segment.name, _version.length_m, fix_count, _segment.version)
    query = query.add_columns(_segment.athlete).join_from(
        segments.segments, segments.versions, current
    )
    query = query.where(*segments.chosen(scope, filters), _version.ele_m.is_not(None))
    return records.fetch(tx, ListedLine, query.order_by(_segment.id))


def elevation_lines(tx: Tx, listed: Sequence[ListedLine]) -> Sequence[ElevationLine]:
    """Of those of the listed segments that are still there."""
    key = sa.tuple_(_version.segment_id, _version.version)
    query = sa.select(
        _version.segment_id.label("id"), _version.line, records.never_null(_version.ele_m)
    )
    return records.fetch(
        tx, ElevationLine, query.where(key.in_([(row.id, row.version) for row in listed]))
    )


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
) -> Sequence[ListedLine]:
    length_m, version = _activity.distance_m.label("length_m"), _activity.revision.label("version")
    query = sa.select(_activity.id, _activity.name, length_m, _activity.fix_count, version)
    query = query.add_columns(_activity.athlete).where(*_chosen_activities(scope, filters, ids))
    return records.fetch(tx, ListedLine, query.order_by(_activity.id))


def weekly_distances(tx: Tx, scope: Scope, filters: activities.Filters) -> Sequence[WeeklyDistance]:
    """In order of athlete, and then of week."""
    week = sa.cast(sa.func.date_trunc("week", _activity.start_time), sa.Date).label("week")
    query = sa.select(
        _activity.athlete, week, sa.func.sum(_activity.distance_m).label("distance_m")
    )
    query = query.where(
        *_chosen_activities(scope, filters, None), _activity.start_time.is_not(None)
    )
    return records.fetch(
        tx, WeeklyDistance, query.group_by("athlete", "week").order_by("athlete", "week")
    )
