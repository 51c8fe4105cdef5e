"""Activities, their fixes, and the spatial index of where they went."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from typing import Any

import numpy as np
import shapely
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from trodden.domain.access import Scope, Visibility
from trodden.domain.activities import Activity
from trodden.domain.errors import NotFound
from trodden.domain.track import Sport, Track
from trodden.store import files
from trodden.store.activities import fixes
from trodden.store.jobs import jobs
from trodden.store.networks import match_failures
from trodden.store.postgres import geometry, records
from trodden.store.postgres.database import (
    Condition,
    Query,
    Tx,
    among,
    belongs_to,
    created_at_column,
    equal_where_given,
    holds_text,
    id_column,
    metadata,
    owned,
)
from trodden.store.postgres.geometry import Box, Shape, gist_index
from trodden.store.postgres.paging import Page, Paging, paged

INDEX_TOLERANCE_M = 10.0
INDEX_PIECE_M = 2000.0
# Work on many activities holds the fixes of this many in memory.
LOADED_AT_ONCE = 100

activities = sa.Table(
    "activities",
    metadata,
    id_column(),
    sa.Column("athlete", sa.Text, nullable=False),
    sa.Column("vehicle", sa.Text, nullable=False, index=True),
    sa.Column("sport", sa.Text, nullable=False),
    # Nobody named the sport, so it comes from the motion, and is `other` where that is not plain.
    sa.Column("sport_inferred", sa.Boolean, nullable=False, server_default="false"),
    sa.Column("name", sa.Text),
    sa.Column("visibility", sa.Text, nullable=False),
    sa.Column("external_id", sa.Text),
    sa.Column("revision", sa.Integer, nullable=False, server_default="1"),
    # These describe the part within the crop.
    sa.Column("start_time", sa.DateTime(timezone=True), index=True),
    sa.Column("fix_count", sa.Integer, nullable=False),
    sa.Column("distance_m", sa.Double, nullable=False),
    sa.Column("elapsed_s", sa.Double),
    sa.Column("moving_s", sa.Double),
    sa.Column("ascent_m", sa.Double),
    sa.Column("descent_m", sa.Double),
    sa.Column("track_warnings", ARRAY(sa.Text), nullable=False),
    sa.Column("crop", ARRAY(sa.Integer)),
    # These describe the whole recording.
    sa.Column("file_warnings", ARRAY(sa.Text), nullable=False),
    sa.Column("first_fix_s", sa.Double),
    sa.Column("last_fix_s", sa.Double),
    sa.Column("recorded_fixes", sa.Integer, nullable=False),
    sa.Column("digest", sa.LargeBinary, nullable=False),
    sa.Column("fixes", sa.LargeBinary, nullable=False),
    # Null once the file has gone, because it also held something that was deleted.
    sa.Column("file_id", sa.ForeignKey(files.files.c.id), index=True),
    # The import that added it.
    sa.Column("job_id", sa.ForeignKey(jobs.c.id, ondelete="SET NULL"), index=True),
    created_at_column(),
    sa.UniqueConstraint("external_id", "athlete"),
    sa.Index("activities_athlete_idx", "athlete", "id"),
    sa.Index("activities_times_idx", "athlete", "last_fix_s", "first_fix_s"),
)
pieces = sa.Table(
    "activity_pieces",
    metadata,
    belongs_to("activity_id", "activities.id", index=True),
    sa.Column("line", Shape("LINESTRING"), nullable=False),
    gist_index("activity_pieces", "line"),
)
_c = activities.c
_INFERRED = sa.literal_column(
    "CASE WHEN sport_inferred AND activities.sport <> 'other' THEN ARRAY['The file names no sport;"
    " `' || activities.sport || '` was inferred from the motion.'] END",
    ARRAY(sa.Text),
)
_UNMATCHED = match_failures.details(_c.id)
_SHOWN = [
    *(column for column in _c if column.name not in ("fixes", "digest")),
    (_c.file_warnings + _c.track_warnings + _INFERRED + _UNMATCHED).label("warnings"),
]
_LOADED = (_c.id, _c.athlete, _c.vehicle, _c.sport, _c.visibility, _c.revision, _c.crop)
_ADD = activities.insert().returning(_c.id)
_OWN_FIXES = (
    sa.select(_c.id, _c.sport, _c.sport_inferred, _c.crop, _c.fixes)
    .where(_c.athlete == sa.bindparam("athlete"))
    .order_by(_c.id)
)
_OVERLAPPING = _OWN_FIXES.where(
    _c.last_fix_s >= sa.bindparam("from_s"), _c.first_fix_s <= sa.bindparam("to_s")
)
_AS_LONG = _OWN_FIXES.where(
    _c.last_fix_s.is_(None),
    (_c.recorded_fixes == sa.bindparam("count")) | (_c.fix_count == sa.bindparam("count")),
)
_ADD_PIECES = pieces.insert().from_select(
    ["activity_id", "line"],
    sa.select(
        sa.bindparam("id", type_=sa.BigInteger),
        sa.func.ST_Dump(sa.bindparam("lines", type_=Shape())).geom,
    ),
)


@dataclass(frozen=True)
class StoredActivity:
    """All about an activity but its fixes."""

    id: int
    athlete: str
    vehicle: str
    sport: Sport
    sport_inferred: bool
    name: str | None
    visibility: Visibility
    external_id: str | None
    revision: int
    start_time: datetime | None
    fix_count: int
    distance_m: float
    elapsed_s: float | None
    moving_s: float | None
    ascent_m: float | None
    descent_m: float | None
    track_warnings: list[str]
    crop: list[int] | None
    file_warnings: list[str]
    first_fix_s: float | None
    last_fix_s: float | None
    recorded_fixes: int
    file_id: int | None
    job_id: int | None
    created_at: datetime
    warnings: list[str]

    def differing(self, columns: Mapping[str, Any]) -> dict[str, Any]:
        """Those that it is not known to have already."""
        return {name: new for name, new in columns.items() if vars(self).get(name, ...) != new}


@dataclass(frozen=True)
class Ownership:
    id: int
    athlete: str


@dataclass(frozen=True)
class StoredFixes:
    id: int
    sport: Sport
    sport_inferred: bool
    crop: list[int] | None
    fixes: bytes


@dataclass(frozen=True)
class Filters:
    athlete: str | None = None
    vehicle: str | None = None
    sport: Sport | None = None
    visibility: Visibility | None = None
    external_id: str | None = None
    job_id: int | None = None
    bbox: Box | None = None
    since: datetime | None = None
    until: datetime | None = None
    search: str | None = None


def chosen(scope: Scope, filters: Filters) -> list[Condition]:
    plain = dict(vars(filters))
    box, since, until = plain.pop("bbox"), plain.pop("since"), plain.pop("until")
    search = plain.pop("search")
    conditions = [owned(_c.athlete, scope), *equal_where_given(activities, **plain)]
    if search is not None:
        named = (_c.name, _c.athlete, _c.vehicle, _c.external_id)
        conditions.append(sa.or_(*(holds_text(column, search) for column in named)))
    if box is not None:
        inside = sa.select(pieces.c.activity_id).where(geometry.within_box(pieces.c.line, box))
        conditions.append(_c.id.in_(inside))
    return conditions + during(_c.start_time, since, until)


def during(
    time: sa.ColumnElement[Any], since: datetime | None, until: datetime | None
) -> list[Condition]:
    """From `since` up to, but not including, `until`."""
    return [*([time >= since] if since else []), *([time < until] if until else [])]


def index_shape(track: Track) -> shapely.MultiLineString | None:
    if track.lon_lat is None:
        return None
    return geometry.pieces(track.lon_lat, INDEX_TOLERANCE_M, INDEX_PIECE_M)


def add(tx: Tx, values: Mapping[str, Any], shape: shapely.MultiLineString | None) -> int:
    activity_id: int = tx.execute(_ADD, values).scalar_one()
    _index(tx, activity_id, shape)
    return activity_id


def update(tx: Tx, activity_id: int, values: Mapping[str, Any]) -> None:
    tx.execute(activities.update().where(_c.id == activity_id).values(values))


def reindex(tx: Tx, activity_id: int, shape: shapely.MultiLineString | None) -> None:
    tx.execute(pieces.delete().where(pieces.c.activity_id == activity_id))
    _index(tx, activity_id, shape)


def _index(tx: Tx, activity_id: int, shape: shapely.MultiLineString | None) -> None:
    if shape is not None:
        tx.execute(_ADD_PIECES, {"id": activity_id, "lines": shape})


def delete(tx: Tx, activity_ids: Sequence[int]) -> None:
    tx.execute(activities.delete().where(among(_c.id, activity_ids)))


def get(tx: Tx, scope: Scope, activity_id: int) -> StoredActivity:
    return records.get(tx, StoredActivity, _by_id(scope), f"activity {activity_id}", id=activity_id)


@lru_cache
def _by_id(scope: Scope) -> Query:
    return sa.select(*_SHOWN).where(_c.id == sa.bindparam("id"), owned(_c.athlete, scope))


def page(
    tx: Tx, scope: Scope, filters: Filters, paging: Paging, *, newest_first: bool = False
) -> Page[StoredActivity]:
    query = sa.select(*_SHOWN).where(*chosen(scope, filters))
    return paged(tx, StoredActivity, query, paging, _c.id, descending=newest_first)


def ids(tx: Tx, scope: Scope, filters: Filters) -> Sequence[int]:
    return tx.scalars(sa.select(_c.id).where(*chosen(scope, filters)).order_by(_c.id)).all()


def ids_after(tx: Tx, after_id: int, last_id: int, count: int) -> Sequence[int]:
    """The next few, in order."""
    query = sa.select(_c.id).where(_c.id > after_id, _c.id <= last_id).order_by(_c.id)
    return tx.scalars(query.limit(count)).all()


def owners(tx: Tx, activity_ids: Sequence[int]) -> Sequence[Ownership]:
    """Of those that exist."""
    return records.fetch(
        tx, Ownership, sa.select(_c.id, _c.athlete).where(among(_c.id, activity_ids))
    )


def load(tx: Tx, scope: Scope, activity_ids: Sequence[int]) -> list[Activity]:
    """Those of the activities that exist and are in scope, with their fixes, in order of id."""
    query = sa.select(*_LOADED, _c.sport_inferred, _c.fixes.label("stored")).order_by(_c.id)
    rows = tx.execute(query.where(among(_c.id, activity_ids), owned(_c.athlete, scope)))
    return [_activity(**row) for row in rows.mappings()]


def _activity(stored: bytes, sport_inferred: bool, **about: Any) -> Activity:
    whole = replace(fixes.decode(stored), sport=None if sport_inferred else about["sport"])
    return Activity(**about, track=cropped(whole, about["crop"]))


def load_one(tx: Tx, scope: Scope, activity_id: int) -> Activity:
    if not (found := load(tx, scope, [activity_id])):
        raise NotFound(f"There is no activity {activity_id}.")
    return found[0]


def whole_track(tx: Tx, activity_id: int) -> Track:
    return fixes.decode(tx.execute(sa.select(_c.fixes).where(_c.id == activity_id)).scalar_one())


def cropped(track: Track, crop: Sequence[int] | None) -> Track:
    """The fixes from `crop[0]` to `crop[1]`, both included."""
    if crop is None:
        return track
    first, last = crop
    return track.taken(np.arange(first, last + 1))


def still_current(tx: Tx, loaded: Sequence[Activity]) -> list[Activity]:
    """Those that nobody has changed or deleted since they were loaded, and now nobody can."""
    query = sa.select(_c.id, _c.revision).where(among(_c.id, [each.id for each in loaded]))
    current = set(tx.execute(query.order_by(_c.id).with_for_update(read=True)))
    return [each for each in loaded if (each.id, each.revision) in current]


def possible_duplicates(
    tx: Tx, athlete: str, track: Track, slack_s: float, vehicle: str | None = None
) -> Sequence[StoredFixes]:
    """The athlete's activities that overlap this track in time or, without dates, are as long."""
    if track.dated and track.time_s is not None:
        first_s, last_s = track.time_s[[0, -1]].tolist()
        query, given = _OVERLAPPING, {"from_s": first_s - slack_s, "to_s": last_s + slack_s}
    else:
        query, given = _AS_LONG, {"count": len(track)}
    if vehicle is not None:
        query = query.where(_c.vehicle == vehicle)
    return records.fetch(tx, StoredFixes, query, {"athlete": athlete, **given})


def with_originals(tx: Tx, file_ids: Sequence[int]) -> Sequence[int]:
    return tx.scalars(sa.select(_c.id).where(among(_c.file_id, file_ids))).all()


def drop_originals(tx: Tx, file_ids: Sequence[int]) -> None:
    tx.execute(activities.update().where(among(_c.file_id, file_ids)).values(file_id=None))


def keep(tx: Tx, activity_ids: Sequence[int]) -> None:
    """Wait for the deletions and changes of these activities, and then hold off others."""
    query = sa.select(_c.id).where(among(_c.id, activity_ids)).order_by(_c.id)
    tx.execute(query.with_for_update(read=True))


def lock(tx: Tx, *activity_ids: int) -> None:
    """Wait for, and then hold off, the jobs that store what they found in these activities."""
    query = sa.select(_c.id).where(among(_c.id, activity_ids)).order_by(_c.id)
    tx.execute(query.with_for_update(key_share=True))
