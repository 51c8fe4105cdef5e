"""Entries in procrastinate's queue, and the lock that keeps a job from running twice at once."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import procrastinate
import sqlalchemy as sa

from trodden.store.postgres.database import Database, Tx, autocommit, driver

# A job's advisory lock has two keys of 32 bits: this, and its id modulo LOCK_KEYS.
LOCK_CLASS = 1
# The same for a webhook that is being served. Regions have 2.
WEBHOOK_CLASS = 3
LOCK_KEYS = 2**31
# An attempt that has queued its job anew lets go of it well within this.
HANDOVER_S = 0.5

_TRY_LOCK = sa.text("SELECT pg_try_advisory_lock(:class, :key)")
_UNLOCK = sa.text("SELECT pg_advisory_unlock(:class, :key)")

# It never opens a connection of its own: each entry joins the caller's transaction.
_app = procrastinate.App(connector=procrastinate.SyncPsycopgConnector())


class AlreadyRunning(Exception):
    """A worker that missed its heartbeats still lives, and has the job."""


def defer(tx: Tx, task: str, job_id: int, *, queue: str, priority: int, lock: str | None) -> None:
    """A higher priority runs first. Entries with the same `lock` run one at a time."""
    entry = _app.configure_task(
        task, queue=queue, priority=priority, lock=lock, connection=driver(tx)
    )
    try:
        entry.defer(job_id=job_id)
    except procrastinate.exceptions.ConnectorException as error:
        # Only the driver's own error tells callers an outage from a fault.
        raise error.__cause__ or error from None


@contextmanager
def running_alone(db: Database, job_id: int, lock_class: int = LOCK_CLASS) -> Iterator[Tx]:
    """Hold the job's lock, on a connection that commits each statement at once."""
    key = {"class": lock_class, "key": job_id % LOCK_KEYS}
    with autocommit(db) as session:
        deadline = time.monotonic() + HANDOVER_S
        while not session.scalar(_TRY_LOCK, key):
            if time.monotonic() > deadline:
                raise AlreadyRunning
            time.sleep(HANDOVER_S / 50)
        try:
            yield session
        finally:
            session.execute(_UNLOCK, key)
