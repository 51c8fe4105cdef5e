"""The worker's loop, in this process, so that it knows the jobs declared here."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

from tests.service import eventually
from trodden.domain.access import ADMIN
from trodden.services import jobs, registry
from trodden.store.jobs import Priority
from trodden.store.postgres.database import connect
from trodden.store.postgres.migrate import migrate
from trodden.worker.runner import work


@jobs.job("test_endless", Priority.BULK)
def endless(run):
    while True:
        with run.db.begin() as tx:
            run.advance(tx, 1)
        time.sleep(0.05)


@jobs.job("test_short", Priority.AWAITED)
def short(run):
    return None


def test_short_jobs_go_on_beside_a_long_one_after_the_queue_has_dropped_the_worker(
    new_database, monkeypatch
):
    for kind in (endless, short):
        monkeypatch.setitem(registry.JOBS, kind.name, kind)
    migrate(db := connect(url := new_database()))

    def reach(kind, state):
        with db.begin() as tx:
            job_id = kind.queue(tx).id
        eventually(lambda: jobs.get(db, ADMIN, job_id).state == state)

    def drop_between_jobs():
        try:
            reach(endless, "running")
            with db.begin() as tx:
                # As another worker does when this one has missed its heartbeats.
                tx.exec_driver_sql("DELETE FROM procrastinate_workers")
            reach(short, "done")
        finally:
            os.kill(os.getpid(), signal.SIGTERM)

    with ThreadPoolExecutor() as pool:
        driven = pool.submit(drop_between_jobs)
        work(url)
    driven.result()
