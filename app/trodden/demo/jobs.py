"""Waiting for the demo's worker."""

import time

from trodden.domain.access import ADMIN
from trodden.domain.errors import Unavailable
from trodden.services import jobs
from trodden.store.database import Database, Row
from trodden.store.jobs import UNFINISHED


def wait(db: Database, job_id: int) -> Row:
    while (job := jobs.get(db, ADMIN, job_id)).state in UNFINISHED:
        time.sleep(0.05)
    if job.state != "done":
        raise Unavailable(f"The demo's `{job.kind}` job ended as {job.state}: {job.error}")
    return job
