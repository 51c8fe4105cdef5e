"""Probes of the database."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from trodden.store.jobs import UNFINISHED, State, jobs
from trodden.store.postgres import records
from trodden.store.postgres.database import Tx


@dataclass(frozen=True)
class JobCount:
    kind: str
    state: State
    count: int
    oldest_s: float


def probe_disk(tx: Tx) -> None:
    """Raises if the disk is full. The query spills a quarter of a megabyte to a temporary file."""
    tx.exec_driver_sql(
        "SET LOCAL work_mem = '64kB'; SELECT count(*) FROM generate_series(1, 20000)"
    )


def job_counts(tx: Tx) -> Sequence[JobCount]:
    age = sa.cast(sa.extract("epoch", sa.func.now() - sa.func.min(jobs.c.created_at)), sa.Double)
    query = sa.select(
        jobs.c.kind, jobs.c.state, sa.func.count().label("count"), age.label("oldest_s")
    )
    query = query.where(jobs.c.state.in_([*UNFINISHED, "failed"]))
    return records.fetch(tx, JobCount, query.group_by(jobs.c.kind, jobs.c.state))
