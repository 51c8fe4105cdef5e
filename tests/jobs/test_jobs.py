import math
import threading
from dataclasses import replace

import pytest

from trodden.domain.access import ADMIN
from trodden.domain.errors import InvalidInput
from trodden.services.jobs import MAX_CRASHES, attempt, cancel, job
from trodden.services.registry import JOBS
from trodden.store.jobs import Priority
from trodden.store.postgres.database import OUTAGES


@job("test_count", Priority.BULK)
def count(run, up_to, cancel_at=None):
    for number in range(run.job.checkpoint or 0, up_to):
        if number == cancel_at:
            cancel(run.db, ADMIN, run.job.id)
        with run.db.begin() as tx:
            run.advance(tx, 1, checkpoint=number + 1)
        run.give_way()
    return {"counted": up_to}


@job("test_share", Priority.BULK)
def share(run):
    run.split(count, [{"up_to": 2}, {"up_to": 3}], total=5)
    return {"done": run.job.done}


@job("test_fail", Priority.BULK)
def fail(run, how):
    with run.db.begin() as tx:
        run.advance(tx, 1)
        if how == "limit":
            tx.exec_driver_sql("SELECT repeat('x', 2000000000)")
    raise {
        "input": InvalidInput("No roads.", "no_roads"),
        "bug": KeyError("secret"),
        "death": SystemExit(),
    }[how]


@job("test_odd_result", Priority.BULK)
def odd_result(run):
    return {"name": "\0"}


@pytest.fixture(autouse=True)
def _listed(monkeypatch):
    for kind in (count, share, fail, odd_result):
        monkeypatch.setitem(JOBS, kind.name, kind)


def queue(api, kind, **args):
    with api.db.begin() as tx:
        return kind.queue(tx, **args).id


def test_a_job_reports_its_progress_and_result(api):
    ended = api.wait(queue(api, count, up_to=3))
    assert (ended["done"], ended["total"], ended["result"]) == (3, 3, {"counted": 3})
    assert api.post(f"/v1/jobs/{ended['id']}/cancel") == ended
    api.delete(f"/v1/jobs/{ended['id']}")
    assert api.all("/v1/jobs") == []


def test_a_running_job_stores_nothing_after_it_is_cancelled(api):
    job_id = queue(api, count, up_to=5, cancel_at=2)
    api.delete(f"/v1/jobs/{job_id}", expect=409)
    assert api.wait(job_id, "cancelled")["done"] == 2


def test_a_job_goes_on_when_its_parts_have_ended(api):
    assert api.wait(queue(api, share))["result"] == {"done": 5}
    assert len(api.all("/v1/jobs")) == 1


def test_a_failure_names_its_cause_but_not_the_insides_of_a_bug(api):
    assert api.wait(queue(api, fail, how="input"), "failed")["error"]["code"] == "no_roads"
    error = api.wait(queue(api, fail, how="bug"), "failed")["error"]
    assert error["code"] == "internal_error"
    assert "secret" not in error["detail"]


def test_a_job_past_a_limit_of_the_database_fails_and_is_not_tried_for_ever(api):
    api.wait(queue(api, fail, how="limit"), "failed")


def test_a_result_that_cannot_be_stored_fails_the_job_at_once(api):
    assert api.wait(queue(api, odd_result), "failed")["error"]["code"] == "internal_error"


def test_an_outage_while_a_job_is_queued_is_known_as_one(api):
    with api.db.begin() as blocker, api.db.connect() as tx:
        blocker.exec_driver_sql("LOCK procrastinate_jobs")
        tx.exec_driver_sql("SET LOCAL lock_timeout = 1")
        with pytest.raises(OUTAGES):
            count.queue(tx, up_to=1)


def test_a_part_cannot_be_cancelled_from_under_its_job(api):
    job_id = queue(api, share)
    api.step()
    api.post(f"/v1/jobs/{job_id + 1}/cancel", expect=404)
    api.wait(job_id)


def test_a_job_that_always_kills_its_worker_ends_as_failed(api):
    job_id = queue(api, fail, how="death")
    for _ in range(MAX_CRASHES):
        with pytest.raises(SystemExit):
            attempt(api.db, fail, job_id, threading.Event())
    assert api.wait(job_id, "failed")["error"]["code"] == "worker_died"


def test_an_athlete_sees_only_their_own_jobs(api):
    theirs, admins = queue(api, count, owner="a", up_to=1), queue(api, count, up_to=1)
    athlete = api.as_athlete("a")
    assert [each["id"] for each in athlete.all("/v1/jobs")] == [theirs]
    athlete.post(f"/v1/jobs/{admins}/cancel", expect=404)


def order_of_ending(api, steps=math.inf):
    ended = []
    while len(ended) < steps and api.step():
        ended += [j["id"] for j in api.all("/v1/jobs", state="done") if j["id"] not in ended]
    return ended


def test_athletes_take_turns_however_long_the_backlog_has_been_there(api):
    a = [queue(api, count, owner="a", up_to=1) for _ in range(5)]
    assert order_of_ending(api, steps=2) == a[:2]
    b = [queue(api, count, owner="b", up_to=1) for _ in range(4)]
    c = queue(api, count, owner="c", up_to=1)
    assert order_of_ending(api)[2:] == [a[2], b[0], c, a[3], b[1], a[4], b[2], b[3]]


def test_a_short_job_that_proves_long_gives_way_and_goes_on_from_its_checkpoint(api):
    awaited = replace(count, priority=Priority.AWAITED)
    long, short = queue(api, awaited, up_to=3), queue(api, awaited, up_to=1)
    api.step(slice_s=0)
    assert api.get(f"/v1/jobs/{long}")["done"] == 1
    assert order_of_ending(api) == [short, long]
    assert api.get(f"/v1/jobs/{long}")["done"] == 3
