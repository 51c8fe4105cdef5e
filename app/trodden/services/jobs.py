"""Long work: how a service declares and queues it, and how one attempt at it runs."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from trodden.domain.access import ADMIN, Scope
from trodden.domain.errors import Conflict, NotFound, TroddenError
from trodden.services.hooks import job_given_up
from trodden.settings import Settings
from trodden.store import jobs
from trodden.store.jobs import Job, Priority
from trodden.store.postgres import queue, regions
from trodden.store.postgres.database import BEYOND_LIMITS, OUTAGES, Database, Tx, transactional
from trodden.store.postgres.paging import Paging

# A job that takes its worker down this often, with no checkpoint in between, has failed.
MAX_CRASHES = 5
# A job that runs longer than this in a queue goes on in the next slower one.
TIME_SLICES_S = {Priority.AWAITED: 1.0, Priority.FOLLOW_UP: 10.0}
FOLLOW_EVERY_S = 0.05

Result = Mapping[str, Any] | None

log = logging.getLogger(__name__)


class Interrupted(Exception):
    """This attempt must stop: the job is cancelled, another has it, or the worker is leaving."""


class _Requeued(Interrupted):
    """The job goes on in a slower queue, or when its parts have ended."""


@dataclass(frozen=True)
class Run:
    """One attempt at a job. A job may be attempted again, so it resumes from `job.checkpoint`."""

    db: Database
    job: Job
    leaving: threading.Event
    # By `time.monotonic`.
    slice_ends_s: float = math.inf

    def advance(
        self, tx: Tx, done: int = 0, *, total: int | None = None, checkpoint: Any = None
    ) -> None:
        """Count `done` more, in the transaction that stores that work, as its last statement.

        Raises Interrupted, which undoes the transaction, where the job must not go on.
        """
        values: dict[str, Any] = {} if total is None else {"total": total}
        if checkpoint is not None:
            # A job that starts over may count up each time, and still always die at one step.
            values |= {"checkpoint": checkpoint, "crash_count": 0}
        if self.leaving.is_set() or not jobs.record(tx, self.job, add_done=done, **values):
            raise Interrupted

    def finish(self, tx: Tx, result: Result = None, *, total: int | None = None) -> None:
        """End the job in the transaction of its last step, where that step must happen once."""
        if not jobs.succeed(tx, self.job, result, total):
            raise Interrupted

    def give_way(self) -> None:
        """Call this between steps. A job that has proved long leaves its queue to short ones."""
        if time.monotonic() > self.slice_ends_s:
            with self.db.begin() as tx:
                jobs.demote(tx, self.job)
            raise _Requeued

    def wait_for_writers(self, where: regions.Regions) -> None:
        """Wait for the transactions that are now writing activities there, and for no later one."""
        with self.db.connect() as tx:
            writers = regions.writers(tx, where)
        while writers:
            self.give_way()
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
        raise _Requeued


@dataclass(frozen=True)
class JobKind:
    name: str
    priority: Priority
    handler: Callable[..., Result]
    # For an admin's job that needs so much memory that two should not run at once.
    one_at_a_time: bool = False

    def queue(
        self, tx: Tx, *, owner: str | None = None, total: int | None = None, **args: Any
    ) -> Job:
        """`owner` is the athlete who may see the job. `args` must be JSON."""
        return jobs.add(
            tx,
            self.name,
            args,
            self.priority,
            athlete=owner,
            total=total,
            one_at_a_time=self.one_at_a_time,
        )

    def queue_once(self, tx: Tx, **args: Any) -> Job:
        """An admin's job, or the one with the same `args` that has yet to end."""
        return jobs.unfinished_like(tx, self.name, args) or self.queue(tx, **args)


def job(
    name: str, priority: Priority, *, one_at_a_time: bool = False
) -> Callable[[Callable[..., Result]], JobKind]:
    """Declare `handler(run, **args)`. What it returns is the result; a TroddenError fails it."""

    def declare(handler: Callable[..., Result]) -> JobKind:
        return JobKind(name, priority, handler, one_at_a_time)

    return declare


def attempt(
    db: Database, kind: JobKind, job_id: int, leaving: threading.Event, slice_s: float = math.inf
) -> None:
    """Run a job until it ends or is queued anew, or raise if it has to be attempted again."""
    with queue.running_alone(db, job_id) as session:
        if (claimed := jobs.claim(session, job_id)) is None:
            return
        try:
            _run_to_end(Run(db, claimed, leaving, time.monotonic() + slice_s), kind, session)
        except _Requeued:
            pass
        except (Interrupted, *OUTAGES):
            with db.begin() as tx:
                # Neither is the job's own fault, so neither counts as a crash.
                jobs.record(tx, claimed, crash_count=0)
                unfinished = jobs.is_unfinished(tx, job_id)
            if unfinished:
                raise


def is_transient(error: Exception) -> bool:
    """Whether another attempt may get further, so that the error is not the job's own."""
    if isinstance(getattr(error, "orig", error), BEYOND_LIMITS):
        return False
    return isinstance(error, (Interrupted, *OUTAGES))


def _run_to_end(run: Run, kind: JobKind, session: Tx) -> None:
    if run.job.crash_count > MAX_CRASHES:
        _fail(run, "worker_died", f"The job's worker died {MAX_CRASHES} times in a row.")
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


def get_undoable(tx: Tx, scope: Scope, kind: JobKind, job_id: int, noun: str) -> Job:
    """A job of this kind. `noun` is what users call it."""
    with suppress(NotFound):
        if (found := jobs.get(tx, scope, job_id)).kind == kind.name:
            return found
    raise NotFound(
        f"There is no {noun} {job_id}. One can be read and undone until its job is deleted, which"
        f" happens by itself {Settings.read().keep_jobs_days} days after it has ended."
    )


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
        if jobs.is_being_undone(tx, job_id):
            raise Conflict(f"Job {job_id} is being undone. Wait for that.", "job_unfinished")
        jobs.delete(tx, job_id)
