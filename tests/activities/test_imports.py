import gzip
import itertools
import subprocess
import sys
from datetime import datetime

import numpy as np
import pytest
import sqlalchemy as sa

from tests.data import needs_real_data
from tests.formats.real_files import FILES, check_expected, expected_rows
from tests.formats.samples import as_fit, as_tcx, fleet_csv, ride, zipped
from tests.rides import DAY_S, LINE, ROAD
from tests.service import environment, eventually, serving
from trodden.domain.track import Track
from trodden.formats import limits
from trodden.formats.write import write_tracks
from trodden.services.activities import imports
from trodden.services.jobs import Interrupted
from trodden.simulate.tracks import MAY_MORNING_S
from trodden.store.files import files

RIDES = [ride(day, start_s=MAY_MORNING_S + day * DAY_S, road=ROAD) for day in range(4)]
TRIATHLON = as_fit(RIDES[3], [(0, 5, 18), (30, 2, 0), (90, 1, 0)])
MEMBERS = {
    "a.gpx": write_tracks(RIDES[:1], "gpx"),
    "bad.gpx": b"<gpx><trk>",
    "in.zip": zipped({"b.fit.gz": gzip.compress(as_fit(RIDES[1])), "bad.fit": b"?"}),
    "notes.txt": b"Hello",
    "triathlon.fit": TRIATHLON,
    "c.tcx": as_tcx(RIDES[2]),
}
COUNTS = {"imported": 6, "duplicates": 0, "skipped": 1, "failures": 2}


def imported(api, data, **params):
    return api.wait(api.post("/v1/imports", data, **{"athlete": "a", **params}, expect=202))


def counts(job):
    return {name: job["result"][name] for name in COUNTS}


def stored_files(api):
    with api.db.connect() as tx:
        return tx.scalar(sa.select(sa.func.count()).select_from(files))


def test_an_archive_is_stored_and_matched_and_its_bad_files_are_listed(api):
    segment = api.segment(LINE)
    job = imported(api, zipped(MEMBERS), sport="ride")
    assert counts(job) == COUNTS
    failed = job["result"]["failed"]
    assert [(f["file"], f["code"]) for f in failed] == [
        ("bad.gpx", "unreadable_file"),
        ("in.zip/bad.fit", "unreadable_file"),
    ]
    assert api.all(f"/v1/imports/{job['id']}/failures", limit=1) == failed
    assert len(api.all(f"/v1/segments/{segment['id']}/efforts")) == 3


def test_each_activity_keeps_its_own_files_bytes_and_the_archive_is_freed(api):
    imported(api, zipped({"a.gpx": MEMBERS["a.gpx"], "t.fit": TRIATHLON}))
    originals = [
        api.raw("GET", f"/v1/activities/{each['id']}/export?format=original").content
        for each in api.all("/v1/activities")
    ]
    assert originals == [MEMBERS["a.gpx"], TRIATHLON, TRIATHLON, TRIATHLON]
    assert stored_files(api) == 2


def test_importing_again_or_in_another_format_adds_nothing(api):
    imported(api, zipped(MEMBERS))
    before = stored_files(api)
    others = {"a.fit": as_fit(RIDES[0]), "b.csv": write_tracks(RIDES[1:2], "csv")}
    job = imported(api, zipped(MEMBERS | others))
    assert counts(job) == COUNTS | {"imported": 0, "duplicates": 8}
    assert stored_files(api) == before


class LeavingAfter:
    """A worker's signal to leave, which comes after it has been asked so often."""

    def __init__(self, times):
        self.asked = itertools.count(-times)

    def is_set(self):
        return next(self.asked) >= 0


def test_an_import_that_is_interrupted_again_and_again_counts_everything_once(api, monkeypatch):
    monkeypatch.setattr(imports, "CHUNK_TRACKS", 1)
    job = api.post("/v1/imports", zipped(MEMBERS), athlete="a")
    for _ in range(5):
        with pytest.raises(Interrupted):
            api.step(LeavingAfter(3))
    assert 3 <= len(api.all("/v1/activities")) < 6
    job = api.wait(job)
    assert (counts(job), len(job["result"]["failed"])) == (COUNTS, 2)


def test_an_import_resumes_after_the_service_is_killed(new_database, tmp_path):
    settings = {"database_url": new_database(migrated=True), "data_dir": tmp_path}
    rides = (ride(start_s=MAY_MORNING_S + day * DAY_S, fixes=10) for day in range(400))
    data = zipped({f"{n}.fit": as_fit(track) for n, track in enumerate(rides)})
    with serving(**settings) as api:
        job = api.post("/v1/imports", data, athlete="a")
        eventually(lambda: api.get(f"/v1/imports/{job['id']}")["done"])
        api.process.kill()
    with serving(**settings) as api:
        result = api.wait(job)["result"]
        assert (result["imported"], result["duplicates"]) == (400, 0)
        assert len(api.all("/v1/activities", limit=1000)) == 400


def test_undoing_deletes_what_the_import_added_and_nothing_else(api):
    segment, kept = api.segment(LINE), api.upload(RIDES[0])
    job = imported(api, zipped(MEMBERS))
    assert api.wait(api.delete(f"/v1/imports/{job['id']}"))["result"] == {"deleted": 5}
    assert [each["id"] for each in api.all("/v1/activities")] == [kept["id"]]
    assert len(api.all(f"/v1/segments/{segment['id']}/efforts")) == 1
    assert (api.all("/v1/imports"), stored_files(api)) == ([], 1)


