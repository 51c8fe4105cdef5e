"""A segment's own corridor, for ways that run side by side."""

import pytest

from tests.rides import LINE, ROAD, exact_ride
from trodden.simulate.tracks import with_bulge

VARIANT = with_bulge(ROAD, 300, 600, 30)


def timed(api, segment):
    return [each["activity_id"] for each in api.all(f"/v1/segments/{segment['id']}/efforts")]


def test_a_narrower_corridor_times_everything_again_and_can_be_reverted(api):
    on, beside = api.upload(exact_ride(0))["id"], api.upload(exact_ride(1, road=VARIANT))["id"]
    segment = api.segment(LINE)
    path = f"/v1/segments/{segment['id']}"
    assert (segment["corridor_m"], timed(api, segment)) == (35, [on, beside])

    narrowed = api.patch(path, {"corridor_m": 15})
    assert (narrowed["version"], narrowed["geometry"]) == (2, segment["geometry"])
    api.wait(narrowed["job_id"])
    assert timed(api, segment) == [on]
    assert not api.get(f"{path}/explain", activity_id=beside)["matched"]
    assert api.upload(exact_ride(2, road=VARIANT))["efforts"] == []
    assert api.patch(path, {"corridor_m": 15})["version"] == 2

    shorter = {"type": "LineString", "coordinates": LINE[2:].tolist()}
    assert api.post(f"{path}/versions", {"geometry": shorter})["corridor_m"] == 15
    api.wait(api.post(f"{path}/revert", {"version": 1})["job_id"])
    assert len(timed(api, segment)) == 3
    assert [each["corridor_m"] for each in api.all(f"{path}/versions")] == [35, 15, 15, 35]


def test_a_segment_is_made_with_its_corridor(api):
    assert api.segment(LINE, corridor_m=12.5)["corridor_m"] == 12.5
    assert api.upload(exact_ride(road=VARIANT))["efforts"] == []
    assert len(api.upload(exact_ride(1))["efforts"]) == 1


@pytest.mark.parametrize("corridor_m", [4, 36, None, "wide"])
def test_a_corridor_out_of_range_is_refused(api, corridor_m):
    api.patch(f"/v1/segments/{api.segment(LINE)['id']}", {"corridor_m": corridor_m}, expect=422)
