"""Reading, changing and deleting stored activities."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from trodden.domain.access import ADMIN, Scope
from trodden.domain.activities import Activity
from trodden.domain.errors import Conflict, InvalidInput
from trodden.domain.track import Track
from trodden.formats.write import ExportFormat, write_tracks
from trodden.services import heat, hooks
from trodden.services.activities import originals, recordings
from trodden.store import events, files
from trodden.store.activities import activities, fixes, receipts
from trodden.store.activities.activities import Filters, StoredActivity
from trodden.store.postgres import locks
from trodden.store.postgres.database import Database, Tx
from trodden.store.postgres.locks import AthleteTx
from trodden.store.postgres.paging import Page, Paging
from trodden.store.segments import leaderboards, rulings
from trodden.store.segments.leaderboards import PlacedEffort

# Nothing derives from these.
LABELS = {"name", "external_id"}
# The figures, efforts, legs and matches do.
ABOUT_THE_TRACK = {"fixes", "crop", "sport", "sport_inferred"}


@dataclass(frozen=True)
class WithEfforts(StoredActivity):
    efforts: list[PlacedEffort]


def get(db: Database, scope: Scope, activity_id: int) -> WithEfforts:
    # This follows each upload. On a rollback, psycopg would drop the upload's prepared statements.
    with db.begin() as tx:
        return _with_efforts(tx, scope, [activities.get(tx, scope, activity_id)])[0]


def page(
    db: Database, scope: Scope, filters: Filters, paging: Paging, *, newest_first: bool
) -> Page[WithEfforts]:
    with db.connect() as tx:
        found = activities.page(tx, scope, filters, paging, newest_first=newest_first)
        return Page(_with_efforts(tx, scope, found.items), found.next)


def _with_efforts(tx: Tx, scope: Scope, rows: Sequence[StoredActivity]) -> list[WithEfforts]:
    efforts = leaderboards.by_activity(tx, scope, [row.id for row in rows])
    return [WithEfforts(**vars(row), efforts=efforts[row.id]) for row in rows]


def load(db: Database, scope: Scope, activity_id: int) -> Activity:
    with db.connect() as tx:
        return activities.load_one(tx, scope, activity_id)


def track(db: Database, scope: Scope, activity_id: int) -> Track:
    """With the activity's name and sport, as an export has them."""
    with db.connect() as tx:
        row = activities.get(tx, scope, activity_id)
        loaded = activities.load_one(tx, scope, activity_id)
    return replace(loaded.track, name=row.name, sport=row.sport)


def export(db: Database, scope: Scope, activity_id: int, format: ExportFormat) -> bytes:
    return write_tracks([track(db, scope, activity_id)], format)


def original(db: Database, scope: Scope, activity_id: int) -> Iterator[bytes]:
    """The file as it was sent or, where that had to go, the whole recording as CSV."""
    with db.connect() as tx:
        if (file_id := activities.get(tx, scope, activity_id).file_id) is None:
            return iter([write_tracks([activities.whole_track(tx, activity_id)], "csv")])
    return files.stream(db, file_id)


def lock_for_change(tx: Tx, scope: Scope, activity_id: int) -> tuple[AthleteTx, StoredActivity]:
    """The activity, once no upload, edit or job can store anything about it."""
    tx = locks.lock_athletes(tx, [activities.get(tx, scope, activity_id).athlete])
    activities.lock(tx, activity_id)
    return tx, activities.get(tx, scope, activity_id)


def update(db: Database, scope: Scope, activity_id: int, wanted: Mapping[str, Any]) -> None:
    with db.begin() as tx:
        tx, row = lock_for_change(tx, scope, activity_id)
        if (crop := wanted.get("crop")) and not crop[0] < crop[1] < row.recorded_fixes:
            raise InvalidInput(
                f"A crop is a first and a later last index, each below {row.recorded_fixes}.",
                "invalid_range",
            )
        if "sport" in wanted:
            wanted = {**wanted, "sport_inferred": False}
        if changes := row.differing(wanted):
            change(tx, row, changes)


def change(tx: AthleteTx, row: StoredActivity, changes: Mapping[str, Any]) -> None:
    """Set these columns, and have all that derives from them follow."""
    must_be_free(tx, row.athlete, changes.get("external_id"))
    if changes.keys() <= LABELS:
        activities.update(tx, row.id, changes)
        _announce(tx, [(row.id, row.athlete)], "activity.saved")
        return
    values = {**changes, "revision": row.revision + 1}
    if changes.keys() & ABOUT_THE_TRACK:
        new = changes.get("fixes")
        whole = fixes.decode(new) if new else activities.whole_track(tx, row.id)
        if not changes.get("sport_inferred", row.sport_inferred):
            whole = replace(whole, sport=changes.get("sport", row.sport))
        values |= recordings.reindexed(tx, row.id, whole, changes.get("crop", row.crop))
    activities.update(tx, row.id, values)
    if "file_id" in changes and row.file_id is not None:
        files.delete_unused(tx, [row.file_id])
    if changes.keys() & ABOUT_THE_TRACK:
        hooks.tracks_changed.fire(tx, [row.id])
    hooks.activities_changed.fire(tx, activities.load(tx, ADMIN, [row.id]))


def must_be_free(tx: Tx, athlete: str, external_id: str | None) -> None:
    if external_id is None:
        return
    if taken := activities.ids(tx, ADMIN, Filters(athlete, external_id=external_id)):
        raise Conflict(f"Activity {taken[0]} already has this `external_id`.", "external_id_taken")


def delete(db: Database, scope: Scope, activity_id: int) -> None:
    with db.begin() as tx:
        athlete = activities.get(tx, scope, activity_id).athlete
        remove(tx, [activity_id])
    heat.erase_withdrawn(db, athlete)


def remove(tx: Tx, activity_ids: Sequence[int]) -> None:
    """Delete activities, with all that derives from them and every file that holds them."""
    tx = locks.lock_athletes(tx, (row.athlete for row in activities.owners(tx, activity_ids)))
    file_ids = originals.of(receipts.of_activities(tx, activity_ids))
    activities.lock(tx, *activity_ids, *activities.with_originals(tx, file_ids))
    leaving = [(row.id, row.athlete) for row in activities.owners(tx, activity_ids)]
    hooks.activities_leaving.fire(tx, [activity_id for activity_id, _ in leaving])
    _announce(tx, leaving, "activity.deleted")
    rulings.keep_only_flags(tx, activity_ids)
    activities.delete(tx, activity_ids)
    originals.withdraw(tx, file_ids)


def announce_saved(tx: AthleteTx, saved: Sequence[Activity]) -> None:
    _announce(tx, [(each.id, each.athlete) for each in saved], "activity.saved")


def _announce(tx: Tx, owners: Sequence[tuple[int, str]], kind: events.Kind) -> None:
    events.add(tx, kind, [(athlete, {"id": activity_id}) for activity_id, athlete in owners])
