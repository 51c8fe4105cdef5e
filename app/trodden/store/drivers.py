"""Each drive's totals, and their running sums by driver, by month and by vehicle.

Totals are whole thousandths, so taking a drive out of a sum leaves exactly the sum of the others.
Every sum belongs to one athlete, whose lock the caller holds while changing it.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import numpy as np
import sqlalchemy as sa

from trodden.domain.access import Scope
from trodden.domain.arrays import Ints
from trodden.domain.drivers import Driving, Engine
from trodden.kernels.drivers import DRIVING_SHAPE, ENGINE_SHAPE, RATIO_BINS
from trodden.store.activities.activities import during
from trodden.store.postgres import records
from trodden.store.postgres.database import (
    Tx,
    among,
    belongs_to,
    equal_where_given,
    id_column,
    metadata,
    owned,
)
from trodden.store.postgres.paging import Page, Paging, paged
from trodden.store.postgres.upserts import upsert

Ranking = Literal["fuel_saving_l", "fuel_saving_percent"]
PARTS = 1000


class Totals(sa.TypeDecorator[Ints]):
    """A vector of integers, most of which are zero."""

    impl = sa.LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Ints | None, dialect: sa.Dialect) -> bytes | None:
        return None if value is None else zlib.compress(value.astype("<i8").tobytes(), 1)

    def process_result_value(self, value: bytes | None, dialect: sa.Dialect) -> Ints | None:
        return None if value is None else np.frombuffer(zlib.decompress(value), "<i8")


trips = sa.Table(
    "driver_trips",
    metadata,
    belongs_to("activity_id", "activities.id", primary_key=True),
    sa.Column("athlete", sa.Text, nullable=False),
    sa.Column("vehicle", sa.Text, nullable=False, index=True),
    sa.Column("start_time", sa.DateTime(timezone=True)),
    sa.Column("driving", Totals),
    sa.Column("engine", Totals),
    # The code and the sentence that say why a drive has no totals.
    sa.Column("refusal_code", sa.Text),
    sa.Column("refusal", sa.Text),
    sa.Index("driver_trips_athlete_idx", "athlete", "start_time"),
    sa.Index(
        "driver_trips_refused_idx", "athlete", postgresql_where=sa.text("refusal IS NOT NULL")
    ),
)


def _sums(name: str, keys: Sequence[sa.Column[Any]], *more: sa.Column[Any]) -> sa.Table:
    return sa.Table(
        name,
        metadata,
        id_column(),
        sa.Column("athlete", sa.Text, nullable=False),
        *keys,
        sa.Column("totals", Totals, nullable=False),
        *more,
        sa.UniqueConstraint("athlete", *(key.name for key in keys)),
    )


drivers = _sums(
    "driver_sums",
    [],
    # Zero where unknown. They only order the list of drivers.
    sa.Column("fuel_saving_l", sa.Double, nullable=False, server_default="0"),
    sa.Column("fuel_saving_percent", sa.Double, nullable=False, server_default="0"),
)
# A month is such as 202405, in UTC.
months = _sums("driver_month_sums", [sa.Column("month", sa.Integer, nullable=False)])
vehicles = _sums("vehicle_sums", [sa.Column("vehicle", sa.Text, nullable=False, index=True)])


@dataclass(frozen=True)
class StoredTrip:
    activity_id: int
    athlete: str
    vehicle: str
    start_time: datetime | None
    driving: Ints | None = None
    engine: Ints | None = None
    refusal_code: str | None = None
    refusal: str | None = None


@dataclass(frozen=True)
class Sum:
    id: int
    athlete: str
    totals: Ints


@dataclass(frozen=True)
class DriverSum(Sum):
    fuel_saving_l: float
    fuel_saving_percent: float


@dataclass(frozen=True)
class MonthSum(Sum):
    month: int


@dataclass(frozen=True)
class Vehicle:
    vehicle: str


@dataclass(frozen=True)
class Refusal:
    activity_id: int
    refusal_code: str
    refusal: str
    total: int


@dataclass(frozen=True)
class DriversRefusal(Refusal):
    athlete: str


def packed(totals: Driving | Engine) -> Ints:
    flat = np.concatenate([np.ravel(value) for value in vars(totals).values()])
    return np.asarray(np.rint(flat * PARTS), np.int64)


def as_driving(totals: Ints) -> Driving:
    cells, rest = np.split(totals / PARTS, [np.prod(DRIVING_SHAPE)])
    count, distance_m, sparse_s, brakes, starts = rest.tolist()
    seconds = cells.reshape(DRIVING_SHAPE)
    return Driving(seconds, round(count), distance_m, sparse_s, round(brakes), round(starts))


def as_engine(totals: Ints) -> Engine:
    cells, by_ratio = np.split(totals / PARTS, [np.prod(ENGINE_SHAPE)])
    return Engine(cells.reshape(ENGINE_SHAPE), by_ratio.reshape(-1, RATIO_BINS))


def add_trips(tx: Tx, these: Sequence[StoredTrip]) -> None:
    tx.execute(trips.insert(), [vars(trip) for trip in these])


def take_trips(tx: Tx, activity_ids: Sequence[int]) -> list[StoredTrip]:
    """Delete these, and give what they held."""
    query = trips.delete().where(among(trips.c.activity_id, activity_ids)).returning(trips)
    return records.fetch(tx, StoredTrip, query)


def sum_of(tx: Tx, table: sa.Table, key: Mapping[str, Any]) -> Ints | Literal[0]:
    query = sa.select(table.c.totals).where(*equal_where_given(table, **key))
    totals: Ints | None = tx.scalar(query)
    return 0 if totals is None else totals


def set_sum(tx: Tx, table: sa.Table, key: Mapping[str, Any], totals: Ints, **ranks: float) -> None:
    """A sum that has come to nothing is deleted."""
    if totals.any():
        tx.execute(upsert(table, *key), {"totals": totals, **key, **ranks})
    else:
        tx.execute(table.delete().where(*equal_where_given(table, **key)))


def driving_of(
    tx: Tx, athlete: str, since: datetime | None, until: datetime | None
) -> Driving | None:
    """One row for all time; a period adds up its drives."""
    query = sa.select(drivers.c.totals).where(drivers.c.athlete == athlete)
    if period := during(trips.c.start_time, since, until):
        query = sa.select(trips.c.driving).where(
            trips.c.athlete == athlete, trips.c.refusal.is_(None), *period
        )
    found = tx.scalars(query).all()
    return as_driving(np.sum(found, axis=0)) if found else None


def refused(tx: Tx, athlete: str, since: datetime | None, until: datetime | None) -> Refusal | None:
    """The newest of the athlete's drives that have no totals, with the `total` of them."""
    c = trips.c
    query = sa.select(
        c.activity_id,
        records.never_null(c.refusal_code),
        records.never_null(c.refusal),
        sa.func.count().over().label("total"),
    )
    query = query.where(
        c.athlete == athlete, c.refusal.is_not(None), *during(c.start_time, since, until)
    )
    return records.first(tx, Refusal, query.order_by(c.activity_id.desc()).limit(1))


