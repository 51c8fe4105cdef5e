"""Long work: how a service declares and queues it, and how one attempt at it runs."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from trodden.domain.access import ADMIN, Scope
from trodden.domain.errors import Conflict, TroddenError
from trodden.services.hooks import job_given_up
from trodden.store import jobs
from trodden.store.jobs import Job, Priority
from trodden.store.postgres import regions
from trodden.store.postgres.database import BEYOND_LIMITS, OUTAGES, Database, Tx, transactional
from trodden.store.postgres.paging import Paging

# A job that takes its worker down this often, with no checkpoint in between, has failed.
MAX_STRIKES = 5
FOLLOW_EVERY_S = 0.05

Result = Mapping[str, Any] | None

log = logging.getLogger(__name__)


class Interrupted(Exception):
    """This attempt must stop: the job is cancelled, another has it, or the worker is leaving."""


class _Waiting(Exception):
    """The job goes on when its parts have ended."""


@dataclass(frozen=True)
class Run:
    """One attempt at a job. A job may be attempted again, so it resumes from `job.checkpoint`."""

    db: Database
    job: Job
    leaving: threading.Event

    def advance(
        self, tx: Tx, done: int = 0, *, total: int | None = None, checkpoint: Any = None
    ) -> None:
        """Count `done` more, in the transaction that stores that work, as its last statement.

        Raises Interrupted, which undoes the transaction, where the job must not go on.
        """
        values: dict[str, Any] = {} if total is None else {"total": total}
        if checkpoint is not None:
            # A job that starts over may count up each time, and still always die at one step.
            values |= {"checkpoint": checkpoint, "strikes": 0}
        if self.leaving.is_set() or not jobs.record(tx, self.job, add_done=done, **values):
            raise Interrupted

    def finish(self, tx: Tx, result: Result = None, *, total: int | None = None) -> None:
        """End the job in the transaction of its last step, where that step must happen once."""
        if not jobs.succeed(tx, self.job, result, total):
            raise Interrupted

    def wait_for_writers(self, where: regions.Regions) -> None:
        """Wait for the transactions that are now writing activities there, and for no later one."""
        with self.db.connect() as tx:
            writers = regions.writers(tx, where)
        while writers:
            if self.leaving.wait(FOLLOW_EVERY_S):
                raise Interrupted
            with self.db.connect() as tx:
                writers &= regions.writers(tx, where)

    def split(self, kind: "JobKind", parts: Sequence[Mapping[str, Any]], *, total: int) -> None:
        """Have any number of workers run `parts`, whose progress counts as this job's.

        The handler is left here, and is called again when all have ended. Then this returns.
        """
        if self.job.checkpoint is not None or not parts:
            return
        with self.db.begin() as tx:
            self.advance(tx, total=total, checkpoint={})
            for args in parts:
                jobs.add(tx, kind.name, args, kind.priority, parent_id=self.job.id)
        raise _Waiting


@dataclass(frozen=True)
class JobKind:
    name: str
    priority: Priority
    handler: Callable[..., Result]

    def queue(
        self, tx: Tx, *, owner: str | None = None, total: int | None = None, **args: Any
    ) -> Job:
        """`owner` is the athlete who may see the job. `args` must be JSON."""
        return jobs.add(tx, self.name, args, self.priority, athlete=owner, total=total)


def job(name: str, priority: Priority) -> Callable[[Callable[..., Result]], JobKind]:
    """Declare `handler(run, **args)`. What it returns is the result; a TroddenError fails it."""

    def declare(handler: Callable[..., Result]) -> JobKind:
        return JobKind(name, priority, handler)

    return declare


def attempt(
    db: Database, kinds: Mapping[str, JobKind], job_id: int, leaving: threading.Event
) -> None:
    """Run a job to its end, or raise if it has to be attempted again."""
    with jobs.held(db, job_id) as session:
        if (claimed := jobs.claim(session, job_id)) is None:
            return
        try:
            _run_to_end(Run(db, claimed, leaving), kinds[claimed.kind], session)
        except _Waiting:
            pass
        except (Interrupted, *OUTAGES):
            with db.begin() as tx:
                # Neither is the job's own fault, so its strikes are cleared.
                jobs.record(tx, claimed, strikes=0)
                unfinished = jobs.is_unfinished(tx, job_id)
            if unfinished:
                raise


def is_transient(error: Exception) -> bool:
    """Whether another attempt may get further, so that the error is not the job's own."""
    if isinstance(getattr(error, "orig", error), BEYOND_LIMITS):
        return False
    return isinstance(error, (_Waiting, Interrupted, *OUTAGES))


def _run_to_end(run: Run, kind: JobKind, session: Tx) -> None:
    if run.job.strikes > MAX_STRIKES:
        _fail(run, "worker_died", f"The job's worker died {MAX_STRIKES} times in a row.")
        return
    try:
        result = kind.handler(run, **run.job.args)
        # Most handlers have ended their job with its last step.
        if jobs.is_unfinished(session, run.job.id):
            with run.db.begin() as tx:
                run.finish(tx, result)
    except TroddenError as error:
        _fail(run, error.code, error.detail)
    except Exception as error:
        if is_transient(error):
            raise
        log.exception(
            "A job failed", extra={"fields": {"job_id": run.job.id, "kind": run.job.kind}}
        )
        _fail(run, "internal_error", "The job met a fault in trodden; the log has its trace.")


def _fail(run: Run, code: str, detail: str) -> None:
    with run.db.begin() as tx:
        if not jobs.fail(tx, run.job, code, detail):
            raise Interrupted
        job_given_up.fire(tx, run.job)


get = transactional(jobs.get)
page = transactional(jobs.page)


def follow(db: Database, job_id: int) -> Iterator[Job]:
    """The job as it goes on, and last as it ended. Raises unless it ends as done."""
    while (seen := get(db, ADMIN, job_id)).state in jobs.UNFINISHED:
        yield seen
        time.sleep(FOLLOW_EVERY_S)
    if seen.state != "done":
        cause = f": {seen.error['detail']}" if seen.error else "."
        raise Conflict(f"Job {job_id} ({seen.kind}) ended as {seen.state}{cause}")
    yield seen


def wait_for_all(db: Database, kind: str | None = None) -> None:
    while any(
        page(db, ADMIN, Paging(1), newest_first=False, kind=kind, state=state).items
        for state in jobs.UNFINISHED
    ):
        time.sleep(FOLLOW_EVERY_S)


def cancel(db: Database, scope: Scope, job_id: int) -> Job:
    """What the job has already stored stays. A job that has ended is left as it is."""
    with db.begin() as tx:
        if (found := jobs.get(tx, scope, job_id)).state not in jobs.UNFINISHED:
            return found
        jobs.cancel(tx, job_id)
        if (ended := jobs.get(tx, scope, job_id)).state == "cancelled":
            job_given_up.fire(tx, ended)
        return ended


def delete(db: Database, scope: Scope, job_id: int) -> None:
    with db.begin() as tx:
        if jobs.get(tx, scope, job_id).state in jobs.UNFINISHED:
            raise Conflict(f"Job {job_id} has not ended. Cancel it first.", "job_unfinished")
        jobs.delete(tx, job_id)
