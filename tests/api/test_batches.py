import threading

import numpy as np
import pytest

from tests.rides import BULGED, LINE, ROAD, ride
from tests.service import line_string
from trodden.services.jobs import Interrupted
from trodden.services.repair import batches
from trodden.simulate.tracks import FOOTHILLS, with_bulge

OUTCOMES = ("accepted", "kept", "review", "too_few_passes", "skipped", "failed")


@pytest.fixture
def bad(api):
    """A bad segment's path, beside a good segment and one that nobody rides."""
    for day in range(24):
        api.upload(ride(day), athlete=str(day))
    api.segment(LINE)
    api.segment(LINE + np.array([1, 0]))
    return f"/v1/segments/{api.segment(BULGED)['id']}"


def counts(job):
    return {name: job["result"][name] for name in OUTCOMES if job["result"][name]}


def run(api, **body):
    return counts(api.wait(api.post("/v1/batch-repairs", body, expect=202)))


def test_a_dry_run_foretells_what_applying_does_and_a_second_run_skips(api, bad):
    expected = {"accepted": 1, "kept": 1, "too_few_passes": 1}
    assert run(api) == expected
    assert api.get(bad)["version"] == 1
    assert api.all("/v1/segments", order="worst_fit")[0] == api.get(bad)
    assert run(api, apply=True) == expected
    assert (api.get(bad)["version"], api.get(bad)["job_id"]) == (2, None)
    assert run(api, apply=True) == {"skipped": 3}
    api.upload(ride(99))
    assert run(api, apply=True) == {"kept": 2, "skipped": 1}


def test_a_batch_keeps_to_its_box_or_its_segments(api, bad):
    assert run(api, bbox=[6.5, 45, 7, 46]) == {"too_few_passes": 1}
    assert run(api, bbox="6.5,45,7,46") == {"too_few_passes": 1}
    assert run(api, segment_ids=[api.get(bad)["id"]]) == {"accepted": 1}
    assert run(api, segment_ids=[]) == {}
    api.post("/v1/batch-repairs", {"segment_ids": [0]}, expect=404)


def test_an_undone_batch_is_not_done_again_even_with_new_passes(api, bad):
    before = api.get(bad)["geometry"]
    batch = api.wait(api.post("/v1/batch-repairs", {"apply": True}))
    undo = f"/v1/batch-repairs/{batch['id']}/undo"
    assert api.wait(api.post(undo))["result"] == {"reverted": 1, "changed_since": 0}
    assert api.wait(api.post(undo))["result"] == {"reverted": 1, "changed_since": 0}
    assert [each["batch_action"] for each in api.all("/v1/repairs", state="accepted")] == ["undone"]
    api.upload(ride(99))
    assert run(api, apply=True) == {"review": 1, "kept": 1, "skipped": 1}
    assert api.get(bad)["geometry"] == before


def test_an_undo_leaves_what_a_person_accepted(api, bad):
    dry_run = api.wait(api.post("/v1/batch-repairs", {}))
    [proposal] = api.all("/v1/repairs", verdict="accept")
    api.post(f"/v1/repairs/{proposal['id']}/accept")
    api.wait(api.post(f"/v1/batch-repairs/{dry_run['id']}/undo"))
    assert api.get(bad)["version"] == 2


def test_undoing_a_cancelled_batch_leaves_what_a_person_accepted(api, bad):
    batch = api.post("/v1/batch-repairs", {"apply": True})
    while not (proposals := api.all("/v1/repairs", verdict="accept")):
        api.step()
    api.post(f"/v1/jobs/{batch['id']}/cancel")
    api.post(f"/v1/repairs/{proposals[0]['id']}/accept")
    undone = api.wait(api.post(f"/v1/batch-repairs/{batch['id']}/undo"))
    assert (undone["result"], api.get(bad)["version"]) == ({"reverted": 0, "changed_since": 0}, 2)


def test_a_revert_from_a_stale_page_leaves_a_newer_edit(api):
    path = f"/v1/segments/{api.segment(BULGED)['id']}"
    for line in (LINE, LINE[10:]):
        api.post(f"{path}/versions", {"geometry": line_string(line)})
    refusal = api.post(f"{path}/revert", {"version": 1, "current_version": 2}, expect=409)
    assert (refusal["code"], api.get(path)["version"]) == ("segment_changed", 3)
    assert api.post(f"{path}/revert", {"version": 1, "current_version": 3})["version"] == 4


def test_a_fault_in_one_segment_spares_the_others(api, bad):
    unridden = api.segment(LINE + np.array([2, 0]))
    first = api.all("/v1/segments")[1]
    with api.db.begin() as tx:
        damage = "UPDATE segment_versions SET ele_m = '{1}' WHERE segment_id = %s"
        tx.exec_driver_sql(damage, (first["id"],))
    assert run(api, apply=True) == {"accepted": 1, "kept": 1, "too_few_passes": 1, "failed": 1}
    assert len(api.all(f"/v1/segments/{unridden['id']}/repairs")) == 1


def test_a_persons_new_segment_is_matched_before_those_that_a_batch_changed(api, bad):
    batch = api.post("/v1/batch-repairs", {"apply": True})
    while api.get(f"/v1/jobs/{batch['id']}")["state"] != "done":
        api.step()
    made = api.post("/v1/segments", {"name": "New", "sport": "ride", "geometry": line_string(LINE)})
    api.step()
    assert api.get(f"/v1/jobs/{made['job_id']}")["state"] == "done"
    assert api.get(f"/v1/jobs/{api.get(bad)['job_id']}")["state"] == "queued"


def test_no_batch_overturns_a_rejection(api, bad):
    api.post(f"/v1/repairs/{api.post(f'{bad}/repairs')['id']}/reject")
    assert "accepted" not in run(api, apply=True)
    api.upload(ride(99))
    assert run(api, apply=True)["review"] == 1
    [queued] = api.all("/v1/repairs", verdict="review", state="proposed", current=True)
    assert "turned down" in queued["reason"]
    assert api.get(bad)["version"] == 1


def test_a_repair_that_would_cost_an_effort_goes_to_review(api):
    for day in range(60):
        api.upload(ride(day), athlete=str(day))
    segment = api.segment(FOOTHILLS.to_lon_lat(with_bulge(ROAD, 400, 400, 25)[40:201]))
    assert run(api) == {"accepted": 1}
    outside = api.upload(ride(99, with_bulge(ROAD, 400, 400, 55), noise_m=0), athlete="0")
    assert len(outside["efforts"]) == 1
    assert run(api, apply=True) == {"review": 1}
    assert api.get(f"/v1/segments/{segment['id']}")["version"] == 1


def test_a_batch_that_is_stopped_at_every_step_tests_and_changes_each_segment_once(
    api, bad, monkeypatch
):
    class LeavesAtEverySecondStep(threading.Event):
        steps = 0

        def is_set(self):
            self.steps += 1
            return self.steps % 2 == 0

    monkeypatch.setattr(batches, "SEGMENTS_PER_PART", 2)
    batch, leaving, stops = (
        api.post("/v1/batch-repairs", {"apply": True}),
        LeavesAtEverySecondStep(),
        0,
    )
    while api.get(f"/v1/jobs/{batch['id']}")["state"] != "done":
        try:
            api.step(leaving)
        except Interrupted:
            stops += 1
    assert stops >= 4
    assert counts(api.wait(batch)) == {"accepted": 1, "kept": 1, "too_few_passes": 1}
    assert (len(api.all("/v1/repairs")), api.get(bad)["version"]) == (3, 2)
