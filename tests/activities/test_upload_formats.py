"""What an upload or an import makes of files with several sports, no track, or no unit."""

import re
from dataclasses import replace

import numpy as np
import pytest
import sqlalchemy as sa

from tests.formats.samples import as_fit, as_tcx, ride, zipped
from tests.rides import LINE, ROAD

RIDE = ride(road=ROAD)
BARE_SPEEDS = b"t_s,speed\n" + b"".join(b"%d,50\n" % second for second in range(100))


def test_each_sport_of_one_upload_is_stored_and_timed_in_its_own(api):
    segments = {sport: api.segment(LINE, sport=sport)["id"] for sport in ("ride", "run")}
    out = ride(1, road=ROAD, start_s=RIDE.time_s[-1] + 600)
    run = replace(out, time_s=out.time_s[0] + 2 * np.arange(len(out)))
    data = as_fit(RIDE) + as_fit(run, [(0, 1, 0)])

    made = api.upload(data, sport=None, external_id="brick", expect=201)
    [other] = made["other_parts"]
    for part, sport, track in (made, "run", run), (other, "ride", RIDE):
        assert (part["sport"], part["fix_count"]) == (sport, len(track))
        assert [effort["segment_id"] for effort in part["efforts"]] == [segments[sport]]
        assert api.raw("GET", f"/v1/activities/{part['id']}/export?format=original").content == data
        assert "2 parts in different sports" in " ".join(part["warnings"])
    assert (made["external_id"], other["external_id"]) == ("brick", None)

    assert api.upload(data, sport=None, external_id="brick", expect=200) == made
    with api.db.connect() as tx:
        assert tx.scalar(sa.text("SELECT count(*) FROM files")) == 1

    whole = api.upload(data, athlete="b", sport="hike")
    assert whole == api.get(f"/v1/activities/{whole['id']}")
    assert (whole["sport"], whole["fix_count"]) == ("hike", len(RIDE) + len(run))


def test_bare_speeds_need_a_unit_in_an_upload_and_in_an_import(api):
    assert "`speed_unit`" in api.upload(BARE_SPEEDS, sport="drive", expect=422)["detail"]
    for path in "/v1/activities", "/v1/imports":
        refusal = api.post(path, BARE_SPEEDS, athlete="a", speed_unit="warp", expect=422)
        assert refusal["code"] == "invalid_speed_unit"
    api.upload(BARE_SPEEDS, sport="drive", speed_unit="mph")
    api.wait(api.post("/v1/imports", BARE_SPEEDS, athlete="b", speed_unit="km/h"))
    distances_m = [each["distance_m"] for each in api.all("/v1/activities")]
    assert distances_m == pytest.approx([99 * 50 * 0.44704, 99 * 50 / 3.6], rel=1e-3)


def test_a_gym_session_in_an_export_is_skipped(api):
    gym = re.sub(rb"<Position>.*?</Position>", b"", as_tcx(RIDE))
    export = zipped({"gym.tcx": gym, "ride.fit": as_fit(RIDE)})
    result = api.wait(api.post("/v1/imports", export, athlete="a"))["result"]
    assert (result["imported"], result["skipped"], result["failures"]) == (1, 1, 0)
