"""Keeps the sums of drivers, months and vehicles in step with the stored drives."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, get_args

import sqlalchemy as sa

from trodden.analysis.drivers.profile import habits
from trodden.analysis.drivers.trips import summarise
from trodden.analysis.recordings.summary import summarize
from trodden.domain.activities import Activity
from trodden.domain.arrays import Ints
from trodden.domain.drivers import Trip
from trodden.domain.errors import InvalidInput
from trodden.domain.track import Track
from trodden.store import drivers
from trodden.store.drivers import StoredTrip
from trodden.store.postgres.database import Tx
from trodden.store.postgres.locks import AthleteTx

Key = tuple[tuple[str, str | int], ...]


def count_drives(tx: AthleteTx, added: Sequence[Activity]) -> None:
    if trips := [_trip(activity) for activity in added if activity.sport == "drive"]:
        drivers.add_trips(tx, trips)
        _change_sums(tx, trips, 1)


def uncount_drives(tx: AthleteTx, activity_ids: Sequence[int]) -> None:
    _change_sums(tx, drivers.take_trips(tx, activity_ids), -1)


def recount_drives(tx: AthleteTx, changed: Sequence[Activity]) -> None:
    uncount_drives(tx, [activity.id for activity in changed])
    count_drives(tx, changed)


def start_of(track: Track) -> datetime | None:
    if track.time_s is None or not track.dated:
        return None
    return datetime.fromtimestamp(track.time_s[0], UTC)


def trip_of(activity: Activity) -> Trip:
    """Its distance is the activity's, and not only that of the seconds that have a speed."""
    trip = summarise(activity.track)
    driving = replace(trip.driving, distance_m=summarize(activity.track).distance_m)
    return replace(trip, driving=driving)


def _trip(activity: Activity) -> StoredTrip:
    bare = StoredTrip(activity.id, activity.athlete, activity.vehicle, start_of(activity.track))
    try:
        trip = trip_of(activity)
    except InvalidInput as error:
        return replace(bare, refusal_code=error.code, refusal=error.detail)
    engine = None if trip.engine is None else drivers.packed(trip.engine)
    return replace(bare, driving=drivers.packed(trip.driving), engine=engine)


def _contributions(trip: StoredTrip) -> Iterator[tuple[sa.Table, Key, Ints]]:
    athlete = ("athlete", trip.athlete)
    if trip.driving is not None:
        yield drivers.drivers, (athlete,), trip.driving
        if start := trip.start_time:
            month = ("month", 100 * start.year + start.month)
            yield drivers.months, (athlete, month), trip.driving
    if trip.engine is not None:
        yield drivers.vehicles, (athlete, ("vehicle", trip.vehicle)), trip.engine


def _change_sums(tx: Tx, trips: Sequence[StoredTrip], sign: int) -> None:
    """Each sum is written once, however many of the drives are in it."""
    changes: dict[tuple[sa.Table, Key], Any] = defaultdict(int)
    for trip in trips:
        for table, key, totals in _contributions(trip):
            changes[table, key] += sign * totals
    for (table, key), change in changes.items():
        totals = drivers.sum_of(tx, table, dict(key)) + change
        ranks = _savings(totals) if table is drivers.drivers else {}
        drivers.set_sum(tx, table, dict(key), totals, **ranks)


def _savings(totals: Ints) -> dict[str, float]:
    found = habits(drivers.as_driving(totals))
    return {ranking: getattr(found, ranking) or 0 for ranking in get_args(drivers.Ranking)}
