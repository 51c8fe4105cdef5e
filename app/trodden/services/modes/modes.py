"""Legs, which are found when first asked for, and again once the model or the map has changed."""

import hashlib
import time
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from trodden.analysis.modes.legs import find_legs
from trodden.analysis.modes.model import ModeModel
from trodden.domain.access import ADMIN, Scope
from trodden.domain.activities import Activity
from trodden.domain.errors import Unavailable
from trodden.domain.modes import Mode
from trodden.domain.track import UNTRAVELLED_SPORTS
from trodden.services.jobs import Result, Run, job
from trodden.services.modes.transit import map_around
from trodden.store import jobs, models, modes
from trodden.store.activities import activities
from trodden.store.activities.activities import Filters
from trodden.store.jobs import Job, Priority
from trodden.store.memory_cache import cached
from trodden.store.modes import StoredLeg
from trodden.store.networks import transit
from trodden.store.postgres.database import Database, Tx
from trodden.store.postgres.locks import AthleteTx
from trodden.store.postgres.paging import Page, Paging

# A request labels activities for this long, and leaves the rest to a job.
PATIENCE_S = 20.0
# Rises when the same fixes give other legs, so that stored ones are found again.
METHOD_VERSION = 2


class Edition(NamedTuple):
    """All that legs depend on besides their activity."""

    model_id: int | None
    map_sources: str

    @classmethod
    def current(cls, tx: Tx) -> "Edition":
        return cls(models.newest_id(tx, "modes"), transit.sources(tx))

    @property
    def name(self) -> str:
        return hashlib.sha256(repr((METHOD_VERSION, *self)).encode()).hexdigest()[:16]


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
) -> Page[StoredLeg]:
    label_now(db, Scope(athlete), Filters(until=until))
    with db.connect() as tx:
        return modes.page(tx, Scope(athlete), paging, since, until, mode=mode)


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
    modes.correct(tx, modes.get(tx, scope, leg_id), mode)
    _label(tx, activity_id, Edition.current(tx))


def label_now(db: Database, scope: Scope, filters: Filters) -> None:
    """Bring these activities' legs up to date, or say which job is doing so."""
    deadline = time.monotonic() + PATIENCE_S
    for activity_id in _unlabelled(db, scope, filters):
        if time.monotonic() > deadline:
            raise Unavailable(
                f"Job {_labelling_job(db, scope).id} is finding the legs of many activities."
                " Ask again when it is done.",
                "legs_pending",
            )
        with db.begin() as tx:
            _bring_up_to_date(tx, activity_id)


def _labelling_job(db: Database, scope: Scope) -> Job:
    with db.begin() as tx:
        for state in jobs.UNFINISHED:
            wanted = {"kind": label_activities.name, "state": state}
            for found in jobs.page(tx, scope, Paging(), newest_first=True, **wanted).items:
                if found.athlete == scope.athlete:
                    return found
        return label_activities.queue(tx, owner=scope.athlete)


@job("label_activities", Priority.BULK)
def label_activities(run: Run) -> Result:
    return {"activities": label_all(run)}


def label_all(run: Run) -> int:
    """As a step of a job, whose progress counts the activities."""
    waiting = _unlabelled(run.db, Scope(run.job.athlete), Filters())
    with run.db.begin() as tx:
        run.advance(tx, total=jobs.get(tx, ADMIN, run.job.id).done + len(waiting))
    for activity_id in waiting:
        with run.db.begin() as tx:
            _bring_up_to_date(tx, activity_id)
            run.advance(tx, 1)
    return len(waiting)


def _unlabelled(db: Database, scope: Scope, filters: Filters) -> Sequence[int]:
    with db.connect() as tx:
        return modes.unlabelled(tx, scope, filters, Edition.current(tx).name)


def _bring_up_to_date(tx: Tx, activity_id: int) -> None:
    edition = Edition.current(tx)
    if modes.edition_of(tx, activity_id) != edition.name:
        # Held for the milliseconds that labelling takes, so that no correction or crop is missed.
        activities.lock(tx, activity_id)
        _label(tx, activity_id, edition)


def _label(tx: Tx, activity_id: int, edition: Edition) -> None:
    for activity in activities.load(tx, ADMIN, [activity_id]):
        track, found = activity.track, []
        travelled = activity.sport not in UNTRAVELLED_SPORTS
        if travelled and track.lon_lat is not None and track.time_s is not None:
            corrections = modes.corrections_of(tx, activity_id)
            around = map_around(tx, edition.map_sources, track.lon_lat)
            found = find_legs(track, _model(tx, edition.model_id), around, corrections)
        modes.save(tx, activity, found, edition.name)


@cached
def _model(tx: Tx, model_id: int | None) -> ModeModel:
    if model_id is None:
        return ModeModel.untrained()
    return ModeModel.from_arrays(models.load_arrays(tx, model_id))
