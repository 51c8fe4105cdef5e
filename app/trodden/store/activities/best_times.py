"""Each activity's best time over each of the usual distances."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from trodden.domain.track import Sport
from trodden.store.postgres import records
from trodden.store.postgres.database import Tx, among, belongs_to, given_rows, metadata

best_times = sa.Table(
    "best_times",
    metadata,
    belongs_to("activity_id", "activities.id", primary_key=True),
    sa.Column("distance_m", sa.Double, primary_key=True),
    sa.Column("athlete", sa.Text, nullable=False),
    sa.Column("sport", sa.Text, nullable=False),
    sa.Column("elapsed_s", sa.Double, nullable=False),
    sa.Column("start_time", sa.DateTime(timezone=True)),
    sa.Column("start_index", sa.Integer, nullable=False),
    sa.Column("end_index", sa.Integer, nullable=False),
    sa.Index("best_times_records_idx", "athlete", "sport", "distance_m", "elapsed_s", "start_time"),
)
_c = best_times.c
_ADD = best_times.insert().from_select(list(_c), sa.select(given_rows(list(_c))))


@dataclass(frozen=True)
class StoredBestTime:
    activity_id: int
    distance_m: float
    athlete: str
    sport: Sport
    elapsed_s: float
    start_time: datetime | None
    start_index: int
    end_index: int


def add(tx: Tx, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        tx.execute(_ADD, {"rows": rows})


def delete_of(tx: Tx, activity_ids: Sequence[int]) -> None:
    tx.execute(best_times.delete().where(among(_c.activity_id, activity_ids)))


def fastest(tx: Tx, athlete: str, races: Sequence[tuple[Sport, float]]) -> list[StoredBestTime]:
    """The athlete's best for each (sport, distance) that they have a time for."""
    if not races:
        return []
    columns = sa.column("sport", sa.Text), sa.column("distance_m", sa.Double)
    race = sa.values(*columns, name="race").data(list(races))
    theirs = (_c.athlete == athlete, _c.sport == race.c.sport, _c.distance_m == race.c.distance_m)
    order = (_c.elapsed_s, _c.start_time, _c.activity_id)
    best = best_times.select().where(*theirs).order_by(*order).limit(1).lateral()
    query = sa.select(best).join_from(race, best, sa.true())
    return records.fetch(tx, StoredBestTime, query.order_by(best.c.sport, best.c.distance_m))
