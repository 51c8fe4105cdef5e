"""Legs, found when asked for or in spare time, and again once the model or the map has changed."""

import threading
import time
from collections.abc import Sequence
from datetime import datetime

from trodden.domain.access import ADMIN, Scope
from trodden.domain.activities import Activity
from trodden.domain.errors import Unavailable
from trodden.domain.modes import Mode
from trodden.services.jobs import Result, Run, job
from trodden.services.modes import fits
from trodden.store import jobs, mode_fits, modes
from trodden.store.activities import activities
from trodden.store.activities.activities import Filters
from trodden.store.jobs import Job, Priority
from trodden.store.modes import Edition, StoredLeg
from trodden.store.networks import transit
from trodden.store.postgres.database import Database, Tx
from trodden.store.postgres.locks import AthleteTx
from trodden.store.postgres.paging import Page, Paging

# A request labels activities for this long, and leaves the rest to a job.
PATIENCE_S = 20.0


def _edition(tx: Tx) -> Edition:
    return Edition(fits.in_use(tx), transit.sources(tx))


def forget_legs(tx: AthleteTx, changed: Sequence[Activity]) -> None:
    modes.forget(tx, [activity.id for activity in changed])


def of_activity(db: Database, scope: Scope, activity_id: int, paging: Paging) -> Page[StoredLeg]:
    with db.begin() as tx:
        activities.get(tx, scope, activity_id)
        _bring_up_to_date(tx, activity_id)
        return modes.page(tx, scope, paging, activity_id=activity_id)


def of_athlete(
    db: Database,
    athlete: str,
    paging: Paging,
    since: datetime | None,
    until: datetime | None,
    mode: Mode | None,
    newest_first: bool = False,
) -> Page[StoredLeg]:
    label_now(db, Scope(athlete), Filters(until=until), since)
    with db.connect() as tx:
        return modes.page(tx, Scope(athlete), paging, since, until, newest_first, mode=mode)


def get(db: Database, scope: Scope, leg_id: int) -> StoredLeg:
    with db.begin() as tx:
        _bring_up_to_date(tx, modes.get(tx, scope, leg_id).activity_id)
        return modes.get(tx, scope, leg_id)


def correct(db: Database, scope: Scope, leg_id: int, mode: Mode) -> StoredLeg:
    with db.begin() as tx:
        _set_correction(tx, scope, leg_id, mode)
        return modes.get(tx, scope, leg_id)


def uncorrect(db: Database, scope: Scope, leg_id: int) -> None:
    with db.begin() as tx:
        _set_correction(tx, scope, leg_id, None)


def _set_correction(tx: Tx, scope: Scope, leg_id: int, mode: Mode | None) -> None:
    activities.lock(tx, activity_id := modes.get(tx, scope, leg_id).activity_id)
    leg = modes.get(tx, scope, leg_id)
    if mode != (leg.mode if leg.corrected else None):
        modes.correct(tx, leg, mode)
        _label(tx, activity_id, _edition(tx))


def label_now(
    db: Database, scope: Scope, filters: Filters, ends_after: datetime | None = None
) -> None:
    """Bring these activities' legs up to date, or say which job is doing so."""
    deadline = time.monotonic() + PATIENCE_S
    with db.begin() as tx:
        waiting = modes.unlabelled(tx, scope, filters, _edition(tx), ends_after)
    for done, activity_id in enumerate(waiting):
        if time.monotonic() > deadline:
            raise Unavailable(
                f"Job {_labelling_job(db, scope, waiting[done:]).id} is finding the legs of many"
                " activities. Ask again when it is done.",
                "legs_pending",
            )
        with db.begin() as tx:
            _bring_up_to_date(tx, activity_id)


def catch_up(db: Database, leaving: threading.Event) -> None:
    """Label what nobody has asked for, since a reader of the view `gis_legs` cannot ask."""
    deadline = time.monotonic() + PATIENCE_S
    with db.begin() as tx:
        waiting = modes.unlabelled(tx, ADMIN, Filters(), _edition(tx))
    for activity_id in waiting:
        if leaving.is_set() or time.monotonic() > deadline:
            return
        with db.begin() as tx:
            _bring_up_to_date(tx, activity_id)


def _labelling_job(db: Database, scope: Scope, activity_ids: Sequence[int]) -> Job:
    with db.begin() as tx:
        for state in jobs.UNFINISHED:
            wanted = {"kind": label_activities.name, "state": state}
            for found in jobs.page(tx, scope, Paging(), newest_first=True, **wanted).items:
                covered = set(found.args.get("activity_ids", ()))
                if found.athlete == scope.athlete and covered.issuperset(activity_ids):
                    return found
        return label_activities.queue(tx, owner=scope.athlete, activity_ids=list(activity_ids))


@job("label_activities", Priority.BULK)
def label_activities(run: Run, activity_ids: Sequence[int] | None = None) -> Result:
    return {"activities": label_all(run, activity_ids)}


def label_all(run: Run, among: Sequence[int] | None = None) -> int:
    """As a step of a job, whose progress counts the activities."""
    with run.db.begin() as tx:
        waiting = modes.unlabelled(tx, Scope(run.job.athlete), Filters(), _edition(tx))
        waiting = waiting if among is None else sorted({*waiting} & {*among})
        run.advance(tx, total=jobs.get(tx, ADMIN, run.job.id).done + len(waiting))
    for activity_id in waiting:
        with run.db.begin() as tx:
            _bring_up_to_date(tx, activity_id)
            run.advance(tx, 1)
    return len(waiting)


def _bring_up_to_date(tx: Tx, activity_id: int) -> None:
    edition = _edition(tx)
    if not modes.is_labelled(tx, activity_id, edition):
        # Held for the milliseconds that labelling takes, so that no correction or crop is missed.
        activities.lock(tx, activity_id)
        _label(tx, activity_id, edition)


def _label(tx: Tx, activity_id: int, edition: Edition) -> None:
    for activity in activities.load(tx, ADMIN, [activity_id]):
        own = mode_fits.digest_of(tx, edition.fit_id, activity.athlete)
        model = fits.model_for(tx, edition.fit_id, activity.athlete, own)
        found = fits.legs_of(tx, activity, model, edition.map_sources)
        modes.save(tx, activity, found, edition.name + own)
