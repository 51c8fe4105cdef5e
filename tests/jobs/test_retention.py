"""Old jobs and events are pruned, and whoever needed them is told."""

import threading

from tests.rides import LINE, ride
from trodden.formats.write import write_tracks
from trodden.services import retention


def days_pass(api, days):
    with api.db.begin() as tx:
        for table, column in (
            ("jobs", "finished_at"),
            ("events", "created_at"),
            ("retention", "upgraded_at"),
        ):
            tx.exec_driver_sql(f"UPDATE {table} SET {column} = {column} - interval '{days} days'")
    retention.prune(api.db, threading.Event())


def imported(api, day=0):
    return api.wait(api.post("/v1/imports", write_tracks([ride(day)], "gpx"), athlete="a"))["id"]


def test_an_old_import_keeps_its_activities_and_can_no_longer_be_undone(api):
    old = imported(api)
    days_pass(api, 20)
    young, queued = imported(api, 1), api.post("/v1/batch-repairs", {"apply": False})["id"]
    days_pass(api, 11)
    assert [job["id"] for job in api.all("/v1/jobs")] == [young, queued]
    assert "30 days" in api.delete(f"/v1/imports/{old}", expect=404)["detail"]
    assert len(api.all("/v1/activities")) == 2


def test_an_old_batch_can_no_longer_be_undone(api):
    api.segment(LINE)
    batch = api.wait(api.post("/v1/batch-repairs", {"apply": True}))["id"]
    days_pass(api, 31)
    assert "30 days" in api.post(f"/v1/batch-repairs/{batch}/undo", expect=404)["detail"]


def test_an_import_stays_until_its_undo_has_run(api):
    job_id = imported(api)
    undo = api.delete(f"/v1/imports/{job_id}")
    api.delete(f"/v1/jobs/{job_id}", expect=409)
    days_pass(api, 31)
    assert api.wait(undo)["result"]["deleted"] == 1


def test_only_a_reader_who_has_missed_events_is_told_so(api, monkeypatch):
    monkeypatch.setattr(retention, "EVENTS_AT_ONCE", 1)
    for day in range(2):
        api.upload(ride(day))
    behind, caught_up = (api.get("/v1/events", limit=limit)["cursor"] for limit in (1, 9))
    days_pass(api, 31)
    newest = api.upload(ride(2))["id"]
    assert api.get("/v1/events", after=behind, expect=410)["code"] == "cursor_expired"
    for page in (api.get("/v1/events", after=caught_up), api.get("/v1/events")):
        assert [event["data"]["id"] for event in page["items"]] == [newest]


def test_events_that_nobody_ever_read_count_as_missed(api):
    api.upload(ride())
    cursor = api.get("/v1/events")["cursor"]
    api.upload(ride(1))
    days_pass(api, 31)
    api.get("/v1/events", after=cursor, expect=410)
    fresh = api.get("/v1/events")["cursor"]
    api.upload(ride(2))
    assert len(api.get("/v1/events", after=fresh)["items"]) == 1


def test_what_an_upgraded_database_held_ages_from_the_upgrade(api, monkeypatch):
    monkeypatch.setenv("TRODDEN_KEEP_JOBS_DAYS", "1000")
    imported(api)
    days_pass(api, 29)
    with api.db.begin() as tx:
        tx.exec_driver_sql("INSERT INTO retention (id, upgraded_at) VALUES (true, now())")
    days_pass(api, 29)
    assert api.get("/v1/events")["items"]
    days_pass(api, 2)
    assert not api.get("/v1/events")["items"]
    days_pass(api, 950)
    assert api.all("/v1/jobs")
