import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.rides import BULGED, LINE, ROAD, exact_ride, ride
from tests.service import line_string
from trodden.services.jobs import Interrupted
from trodden.services.segments import boards


@pytest.fixture
def path(api):
    return f"/v1/segments/{api.segment(LINE)['id']}"


def ranks(api, path, **filters):
    return [(row["rank"], row["athlete"]) for row in api.all(f"{path}/leaderboard", **filters)]


def race(api, *entries):
    for day, (athlete, speed_mps) in enumerate(entries):
        api.upload(exact_ride(day, speed_mps), athlete=athlete, visibility="public")


def match_again(api, path):
    api.wait(api.post(f"{path}/versions", {"geometry": line_string(BULGED)})["job_id"])


def test_each_athletes_best_counts_and_equal_times_share_a_rank(api, path):
    race(api, ("a", 6), ("b", 8), ("a", 9), ("c", 8), ("d", 7))
    assert ranks(api, path, limit=1) == [(1, "a"), (2, "b"), (2, "c"), (4, "d")]
    assert ranks(api, path, until="2024-05-02") == [(1, "b"), (2, "a")]
    assert ranks(api, path, athletes=["d", "c"]) == [(1, "c"), (2, "d")]
    club = api.post(f"{path}/leaderboard", {"athletes": ["d"]})
    assert [row["athlete"] for row in club["items"]] == ["d"]
    history = api.all("/v1/athletes/a/efforts", limit=1)
    assert [round(effort["elapsed_s"]) for effort in history] == [133, 89]


def test_a_private_effort_is_counted_but_shown_to_no_other_athlete(api, path):
    race(api, ("a", 6))
    secret = api.upload(exact_ride(5, 9), athlete="b")["efforts"][0]
    a, b = api.as_athlete("a"), api.as_athlete("b")
    assert ranks(a, path) == ranks(api, path) == [(1, "a")]
    assert a.get(f"{path}/leaderboard")["hidden"] == 1
    assert a.get(f"{path}/leaderboard", athletes="c", since="2025-01-01")["hidden"] == 1
    assert [len(each.all(f"{path}/efforts")) for each in (a, b, api)] == [1, 2, 2]
    assert a.all(f"{path}/efforts", athlete="b") == []
    a.get(f"/v1/efforts/{secret['id']}", expect=404)
    a.get("/v1/athletes/b/efforts", expect=404)


def test_a_privacy_zone_hides_the_efforts_that_enter_it(api, path):
    race(api, ("a", 6), ("b", 8))
    a, (lon, lat) = api.as_athlete("a"), LINE[80]
    a.post("/v1/privacy-zones", {"lon": lon, "lat": lat + 0.01, "radius_m": 200})
    assert len(ranks(api, path)) == 2
    zone = a.post("/v1/privacy-zones", {"lon": lon, "lat": lat + 0.001, "radius_m": 200})
    api.upload(exact_ride(9, 9), visibility="public")
    match_again(api, path)
    assert ranks(api, path) == [(1, "b")]
    assert len(api.as_athlete("b").all(f"{path}/efforts")) == 1
    assert len(a.all(f"{path}/efforts")) == 3
    a.delete(f"/v1/privacy-zones/{zone['id']}")
    assert ranks(api, path) == [(1, "a"), (2, "b")]


def test_an_impossible_effort_is_left_off_until_an_admin_overrules(api, path):
    race(api, ("cyclist", 8), ("driver", 45))
    [flagged] = api.all(f"{path}/efforts", flagged=True)
    assert (flagged["flag"], ranks(api, path)) == ("impossible_speed", [(1, "cyclist")])
    api.as_athlete("driver").patch(f"/v1/efforts/{flagged['id']}", {"flag": None}, expect=403)
    api.patch(f"/v1/efforts/{flagged['id']}", {"flag": None})
    match_again(api, path)
    assert ranks(api, path) == [(1, "driver"), (2, "cyclist")]
    api.delete(f"/v1/efforts/{flagged['id']}/ruling")
    assert ranks(api, path) == [(1, "cyclist")]


def test_an_exclusion_concerns_one_lap_and_survives_matching_again(api, path):
    home = ROAD[::-1] + np.array([0, 200])
    laps = api.upload(ride(road=np.vstack([ROAD, home, ROAD])), visibility="public")["efforts"]
    api.patch(f"/v1/efforts/{laps[1]['id']}", {"flag": "towed"})
    match_again(api, path)
    flags = [(each["id"], each["flag"]) for each in api.all(f"{path}/efforts")]
    assert flags == [(laps[0]["id"], None), (laps[1]["id"], "towed")]


def test_a_grant_counts_far_from_the_line_and_survives_matching_again(api, path):
    made = api.upload(exact_ride(road=ROAD + np.array([0, 400])), visibility="public")
    stretch = {"activity_id": made["id"], "start_index": 25, "end_index": 125}
    granted = api.post(f"{path}/efforts", stretch, expect=201)
    assert (granted["granted"], granted["elapsed_s"]) == (True, 100)
    match_again(api, path)
    api.patch(f"/v1/activities/{made['id']}", {"crop": [5, 140]})
    [kept] = api.all(f"{path}/leaderboard")
    assert (kept["id"], kept["start_index"]) == (granted["id"], 20)
    api.delete(f"/v1/efforts/{granted['id']}/ruling")
    assert ranks(api, path) == []


def test_readers_see_the_old_leaderboard_until_the_new_one_is_whole(api, path, monkeypatch):
    def times():
        return [round(row["elapsed_s"]) for row in api.all(f"{path}/leaderboard")]

    class LeavesAfterOneChunk(threading.Event):
        def is_set(self):
            was_set = super().is_set()
            self.set()
            return was_set

    monkeypatch.setattr(boards, "LOADED_AT_ONCE", 1)
    race(api, ("a", 8), ("b", 4), ("b", 2))
    job_id = api.post(f"{path}/versions", {"geometry": line_string(LINE[:81])})["job_id"]
    with pytest.raises(Interrupted):
        api.step(LeavesAfterOneChunk())
    assert (api.get(f"/v1/jobs/{job_id}")["done"], times()) == (1, [100, 200])
    [raced] = api.upload(exact_ride(7, 10), athlete="c", visibility="public")["efforts"]
    assert times() == [80, 100, 200]
    api.wait(job_id)
    assert times() == [40, 50, 100]
    assert api.get(f"{path}/leaderboard")["items"][0]["id"] == raced["id"]


def test_a_cancelled_job_leaves_the_old_leaderboard_and_can_be_started_again(api, path):
    race(api, ("a", 8))
    job_id = api.post(f"{path}/versions", {"geometry": line_string(LINE[:81])})["job_id"]
    api.post(f"/v1/jobs/{job_id}/cancel")
    api.wait(job_id, "cancelled")
    assert api.get(f"{path}/leaderboard")["segment_version"] == 1
    api.wait(api.post(f"{path}/match")["job_id"])
    assert api.get(f"{path}/leaderboard")["segment_version"] == 2


def test_uploads_that_race_with_changes_of_line_lose_no_effort(live):
    path = f"/v1/segments/{live.segment(LINE)['id']}"

    def act(turn):
        if turn % 5 == 2:
            live.post(f"{path}/versions", {"geometry": line_string(BULGED if turn % 2 else LINE)})
        live.upload(ride(turn), athlete=str(turn % 7))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(act, range(40)))
    live.settle()
    assert live.get(path)["job_id"] is None
    timed = [effort["activity_id"] for effort in live.all(f"{path}/efforts")]
    assert sorted(timed) == [each["id"] for each in live.all("/v1/activities")]
