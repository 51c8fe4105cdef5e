"""Fitting the mode model within the privacy rule, and withdrawing what it may no longer know.

The shared fit learns from public activities outside their athletes' zones, and from private ones
too while no athlete can sign in. Each athlete's own fit adds what all their own legs teach.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from trodden.analysis.modes.legs import find_legs
from trodden.analysis.modes.model import DEFAULT_METHOD, METHODS, Method, ModeModel
from trodden.analysis.privacy import cut_out
from trodden.domain.access import ADMIN
from trodden.domain.activities import Activity
from trodden.domain.arrays import Floats
from trodden.domain.errors import NotFound
from trodden.domain.modes import Features, Leg, Mode
from trodden.domain.track import UNTRAVELLED_SPORTS, Track
from trodden.services.jobs import Result, Run, job
from trodden.services.modes.transit import map_around
from trodden.store import jobs, mode_fits, models, modes
from trodden.store.activities import activities, zones
from trodden.store.activities.activities import Filters
from trodden.store.jobs import Priority
from trodden.store.memory_cache import cached
from trodden.store.networks import transit
from trodden.store.postgres import locks
from trodden.store.postgres.database import Tx
from trodden.store.postgres.locks import AthleteTx
from trodden.store.postgres.paging import Paging
from trodden.store.tokens import athletes_sign_in

# These bound a training's time and memory. It takes the newest activities.
MOST_ACTIVITIES = 3000
MOST_LEGS = 20_000
MOST_OWN_LEGS = 1000
# With fewer legs faster than a walk, and no correction, an athlete gets no fit of their own.
FEWEST_OWN_RIDES = 20


def legs_of(tx: Tx, activity: Activity, model: ModeModel, map_sources: str) -> list[Leg]:
    track = activity.track
    if activity.sport in UNTRAVELLED_SPORTS or track.lon_lat is None or track.time_s is None:
        return []
    around = map_around(tx, map_sources, track.lon_lat) if len(track) else None
    return find_legs(track, model, around, modes.corrections_of(tx, activity.id))


def in_use(tx: Tx) -> int | None:
    """The shared fit of the newest version. While that has none, a job is on its way to make it."""
    if (model_id := models.newest_id(tx, "modes")) is None:
        return None
    if (fit_id := _usable(tx, model_id)) is None:
        _queue_refit(tx)
    return fit_id


def _usable(tx: Tx, model_id: int) -> int | None:
    fit = mode_fits.of_model(tx, model_id)
    return None if fit is None or (fit.pooled and athletes_sign_in(tx)) else fit.id


def model_for(tx: Tx, fit_id: int | None, athlete: str, own_digest: str) -> ModeModel:
    if fit_id is not None and not own_digest and mode_fits.waiting(tx, fit_id, athlete):
        _queue_refit(tx)
    return _loaded(tx, fit_id, athlete if own_digest else None, own_digest)


@cached
def _loaded(tx: Tx, fit_id: int | None, athlete: str | None, _digest: str) -> ModeModel:
    arrays = None if fit_id is None else mode_fits.load(tx, fit_id, athlete)
    return ModeModel.untrained() if arrays is None else ModeModel.from_arrays(arrays)


def withdraw(tx: AthleteTx, activity_ids: Sequence[int]) -> None:
    """Forget what was learnt from these. The next request for legs has it learnt without them."""
    # Waits for a fit that is being stored from them.
    activities.lock(tx, *activity_ids)
    mode_fits.withdraw_shared(tx, activity_ids)
    mode_fits.withdraw_own(tx, activity_ids)


def withdraw_changed(tx: AthleteTx, changed: Sequence[Activity]) -> None:
    withdraw(tx, [activity.id for activity in changed])


def withdraw_hidden(tx: AthleteTx, athlete: str) -> None:
    """The athlete has a new zone."""
    theirs = activities.ids(tx, ADMIN, Filters(athlete))
    activities.lock(tx, *theirs)
    mode_fits.withdraw_shared(tx, theirs)


@dataclass
class Lessons:
    """The legs that the shared fit may learn from, with each one's correction, by activity."""

    pooled: bool
    legs: dict[int, list[tuple[Features, Mode | None]]] = field(default_factory=dict)
    # As they were when the legs were found. The activities are without their fixes.
    activities: list[Activity] = field(default_factory=list)
    circles: dict[int, Floats] = field(default_factory=dict)

    @classmethod
    def gather(cls, run: Run) -> "Lessons":
        with run.db.connect() as tx:
            found, map_sources = cls(not athletes_sign_in(tx)), transit.sources(tx)
            allowed = Filters() if found.pooled else Filters(visibility="public")
            newest = activities.ids(tx, ADMIN, allowed)[: -MOST_ACTIVITIES - 1 : -1]
        shipped, count = ModeModel.untrained(), 0
        for activity_id in newest:
            with run.db.begin() as tx:
                for activity in activities.load(tx, ADMIN, [activity_id]):
                    if found.pooled or activity.visibility == "public":
                        count += found._add(tx, activity, shipped, map_sources)
                run.advance(tx)
            if count >= MOST_LEGS:
                break
        return found

    def _add(self, tx: Tx, activity: Activity, model: ModeModel, map_sources: str) -> int:
        circles = zones.hidden_circles(tx, [activity.athlete]).get(activity.athlete, np.empty(0))
        visible = replace(activity, track=cut_out(activity.track, circles))
        if legs := legs_of(tx, visible, model, map_sources)[-MOST_LEGS:]:
            self.legs[activity.id] = [(x.features, x.mode if x.corrected else None) for x in legs]
            self.activities.append(replace(activity, track=Track()))
            self.circles[activity.id] = circles
        return len(legs)

    def fitted(self, method: Method, *, corrections: bool = True) -> ModeModel:
        start = replace(ModeModel.untrained(), method=method)
        rows = [row for legs in self.legs.values() for row in legs]
        labels = [mode for _, mode in rows] if corrections else None
        return start.trained([leg for leg, _ in rows], labels) if rows else start

    def hold(self, tx: Tx) -> bool:
        """Whether they still stand, and now will until `tx` ends. If not, those that do remain."""
        current = activities.still_current(tx, self.activities)
        now = zones.hidden_circles(tx, list({activity.athlete for activity in current}))
        standing = [
            each
            for each in current
            if np.array_equal(now.get(each.athlete, ()), self.circles[each.id])
        ]
        unchanged = len(standing) == len(self.activities)
        self.activities, self.legs = standing, {each.id: self.legs[each.id] for each in standing}
        return unchanged

    def save(self, tx: Tx, model_id: int, model: ModeModel) -> None:
        pooled = any(activity.visibility != "public" for activity in self.activities)
        athletes = modes.athletes_with_lessons(tx, FEWEST_OWN_RIDES)
        mode_fits.replace(tx, model_id, model.to_arrays(), list(self.legs), athletes, pooled=pooled)


