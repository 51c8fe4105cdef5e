"""A real worker: its queues, and what it does when its processes or its entries are lost."""

import io
import os
import signal
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.rides import LINE, ride
from tests.service import command, eventually, line_string
from trodden.formats.write import write_tracks
from trodden.services.activities import imports
from trodden.store.jobs import Priority
from trodden.store.postgres import locks, regions
from trodden.store.postgres.database import connect
from trodden.store.postgres.migrate import migrate
from trodden.worker.runner import BACKGROUND

SMALL_BYTES = imports.MOST_BYTES[Priority.AWAITED]


@pytest.fixture
def db(live):
    yield (db := connect(live.database_url))
    db.dispose()


def start_import(api, athlete, day=0, padding=0):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("ride.gpx", write_tracks([ride(day)], "gpx"))
        archive.writestr("photo.jpg", bytes(padding))
    return api.post("/v1/imports", file.getvalue(), athlete=athlete, sport="ride")


def state(api, job):
    return api.get(f"/v1/jobs/{job['id']}")["state"]


@contextmanager
def stuck(db, *athletes):
    """Their imports start, and cannot end."""
    with db.begin() as tx:
        locks.lock_athletes(tx, athletes)
        yield


def attempts(db, job):
    with db.connect() as tx:
        return tx.exec_driver_sql(f"SELECT attempt FROM jobs WHERE id = {job['id']}").scalar()


def children(pid):
    listed = (path.read_text().split() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    return [int(each) for some in listed for each in some]


def worker_processes(api):
    """The background and the foreground."""
    for child in children(api.process.pid):
        if b"spawn_main" in Path(f"/proc/{child}/cmdline").read_bytes() and children(child):
            return child, children(child)[0]
    return None


def test_short_work_goes_on_while_long_jobs_fill_every_slot(live, db, monkeypatch):
    monkeypatch.setattr(imports, "MOST_BYTES", {Priority.BULK: SMALL_BYTES})
    gpx = write_tracks([ride()], "gpx")
    names = [f"busy {n}" for n in range(BACKGROUND[Priority.BULK])]
    with stuck(db, *names):
        long = [vars(imports.start(db, io.BytesIO(gpx), imports.Options(name))) for name in names]
        eventually(lambda: all(state(live, job) == "running" for job in long))
        assert live.wait(start_import(live, "c"))["result"]["imported"] == 1
        assert len(live.all(f"/v1/segments/{live.segment(LINE)['id']}/efforts")) == 1
        assert live.wait(start_import(live, "d", padding=SMALL_BYTES))["result"]["imported"] == 1


def test_an_athletes_backlog_takes_one_slot(live, db):
    with stuck(db, "a"):
        backlog = [start_import(live, "a", day) for day in range(6)]
        live.wait(start_import(live, "c"))
        assert [state(live, job) for job in backlog] == ["running", *["queued"] * 5]
    assert [live.wait(job)["result"]["imported"] for job in backlog] == [1] * 6


def test_jobs_that_wait_for_a_slow_upload_leave_the_short_queue(live, db):
    body = {"name": "A climb", "sport": "ride", "geometry": line_string(LINE)}
    with db.begin() as tx:
        regions.mark(tx, regions.around([LINE]))
        waiting = [live.post("/v1/segments", body)["job_id"] for _ in range(3)]
        live.wait(start_import(live, "c"))
        assert all(state(live, {"id": job_id}) == "running" for job_id in waiting)
    assert [live.wait(job_id)["result"] for job_id in waiting] == [{"activities": 1}] * 3


@pytest.mark.parametrize("victim", [0, 1], ids=["background", "foreground"])
def test_the_job_of_a_killed_process_is_taken_again(live, db, victim):
    with stuck(db, "a"):
        job = start_import(live, "a", padding=0 if victim else SMALL_BYTES)
        eventually(lambda: state(live, job) == "running")
        os.kill(worker_processes(live)[victim], signal.SIGKILL)
    assert live.wait(job)["result"]["imported"] == 1
    assert attempts(db, job) == 2


def test_a_job_that_is_taken_for_stalled_while_its_worker_lives_runs_once(live, db):
    def was_retried():
        with db.connect() as tx:
            return tx.exec_driver_sql("SELECT max(attempts) FROM procrastinate_jobs").scalar() > 1

    with stuck(db, "a"):
        job = start_import(live, "a")
        eventually(lambda: state(live, job) == "running")
        with db.begin() as tx:
            # As a starting worker does to those that have long missed their heartbeats.
            tx.exec_driver_sql("DELETE FROM procrastinate_workers")
        eventually(was_retried)
    assert live.wait(job)["result"]["imported"] == 1
    assert attempts(db, job) == 1


def test_a_worker_prunes_by_itself(new_database, tmp_path):
    def events():
        with db.connect() as tx:
            return tx.exec_driver_sql("SELECT count(*) FROM events").scalar()

    migrate(db := connect(url := new_database()))
    with db.begin() as tx:
        tx.exec_driver_sql(
            "INSERT INTO events (kind, data, created_at)"
            " SELECT 'activity.saved', '{}', now() - days * interval '1 day'"
            " FROM unnest(ARRAY[3, 1]) AS days"
        )
    with command("worker", database_url=url, data_dir=tmp_path, keep_events_days=2):
        eventually(lambda: events() < 2)
    assert events() == 1
