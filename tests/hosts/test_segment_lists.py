"""Climbs, the orders and sizes of lists, segments along a route, and files for devices."""

import io

import fitdecode
import numpy as np
import pytest
import shapely

from tests.rides import LINE, ROAD, exact_ride
from tests.service import line_string
from trodden.analysis.recordings.climbs import climb_of
from trodden.domain.track import Track
from trodden.kernels.geo import Plane
from trodden.simulate.tracks import FOOTHILLS


def slope(*stretches, step_m=10):
    """A straight line of stretches, each a length and a grade."""
    grades = np.concatenate([np.full(length_m // step_m, grade) for length_m, grade in stretches])
    x = step_m * np.arange(len(grades) + 1.0)
    ele_m = 700 + np.append(0, np.cumsum(step_m * grades))
    return np.column_stack([FOOTHILLS.to_lon_lat(np.column_stack([x, 0 * x])), ele_m])


@pytest.mark.parametrize(
    "length_m, grade, category",
    [
        (1500, 0.05, None),
        (1700, 0.05, "4"),
        (3300, 0.05, "3"),
        (6500, 0.05, "2"),
        (9000, 0.08, "1"),
        (13_800, 0.08, "HC"),
        (40_000, 0.025, None),
        (13_800, -0.08, None),
    ],
)
def test_the_category_follows_length_times_grade(length_m, grade, category):
    climb = climb_of(slope((length_m, grade), step_m=100))
    assert (climb.category, climb.grade) == (category, pytest.approx(grade, abs=1e-3))


def test_noisy_elevations_add_no_ascent_and_no_wall(rng):
    line = slope((5000, 0.07), (1000, 0.12), (500, -0.04), (5000, 0.07))
    line[:, 2] = (line[:, 2] + rng.normal(0, 1.5, len(line))).round()
    climb = climb_of(line)
    assert (climb.ascent_m, climb.descent_m) == pytest.approx((820, 20), abs=10)
    assert climb.max_grade == pytest.approx(0.12, abs=0.02)


def test_each_version_has_its_climb_and_a_segment_its_profile(api):
    made = api.segment(slope((2000, 0.05), (1000, 0.1)))
    path = f"/v1/segments/{made['id']}"
    figures = [made[name] for name in ("ascent_m", "descent_m", "grade", "max_grade")]
    assert figures == pytest.approx([200, 0, 0.0667, 0.1], rel=0.01) and made["category"] == "3"
    profile = api.get(f"{path}/profile", points=4)
    assert profile["ele_m"] == pytest.approx([700, 750, 800, 900], abs=2)
    assert profile["grade"] == pytest.approx([0.05, 0.05, 0.075, 0.1], abs=0.003)
    api.post(f"{path}/versions", {"geometry": line_string(LINE)})
    assert [each["category"] for each in api.all(f"{path}/versions")] == ["3", None]
    assert api.get(path)["ascent_m"] is None and api.get(f"{path}/profile")["ele_m"] == []


def test_segments_are_listed_by_popularity(api):
    empty, whole, half = (api.segment(each)["id"] for each in (LINE[::-1], LINE, LINE[:60]))
    for day, name in enumerate("aab"):
        api.upload(
            exact_ride(day, road=ROAD[: 130 if name == "b" else None]), name, visibility="public"
        )
    api.upload(exact_ride(9, road=ROAD[::-1]), "shy")
    listed = api.all("/v1/segments", order="popular", limit=1)
    counts = [(each["id"], each["athlete_count"], each["effort_count"]) for each in listed]
    assert counts == [(half, 2, 3), (whole, 1, 2), (empty, 0, 0)]


def test_segments_are_listed_by_metres_from_a_place(api):
    # At 70° north, 3 km to the east are more degrees than 5 km to the north.
    plane, starts = Plane(179.99, 70), {"north": (0, 5000), "east": (3000, 0), "west": (-4000, 0)}
    for name, start in starts.items():
        api.segment(plane.to_lon_lat(np.add([(0.0, 0), (0, 100)], start)), name=name)
    listed = api.all("/v1/segments", order="nearest", lon=179.99, lat=70, limit=1)
    assert [each["name"] for each in listed] == ["east", "west", "north"]
    api.get("/v1/segments", order="nearest", expect=422)
    api.get("/v1/segments", lon=0, lat=0, expect=422)


def test_a_list_can_simplify_its_lines_or_leave_them_out(api):
    whole = api.segment(np.column_stack([LINE, np.linspace(0, 50, len(LINE))]))
    assert api.all("/v1/segments", geometry="none") == [whole | {"geometry": None}]
    [simple] = api.all("/v1/segments", simplify_m=5)
    points = np.array(simple["geometry"]["coordinates"])
    lines = (shapely.LineString(FOOTHILLS.to_xy(each[:, :2])) for each in (points, LINE))
    assert shapely.hausdorff_distance(*lines) <= 5.01 and len(points) < len(LINE) / 4
    assert points[-1, 2] == 50 and simple["length_m"] == whole["length_m"]


def test_a_planned_route_lists_the_segments_along_it_in_order(api):
    api.segment(LINE[100:], name="second", sport="run")
    api.segment(LINE[:60], name="first")
    api.segment(LINE[::-1], name="the other way")
    api.as_athlete("other").segment(LINE, name="private")
    planner = api.as_athlete("a")
    plan = planner.upload(Track(FOOTHILLS.to_lon_lat(ROAD[::8])), sport="planned")
    path = f"/v1/activities/{plan['id']}/segments"
    found = planner.all(path, geometry="none")
    assert [each["name"] for each in found] == ["first", "second"]
    assert [each["start_m"] for each in found] == pytest.approx([200, 700], abs=15)
    assert [each["name"] for each in planner.all(path, sport="run")] == ["second"]
    ridden = planner.upload(exact_ride())
    assert [each["name"] for each in planner.all(f"/v1/activities/{ridden['id']}/segments")] == [
        "first"
    ]


def fit_messages(client, segment):
    data = client.raw("GET", f"/v1/segments/{segment['id']}/export?format=fit").content
    found = {}
    with fitdecode.FitReader(io.BytesIO(data), check_crc=fitdecode.CrcCheck.RAISE) as frames:
        for frame in (each for each in frames if isinstance(each, fitdecode.FitDataMessage)):
            found.setdefault(frame.name, []).append({f.name: f.value for f in frame.fields})
    return data, found


def test_a_segment_exports_as_fit_with_the_records_to_race(api):
    line = np.column_stack([LINE, np.linspace(-20, 10, len(LINE))])
    segment = api.segment(line, name="Côte " + "é" * 40)
    api.upload(exact_ride(0, 8), "queen", visibility="public")
    api.upload(exact_ride(1, 10), "shy")
    api.upload(exact_ride(2, 5), "me")
    data, found = fit_messages(api.as_athlete("me"), segment)
    assert found["file_id"][0]["type"] == "segment"
    [about], [lap], points = found["segment_id"], found["segment_lap"], found["segment_point"]
    assert (about["name"], about["sport"]) == ("Côte " + "é" * 28, "cycling")
    assert (lap["total_distance"], lap["total_ascent"]) == pytest.approx((800, 30), abs=1)
    leaders = [(e["name"], round(e["segment_time"])) for e in found["segment_leaderboard_entry"]]
    assert leaders == [("queen", 100), ("me", 160)]
    assert points[-1]["leader_time"] == pytest.approx((100, 160), abs=0.1)
    degrees = [(each["position_long"], each["position_lat"]) for each in points]
    assert np.multiply(degrees, 180 / 2**31) == pytest.approx(LINE, abs=1e-7)
    assert [each["altitude"] for each in points] == pytest.approx(line[:, 2], abs=0.11)
    again = api.post("/v1/segments/from-file", data, sport="ride")
    assert again["length_m"] == pytest.approx(800, abs=1)


def test_a_long_line_is_thinned_for_a_device(api):
    _, found = fit_messages(api, api.segment(slope((50_000, 0.0))[:, :2]))
    assert len(found["segment_point"]) <= 4096
    assert found["segment_point"][-1]["distance"] == pytest.approx(50_000, abs=5)
