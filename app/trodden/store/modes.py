"""Legs, the corrections that people made to them, and what each activity was labelled with."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
import shapely
import sqlalchemy as sa
from shapely.geometry.base import BaseGeometry
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from trodden.domain import antimeridian
from trodden.domain.access import Scope
from trodden.domain.activities import Activity
from trodden.domain.modes import Correction, Features, Leg, Mode
from trodden.kernels.geo import simplify
from trodden.store.activities import zones
from trodden.store.activities.activities import Filters, activities, chosen, during
from trodden.store.mode_fits import own_digest
from trodden.store.postgres import records
from trodden.store.postgres.database import (
    Condition,
    Tx,
    among,
    belongs_to,
    equal_where_given,
    id_column,
    metadata,
    owned,
)
from trodden.store.postgres.geometry import Shape, gist_index
from trodden.store.postgres.paging import Page, Paging, paged
from trodden.store.postgres.upserts import upsert

# About five metres, which is the error of a good fix.
LINE_TOLERANCE_DEGREES = 5e-5

legs = sa.Table(
    "legs",
    metadata,
    id_column(),
    belongs_to("activity_id", "activities.id"),
    sa.Column("athlete", sa.Text, nullable=False),
    sa.Column("trip", sa.Integer, nullable=False),
    sa.Column("mode", sa.Text, nullable=False),
    sa.Column("probability", sa.Double, nullable=False),
    sa.Column("predicted", sa.Text, nullable=False),
    sa.Column("corrected", sa.Boolean, nullable=False),
    sa.Column("start_index", sa.Integer, nullable=False),
    sa.Column("end_index", sa.Integer, nullable=False),
    # On the track's own clock. The times beside them are null where that has no date.
    sa.Column("start_s", sa.Double, nullable=False),
    sa.Column("end_s", sa.Double, nullable=False),
    sa.Column("start_time", sa.DateTime(timezone=True)),
    sa.Column("end_time", sa.DateTime(timezone=True)),
    sa.Column("distance_m", sa.Double, nullable=False),
    sa.Column("votes", JSONB, nullable=False),
    # All but the sport, which is the activity's.
    sa.Column("features", ARRAY(sa.Double), nullable=False),
    # Its longitudes run on past the antimeridian.
    sa.Column("line", Shape("LINESTRING"), nullable=False),
    sa.UniqueConstraint("activity_id", "start_s"),
    sa.Index("legs_athlete_idx", "athlete", "start_time"),
    gist_index("legs", "line"),
)
corrections = sa.Table(
    "leg_corrections",
    metadata,
    id_column(),
    belongs_to("activity_id", "activities.id", index=True),
    sa.Column("start_s", sa.Double, nullable=False),
    sa.Column("end_s", sa.Double, nullable=False),
    sa.Column("mode", sa.Text, nullable=False),
)
labelled = sa.Table(
    "labelled_activities",
    metadata,
    belongs_to("activity_id", "activities.id", primary_key=True),
    # Names the model and the map that its legs come from.
    sa.Column("edition", sa.Text, nullable=False),
)
_c = legs.c
_DURATION = (_c.end_s - _c.start_s).label("duration_s")
_SHOWN = [*(column for column in _c if column is not _c.features), _DURATION]
_PLAIN = [column.name for column in _c if column.name in Leg.__annotations__]
# Legs that an earlier release found have fewer, until they are asked for again.
_HAS_ALL_FEATURES = sa.func.cardinality(_c.features) == len(Features._fields) - 1
# Rises when the same fixes give other legs, so that stored ones are found again.
METHOD_VERSION = 4


class Edition(NamedTuple):
    """All that legs depend on besides their activity and their athlete's own fit."""

    fit_id: int | None
    map_sources: str

    @property
    def name(self) -> str:
        return hashlib.sha256(repr((METHOD_VERSION, *self)).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class StoredLeg:
    id: int
    activity_id: int
    athlete: str
    trip: int
    mode: Mode
    probability: float
    predicted: Mode
    corrected: bool
    start_index: int
    end_index: int
    start_s: float
    end_s: float
    start_time: datetime | None
    end_time: datetime | None
    distance_m: float
    votes: dict[str, Any]
    line: shapely.LineString
    duration_s: float


@dataclass(frozen=True)
class CountedLeg:
    """A leg in the statistics of travel. `share` is the part of it that counts."""

    athlete: str
    activity_id: int
    trip: int
    mode: Mode
    start_time: datetime | None
    distance_m: float
    duration_s: float
    share: float
    start_lon: float
    start_lat: float
    end_lon: float
    end_lat: float


def save(tx: Tx, activity: Activity, found: Sequence[Leg], edition: str) -> None:
    """A leg that starts when an earlier one did keeps its id."""
    starts = [leg.start_s for leg in found]
    tx.execute(legs.delete().where(_c.activity_id == activity.id, ~among(_c.start_s, starts)))
    if found:
        tx.execute(upsert(legs, "activity_id", "start_s"), [_row(activity, leg) for leg in found])
    tx.execute(upsert(labelled, "activity_id"), {"activity_id": activity.id, "edition": edition})


def _row(activity: Activity, leg: Leg) -> dict[str, Any]:
    points = np.unwrap(leg.lon_lat, period=360, axis=0)
    dated = activity.track.dated
    return {name: getattr(leg, name) for name in _PLAIN} | {
        "activity_id": activity.id,
        "athlete": activity.athlete,
        "start_time": datetime.fromtimestamp(leg.start_s, UTC) if dated else None,
        "end_time": datetime.fromtimestamp(leg.end_s, UTC) if dated else None,
        "features": list(map(float, leg.features[:-1])),
        "line": shapely.linestrings(points[simplify(points, LINE_TOLERANCE_DEGREES)]),
    }


def forget(tx: Tx, activity_ids: Sequence[int]) -> None:
    """The corrections stay."""
    for table in (legs, labelled):
        tx.execute(table.delete().where(among(table.c.activity_id, activity_ids)))


def unlabelled(
    tx: Tx, scope: Scope, filters: Filters, edition: Edition, ends_after: datetime | None = None
) -> Sequence[int]:
    """The activities that have no legs of this edition yet."""
    query = sa.select(activities.c.id).where(*chosen(scope, filters), ~_is_of(edition))
    if ends_after is not None:
        query = query.where(activities.c.last_fix_s >= ends_after.timestamp())
    return tx.scalars(query.order_by(activities.c.id)).all()


def is_labelled(tx: Tx, activity_id: int, edition: Edition) -> bool:
    return bool(tx.scalar(sa.select(_is_of(edition)).where(activities.c.id == activity_id)))


def _is_of(edition: Edition) -> sa.Exists:
    name = sa.func.concat(edition.name, own_digest(edition.fit_id, activities.c.athlete))
    same = (labelled.c.activity_id == activities.c.id, labelled.c.edition == name)
    return sa.exists().where(*same).correlate(activities)


def get(tx: Tx, scope: Scope, leg_id: int) -> StoredLeg:
    query = sa.select(*_SHOWN).where(_c.id == leg_id, owned(_c.athlete, scope))
    return records.get(tx, StoredLeg, query, f"leg {leg_id}")


def page(
    tx: Tx,
    scope: Scope,
    paging: Paging,
    since: datetime | None = None,
    until: datetime | None = None,
    newest_first: bool = False,
    **equal: int | str | None,
) -> Page[StoredLeg]:
    query = sa.select(*_SHOWN).where(owned(_c.athlete, scope), *equal_where_given(legs, **equal))
    query = query.where(*during(_c.start_time, since, until))
    return paged(tx, StoredLeg, query, paging, _c.start_s, _c.id, descending=newest_first)


def corrections_of(tx: Tx, activity_id: int) -> list[Correction]:
    c = corrections.c
    query = sa.select(c.start_s, c.end_s, c.mode).where(c.activity_id == activity_id)
    return [Correction(*row) for row in tx.execute(query.order_by(c.id))]


def correct(tx: Tx, leg: StoredLeg, mode: Mode | None) -> None:
    """None takes the leg's correction back."""
    c, middle_s = corrections.c, (leg.start_s + leg.end_s) / 2
    covering = (c.activity_id == leg.activity_id, c.start_s <= middle_s, c.end_s >= middle_s)
    tx.execute(corrections.delete().where(*covering))
    if mode is not None:
        span = {"activity_id": leg.activity_id, "start_s": leg.start_s, "end_s": leg.end_s}
        tx.execute(corrections.insert().values(mode=mode, **span))


def sample(tx: Tx, most: int, athlete: str | None = None) -> list[tuple[Features, Mode | None]]:
    """Up to `most` legs, each with its correction: the corrected ones, and then any by chance."""
    named = sa.case((~activities.c.sport_inferred, activities.c.sport))
    query = sa.select(_c.features, named, sa.case((_c.corrected, _c.mode))).join(activities)
    query = query.where(_HAS_ALL_FEATURES, *equal_where_given(legs, athlete=athlete))
    shuffled = sa.func.md5(sa.cast(_c.features, sa.Text))
    rows = tx.execute(query.order_by(_c.corrected.desc(), shuffled).limit(most))
    return [(Features._make((*measures, sport)), mode) for measures, sport, mode in rows]


def athletes_with_lessons(tx: Tx, fewest_rides: int) -> Sequence[str]:
    """Those with a correction, or with this many legs that are faster than a walk."""
    rides = sa.func.sum(_c.features[Features._fields.index("riding") + 1])
    query = sa.select(_c.athlete).where(_HAS_ALL_FEATURES).group_by(_c.athlete)
    return tx.scalars(query.having(sa.func.bool_or(_c.corrected) | (rides >= fewest_rides))).all()


def travel_of(
    tx: Tx, athlete: str, since: datetime | None, until: datetime | None
) -> Sequence[CountedLeg]:
    return _travel(tx, sa.literal(1.0), _c.athlete == athlete, *during(_c.start_time, since, until))


def travel_in(
    tx: Tx, area: BaseGeometry, since: datetime | None, until: datetime | None, *, raw: bool
) -> Sequence[CountedLeg]:
    """The legs of each trip that enters the area and, unless `raw`, no zone of its athlete's."""
    outline = sa.literal(antimeridian.with_copies(area), Shape())
    counts = sa.and_(sa.func.ST_Intersects(_c.line, outline), *during(_c.start_time, since, until))
    inside_m = _length_m(sa.func.ST_Intersection(_c.line, outline))
    # An intersection counts a stretch that is travelled twice once, so the whole must too.
    whole_m = _length_m(sa.func.ST_UnaryUnion(_c.line))
    share = sa.case(
        (~counts, 0.0),
        (sa.func.ST_Covers(outline, _c.line), 1.0),
        else_=inside_m / sa.func.nullif(whole_m, 0),
    )
    leg = legs.alias().c
    same_trip = (leg.activity_id == _c.activity_id, leg.trip == _c.trip)
    in_zone = sa.exists().where(*same_trip, zones.touches(leg.athlete, leg.line))
    trips = sa.select(_c.activity_id, _c.trip).where(counts, sa.true() if raw else ~in_zone)
    trips = trips.correlate(None)
    return _travel(tx, sa.func.coalesce(share, 0.0), sa.tuple_(_c.activity_id, _c.trip).in_(trips))


def _length_m(line: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    return sa.func.ST_Length(sa.func.geography(line))


def _travel(tx: Tx, share: sa.ColumnElement[Any], *conditions: Condition) -> Sequence[CountedLeg]:
    ends = [
        axis(point(_c.line)).label(f"{end}_{name}")
        for end, point in (("start", sa.func.ST_StartPoint), ("end", sa.func.ST_EndPoint))
        for name, axis in (("lon", sa.func.ST_X), ("lat", sa.func.ST_Y))
    ]
    query = sa.select(
        *(_c.athlete, _c.activity_id, _c.trip, _c.mode, _c.start_time, _c.distance_m),
        _DURATION,
        sa.cast(share, sa.Double).label("share"),
        *ends,
    )
    return records.fetch(
        tx, CountedLeg, query.where(*conditions).order_by(_c.activity_id, _c.start_s)
    )
