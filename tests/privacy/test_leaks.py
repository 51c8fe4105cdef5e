"""Ways in which private rides once showed through segments and efforts."""

import numpy as np
import pytest

from tests.rides import BULGED, LINE, ROAD, ride
from tests.service import line_string
from trodden.simulate.tracks import FOOTHILLS
from trodden.store.segments import efforts


@pytest.fixture
def curious(api):
    return api.as_athlete("curious")


def upload(api, athletes, **params):
    return [api.upload(ride(day), athlete, **params) for day, athlete in enumerate(athletes)]


def zone(api, athlete, place=LINE[80], radius_m=500):
    circle = {"lon": place[0], "lat": place[1], "radius_m": radius_m}
    api.post("/v1/privacy-zones", {"athlete": athlete, **circle})


def path_of(segment):
    return f"/v1/segments/{segment['id']}"


def after_a_batch(api, client, segment):
    api.wait(api.post("/v1/batch-repairs", {"apply": True}))
    return client.get(path_of(segment))


@pytest.mark.parametrize("visibility", ["private", "public"])
def test_drawing_a_segment_tells_nothing_of_who_went_there_in_private(api, curious, visibility):
    curious.upload(ride(1), "curious")

    def learnt(line):
        body = {"name": "A drive", "sport": "ride", "geometry": line_string(line)}
        segment = curious.post("/v1/segments", body | {"visibility": visibility})
        job = curious.wait(segment["job_id"])
        board = curious.get(f"{path_of(segment)}/leaderboard")
        return job["done"], job["total"], job["result"], board["hidden"]

    alone = learnt(LINE)
    api.upload(ride(2), "shy")
    assert learnt(LINE) == alone == (*learnt(LINE + 1)[:3], 1)


def test_a_batch_moves_no_line_towards_rides_inside_zones(api, curious):
    upload(api, "abcdefgh" * 2, visibility="public")
    for athlete in "abcdefgh":
        zone(api, athlete)
    segment = curious.segment(BULGED)
    assert after_a_batch(api, curious, segment) == segment
    for each in api.all("/v1/privacy-zones"):
        api.delete(f"/v1/privacy-zones/{each['id']}")
    assert after_a_batch(api, curious, segment)["version"] == 2


@pytest.mark.parametrize("drawn_by", ["curious", None])
def test_private_rides_draw_a_line_only_among_six_athletes(api, curious, drawn_by):
    upload(api, "abcde" * 2)
    repairs = f"{path_of(api.segment(BULGED, athlete=drawn_by))}/repairs"
    too_few = api.post(repairs)
    assert (too_few["verdict"], too_few["misfit_m"]) == ("too_few_passes", None)
    assert "Private activities are left out" in too_few["reason"]
    api.upload(ride(50), "f")
    api.post(f"/v1/repairs/{api.post(repairs)['id']}/accept")


def test_ones_own_rides_repair_ones_own_private_segment_even_at_home(api, curious):
    upload(api, ["curious"] * 8)
    zone(api, "curious")
    path = path_of(curious.segment(BULGED))
    repair = api.post(f"{path}/repairs")
    curious.patch(path, {"visibility": "public"})
    assert api.post(f"/v1/repairs/{repair['id']}/accept", expect=409)["code"] == "private_passes"
    curious.patch(path, {"visibility": "private"})
    api.post(f"/v1/repairs/{repair['id']}/accept")


def test_a_few_private_rides_repair_an_admins_segment_until_an_athlete_can_look(api):
    upload(api, "a" * 8)
    repair = api.post(f"{path_of(api.segment(BULGED))}/repairs")
    assert repair["verdict"] == "review"
    token = api.post("/v1/tokens", {"athlete": "b"})
    assert api.post(f"/v1/repairs/{repair['id']}/accept", expect=409)["code"] == "private_passes"
    api.delete(f"/v1/tokens/{token['id']}")
    api.post(f"/v1/repairs/{repair['id']}/accept")


def test_no_private_pass_is_published_as_a_medoid_or_after_a_zone_has_covered_it(api, curious):
    upload(api, "abcdefgh" * 2)
    accept = f"/v1/repairs/{api.post(f'{path_of(api.segment(BULGED))}/repairs')['id']}/accept"
    assert "medoid" in api.post(accept, {"method": "medoid"}, expect=409)["detail"]
    zone(api, "a")
    assert api.post(accept, expect=409)["code"] == "private_passes"


def test_no_pass_is_published_after_it_was_cropped_off(api, curious):
    rides = upload(api, "abc" * 2, visibility="public")
    accept = f"/v1/repairs/{api.post(f'{path_of(api.segment(BULGED))}/repairs')['id']}/accept"
    api.patch(f"/v1/activities/{rides[0]['id']}", {"crop": [0, 5]})
    assert api.post(accept, {"method": "medoid"}, expect=409)["code"] == "private_passes"
    api.patch(f"/v1/activities/{rides[0]['id']}", {"crop": None})
    api.post(accept, {"method": "medoid"})


def test_a_candidate_from_the_training_passes_alone_needs_six_athletes_too(api, curious):
    upload(api, "abcdef" * 2)
    accept = f"/v1/repairs/{api.post(f'{path_of(api.segment(BULGED))}/repairs')['id']}/accept"
    assert "only 4 athletes" in api.post(accept, {"method": "ridge"}, expect=409)["detail"]
    api.post(accept, {"method": "robust"})


