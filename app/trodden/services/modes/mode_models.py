"""Training a mode model on the stored legs."""

from trodden.analysis.modes.model import Method, ModeModel
from trodden.analysis.modes.report import report
from trodden.services.jobs import Result, Run, job
from trodden.services.modes.modes import label_all
from trodden.store import models, modes
from trodden.store.jobs import Job, Priority
from trodden.store.postgres.database import Database

# This bounds a training's time and memory, and is a thousand legs for each labelling function.
MOST_LEGS = 20_000


def queue(db: Database, method: Method) -> Job:
    with db.begin() as tx:
        return train_mode_model.queue(tx, method=method)


@job("train_mode_model", Priority.BULK, one_at_a_time=True)
def train_mode_model(run: Run, method: Method) -> Result:
    """Corrections score the model, and are not learnt from."""
    result: Result = run.job.checkpoint
    if result is None:
        label_all(run)
        with run.db.connect() as tx:
            legs = [features for features, _ in modes.sample(tx, MOST_LEGS)]
            corrected = modes.sample(tx, MOST_LEGS, corrected=True)
        model = ModeModel.fit(legs, method=method)
        about = report(model, legs, corrected)
        with run.db.begin() as tx:
            model_id = models.add(tx, "modes", model.to_arrays(), about)
            result = {"model_id": model_id, "legs": len(legs), "method": about["method"]}
            run.advance(tx, checkpoint=result)
    label_all(run)
    return result
