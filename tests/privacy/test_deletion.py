"""Deleted is gone."""

import pytest

from tests.rides import BULGED, LINE, ride
from trodden.services.repair import repairs
from trodden.services.shapes import shape_jobs


def methods(repair):
    return {each["method"] for each in repair["candidates"]}


def proposed(api, athletes):
    for day in range(12):
        api.upload(ride(day), f"rider-{day % athletes}")
    return api.post(f"/v1/segments/{api.segment(BULGED)['id']}/repairs")


def test_a_repair_loses_its_medoid_with_any_activity_and_keeps_the_averages_of_many(api):
    before = proposed(api, athletes=12)
    api.delete(f"/v1/activities/{before['training_activity_ids'][0]}")
    path = f"/v1/repairs/{before['id']}"
    assert methods(before) - methods(api.get(path)) == {"medoid"}
    api.post(f"{path}/accept", {"method": "medoid"}, expect=422)
    api.post(f"{path}/accept", {"method": "robust"})


def test_a_repair_by_few_athletes_loses_all_its_lines_with_one_of_them(api):
    before = proposed(api, athletes=3)
    api.delete("/v1/athletes/rider-0")
    after = api.get(f"/v1/repairs/{before['id']}")
    assert methods(before)
    assert (methods(after), after["best"], after["verdict"]) == (set(), None, "too_few_passes")


def test_a_repair_that_is_being_worked_out_loses_its_medoid_too(api, monkeypatch):
    def slowly(*args, compute=repairs.compute):
        outcome = compute(*args)
        api.delete(f"/v1/activities/{outcome.training_activity_ids[0]}")
        return outcome

    monkeypatch.setattr(repairs, "compute", slowly)
    assert {"medoid", "robust"} & methods(proposed(api, athletes=12)) == {"robust"}


@pytest.mark.parametrize("name", ["ann/", "Ann", "ann%20"])
def test_a_misspelt_athlete_is_not_found(api, name):
    api.upload(ride(), "ann")
    api.delete(f"/v1/athletes/{name}", expect=404)
    api.get(f"/v1/athletes/{name}/export", expect=404)
    assert len(api.all("/v1/activities")) == 1


def test_the_feed_keeps_a_public_segment_that_outlives_its_athlete(api):
    ann = api.as_athlete("ann")
    ann.segment(LINE, name="Hers alone")
    public = ann.segment(LINE, visibility="public", external_id="ann-1")
    api.upload(ride(), "bob", visibility="public")
    cursor = api.get("/v1/events")["cursor"]
    api.delete("/v1/athletes/ann")

    def saved(**params):
        feed = api.get("/v1/events", **params)["items"]
        return [each["data"] for each in feed if each["kind"] == "segment.saved"]

    assert api.get("/v1/events")["items"][0]["kind"] == "segment.saved"
    assert {(each["id"], each["external_id"]) for each in saved()} == {(public["id"], None)}
    assert len(saved(after=cursor)) == 1


def test_an_admins_shapes_job_goes_with_the_athletes_that_it_is_about_and_no_others(
    api, monkeypatch
):
    monkeypatch.setattr(shape_jobs, "AT_ONCE_S", 0)
    for name in ("ann", "bob"):
        api.upload(ride(), name)

    def search(**source):
        body = {"shape": [0, 1], "source": {"kind": "activity_speed", **source}}
        return api.post("/v1/shapes/search", body, expect=202)["id"]

    everybody, bobs = search(), search(athlete="bob")
    api.settle()
    waiting = search(athlete="ann")
    api.delete("/v1/athletes/ann")
    left = {each["id"] for each in api.all("/v1/jobs")}
    assert left & {everybody, bobs, waiting} == {bobs}


def test_a_flag_outlives_its_activity_until_an_admin_withdraws_it(api):
    board = f"/v1/segments/{api.segment(LINE)['id']}/leaderboard"
    cheat = api.as_athlete("a")
    first = cheat.upload(ride(), visibility="public")
    api.patch(f"/v1/efforts/{first['efforts'][0]['id']}", {"flag": "in a car"})
    cheat.delete(f"/v1/activities/{first['id']}")
    cursor = api.get("/v1/events")["cursor"]
    [effort] = cheat.upload(ride(noise_m=1), visibility="public")["efforts"]
    assert effort["flag"] and api.get(board)["items"] == []
    assert "record.course" not in [e["kind"] for e in api.get("/v1/events", after=cursor)["items"]]
    assert cheat.upload(ride(1))["efforts"][0]["flag"] is None
    assert api.upload(ride(), "b")["efforts"][0]["flag"] is None
    api.delete(f"/v1/efforts/{effort['id']}/ruling")
    assert len(api.get(board)["items"]) == 1
