import pytest

from tests.rides import ROAD, ride
from trodden.domain.errors import Unavailable
from trodden.kernels.geo import Plane
from trodden.services.segments import segments, suggestions
from trodden.simulate.tracks import FOOTHILLS

PATH = "/v1/suggestions"


def upload(client, athletes, first_day=0, **params):
    for day, athlete in enumerate(athletes, first_day):
        client.upload(ride(day), athlete, **params)


def search(client, **body):
    client.wait(client.post(PATH, body, expect=202))
    return client.all(PATH)


def test_one_athletes_rides_become_a_private_segment_with_their_efforts(api):
    upload(api, "aaaa")
    upload(api, "bbb", 10, visibility="public")
    own, other = api.as_athlete("a"), api.as_athlete("b")
    (found,) = search(own)
    assert (found["athlete"], found["activities"], found["athletes"]) == ("a", 4, 1)
    assert other.all(PATH) == []
    other.post(f"{PATH}/{found['id']}/accept", expect=404)
    other.patch(f"{PATH}/{found['id']}", {"state": "dismissed"}, expect=404)
    other.post(PATH, {"athlete": "a"}, expect=403)

    own.patch(f"{PATH}/{found['id']}", {"name": "Home straight"})
    segment = own.post(f"{PATH}/{found['id']}/accept", expect=201)
    assert (segment["name"], segment["visibility"]) == ("Home straight", "private")
    api.settle()
    assert len(own.all(f"/v1/segments/{segment['id']}/efforts", athlete="a")) == 4
    own.post(f"{PATH}/{found['id']}/accept", expect=404)
    assert search(own) == []
    assert len(search(other)) == 1


def test_an_admin_with_one_athletes_export_gets_that_athletes_private_suggestions(api):
    upload(api, "aaa")
    (found,) = search(api)
    segment = api.post(f"{PATH}/{found['id']}/accept")
    assert (segment["athlete"], segment["visibility"]) == ("a", "private")


def test_a_public_suggestion_needs_three_athletes_outside_their_zones(api):
    upload(api, "aaab", visibility="public")
    assert "3 athletes" in api.wait(api.post(PATH, {}))["result"]["note"]
    assert api.all(PATH) == []
    upload(api, "c", 10, visibility="public")
    (found,) = search(api)
    assert (found["athlete"], found["athletes"], found["activities"]) == (None, 3, 5)
    api.as_athlete("a").get(f"{PATH}/{found['id']}", expect=404)

    lon, lat = FOOTHILLS.to_lon_lat(ROAD)[120]
    api.post("/v1/privacy-zones", {"athlete": "c", "lon": lon, "lat": lat, "radius_m": 300})
    assert search(api) == []


def zone_on_the_road(api, athlete):
    lon, lat = FOOTHILLS.to_lon_lat(ROAD)[120]
    circle = {"lon": lon, "lat": lat, "radius_m": 100}
    api.post("/v1/privacy-zones", {"athlete": athlete, **circle})


def activity_of(api, athlete):
    return f"/v1/activities/{api.all('/v1/activities', athlete=athlete)[0]['id']}"


WITHDRAWALS = {
    "a zone": zone_on_the_road,
    "made private": lambda api, who: api.patch(activity_of(api, who), {"visibility": "private"}),
    "cropped": lambda api, who: api.patch(activity_of(api, who), {"crop": [0, 20]}),
    "deleted": lambda api, who: api.delete(activity_of(api, who)),
    "athlete deleted": lambda api, who: api.delete(f"/v1/athletes/{who}"),
}


@pytest.mark.parametrize("withdraw", WITHDRAWALS.values(), ids=WITHDRAWALS)
def test_a_public_suggestion_that_has_lost_its_third_athlete_cannot_be_accepted(api, withdraw):
    upload(api, "aaabc", visibility="public")
    (found,) = search(api)
    withdraw(api, "c")
    assert api.post(f"{PATH}/{found['id']}/accept", expect=409)["code"] == "suggestion_outdated"
    api.as_athlete("a").post(f"{PATH}/{found['id']}/accept", expect=404)
    assert api.all("/v1/segments") == []


def test_a_public_suggestion_outlasts_changes_that_leave_it_three_athletes(api):
    upload(api, "abcd", visibility="public")
    (found,) = search(api)
    zone_on_the_road(api, "stranger")
    api.patch(activity_of(api, "b"), {"name": "Renamed"})
    api.delete(activity_of(api, "d"))
    api.post(f"{PATH}/{found['id']}/accept", expect=201)


def test_a_suggestion_across_the_antimeridian_is_only_in_boxes_there(api):
    for day in range(3):
        api.upload(ride(day, plane=Plane(179.9983, -16.8)))
    assert len(search(api)) == 1
    boxes = ["179.9,-17,180,-16", "-180,-17,-179.9,-16", "179,-17,-179,-16", "30,-17,31,-16"]
    assert [len(api.all(PATH, bbox=box)) for box in boxes] == [1, 1, 1, 0]


def test_sports_are_searched_apart_and_accepted_together(api):
    upload(api, "abc", visibility="public")
    upload(api, "abcd", 10, sport="ebike", visibility="public")
    upload(api, "ab", 20, sport="run")
    upload(api, "abc", 30, sport="virtual")
    found = search(api)
    assert [(each["sport"], each["athletes"]) for each in found] == [("ebike", 4), ("ride", 3)]
    assert api.all(PATH, limit=1) == found
    ids = [each["id"] for each in found]
    api.post(f"{PATH}/accept", {"ids": [*ids, 0]}, expect=404)
    made = api.post(f"{PATH}/accept", {"ids": ids + ids})["items"]
    api.settle()
    assert [len(api.all(f"/v1/segments/{each['id']}/leaderboard")) for each in made] == [4, 3]


def test_a_dismissed_suggestion_stays_away_until_it_is_deleted(api):
    upload(api, "abc", visibility="public")
    search(api)
    (found,) = search(api)
    api.patch(f"{PATH}/{found['id']}", {"state": "dismissed"})
    assert search(api) == []
    assert len(api.all(PATH, state="dismissed")) == 1
    api.delete(f"{PATH}/{found['id']}")
    assert len(search(api)) == 1


def test_a_search_of_nothing_ends_well_and_a_second_at_once_is_refused(api):
    job = api.post(PATH, {})
    assert api.post(PATH, {}, expect=409)["code"] == "search_under_way"
    assert api.wait(job)["result"]["suggestions"] == 0


def test_a_search_of_too_much_is_refused_until_it_is_narrowed(api, monkeypatch):
    monkeypatch.setattr(suggestions, "MAX_DISTANCE_M", 4000)
    upload(api, "aaaa")
    assert "`since`" in api.post(PATH, {}, expect=413)["detail"]
    assert api.wait(api.post(PATH, {}, since="2024-05-02"))["result"]["activities"] == 3


def test_an_accept_that_fails_midway_loses_no_suggestion(api, monkeypatch):
    for number, plane in enumerate([Plane(6, 46), Plane(7, 46)] * 3):
        api.upload(ride(number, plane=plane), f"regular-{number}", visibility="public")
    api.wait(api.post("/v1/suggestions", {}))
    offered, add = api.all("/v1/suggestions"), segments.add

    def add_only_once(*args):
        monkeypatch.setattr(segments, "add", refuse)
        return add(*args)

    def refuse(*_):
        raise Unavailable("The database is down.")

    monkeypatch.setattr(segments, "add", add_only_once)
    api.post("/v1/suggestions/accept", {"ids": [each["id"] for each in offered]}, expect=503)
    assert (api.all("/v1/suggestions"), api.all("/v1/segments")) == (offered, [])
