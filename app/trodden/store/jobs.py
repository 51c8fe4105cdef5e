"""Jobs: our own table of owner, progress and result, and procrastinate's queue beside it.

Each unfinished job has an entry in the queue, or unfinished parts that do. The process that runs
a job holds an advisory lock on it, so a job under way without that lock has lost its worker.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from typing import Any, Literal

import procrastinate
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from trodden.domain.access import Scope
from trodden.store.postgres import records
from trodden.store.postgres.database import (
    Database,
    Query,
    Tx,
    autocommit,
    created_at_column,
    driver,
    equal_where_given,
    id_column,
    metadata,
    owned,
)
from trodden.store.postgres.paging import Page, Paging, paged

State = Literal["queued", "running", "done", "failed", "cancelled"]
UNFINISHED: tuple[State, ...] = ("queued", "running")
TASK = "run_job"
# A job's advisory lock has two keys of 32 bits: this, and its id modulo LOCK_KEYS.
LOCK_CLASS = 1
LOCK_KEYS = 2**31


class Priority(IntEnum):
    BULK = 0  # may take hours
    FOLLOW_UP = 1  # short, but nobody asked for it
    AWAITED = 2  # short, and someone is waiting


jobs = sa.Table(
    "jobs",
    metadata,
    id_column(),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("athlete", sa.Text, index=True),
    sa.Column("parent_id", sa.BigInteger, sa.ForeignKey("jobs.id", ondelete="CASCADE"), index=True),
    sa.Column("priority", sa.SmallInteger, nullable=False),
    sa.Column("state", sa.Text, nullable=False, server_default="queued"),
    sa.Column("args", JSONB, nullable=False),
    sa.Column("checkpoint", JSONB(none_as_null=True)),
    sa.Column("done", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("total", sa.BigInteger),
    sa.Column("result", JSONB(none_as_null=True)),
    sa.Column("error", JSONB(none_as_null=True)),
    # How often it has been started, in all and since its last checkpoint.
    sa.Column("attempt", sa.Integer, nullable=False, server_default="0"),
    sa.Column("strikes", sa.Integer, nullable=False, server_default="0"),
    created_at_column(),
    sa.Column("finished_at", sa.DateTime(timezone=True)),
    sa.Index("jobs_state_idx", "state", "id"),
)
_part = jobs.alias()
_this_job = jobs.c.id == sa.bindparam("job_id")
_unfinished = jobs.c.state.in_(UNFINISHED)
_this_attempt = _unfinished & (jobs.c.attempt == sa.bindparam("job_attempt"))
_final_total = sa.func.coalesce(
    sa.bindparam("new_total", type_=sa.BigInteger), jobs.c.total, jobs.c.done
)
_has_open_parts = sa.exists().where(
    _part.c.parent_id == sa.bindparam("job_id"), _part.c.state.in_(UNFINISHED)
)
# Every job runs these, and building a statement takes longer than running it.
_ADD = jobs.insert().returning(jobs)
_CLAIM = (
    jobs.update()
    .where(_this_job, _unfinished, ~_has_open_parts)
    .values(state="running", attempt=jobs.c.attempt + 1, strikes=jobs.c.strikes + 1)
    .returning(jobs)
)
_COUNT = jobs.update().where(_this_job).values(done=jobs.c.done + sa.bindparam("add_done"))
_RECORD = _COUNT.where(_this_attempt)
_END = jobs.update().where(_this_job, _this_attempt).values(finished_at=sa.func.now())
_SUCCEED = _END.values(state="done", done=_final_total, total=_final_total)
_FAIL = _END.values(state="failed")
_IS_UNFINISHED = sa.select(sa.exists().where(_this_job, _unfinished))
_LOCK = sa.text(f"SELECT pg_advisory_lock({LOCK_CLASS}, :key)")
_UNLOCK = sa.text(f"SELECT pg_advisory_unlock({LOCK_CLASS}, :key)")

# It never opens a connection of its own: each entry joins the caller's transaction.
_queue = procrastinate.App(connector=procrastinate.SyncPsycopgConnector())


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    athlete: str | None
    parent_id: int | None
    priority: int
    state: State
    args: dict[str, Any]
    checkpoint: Any
    done: int
    total: int | None
    result: dict[str, Any] | None
    error: dict[str, str] | None
    attempt: int
    strikes: int
    created_at: datetime
    finished_at: datetime | None


def add(
    tx: Tx,
    kind: str,
    args: Mapping[str, Any],
    priority: Priority,
    *,
    athlete: str | None = None,
    total: int | None = None,
    parent_id: int | None = None,
) -> Job:
    """Queue a job, which starts only if the transaction commits."""
    values = {"kind": kind, "args": args, "priority": int(priority), "athlete": athlete}
    job = records.only(tx, Job, _ADD, {**values, "total": total, "parent_id": parent_id})
    _enqueue(tx, job)
    return job


def _enqueue(tx: Tx, job: Job) -> None:
    entry = _queue.configure_task(
        TASK, queue=Priority(job.priority).name, priority=job.priority, connection=driver(tx)
    )
    try:
        entry.defer(job_id=job.id)
    except procrastinate.exceptions.ConnectorException as error:
        # Only the driver's own error tells callers an outage from a fault.
        raise error.__cause__ or error from None


def requeue_unfinished(tx: Tx) -> None:
    for job in records.fetch(tx, Job, jobs.select().where(_unfinished).order_by(jobs.c.id)):
        _enqueue(tx, job)


def _shown(scope: Scope) -> Query:
    """Not the parts of jobs, whose parents would wait for ever on one that was cancelled."""
    return jobs.select().where(jobs.c.parent_id.is_(None), owned(jobs.c.athlete, scope))


def get(tx: Tx, scope: Scope, job_id: int) -> Job:
    return records.get(tx, Job, _shown(scope).where(jobs.c.id == job_id), f"job {job_id}")


def page(
    tx: Tx, /, scope: Scope, paging: Paging, *, newest_first: bool, **filters: str | None
) -> Page[Job]:
    query = _shown(scope).where(*equal_where_given(jobs, **filters))
    return paged(tx, Job, query, paging, jobs.c.id, descending=newest_first)


def cancel(tx: Tx, job_id: int) -> None:
    # The parent's row is always locked before those of its parts.
    for these in (jobs.c.id == job_id, jobs.c.parent_id == job_id):
        query = jobs.update().where(these, _unfinished)
        tx.execute(query.values(state="cancelled", finished_at=sa.func.now()))


def delete(tx: Tx, job_id: int) -> None:
    tx.execute(jobs.delete().where(jobs.c.id == job_id))


@contextmanager
def held(db: Database, job_id: int) -> Iterator[Tx]:
    """Hold the job's lock, on a connection that commits each statement at once."""
    key = {"key": job_id % LOCK_KEYS}
    with autocommit(db) as session:
        session.execute(_LOCK, key)
        try:
            yield session
        finally:
            session.execute(_UNLOCK, key)