def fit_athletes(run: Run, model_id: int) -> None:
    """Each takes some tens of milliseconds, for which the athlete's activities stay as they are."""
    with run.db.connect() as tx:
        if (fit_id := _usable(tx, model_id)) is None:
            return
        shared, waiting = _loaded(tx, fit_id, None, ""), mode_fits.waiting(tx, fit_id)
    for athlete in waiting:
        with run.db.begin() as tx:
            locks.lock_athletes(tx, [athlete])
            own = modes.sample(tx, MOST_OWN_LEGS, athlete)
            legs, labels = [leg for leg, _ in own], [mode for _, mode in own]
            arrays = shared.trained(legs, labels).to_arrays() if own else None
            mode_fits.save_own(tx, fit_id, athlete, arrays)
            run.advance(tx)


def _queue_refit(tx: Tx) -> None:
    for kind in (refit_mode_model.name, "train_mode_model"):
        for state in jobs.UNFINISHED:
            if jobs.page(tx, ADMIN, Paging(), newest_first=True, kind=kind, state=state).items:
                return
    refit_mode_model.queue(tx)


@job("refit_mode_model", Priority.BULK, one_at_a_time=True)
def refit_mode_model(run: Run) -> Result:
    """Makes the fits that the newest version lacks. Its report stays that of its training."""
    with run.db.connect() as tx:
        if (model_id := models.newest_id(tx, "modes")) is None:
            return None
        is_fitted, about = _usable(tx, model_id), models.get(tx, "modes", model_id).report
    # Earlier releases had a second end model.
    method = next((each for each in METHODS if each == about["method"]), DEFAULT_METHOD)
    lessons = None if is_fitted else Lessons.gather(run)
    while lessons:
        model = lessons.fitted(method)
        with run.db.begin() as tx:
            if lessons.hold(tx):
                if not models.keep(tx, model_id):
                    raise NotFound(f"The mode model {model_id} was deleted meanwhile.")
                lessons.save(tx, model_id, model)
                run.advance(tx)
                break
    fit_athletes(run, model_id)
    return {"model_id": model_id}
