"""Ranks, records and counts, against those worked out plainly from the list of efforts."""

import numpy as np
import pytest

from tests.rides import BULGED, LINE, exact_ride, ride
from tests.service import line_string
from trodden.services.segments.leaderboards import fold_counts
from trodden.simulate.tracks import winding_road


def plain_board(efforts):
    bests = {}
    for each in sorted(efforts, key=lambda e: (e["elapsed_s"], e["start_time"], e["id"])):
        if each["public"] and each["flag"] is None:
            bests.setdefault(each["athlete"], each)
    times = [each["elapsed_s"] for each in bests.values()]
    return [(times.index(each["elapsed_s"]) + 1, each["id"]) for each in bests.values()]


def served(api, path, **asked):
    return [(row["rank"], row["id"]) for row in api.all(f"{path}/leaderboard", **asked)]


def race(api, *speeds_mps):
    return [
        api.upload(exact_ride(day, speed), f"rider-{day}", visibility="public")
        for day, speed in enumerate(speeds_mps)
    ]


def test_the_standings_follow_every_kind_of_change(api, rng):
    path = f"/v1/segments/{api.segment(LINE)['id']}"
    names = [f"rider-{n}" for n in range(6)]

    def some(listed):
        return f"{listed}/{rng.choice([each['id'] for each in api.all(listed)])}"

    def upload(day):
        # Some tie, and some differ within one band.
        track = exact_ride(day, rng.choice([7, 8, 8.01, 8.02, 9]))
        api.upload(track, rng.choice(names), visibility=rng.choice(["public"] * 3 + ["private"]))

    zone = {"athlete": names[0], "lon": LINE[0, 0], "lat": LINE[0, 1]}
    changes = [
        lambda: api.delete(some("/v1/activities")),
        lambda: api.patch(some("/v1/activities"), {"visibility": "private"}),
        lambda: api.patch(some("/v1/efforts"), {"flag": "towed"}),
        lambda: api.post("/v1/privacy-zones", zone),
        lambda: api.wait(api.post(f"{path}/versions", {"geometry": line_string(BULGED)})["job_id"]),
        lambda: api.delete(some("/v1/privacy-zones")),
        lambda: api.patch(some("/v1/activities"), {"crop": [0, 20]}),
        lambda: api.delete(f"/v1/athletes/{names[1]}"),
    ]
    for day in range(16):
        upload(day)
    for turn, change in enumerate(changes):
        upload(16 + turn)
        if turn % 2:
            fold_counts(api.db)
        change()
        efforts = api.all(f"{path}/efforts")
        assert served(api, path, limit=2) == plain_board(efforts)
        lately = [each for each in efforts if each["start_time"] >= "2024-05-09"]
        assert served(api, path, limit=2, since="2024-05-09") == plain_board(lately)
        counted = [each["public"] for each in efforts if each["flag"] is None]
        assert api.get(f"{path}/leaderboard")["hidden"] == counted.count(False)
        segment = api.get(path)
        assert segment["effort_count"] == counted.count(True)
        assert segment["athlete_count"] == len(plain_board(efforts))


@pytest.mark.parametrize("dates", [{}, {"since": "2024-01-01"}], ids=["ever", "dated"])
def test_an_athlete_gets_their_true_rank_and_the_rows_round_it(api, dates):
    path = f"/v1/segments/{api.segment(LINE)['id']}/leaderboard"
    race(api, 10, 9, 9, 8, 7, 6, 5)
    api.upload(exact_ride(9), "shy")

    def rows(**asked):
        items = api.get(path, **asked, **dates)["items"]
        return [(row["athlete"][-1], row["rank"], row["overall_rank"]) for row in items]

    assert rows(around="rider-4", limit=3) == [("3", 4, 4), ("4", 5, 5), ("5", 6, 6)]
    assert rows(around="rider-3", limit=3) == [("2", 2, 2), ("3", 4, 4), ("4", 5, 5)]
    assert rows(around="rider-0", limit=3) == [("0", 1, 1), ("1", 2, 2), ("2", 2, 2)]
    assert rows(athletes=["rider-4", "rider-6"]) == [("4", 1, 5), ("6", 2, 7)]
    assert rows(around="shy") == rows(around="nobody") == []
    assert rows(around="rider-0", athletes="rider-1") == []
    assert len(api.all(path, around="rider-4", limit=1)) == 3


def test_an_uploads_answer_has_its_rank_and_its_records(api):
    api.segment(LINE)
    race(api, 9, 7)

    def placed(day, speed_mps, visibility="public"):
        [effort] = api.upload(exact_ride(day, speed_mps), "me", visibility=visibility)["efforts"]
        return effort["rank"], effort["personal_record"], effort["course_record"]

    assert placed(2, 8) == (2, True, False)
    assert placed(3, 7.5) == (2, False, False)
    assert placed(4, 10) == (1, True, True)
    assert placed(5, 11, "private") == (1, True, False)
    assert placed(6, 40) == (None, False, False)
    [record] = api.as_athlete("me").all("/v1/athletes/me/records")
    assert (round(record["elapsed_s"]), record["public"]) == (73, False)
    api.as_athlete("rider-0").get("/v1/athletes/me/records", expect=404)


def test_best_times_follow_an_athletes_activities(api):
    road = winding_road(np.random.default_rng(0), 1500)
    slow, fast = (api.upload(ride(n, road, speed_mps=n), sport="run") for n in (3, 4))

    def best(**asked):
        found = api.get("/v1/athletes/a/records", **asked)["best_times"]
        return [(each["distance_m"], each["activity_id"]) for each in found]

    assert best() == [(400, fast["id"]), (1000, fast["id"])]
    api.patch(f"/v1/activities/{fast['id']}", {"crop": [0, 150]})
    assert best() == [(400, fast["id"]), (1000, slow["id"])]
    api.patch(f"/v1/activities/{fast['id']}", {"sport": "ride"})
    api.delete(f"/v1/activities/{slow['id']}")
    assert best(sport="run") == []


def test_athletes_are_listed_by_name_and_an_athlete_sees_only_themselves(api):
    for day, name in enumerate(["cy", "ana", "cy"]):
        api.upload(ride(day), name)
    bo = api.as_athlete("bo")
    listed = api.all("/v1/athletes", limit=2)
    days = [(each["athlete"], str(each["last_active_at"])[:10]) for each in listed]
    assert days == [("ana", "2024-05-02"), ("bo", "None"), ("cy", "2024-05-03")]
    assert bo.all("/v1/athletes") == [listed[1]]


def test_the_statements_of_an_upload_stay_prepared_for_the_next(api):
    api.segment(LINE)
    race(api, *[8] * 7)
    with api.db.connect() as tx:
        prepared = tx.exec_driver_sql("SELECT statement FROM pg_prepared_statements").scalars()
        assert any("INSERT INTO standings" in each for each in prepared)
