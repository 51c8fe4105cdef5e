"""An athlete's records: on segments, and over the usual distances."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from trodden.analysis.recordings.best_times import DISTANCES_M, BestTime, best_times
from trodden.domain.access import Scope
from trodden.domain.activities import Activity
from trodden.domain.track import Sport
from trodden.store.activities import best_times as stored
from trodden.store.activities.best_times import StoredBestTime
from trodden.store.postgres.database import Database
from trodden.store.postgres.locks import AthleteTx
from trodden.store.postgres.paging import Paging
from trodden.store.segments import leaderboards
from trodden.store.segments.leaderboards import PlacedEffort


@dataclass(frozen=True)
class Records:
    items: Sequence[PlacedEffort]
    next: str | None
    best_times: Sequence[StoredBestTime]


def of(db: Database, scope: Scope, athlete: str, sport: Sport | None, paging: Paging) -> Records:
    races = [(its, m) for its in DISTANCES_M if sport in (None, its) for m in DISTANCES_M[its]]
    with db.connect() as tx:
        on_segments = leaderboards.personal_records(tx, scope, athlete, sport, paging)
        return Records(on_segments.items, on_segments.next, stored.fastest(tx, athlete, races))


def time_new(tx: AthleteTx, added: Sequence[Activity]) -> None:
    stored.add(tx, [_row(its, each) for its in added for each in best_times(its.track, its.sport)])


def time_again(tx: AthleteTx, changed: Sequence[Activity]) -> None:
    stored.delete_of(tx, [each.id for each in changed])
    time_new(tx, changed)


def _row(activity: Activity, best: BestTime) -> dict[str, Any]:
    row = dict(vars(best))
    start_s = round(row.pop("start_time_s"), 3)
    row["start_time"] = datetime.fromtimestamp(start_s, UTC) if activity.track.dated else None
    return {**row, "activity_id": activity.id, "athlete": activity.athlete, "sport": activity.sport}