def test_cancelling_frees_the_upload(api):
    job = api.post("/v1/imports", zipped(MEMBERS), athlete="a")
    api.post(f"/v1/jobs/{job['id']}/cancel")
    assert stored_files(api) == 0


def test_two_vehicles_that_do_the_same_are_no_duplicates(api):
    data = b"car,t_s,speed_mps\nA,0,1\nB,0,1\nA,1,2\nB,1,2\n"
    assert imported(api, data, split_by="car")["result"]["imported"] == 2
    assert imported(api, data, split_by="car")["result"]["duplicates"] == 2


def test_an_import_is_its_athletes_alone(api):
    job = imported(api, MEMBERS["a.gpx"])
    other = api.as_athlete("b")
    assert other.all("/v1/imports") == []
    other.get(f"/v1/imports/{job['id']}/failures", expect=404)
    other.delete(f"/v1/imports/{job['id']}", expect=404)
    other.post("/v1/imports", MEMBERS["a.gpx"], athlete="a", expect=403)


def test_a_fleet_needs_its_columns_and_gives_each_vehicle_its_trips(api):
    data = fleet_csv(vehicles=3, trips=2, fixes=30)
    assert (
        "split_by=vehicle,trip"
        in api.post("/v1/activities", data, athlete="a", expect=422)["detail"]
    )
    assert "split_by=vehicle,trip" in imported(api, data)["result"]["failed"][0]["detail"]
    imported(api, data, split_by="vehicle,trip", sport="drive")
    found = [(each["vehicle"], each["sport"]) for each in api.all("/v1/activities")]
    assert found == [(f"van{n // 2}", "drive") for n in range(6)]
    assert stored_files(api) == 1


def test_a_sport_for_the_whole_import_does_not_make_a_virtual_ride_real(api):
    segment = api.segment(LINE)
    imported(api, as_fit(RIDES[0], [(0, 2, 58)]), sport="ride")
    assert [each["sport"] for each in api.all("/v1/activities")] == ["virtual"]
    assert api.all(f"/v1/segments/{segment['id']}/efforts") == []


def test_a_bomb_ends_the_import_as_too_large(api, monkeypatch):
    monkeypatch.setattr(limits, "FREE_UNPACKED_BYTES", 2**20)
    bomb = zipped({f"{n}.txt": b" " * 2**19 for n in range(100)})
    assert [f["code"] for f in imported(api, bomb)["result"]["failed"]] == ["too_large"]


def test_a_wrong_timezone_or_a_body_past_the_limit_is_refused_at_once(api):
    assert api.post("/v1/imports", b"x", athlete="a", timezone="Mars", expect=422)
    length = {"Content-Length": str(limits.MAX_IMPORT_BYTES + 1)}
    assert api.raw("POST", "/v1/imports?athlete=a", length, content=b"x").status_code == 413
    assert api.all("/v1/imports") == []


def test_the_command_imports_files_folders_and_zips(live, tmp_path):
    (tmp_path / "rides").mkdir()
    for name, data in MEMBERS.items():
        (tmp_path / ("" if name == "a.gpx" else "rides") / name).write_bytes(data)
    done = subprocess.run(
        [sys.executable, "-m", "trodden", "import", "a.gpx", "rides", "--athlete", "ann"],
        env=environment(database_url=live.database_url, data_dir=tmp_path),
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert "6 imported, 0 duplicates, 1 skipped, 2 failed" in done.stdout, done.stderr
    assert "rides/bad.gpx: The XML is cut short" in done.stderr
    assert len(live.all("/v1/activities", athlete="ann")) == 6


def fixes_of(api, activities):
    streams = [api.get(f"/v1/activities/{each['id']}/streams") for each in activities]
    lon_lat = np.vstack([np.column_stack([each["lon"], each["lat"]]) for each in streams])
    times = [time for each in streams for time in each["time"]]
    return lon_lat, [time and datetime.fromisoformat(time).timestamp() for time in times]


@needs_real_data
def test_each_real_file_gives_its_outcome_count_and_ends_by_upload_and_by_import(api):
    for number, row in enumerate(expected_rows()):
        data = (FILES / row["path"]).read_bytes()
        sent = api.raw("POST", f"/v1/activities?athlete=up{number}", content=data).json()
        failed = imported(api, data, athlete=f"in{number}")["result"]["failed"]
        assert [each["code"] for each in failed] == ([sent["code"]] if "code" in sent else [])
        if failed:
            assert row["outcome"] in (sent["code"], "either"), row["path"]
            continue
        assert row["outcome"] != "no_positions", row["path"]
        parts = sorted([sent, *sent.get("other_parts", [])], key=lambda part: part["start_time"])
        check_expected(row, *fixes_of(api, parts))
        check_expected(row, *fixes_of(api, api.all("/v1/activities", athlete=f"in{number}")))


def test_a_line_with_no_times_takes_the_given_sport_and_says_why_it_has_no_efforts(api):
    api.segment(LINE)
    untimed = api.upload(Track(RIDES[0].lon_lat), sport="ride")
    assert (untimed["sport"], untimed["efforts"]) == ("ride", [])
    assert "no times" in untimed["warnings"][0]
