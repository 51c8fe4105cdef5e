"""Jobs: our own table of owner, progress and result, and procrastinate's queue beside it.

Each unfinished job has an entry in the queue, or unfinished parts that do. The process that runs
a job holds an advisory lock on it, so a job under way without that lock has lost its worker.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import IntEnum
from typing import Any, Literal

import procrastinate
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from trodden.domain.access import Scope
from trodden.store.database import (
    Database,
    Query,
    Row,
    Tx,
    created_at_column,
    driver,
    equal_where_given,
    id_column,
    metadata,
    one,
    owned,
)
from trodden.store.paging import Page, Paging, paged

State = Literal["queued", "running", "done", "failed", "cancelled"]
UNFINISHED: tuple[State, ...] = ("queued", "running")
TASK = "run_job"
# The first of the two keys of a job's advisory lock.
LOCK_CLASS = 1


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
_unfinished = jobs.c.state.in_(UNFINISHED)
# It never opens a connection of its own: each entry joins the caller's transaction.
_queue = procrastinate.App(connector=procrastinate.SyncPsycopgConnector())


def add(
    tx: Tx,
    kind: str,
    args: Mapping[str, Any],
    priority: Priority,
    *,
    athlete: str | None = None,
    total: int | None = None,
    parent_id: int | None = None,
) -> Row:
    """Queue a job, which starts only if the transaction commits."""
    values = {"kind": kind, "args": args, "priority": int(priority), "athlete": athlete}
    job = tx.execute(
        jobs.insert().returning(jobs), {**values, "total": total, "parent_id": parent_id}
    ).one()
    _enqueue(tx, job)
    return job


def _enqueue(tx: Tx, job: Row) -> None:
    _queue.configure_task(
        TASK, queue=Priority(job.priority).name, priority=job.priority, connection=driver(tx)
    ).defer(job_id=job.id)


def requeue_unfinished(tx: Tx) -> None:
    for job in tx.execute(jobs.select().where(_unfinished).order_by(jobs.c.id)).all():
        _enqueue(tx, job)


def _shown(scope: Scope) -> Query:
    """Not the parts of jobs, whose parents would wait for ever on one that was cancelled."""
    return jobs.select().where(jobs.c.parent_id.is_(None), owned(jobs.c.athlete, scope))


def get(tx: Tx, scope: Scope, job_id: int) -> Row:
    return one(tx, _shown(scope).where(jobs.c.id == job_id), f"job {job_id}")


def page(
    tx: Tx, scope: Scope, paging: Paging, *, newest_first: bool, **filters: str | None
) -> Page[Row]:
    query = _shown(scope).where(*equal_where_given(jobs, **filters))
    return paged(tx, query, paging, jobs.c.id, descending=newest_first)


def cancel(tx: Tx, job_id: int) -> None:
    # The parent's row is always locked before those of its parts.
    for these in (jobs.c.id == job_id, jobs.c.parent_id == job_id):
        query = jobs.update().where(these, _unfinished)
        tx.execute(query.values(state="cancelled", finished_at=sa.func.now()))


def delete(tx: Tx, job_id: int) -> None:
    tx.execute(jobs.delete().where(jobs.c.id == job_id))


@contextmanager
def held(db: Database, job_id: int) -> Iterator[None]:
    """Hold the job's lock, with no transaction open."""
    key = (LOCK_CLASS, sa.cast(job_id % 2**31, sa.Integer))
    with db.connect().execution_options(isolation_level="AUTOCOMMIT") as session:
        session.execute(sa.select(sa.func.pg_advisory_lock(*key)))
        try:
            yield
        finally:
            session.execute(sa.select(sa.func.pg_advisory_unlock(*key)))


def unheld_entries(tx: Tx) -> set[int]:
    """The queue's entries that a worker has taken, but whose job nobody holds."""
    query = sa.text(
        "SELECT id FROM procrastinate_jobs WHERE status = 'doing' AND pg_try_advisory_xact_lock("
        ":lock_class, ((args ->> 'job_id')::bigint % 2147483648)::integer)"
    )
    return set(tx.scalars(query, {"lock_class": LOCK_CLASS}))


def claim(tx: Tx, job_id: int) -> Row | None:
    """Begin an attempt, unless the job has ended or waits for its parts."""
    query = jobs.update().where(jobs.c.id == job_id, _unfinished, ~_has_open_parts(job_id))
    query = query.values(state="running", attempt=jobs.c.attempt + 1, strikes=jobs.c.strikes + 1)
    return tx.execute(query.returning(jobs)).one_or_none()


def record(tx: Tx, job: Row, *, add_done: int = 0, **values: Any) -> bool:
    """Write an attempt's progress. False if the job was cancelled or a later attempt has it."""
    if job.parent_id is not None:
        parent = jobs.update().where(jobs.c.id == job.parent_id)
        tx.execute(parent.values(done=jobs.c.done + add_done))
    query = jobs.update().where(jobs.c.id == job.id, jobs.c.attempt == job.attempt, _unfinished)
    return tx.execute(query.values({"done": jobs.c.done + add_done, **values})).rowcount == 1


def finish(tx: Tx, job: Row, state: State, total: int | None = None, **outcome: Any) -> bool:
    """End an attempt as `record` would. The last part to end queues its parent again."""
    if state == "done":
        outcome["done"] = outcome["total"] = total or sa.func.coalesce(jobs.c.total, jobs.c.done)
    if not record(tx, job, state=state, finished_at=sa.func.now(), **outcome):
        return False
    if job.parent_id is not None and not tx.scalar(sa.select(_has_open_parts(job.parent_id))):
        _enqueue(tx, tx.execute(jobs.select().where(jobs.c.id == job.parent_id)).one())
    return True


def is_unfinished(tx: Tx, job_id: int) -> bool:
    return tx.execute(sa.select(sa.exists().where(jobs.c.id == job_id, _unfinished))).scalar_one()


def _has_open_parts(job_id: int) -> sa.Exists:
    part = jobs.alias()
    return sa.exists().where(part.c.parent_id == job_id, part.c.state.in_(UNFINISHED))


def parts_of(tx: Tx, job_id: int) -> Sequence[Row]:
    return tx.execute(jobs.select().where(jobs.c.parent_id == job_id)).all()
