"""Waiting for the demo's worker."""

from trodden.services import jobs
from trodden.store.jobs import Job
from trodden.store.postgres.database import Database
from trodden.store.segments.segments import Segment


def wait(db: Database, job_id: int) -> Job:
    *_, ended = jobs.follow(db, job_id)
    return ended


def wait_for_efforts(db: Database, segment: Segment) -> None:
    if segment.job_id is not None:
        wait(db, segment.job_id)
