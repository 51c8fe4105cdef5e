"""Probes of the database."""

from collections.abc import Sequence

import sqlalchemy as sa

from trodden.store.jobs import UNFINISHED, jobs
from trodden.store.postgres.database import Row, Tx


def probe_disk(tx: Tx) -> None:
    """Raises if the disk is full. The query spills a quarter of a megabyte to a temporary file."""
    tx.exec_driver_sql(
        "SET LOCAL work_mem = '64kB'; SELECT count(*) FROM generate_series(1, 20000)"
    )


def job_counts(tx: Tx) -> Sequence[Row]:
    """Rows of (kind, state, count, the oldest one's age in seconds)."""
    age = sa.cast(sa.extract("epoch", sa.func.now() - sa.func.min(jobs.c.created_at)), sa.Double)
    query = sa.select(jobs.c.kind, jobs.c.state, sa.func.count(), age)
    query = query.where(jobs.c.state.in_([*UNFINISHED, "failed"]))
    return tx.execute(query.group_by(jobs.c.kind, jobs.c.state)).all()