def test_a_repair_shows_the_right_passes_of_rides_that_began_in_a_zone(api):
    door = np.array([-1500.0, 0])
    for day in range(6):
        api.upload(ride(day, np.vstack([door, ROAD])), "a", visibility="public")
    zone(api, "a", FOOTHILLS.to_lon_lat(door[None])[0], 200)
    repair = api.post(f"{path_of(api.segment(LINE))}/repairs")
    passes = api.all(f"/v1/repairs/{repair['id']}/passes")
    ends = np.array([np.array(each["geometry"]["coordinates"])[[0, -1]] for each in passes])
    assert ends == pytest.approx(np.tile(LINE[[0, -1]], (len(passes), 1, 1)), abs=5e-4)
    assert len({each["activity_id"] for each in passes}) == 6


def test_an_athlete_sees_no_misfit_nor_its_order(api):
    upload(api, "a" * 4)
    ridden, unridden = api.segment(BULGED), api.segment(LINE + 1)
    curious = api.as_athlete("curious")
    assert api.get(path_of(ridden))["misfit_m"] > 10
    listed = curious.all("/v1/segments", order="worst_fit", limit=1)
    assert [each["id"] for each in listed] == [unridden["id"], ridden["id"]]
    assert [each["misfit_m"] for each in listed] == [None, None]


def test_a_deleted_athletes_segment_still_counts_nobody(api, curious):
    upload(api, ["shy"])
    path = path_of(api.as_athlete("accomplice").segment(LINE, visibility="public"))
    api.delete("/v1/athletes/accomplice")
    assert [each.get(f"{path}/leaderboard")["hidden"] for each in (curious, api)] == [0, 1]


def test_the_count_on_an_admins_segment_leaves_out_others_zones(api, curious):
    upload(api, ["shy", "neighbour"])
    zone(api, "neighbour")
    board = f"{path_of(api.segment(LINE))}/leaderboard"
    clients = (curious, api.as_athlete("neighbour"), api)
    assert [each.get(board)["hidden"] for each in clients] == [1, 2, 2]


def test_an_efforts_id_is_the_same_however_many_private_ones_came_before(api, curious):
    curious.segment(LINE)
    upload(api, ["shy"] * 3)
    [effort] = curious.upload(ride(9), "curious")["efforts"]
    api.delete("/v1/athletes/shy")
    for sport in ("run", "ride"):
        again = curious.patch(f"/v1/activities/{effort['activity_id']}", {"sport": sport})
    assert again["efforts"] == [effort]


def test_efforts_whose_hashes_collide_get_different_ids(api, monkeypatch):
    monkeypatch.setattr(efforts, "ID_RANGE", 6)
    upload(api, "abcd")
    api.segment(LINE)
    api.upload(ride(9))
    assert len({each["id"] for each in api.all("/v1/efforts")}) == 5


def test_an_effort_that_comes_out_of_a_zone_leaves_its_id_behind(api, curious):
    road = np.array([(0.0, 0), (3000, 0)])
    api.upload(ride(0, road), "ann", visibility="public")
    zone(api, "ann", (FOOTHILLS.lon, FOOTHILLS.lat), 200)
    lines = [FOOTHILLS.to_lon_lat(np.array([(x, 0), (2900.0, 0)])) for x in (100, 800, 900)]
    path, ids = path_of(curious.segment(lines[0])), []
    for line in lines[1:]:
        ids += [each["id"] for each in api.all(f"{path}/efforts")]
        curious.wait(curious.post(f"{path}/versions", {"geometry": line_string(line)})["job_id"])
    [shown] = curious.all(f"{path}/efforts")
    assert ids[0] != ids[1] == shown["id"]


def test_others_see_neither_how_far_an_effort_is_into_its_ride_nor_an_admins_reason(api, curious):
    path = path_of(api.segment(LINE))
    [effort] = api.upload(ride(), "ann", visibility="public")["efforts"]
    [ranked] = curious.all(f"{path}/leaderboard")
    assert (ranked["start_index"], ranked["end_index"]) == (None, None)
    flagged = api.patch(f"/v1/efforts/{effort['id']}", {"flag": "Failed a drugs test"})
    assert api.as_athlete("ann").all(f"{path}/efforts") == [flagged]
    withheld = flagged | {"start_index": None, "end_index": None, "flag": "excluded"}
    assert curious.all(f"{path}/efforts") == [curious.get(f"/v1/efforts/{effort['id']}")]
    assert curious.all(f"{path}/efforts", flagged=True) == [withheld]


def test_a_households_private_rides_suggest_no_public_segment(api):
    def search():
        note = api.wait(api.post("/v1/suggestions", {}))["result"]["note"]
        return [each["athletes"] for each in api.all("/v1/suggestions")], note

    upload(api, "abcde" * 2)
    found, note = search()
    assert (found, "6 with any" in note) == ([], True)
    for day, athlete in enumerate("xyz", 20):
        api.upload(ride(day, ROAD + 3000), athlete, visibility="public")
    assert search() == ([3], None)
    sixth = api.upload(ride(50), "f")
    assert search() == ([6, 3], None)
    api.delete(f"/v1/activities/{sixth['id']}")
    crowd = api.all("/v1/suggestions")[0]
    refusal = api.post(f"/v1/suggestions/{crowd['id']}/accept", expect=409)
    assert refusal["code"] == "suggestion_outdated"