def unheld_entries(tx: Tx) -> set[int]:
    """The queue's entries that a worker has taken, but whose job nobody holds."""
    # Not a condition: PostgreSQL may test those in any order, and would lock waiting jobs too.
    query = sa.text(
        f"SELECT id, pg_try_advisory_xact_lock({LOCK_CLASS},"
        f" mod((args ->> 'job_id')::bigint, {LOCK_KEYS})::integer)"
        " FROM procrastinate_jobs WHERE status = 'doing'"
    )
    return {entry for entry, was_free in tx.execute(query) if was_free}


def claim(tx: Tx, job_id: int) -> Job | None:
    """Begin an attempt, unless the job has ended or waits for its parts."""
    return records.first(tx, Job, _CLAIM, {"job_id": job_id})


def record(tx: Tx, job: Job, *, add_done: int = 0, **values: Any) -> bool:
    """Write an attempt's progress. False if the job was cancelled or a later attempt has it."""
    _count_for_parent(tx, job, add_done)
    return _update(tx, job, _RECORD, add_done=add_done, **values)


def succeed(tx: Tx, job: Job, result: Mapping[str, Any] | None, total: int | None = None) -> bool:
    return _end(tx, job, _SUCCEED, result=result, new_total=total)


def fail(tx: Tx, job: Job, code: str, detail: str) -> bool:
    return _end(tx, job, _FAIL, error={"code": code, "detail": detail})


def _end(tx: Tx, job: Job, ending: sa.Update, **values: Any) -> bool:
    """False where `record` would be. The last part to end queues its parent again."""
    _count_for_parent(tx, job, 0)
    if not _update(tx, job, ending, **values):
        return False
    if job.parent_id is not None:
        ready = jobs.select().where(_this_job, ~_has_open_parts)
        if parent := records.first(tx, Job, ready, {"job_id": job.parent_id}):
            _enqueue(tx, parent)
    return True


def _count_for_parent(tx: Tx, job: Job, done: int) -> None:
    """This locks the parent's row, so that of two parts that end together, one sees the other."""
    if job.parent_id is not None:
        tx.execute(_COUNT, {"job_id": job.parent_id, "add_done": done})


def _update(tx: Tx, job: Job, update: sa.Update, **values: Any) -> bool:
    return tx.execute(update, {"job_id": job.id, "job_attempt": job.attempt, **values}).rowcount > 0


def is_unfinished(tx: Tx, job_id: int) -> bool:
    return tx.execute(_IS_UNFINISHED, {"job_id": job_id}).scalar_one()


def parts_of(tx: Tx, job_id: int) -> Sequence[Job]:
    return records.fetch(tx, Job, jobs.select().where(jobs.c.parent_id == job_id))
