import numpy as np
import pytest
import shapely
from alembic.migration import MigrationContext
from alembic.operations import Operations
from alembic.script import ScriptDirectory

from tests.rides import BULGED, LINE, STRETCH, ride
from tests.service import line_string
from trodden.domain.track import Track
from trodden.simulate.fleets import beside
from trodden.simulate.tracks import FOOTHILLS
from trodden.store.postgres.migrate import config


def worst_error_m(geometry):
    line = FOOTHILLS.to_xy(np.array(geometry["coordinates"])[:, :2])
    return shapely.hausdorff_distance(shapely.LineString(line), shapely.LineString(STRETCH))


def upload_rides(api, days):
    return [api.upload(ride(day), athlete=str(day))["id"] for day in days]


@pytest.fixture
def path(api):
    upload_rides(api, range(24))
    return f"/v1/segments/{api.segment(BULGED)['id']}"


def test_a_repair_changes_nothing_until_it_is_accepted_and_is_then_kept(api, path):
    repair = api.post(f"{path}/repairs", {}, expect=201)
    assert (repair["verdict"], repair["state"]) == ("accept", "proposed")
    assert [each["method"] for each in repair["candidates"]] == ["medoid", "dba", "robust", "ridge"]
    assert repair["original"]["validation"]["passes"] == len(repair["test_activity_ids"])
    assert not set(repair["test_activity_ids"]) & set(repair["training_activity_ids"])
    assert api.get(f"/v1/repairs/{repair['id']}") == repair
    assert (api.get(path)["version"], api.get(path)["misfit_m"]) == (1, pytest.approx(20, abs=4))

    segment = api.post(f"/v1/repairs/{repair['id']}/accept")
    assert segment["version"] == 2
    assert worst_error_m(segment["geometry"]) < 4
    api.wait(segment["job_id"])
    assert len(api.all(f"{path}/efforts")) == 24
    assert api.post(f"{path}/repairs", {})["verdict"] == "keep"


def test_a_repair_can_be_looked_into(api, path):
    repair = api.post(f"{path}/repairs", {})
    at = f"/v1/repairs/{repair['id']}"
    assert min(api.get(f"{at}/offsets")["offset_m"]) == pytest.approx(-20, abs=3)
    preview = api.get(f"{at}/preview", method="medoid")
    assert (preview["kept"], preview["won"], preview["lost"]) == (24, [], [])
    gone, *tested = repair["test_activity_ids"]
    api.delete(f"/v1/activities/{gone}")
    passes = api.all(f"{at}/passes")
    assert sorted(each["activity_id"] for each in passes if each["role"] == "test") == tested


def test_a_pass_is_shown_only_while_its_activity_has_the_crop_that_was_tested(api, path):
    def crop(activity, first):
        api.patch(f"/v1/activities/{activity['id']}", {"crop": [first, activity["fix_count"] - 1]})

    before, after, *_ = api.all("/v1/activities")
    crop(before, 1)
    passes = f"/v1/repairs/{api.post(f'{path}/repairs', {})['id']}/passes"
    shown = api.all(passes)
    assert {before["id"], after["id"]} <= {each["activity_id"] for each in shown}
    crop(after, 1)
    assert api.all(passes) == [each for each in shown if each["activity_id"] != after["id"]]


def test_a_report_that_names_no_crops_is_given_those_of_its_activities(api, path):
    before, after, *_ = api.all("/v1/activities")
    api.patch(f"/v1/activities/{before['id']}", {"crop": [1, before["fix_count"] - 1]})
    passes = f"/v1/repairs/{api.post(f'{path}/repairs', {})['id']}/passes"
    shown = api.all(passes)
    with api.db.begin() as tx:
        tx.exec_driver_sql("UPDATE repairs SET report = report::jsonb - 'crops'")
        with Operations.context(MigrationContext.configure(tx)):
            ScriptDirectory.from_config(config(tx)).get_revision("0012").module.upgrade()
    assert api.all(passes) == shown
    api.patch(f"/v1/activities/{after['id']}", {"crop": [0, 5]})
    assert api.all(passes) == [each for each in shown if each["activity_id"] != after["id"]]


