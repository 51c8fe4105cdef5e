"""A question about shapes is answered at once, unless it proves large. Then it becomes a job."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import BaseModel

from trodden.analysis.shapes.budget import Budget
from trodden.domain.access import Scope
from trodden.domain.errors import TooLarge
from trodden.services.jobs import Run, job
from trodden.services.shapes import shape_requests as requests
from trodden.services.shapes import shapes
from trodden.services.shapes.shape_sources import Stored
from trodden.services.shapes.shapes import Answer, Asker
from trodden.store import shapes as store
from trodden.store.activities import athletes, deletions
from trodden.store.jobs import Job, Priority
from trodden.store.postgres.database import Database

# Estimated seconds of work: for an answer at once, and for a job.
AT_ONCE_S, MOST_S = 2.0, 900.0
# Numbers in prepared series, or in a matrix of distances: 240 MB.
MOST_VALUES = 30_000_000
REPORT_EVERY_S = 0.5

_QUESTIONS: dict[type[BaseModel], Callable[[Any, Asker], Answer]] = {
    requests.DistancesRequest: shapes.distances,
    requests.SearchRequest: shapes.matches,
    requests.FeaturesRequest: shapes.nearest_archetypes,
    requests.ClustersRequest: shapes.groups,
    requests.TuningRequest: shapes.best_methods,
}


class _TooSlow(Exception):
    """The work is too much to wait for."""


class _Limited(Budget):
    def __init__(self, seconds: float) -> None:
        super().__init__(most_values=MOST_VALUES)
        self.allowed_s, self.planned_s = seconds, 0.0

    def admit(self, seconds: float) -> None:
        if self.planned_s + seconds > MOST_S:
            raise TooLarge(
                f"This would take more than about {MOST_S / 60:g} minutes. Use fewer or shorter "
                "series, or a narrower window."
            )
        if self.planned_s + seconds > self.allowed_s:
            raise _TooSlow

    def plan(self, seconds: float) -> None:
        self.admit(seconds)
        self.planned_s += seconds


class _Reported(_Limited):
    """A job's progress counts estimated milliseconds. Its total grows as more work is planned."""

    def __init__(self, run: Run) -> None:
        super().__init__(MOST_S)
        self.run, self.reported_at = run, -REPORT_EVERY_S
        self.finished_s, self.reported_ms = 0.0, run.job.done

    def finish(self, seconds: float) -> None:
        self.finished_s += seconds
        if time.monotonic() - self.reported_at >= REPORT_EVERY_S:
            done_ms, total_ms = int(self.finished_s * 1000), int(self.planned_s * 1000) + 1
            with self.run.db.begin() as tx:
                self.run.advance(tx, done_ms - self.reported_ms, total=total_ms)
            self.reported_ms, self.reported_at = done_ms, time.monotonic()


def answer(db: Database, scope: Scope, request: BaseModel) -> Answer | Job:
    """The answer, or the job whose result it will be."""
    try:
        return _QUESTIONS[type(request)](request, Asker(db, scope, _Limited(AT_ONCE_S)))
    except _TooSlow:
        body = request.model_dump_json()
    with db.begin() as tx:
        queued = answer_later.queue(tx, owner=scope.athlete, question=type(request).__name__)
        store.keep_request(tx, queued.id, body)
        if scope.is_admin and isinstance(request, requests.Over):
            athletes.add_subjects(tx, queued.id, request.named_athletes())
        return queued


@job("shapes", Priority.BULK)
def answer_later(run: Run, question: str) -> None:
    def note_subjects(stored: Sequence[Stored]) -> None:
        if run.job.athlete is None:
            with run.db.begin() as tx:
                run.advance(tx)
                athletes.add_subjects(tx, run.job.id, (each.athlete for each in stored))

    with run.db.connect() as tx:
        body = store.request_of(tx, run.job.id)
    kind = next(kind for kind in _QUESTIONS if kind.__name__ == question)
    asker = Asker(run.db, Scope(run.job.athlete), _Reported(run), note_subjects)
    with deletions.guarded():
        result = _QUESTIONS[kind](kind.model_validate_json(body), asker)
    with run.db.begin() as tx:
        store.forget_request(tx, run.job.id)
        run.finish(tx, result)