def page_of_refusals(tx: Tx, paging: Paging) -> Page[DriversRefusal]:
    """As `refused`, for each athlete who has such drives, the newest first."""
    c = trips.c
    newest = sa.func.max(c.activity_id).label("id")
    counted = sa.select(newest, sa.func.count().label("total")).where(c.refusal.is_not(None))
    each = counted.group_by(c.athlete).subquery()
    reason = map(records.never_null, (c.refusal_code, c.refusal))
    query = sa.select(c.athlete, c.activity_id, *reason, each.c.total)
    query = query.join_from(trips, each, each.c.id == c.activity_id)
    return paged(tx, DriversRefusal, query, paging, c.activity_id, descending=True)


def page_of_drivers(tx: Tx, scope: Scope, ranking: Ranking, paging: Paging) -> Page[DriverSum]:
    query = drivers.select().where(owned(drivers.c.athlete, scope))
    return paged(tx, DriverSum, query, paging, drivers.c[ranking], drivers.c.id, descending=True)


def page_of_months(tx: Tx, athlete: str, paging: Paging) -> Page[MonthSum]:
    return paged(
        tx, MonthSum, months.select().where(months.c.athlete == athlete), paging, months.c.month
    )


def page_of_vehicles(tx: Tx, scope: Scope, athlete: str | None, paging: Paging) -> Page[Vehicle]:
    c = vehicles.c
    named = sa.select(c.vehicle, sa.func.min(c.id).label("id")).group_by(c.vehicle)
    mine = named.where(owned(c.athlete, scope), *equal_where_given(vehicles, athlete=athlete))
    listed = mine.subquery()
    return paged(tx, Vehicle, sa.select(listed.c.vehicle), paging, listed.c.id)


def engines_of(tx: Tx, scope: Scope, names: Sequence[str]) -> dict[str, Engine]:
    """From the drives in scope, for those of the vehicles that have any with rpm."""
    query = vehicles.select().where(
        among(vehicles.c.vehicle, names), owned(vehicles.c.athlete, scope)
    )
    sums: dict[str, Ints] = {}
    for row in tx.execute(query.order_by(vehicles.c.vehicle)):
        sums[row.vehicle] = row.totals + sums.get(row.vehicle, 0)
    return {vehicle: as_engine(totals) for vehicle, totals in sums.items()}


def has_driven(tx: Tx, scope: Scope, vehicle: str) -> bool:
    found = sa.exists().where(trips.c.vehicle == vehicle, owned(trips.c.athlete, scope))
    return tx.execute(sa.select(found)).scalar_one()


def sample_of_drivers(tx: Tx, most: int) -> Sequence[str]:
    """Up to `most` names, chosen by their hash and not by the order of upload."""
    name = drivers.c.athlete
    return tx.scalars(sa.select(name).order_by(sa.func.md5(name)).limit(most)).all()


def newest_trip_ids(tx: Tx, athlete: str, most: int) -> Sequence[int]:
    c = trips.c
    query = sa.select(c.activity_id).where(c.athlete == athlete, c.refusal.is_(None))
    newest = query.order_by(c.start_time.desc().nulls_last(), c.activity_id.desc())
    return tx.scalars(newest.limit(most)).all()
