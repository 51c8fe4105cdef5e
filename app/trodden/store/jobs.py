"""Jobs: our own table of owner, progress and result, and procrastinate's queue beside it.

Each unfinished job has an entry in the queue, or unfinished parts that do. Each priority has a
queue of its own, in which an athlete's jobs run one at a time and athletes take turns.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import IntEnum
from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from trodden.domain.access import Scope
from trodden.store.postgres import locks, queue, records
from trodden.store.postgres.database import (
    Condition,
    Query,
    Tx,
    among,
    created_at_column,
    equal_where_given,
    id_column,
    metadata,
    owned,
)
from trodden.store.postgres.paging import Page, Paging, paged

State = Literal["queued", "running", "done", "failed", "cancelled"]
UNFINISHED: tuple[State, ...] = ("queued", "running")


class Priority(IntEnum):
    """Each names a queue."""

    BULK = 0  # may take hours
    FOLLOW_UP = 1  # seconds, and nobody is watching
    AWAITED = 2  # about as long as a request, and someone is waiting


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
    # Its place in its queue: see `_NEXT_TURN`.
    sa.Column("turn", sa.Integer, nullable=False, server_default="0"),
    # Whether an admin's job waits for others of its kind, as an athlete's does for their others.
    sa.Column("one_at_a_time", sa.Boolean, nullable=False, server_default="false"),
    # How often it has been started, and how many starts since its last checkpoint came to no end.
    sa.Column("attempt", sa.Integer, nullable=False, server_default="0"),
    sa.Column("crash_count", sa.Integer, nullable=False, server_default="0"),
    created_at_column(),
    sa.Column("finished_at", sa.DateTime(timezone=True)),
    sa.Index("jobs_state_idx", "state", "id"),
)
_open = jobs.c.finished_at.is_(None)
# An admin's jobs take turns by kind, so that a batch of a million parts is in nobody's way.
_flow = sa.func.coalesce(jobs.c.athlete, jobs.c.kind)
sa.Index("jobs_turns_idx", jobs.c.priority, jobs.c.state, jobs.c.turn, postgresql_where=_open)
sa.Index("jobs_flows_idx", jobs.c.priority, _flow, jobs.c.turn, postgresql_where=_open)


def _turn(which: sa.ColumnElement[int], these: Condition) -> sa.ScalarSelect[int]:
    in_queue = jobs.c.priority == sa.bindparam("queue")
    return sa.select(which).where(_open, in_queue, these).correlate(None).scalar_subquery()


# Fair queuing: a job joins the turn that its queue has reached, or the one after its owner's last.
# So a newcomer waits for at most one job of each backlog, and a backlog is never starved.
_NEXT_TURN = sa.func.greatest(
    0,
    _turn(sa.func.min(jobs.c.turn), jobs.c.state == "queued"),
    _turn(sa.func.max(jobs.c.turn), jobs.c.state == "running"),
    _turn(sa.func.max(jobs.c.turn) + 1, _flow == sa.bindparam("flow")),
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
_ADD = jobs.insert().values(turn=_NEXT_TURN).returning(jobs)
_DEMOTE = (
    jobs.update()
    .where(_this_job, _this_attempt)
    .values(priority=sa.bindparam("queue"), turn=_NEXT_TURN, crash_count=0)
    .returning(jobs)
)
_CLAIM = (
    jobs.update()
    .where(_this_job, _unfinished, ~_has_open_parts)
    .values(state="running", attempt=jobs.c.attempt + 1, crash_count=jobs.c.crash_count + 1)
    .returning(jobs)
)
_COUNT = jobs.update().where(_this_job).values(done=jobs.c.done + sa.bindparam("add_done"))
_RECORD = _COUNT.where(_this_attempt)
_END = jobs.update().where(_this_job, _this_attempt).values(finished_at=sa.func.now(), turn=0)
_SUCCEED = _END.values(state="done", done=_final_total, total=_final_total)
_FAIL = _END.values(state="failed")
_IS_UNFINISHED = sa.select(sa.exists().where(_this_job, _unfinished))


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
    turn: int
    one_at_a_time: bool
    attempt: int
    crash_count: int
    created_at: datetime
    finished_at: datetime | None

    @property
    def name(self) -> str | None:
        """What its sender called the file that it works on."""
        name: str | None = self.args.get("options", self.args).get("name")
        return name


def add(
    tx: Tx,
    kind: str,
    args: Mapping[str, Any],
    priority: Priority,
    *,
    athlete: str | None = None,
    total: int | None = None,
    parent_id: int | None = None,
    one_at_a_time: bool = False,
) -> Job:
    """Queue a job, which starts only if the transaction commits."""
    values = {"kind": kind, "args": args, "priority": int(priority), "athlete": athlete}
    values |= {"total": total, "parent_id": parent_id, "one_at_a_time": one_at_a_time}
    job = records.only(tx, Job, _ADD, {**values, "queue": int(priority), "flow": athlete or kind})
    _enqueue(tx, job)
    return job


def _enqueue(tx: Tx, job: Job) -> None:
    name, lock = Priority(job.priority).name, None
    if job.athlete is not None or job.one_at_a_time:
        # Hashed, since an entry outlasts its athlete's deletion until a worker has taken it.
        lock = f"{name}:{hashlib.sha256((job.athlete or job.kind).encode()).hexdigest()}"
    queue.defer(tx, job.kind, job.id, queue=name, priority=-job.turn, lock=lock)


def demote(tx: Tx, job: Job) -> None:
    """End this attempt, and let the job go on in the next slower queue."""
    about = {"queue": job.priority - 1, "flow": job.athlete or job.kind}
    keys = {"job_id": job.id, "job_attempt": job.attempt}
    if demoted := records.first(tx, Job, _DEMOTE, about | keys):
        _enqueue(tx, demoted)


def requeue_unfinished(tx: Tx) -> None:
    """A backup holds no entries. A job that a migration has queued too still runs only once."""
    for job in records.fetch(tx, Job, jobs.select().where(_unfinished).order_by(jobs.c.id)):
        _enqueue(tx, job)


def _shown(scope: Scope) -> Query:
    """Not the parts of jobs, whose parents would wait for ever on one that was cancelled."""
    return jobs.select().where(jobs.c.parent_id.is_(None), owned(jobs.c.athlete, scope))


def get(tx: Tx, scope: Scope, job_id: int) -> Job:
    return records.get(tx, Job, _shown(scope).where(jobs.c.id == job_id), f"job {job_id}")


def page(
    tx: Tx,
    scope: Scope,
    paging: Paging,
    with_args: Mapping[str, Any] | None = None,
    /,
    *,
    newest_first: bool,
    **filters: str | None,
) -> Page[Job]:
    query = _shown(scope).where(*equal_where_given(jobs, **filters))
    if with_args:
        query = query.where(jobs.c.args.contains(with_args))
    return paged(tx, Job, query, paging, jobs.c.id, descending=newest_first)


def unfinished_like(tx: Tx, kind: str, args: Mapping[str, Any]) -> Job | None:
    """Until `tx` ends, no other transaction gets an answer for this kind."""
    locks.lock(tx, f"job:{kind}")
    alike = jobs.select().where(_unfinished, jobs.c.kind == kind, jobs.c.args == args)
    return records.first(tx, Job, alike.limit(1))


def cancel(tx: Tx, job_id: int) -> None:
    # The parent's row is always locked before those of its parts.
    for these in (jobs.c.id == job_id, jobs.c.parent_id == job_id):
        query = jobs.update().where(these, _unfinished)
        tx.execute(query.values(state="cancelled", finished_at=sa.func.now(), turn=0))


def delete(tx: Tx, job_id: int) -> None:
    tx.execute(jobs.delete().where(jobs.c.id == job_id))


def _is_being_undone() -> Condition:
    undo = jobs.alias().c
    undone = sa.func.coalesce(undo.args["import_id"], undo.args["batch_id"]).cast(sa.BigInteger)
    return sa.exists().where(undo.finished_at.is_(None), undone == jobs.c.id)


def is_being_undone(tx: Tx, job_id: int) -> bool:
    return bool(tx.scalar(sa.select(_is_being_undone()).where(jobs.c.id == job_id)))


def prune(tx: Tx, age: timedelta, most: int) -> int:
    """Delete jobs that ended that long ago, with their parts, and count them."""
    old = sa.select(jobs.c.id).where(
        jobs.c.finished_at < sa.func.now() - age, jobs.c.parent_id.is_(None), ~_is_being_undone()
    )
    ids = tx.scalars(old.order_by(jobs.c.id).limit(most)).all()
    return tx.execute(jobs.delete().where(among(jobs.c.id, ids))).rowcount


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
