"""Training a new version of the mode model."""

from typing import Any

from trodden.analysis.modes.model import Method, ModeModel
from trodden.analysis.modes.report import agreement, report
from trodden.domain.errors import InvalidInput
from trodden.services.jobs import Result, Run, job
from trodden.services.modes.fits import MOST_LEGS, Lessons, fit_athletes
from trodden.services.modes.modes import label_all
from trodden.store import models, modes
from trodden.store.jobs import Job, Priority
from trodden.store.postgres.database import Database


def queue(db: Database, method: Method) -> Job:
    with db.begin() as tx:
        return train_mode_model.queue_once(tx, method=method)


@job("train_mode_model", Priority.BULK, one_at_a_time=True)
def train_mode_model(run: Run, method: Method) -> Result:
    result: Result = run.job.checkpoint
    if result is None:
        label_all(run)
        lessons = Lessons.gather(run)
    while result is None:
        model = lessons.fitted(method)
        about = _report(run.db, model, lessons)
        with run.db.begin() as tx:
            if lessons.hold(tx):
                model_id = models.add(tx, "modes", {}, about)
                lessons.save(tx, model_id, model)
                result = {"model_id": model_id, "legs": about["legs"], "method": method}
                run.advance(tx, checkpoint=result)
    fit_athletes(run, result["model_id"])
    label_all(run)
    return result


def _report(db: Database, model: ModeModel, lessons: Lessons) -> dict[str, Any]:
    """The corrections score a fit that was not told of them."""
    with db.connect() as tx:
        stored = modes.sample(tx, MOST_LEGS)
    if not stored:
        raise InvalidInput("There is no leg to learn from.", "no_legs")
    corrected = [(leg, mode) for leg, mode in stored if mode]
    untold = lessons.fitted(model.method, corrections=False) if corrected else model
    return report(model, [leg for leg, _ in stored]) | {
        "shared_legs": sum(map(len, lessons.legs.values())),
        "corrections": agreement(untold, corrected),
    }