def test_a_repair_is_decided_once_and_only_on_the_line_that_it_tested(api, path):
    first, second, third = (f"/v1/repairs/{api.post(f'{path}/repairs')['id']}" for _ in range(3))
    assert api.post(f"{third}/reject")["state"] == "rejected"
    assert api.post(f"{third}/accept", expect=409)["code"] == "already_decided"
    assert (
        api.post(f"{first}/accept", {"method": "road"}, expect=422)["code"] == "no_such_candidate"
    )
    api.post(f"{first}/accept", {"method": "dba"})
    assert api.get(first)["accepted_method"] == "dba"
    assert api.post(f"{second}/accept", expect=409)["code"] == "segment_changed"
    assert api.all("/v1/repairs", current=True) == []


def test_the_order_of_uploads_changes_nothing(api, path):
    before = api.post(f"{path}/repairs")["candidates"]
    for activity in api.all("/v1/activities"):
        api.delete(f"/v1/activities/{activity['id']}")
    upload_rides(api, reversed(range(24)))
    assert api.post(f"{path}/repairs")["candidates"] == before


def test_a_segment_that_nobody_passes_has_nothing_to_accept(api):
    repair = api.post(f"/v1/segments/{api.segment(LINE)['id']}/repairs", {})
    assert (repair["verdict"], repair["best"]) == ("too_few_passes", None)
    assert api.post(f"/v1/repairs/{repair['id']}/accept", expect=409)["code"] == "no_best"


def test_lines_are_averaged_without_being_stored(api):
    lines = [line_string(ride(day, STRETCH).lon_lat) for day in range(12)]
    assert worst_error_m(api.post("/v1/average", {"lines": lines})["geometry"]) < 3
    bad = api.post("/v1/average", {"lines": [lines[0], line_string([[0, 0]])]}, expect=422)
    assert "Line 1" in bad["detail"]


def test_every_current_line_is_measured_and_a_reverted_one_is_tested_again(api, path):
    def misfit_m():
        api.settle()
        return api.get(path)["misfit_m"]

    def batch():
        return api.wait(api.post("/v1/batch-repairs", {"apply": True})["id"])["result"]

    assert misfit_m() == pytest.approx(20, abs=4)
    assert (batch()["accepted"], misfit_m() < 4) == (1, True)
    api.post(f"{path}/revert", {"version": 1})
    assert misfit_m() == pytest.approx(20, abs=4)
    assert (batch()["review"], batch()["skipped"]) == (1, 1)
    api.post(f"{path}/versions", {"geometry": line_string(LINE)})
    assert misfit_m() < 4


def test_the_upgrade_measures_lines_that_have_no_misfit(api, path):
    api.settle()
    with api.db.begin() as tx, Operations.context(MigrationContext.configure(tx)):
        tx.exec_driver_sql("UPDATE segments SET misfit_m = NULL")
        ScriptDirectory.from_config(config(tx)).get_revision("0022").module.upgrade()
    api.settle()
    assert api.get(path)["misfit_m"] == pytest.approx(20, abs=4)


def test_a_repair_counts_efforts_in_the_segments_own_corridor(api):
    upload_rides(api, range(12))
    aside = FOOTHILLS.to_lon_lat(beside(STRETCH, 22))
    made = [api.segment(aside, corridor_m=each) for each in (35, 10)]
    repairs = [api.post(f"/v1/segments/{each['id']}/repairs", {}) for each in made]
    assert [each["original"]["validation"]["matched"] for each in repairs] == [4, 0]


def test_a_segment_from_a_recording_has_no_jitter_or_stops_and_its_maker_an_effort(api, rng):
    along_m = np.concatenate([np.arange(0, 120, 1.2), np.full(300, 120), np.arange(120, 250, 1.2)])
    xy = np.column_stack([along_m, 0 * along_m]) + rng.normal(0, 3, (len(along_m), 2))
    xy[50] += 400
    ele_m = 200 + along_m / 10 + rng.normal(0, 1, len(xy))
    track = Track(FOOTHILLS.to_lon_lat(xy), 1.7e9 + np.arange(len(xy)), ele_m, sport="walk")
    cut = {"activity_id": api.upload(track)["id"], "start_index": 0, "end_index": len(xy) - 1}
    segment = api.post("/v1/segments", {"name": "Path", **cut})
    api.settle()
    assert segment["length_m"] == pytest.approx(250, rel=0.1)
    assert len(api.all(f"/v1/segments/{segment['id']}/efforts")) == 1
    heights_m = np.array(segment["geometry"]["coordinates"])[:, 2]
    assert np.diff(heights_m).clip(0).sum() == pytest.approx(25, abs=5)
