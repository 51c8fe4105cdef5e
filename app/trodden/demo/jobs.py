"""Waiting for the demo's worker."""

from trodden.services import jobs
from trodden.store.postgres.database import Database, Row


def wait(db: Database, job_id: int) -> Row:
    *_, ended = jobs.follow(db, job_id)
    return ended
