"""Legs, which are found when first asked for, and again once the model or the map has changed."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from trodden.analysis.modes.legs import find_legs
from trodden.analysis.modes.model import ModeModel
from trodden.analysis.modes.transit import MAP_REACH_M, TransitMap
from trodden.domain.access import ADMIN, Scope
from trodden.domain.activities import Activity
from trodden.domain.arrays import Floats
from trodden.domain.errors import Unavailable
from trodden.domain.modes import Mode
from trodden.domain.track import UNTRAVELLED_SPORTS
from trodden.services import hooks
from trodden.services.jobs import Result, Run, job
from trodden.store import activities, geometry, jobs, models, modes, transit
from trodden.store.activities import Filters
from trodden.store.database import Database, Row, Tx
from trodden.store.geometry import Box
from trodden.store.jobs import Priority
from trodden.store.paging import Page, Paging

KIND = "modes"
# The map is loaded in squares of this size, so that the activities of a town share one.
SQUARE_DEGREES = 0.25
# A request labels activities for this long, and leaves the rest to a job.
PATIENCE_S = 20.0
CACHED = 8

Squares = tuple[tuple[int, int], ...]


class Edition(NamedTuple):
    """All that legs depend on besides their activity."""

    model_id: int | None
    map_sources: str

    @classmethod
    def current(cls, tx: Tx) -> "Edition":
        return cls(models.newest_id(tx, KIND), transit.sources(tx))

    @property
    def name(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()[:16]


@hooks.activities_changed.listen
def forget_legs(tx: Tx, changed: Sequence[Activity]) -> None:
    modes.forget(tx, [activity.id for activity in changed])


def of_activity(db: Database, scope: Scope, activity_id: int, paging: Paging) -> Page[Row]:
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
) -> Page[Row]:
    label_now(db, Scope(athlete), Filters(until=until))
    with db.connect() as tx:
        return modes.page(tx, Scope(athlete), paging, since, until, mode=mode)


def get(db: Database, scope: Scope, leg_id: int) -> Row:
    with db.begin() as tx:
        _bring_up_to_date(tx, modes.get(tx, scope, leg_id).activity_id)
        return modes.get(tx, scope, leg_id)


def correct(db: Database, scope: Scope, leg_id: int, mode: Mode) -> Row:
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


def _labelling_job(db: Database, scope: Scope) -> Row:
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
        track, found = replace(activity.track, sport=activity.sport), []
        travelled = activity.sport not in UNTRAVELLED_SPORTS
        if travelled and track.lon_lat is not None and track.time_s is not None:
            corrections = modes.corrections_of(tx, activity_id)
            model, around = _model(tx, edition.model_id), _map(tx, edition, track.lon_lat)
            found = find_legs(track, model, around, corrections)
        modes.save(tx, activity, found, edition.name)


@lru_cache(CACHED)
def _kept(*_key: object) -> list[Any]:
    """A place for what is loaded under a key. The loading uses the caller's own connection."""
    return []


def _model(tx: Tx, model_id: int | None) -> ModeModel:
    if model_id is None:
        return ModeModel.untrained()
    place: list[ModeModel] = _kept(tx.engine, model_id)
    if not place:
        place.append(ModeModel.from_arrays(models.load_arrays(tx, model_id)))
    return place[0]


def _map(tx: Tx, edition: Edition, lon_lat: Floats) -> TransitMap | None:
    if not edition.map_sources:
        return None
    squares = _squares(lon_lat)
    place: list[TransitMap] = _kept(tx.engine, edition.map_sources, squares)
    if not place:
        boxes = [Box(*(SQUARE_DEGREES * n for n in (x, y, x + 1, y + 1))) for x, y in squares]
        place.append(TransitMap(*transit.within(tx, boxes)))
    return place[0]


def _squares(lon_lat: Floats) -> Squares:
    """Those that come within the map's reach of a fix."""
    reach = min(SQUARE_DEGREES, geometry.degrees(MAP_REACH_M, lon_lat))
    places = np.unique(lon_lat.round(2) @ np.array([1, 1j]))
    around = np.add.outer(places, [reach * (x + 1j * y) for x in (-1, 0, 1) for y in (-1, 0, 1)])
    corners = np.stack([(around.real + 180) % 360 - 180, around.imag], axis=-1).reshape(-1, 2)
    return tuple(map(tuple, np.unique(corners // SQUARE_DEGREES, axis=0).astype(int).tolist()))
