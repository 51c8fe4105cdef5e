import numpy as np
import pytest

from tests.rides import BULGED, LINE, ROAD, STRETCH, exact_ride, ride
from tests.service import line_string
from trodden.kernels.geo import Plane
from trodden.simulate.tracks import FOOTHILLS, with_bulge


def efforts_on(api, segment):
    return api.all(f"/v1/segments/{segment['id']}/efforts")


def test_rides_are_timed_alike_before_and_after_the_segment_is_made(api):
    api.upload(exact_ride(0))
    segment = api.segment(LINE)
    assert (segment["version"], segment["job_id"]) == (1, None)
    assert segment["length_m"] == pytest.approx(800, abs=0.1)
    answer = api.upload(exact_ride(1))["efforts"]
    before, after = efforts_on(api, segment)
    assert answer == [after | {"rank": 1, "personal_record": False, "course_record": False}]
    assert before["elapsed_s"] == after["elapsed_s"] == pytest.approx(100, abs=0.05)


@pytest.mark.parametrize("origin", [(179.9975, -16.8), (179.9984, 0), (15.6, 80.0)])
def test_lines_across_the_antimeridian_and_in_the_far_north(api, origin):
    plane = Plane(*origin)
    api.upload(ride(0, plane=plane))
    segment = api.segment(plane.to_lon_lat(STRETCH))
    api.upload(ride(1, plane=plane))
    assert len(efforts_on(api, segment)) == 2
    assert segment["length_m"] == pytest.approx(800, abs=0.1)
    assert api.all("/v1/segments", bbox="-100,-90,0,90") == []


def test_efforts_count_within_a_sport(api):
    segment = api.segment(LINE)
    for day, sport in enumerate(["run", "ebike", "virtual", "planned"]):
        made = api.upload(ride(day), sport=sport)
        why = api.get(f"/v1/segments/{segment['id']}/explain", activity_id=made["id"])
        assert (made["efforts"], why["matched"], why["reason"]) == ([], False, "other_sport")


def test_a_segment_can_be_cut_from_an_activity(api):
    made = api.upload(ride(ele_m=np.linspace(0, 50, len(ROAD))))
    cut = {"name": "Cut", "activity_id": made["id"], "start_index": 20, "end_index": 120}
    segment = api.post("/v1/segments", cut, expect=201)
    assert (segment["sport"], np.shape(segment["geometry"]["coordinates"])) == ("ride", (101, 3))
    api.wait(segment["job_id"])
    [effort] = efforts_on(api, segment)
    assert (effort["start_index"], effort["end_index"]) == (20, 120)
    api.post("/v1/segments", {**cut, "end_index": 5000}, expect=422)


@pytest.mark.parametrize(
    ("coordinates", "cause"),
    [
        ("[[5, 45]]", "two different points"),
        ("[[5, 45], [5, 45]]", "two different points"),
        ("[]", "list of points"),
        ("[[5, 45], [5, 95]]", "point 1"),
        ("[[5, 45], [NaN, 45]]", "finite"),
        ("[[5, 45], [5.1, 45, 3]]", "all [lon, lat]"),
        ("[[5, 45], [5.00001, 45]]", "10 m long"),
        ("[[5, 45], [105, 45]]", "1,000 km"),
        ("[[5, 45], [5.1, 45]", "not JSON"),
    ],
)
def test_a_bad_line_is_refused_with_its_cause(api, coordinates, cause):
    line = f'{{"type": "LineString", "coordinates": {coordinates}}}'
    body = f'{{"name": "x", "sport": "ride", "geometry": {line}}}'
    answer = api.raw("POST", "/v1/segments", {"Content-Type": "application/json"}, content=body)
    assert answer.is_client_error
    assert cause in answer.json()["detail"]
    assert api.all("/v1/segments") == []


def test_versions_only_grow_and_efforts_keep_their_ids(api):
    api.upload(exact_ride())
    segment = api.segment(BULGED)
    path, [effort] = f"/v1/segments/{segment['id']}", efforts_on(api, segment)
    shorter = {"geometry": line_string(LINE[:81]), "version": 1}
    api.wait(api.post(f"{path}/versions", shorter)["job_id"])
    [moved] = efforts_on(api, segment)
    assert (moved["id"], moved["elapsed_s"]) == (effort["id"], pytest.approx(50, abs=0.05))
    assert api.post(f"{path}/versions", shorter, expect=409)["code"] == "segment_changed"

    reverted = api.post(f"{path}/revert", {"version": 1})
    assert (reverted["version"], reverted["geometry"]) == (3, segment["geometry"])
    api.wait(reverted["job_id"])
    assert efforts_on(api, segment) == [effort]
    assert [v["cause"] for v in api.all(f"{path}/versions")] == ["created", "edited", "reverted"]
    api.post(f"{path}/revert", {"version": 9}, expect=404)


def test_a_preview_tells_the_efforts_won_and_lost(api):
    whole, early, late = (
        api.upload(ride(day, road))["id"] for day, road in enumerate([ROAD, ROAD[:210], ROAD[55:]])
    )
    segment = api.segment(LINE)
    moved = line_string(FOOTHILLS.to_lon_lat(ROAD[60:230]))
    preview = api.post(f"/v1/segments/{segment['id']}/preview", {"geometry": moved})
    assert preview["kept"] == 1
    assert [each["activity_id"] for each in preview["won"]] == [late]
    assert [each["activity_id"] for each in preview["lost"]] == [early]
    assert [each["activity_id"] for each in efforts_on(api, segment)] == [whole, early]


def test_a_near_miss_says_where_it_went_wrong(api):
    segment = api.segment(LINE)
    api.segment(FOOTHILLS.to_lon_lat(np.array([ROAD[100] - (0, 300), ROAD[100] + (0, 300)])))
    [miss] = api.all(f"/v1/activities/{api.upload(ride(road=ROAD[:160]))['id']}/near-misses")
    assert (miss["segment_id"], miss["reason"]) == (segment["id"], "track_ended")
    assert miss["along_m"] == pytest.approx(600, abs=20)


def test_a_line_that_is_bad_near_its_start_is_a_near_miss(api):
    api.segment(FOOTHILLS.to_lon_lat(with_bulge(STRETCH, 20, 250, 120)))
    [miss] = api.all(f"/v1/activities/{api.upload(ride())['id']}/near-misses")
    assert miss["progress"] < 0.3


def test_segments_are_found_renamed_and_deleted(api):
    made = api.segment(LINE, name="100% Côte", external_id="x")
    api.segment(LINE, name="1000 m", sport="run")
    for filters in ({"name": "100%"}, {"name": "CÔTE"}, {"external_id": "x"}, {"sport": "ride"}):
        assert api.all("/v1/segments", **filters) == [made]
    assert [len(api.all("/v1/segments", **{end: "2020-01-01"})) for end in ("since", "until")] == [
        2,
        0,
    ]
    api.post(
        "/v1/segments",
        {"name": "x", "sport": "ride", "geometry": made["geometry"], "external_id": "x"},
        expect=409,
    )
    assert api.patch(f"/v1/segments/{made['id']}", {"name": "Col"})["name"] == "Col"
    assert len(api.all("/v1/segments", order="worst_fit", limit=1)) == 2
    api.delete(f"/v1/segments/{made['id']}")
    api.get(f"/v1/segments/{made['id']}", expect=404)
