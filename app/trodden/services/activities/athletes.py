"""Listing athletes, and deleting all that is one's."""

from collections.abc import Sequence
from contextlib import suppress

from more_itertools import chunked

from trodden.domain.access import ADMIN, Scope
from trodden.domain.errors import NotFound
from trodden.services import heat
from trodden.services.activities import activities as activity_service
from trodden.services.activities.imports import import_files, stop_import
from trodden.services.segments import segments as segment_service
from trodden.store import events
from trodden.store.activities import activities, athletes, deletions
from trodden.store.postgres import locks
from trodden.store.postgres.database import Database, Tx, transactional
from trodden.store.segments import segments

DELETED_AT_ONCE = 200

page = transactional(athletes.page)


@deletions.guarded(on=False)
def delete(db: Database, scope: Scope, athlete: str) -> None:
    """Their public segments stay, with no owner, since other people race on them."""
    must_exist(db, scope, athlete)
    deletions.shut_out(db, athlete)
    with db.begin() as tx:
        _stop_imports(tx, athlete)
        theirs = _activity_ids(tx, athlete)
    # In chunks first, because the last step keeps uploads on their segments waiting.
    for chunk in chunked(theirs, DELETED_AT_ONCE):
        with db.begin() as tx:
            activity_service.remove(tx, chunk)
        heat.erase_withdrawn(db, athlete)
    with db.begin() as tx:
        locks.lock_athletes(tx, [athlete])
        activity_service.remove(tx, _activity_ids(tx, athlete))
        for segment_id in sorted(segments.ids(tx, ADMIN, segments.Filters(athlete))):
            with suppress(NotFound):
                if (segment := segments.freeze(tx, segment_id)).visibility == "private":
                    segment_service.remove(tx, segment)
        # Their tokens and jobs work until this commits, so more may have begun meanwhile.
        deletions.hold_off(tx, athlete)
        athletes.disown_segment_jobs(tx, athlete)
        staying = segments.ids(tx, ADMIN, segments.Filters(athlete))
        for segment_id in staying:
            segment_service.disown(tx, segment_id)
        _stop_imports(tx, athlete)
        heat.forget(tx, athlete)
        athletes.delete_rows(tx, athlete)
        events.forget(tx, athlete, staying)
        deletions.note(tx, athlete)


def must_exist(db: Database, scope: Scope, athlete: str) -> None:
    """So that a misspelt name does not pass for an athlete with no data."""
    if scope.is_admin:
        with db.connect() as tx:
            athletes.must_exist(tx, athlete)


def _stop_imports(tx: Tx, athlete: str) -> None:
    for import_id in athletes.job_ids(tx, athlete, import_files.name):
        stop_import(tx, import_id)


def _activity_ids(tx: Tx, athlete: str) -> Sequence[int]:
    return activities.ids(tx, ADMIN, activities.Filters(athlete))
