"""Nobody waits for somebody else's transaction, and still nothing is missed."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

from tests.rides import BULGED, LINE, exact_ride, ride
from tests.service import PATIENCE_S, eventually, line_string
from trodden.domain.activities import Details
from trodden.services.activities import uploads
from trodden.services.segments import boards, timing
from trodden.services.segments.leaderboards import fold_counts
from trodden.store.postgres import locks


@contextmanager
def slow_upload(api, athlete="a"):
    """It has stored and timed a ride, and commits at the end."""
    with api.db.begin() as tx:
        details = Details(athlete, "ride", visibility="public")
        yield uploads.store(tx, [uploads.prepare(ride(), details, b"file")])[0].id


@pytest.fixture
def meanwhile():
    with ThreadPoolExecutor() as pool:
        yield pool.submit


def someone_waits_for_a_lock(api):
    with api.db.connect() as tx:
        return tx.exec_driver_sql("SELECT count(*) FROM pg_locks WHERE NOT granted").scalar()


def feed_of_efforts(api):
    """As a reader of the feed has them."""
    mirror = {}
    for event in api.all("/v1/events"):
        if event["kind"] == "effort.saved":
            mirror[event["data"]["id"]] = event["data"]["elapsed_s"]
        elif event["kind"] == "effort.deleted":
            mirror.pop(event["data"]["id"], None)
    return mirror


def shown_efforts(api, path):
    return {effort["id"]: effort["elapsed_s"] for effort in api.all(f"{path}/efforts")}


def test_nobody_waits_for_another_athletes_upload(api, meanwhile):
    path = f"/v1/segments/{api.segment(LINE)['id']}"

    def others_work():
        api.patch(path, {"name": "Renamed"})
        api.post(f"{path}/versions", {"geometry": line_string(BULGED)})
        api.post("/v1/segments", {"name": "New", "sport": "ride", "geometry": line_string(LINE)})
        theirs = api.upload(ride(1), athlete="c")["id"]
        api.post("/v1/privacy-zones", {"athlete": "c", "lon": 1, "lat": 1, "radius_m": 500})
        api.patch(f"/v1/activities/{theirs}", {"visibility": "public"})
        api.delete("/v1/athletes/c")

    with slow_upload(api):
        meanwhile(others_work).result(PATIENCE_S)


def test_uploads_pass_a_deletion_that_waits_for_their_segment(api, meanwhile):
    path = f"/v1/segments/{api.segment(LINE)['id']}"
    with slow_upload(api):
        deleting = meanwhile(api.delete, path)
        eventually(lambda: someone_waits_for_a_lock(api))
        assert meanwhile(api.upload, ride(1), athlete="c").result(PATIENCE_S)["efforts"]
    deleting.result()
    assert feed_of_efforts(api) == {}


def test_a_new_segment_finds_the_upload_that_could_not_see_it(api):
    with slow_upload(api) as activity_id:
        made = api.post(
            "/v1/segments", {"name": "New", "sport": "ride", "geometry": line_string(LINE)}
        )
        api.step(slice_s=0)
        assert api.get(f"/v1/jobs/{made['job_id']}")["state"] == "running"
        assert api.segment(np.add(LINE, [3, 0]))["job_id"] is None, (
            "elsewhere there is nothing to wait for"
        )
    api.settle()
    [effort] = api.all(f"/v1/segments/{made['id']}/efforts")
    assert effort["activity_id"] == activity_id


def test_an_upload_outlives_a_segment_that_is_deleted_while_it_is_timed(api, monkeypatch):
    path, time_it = f"/v1/segments/{api.segment(LINE)['id']}", timing.on_their_way
    monkeypatch.setattr(timing, "on_their_way", lambda *args: (time_it(*args), api.delete(path))[0])
    assert api.upload(ride())["efforts"] == []


def test_a_large_leaderboard_switches_at_once_and_the_feed_follows(api, monkeypatch):
    monkeypatch.setattr(boards, "ANNOUNCED_AT_ONCE", 2)
    path = f"/v1/segments/{api.segment(LINE[:81])['id']}"
    halfway = exact_ride(9).taken(np.arange(85))
    lost = [api.upload(halfway, athlete=name, visibility="public") for name in "xy"]
    assert all(each["efforts"] for each in lost)
    for day in range(3):
        api.upload(exact_ride(day), visibility="public")
    api.post(f"{path}/versions", {"geometry": line_string(LINE)})
    api.step()
    assert [round(each) for each in shown_efforts(api, path).values()] == [100] * 3
    assert len(feed_of_efforts(api)) == 5
    api.delete(f"/v1/activities/{lost[0]['id']}")
    api.settle()
    assert feed_of_efforts(api) == shown_efforts(api, path)
    with api.db.connect() as tx:
        assert tx.exec_driver_sql("SELECT count(*) FROM efforts").scalar() == 3
        assert tx.exec_driver_sql("SELECT version FROM standings").scalars().all() == [2]


def test_a_large_field_is_ranked_before_the_switch_and_misses_no_change(api, monkeypatch):
    monkeypatch.setattr(boards, "RANKED_AT_ONCE", 2)
    path = f"/v1/segments/{api.segment(LINE[:81])['id']}"
    speeds_mps = {"busy": 10, "gone": 9, "shy": 8, "improves": 4, "idle": 5}
    sent = {
        name: api.upload(exact_ride(day, speed), name, visibility="public")["id"]
        for day, (name, speed) in enumerate(speeds_mps.items())
    }
    rank_ahead, left = boards._rank_ahead, []

    def board():
        return [(row["rank"], row["athlete"]) for row in api.all(f"{path}/leaderboard")]

    def amid_changes(run, segment):
        before = api.get(f"{path}/leaderboard")
        with api.db.begin() as tx:
            locks.lock_athletes(tx, ["busy"])
            left.extend(rank_ahead(run, segment))
        fold_counts(api.db)
        assert api.get(f"{path}/leaderboard") == before
        api.delete(f"/v1/activities/{sent['gone']}")
        api.patch(f"/v1/activities/{sent['shy']}", {"visibility": "private"})
        api.upload(exact_ride(7, 7), "improves", visibility="public")
        api.upload(exact_ride(8, 6), "new", visibility="public")
        assert board() == expected and api.get(path)["effort_count"] == 5
        return left

    expected = list(enumerate(["busy", "improves", "new", "idle"], 1))
    monkeypatch.setattr(boards, "_rank_ahead", amid_changes)
    api.wait(api.post(f"{path}/versions", {"geometry": line_string(LINE)})["job_id"])
    assert left == ["busy"]
    assert board() == expected and api.get(f"{path}/leaderboard")["hidden"] == 1
    assert (api.get(path)["effort_count"], api.get(path)["athlete_count"]) == (5, 4)
    with api.db.connect() as tx:
        kept = "SELECT version FROM standings UNION SELECT version FROM board_counts"
        assert tx.exec_driver_sql(kept).scalars().all() == [2]
