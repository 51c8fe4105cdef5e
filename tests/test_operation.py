"""Logs, metrics, overload and a full disk, on the real server."""

import json
import os
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.rides import LINE, ride
from tests.service import ADMIN_TOKEN, eventually, serving
from trodden.api.http import overload
from trodden.formats.write import write_tracks
from trodden.services.activities import uploads


def test_metrics_sum_all_processes_and_logs_hold_no_token_or_place(new_database, tmp_path):
    options = ("--workers", "2", "--job-workers", "0")
    with (
        (tmp_path / "log").open("w") as log,
        serving(
            *options, database_url=new_database(migrated=True), stderr=log, log_level="info"
        ) as api,
    ):
        api.upload(ride())
        api.raw(
            "GET", f"/match/v1/driving/5.7212,45.1934;5.7213,45.1935?access_token={ADMIN_TOKEN}"
        )
        traced = api.raw("GET", "/v1/segments?bbox=5.7212,45.1934,6,46", {"X-Request-Id": "abc-1"})
        with ThreadPoolExecutor(8) as pool, httpx.Client(headers={"Connection": "close"}) as http:
            list(pool.map(http.get, [f"{api.address}/healthz"] * 100))
        counted = r'trodden_request_seconds_count\{method="GET",route="/healthz",status="200"\} 100'
        eventually(lambda: re.search(counted, api.raw("GET", "/metrics").text))
    written = (tmp_path / "log").read_text()
    [record] = [
        each for each in map(json.loads, written.splitlines()) if each.get("request_id") == "abc-1"
    ]
    assert (record["route"], record["status"]) == ("/v1/segments", 200)
    assert traced.headers["X-Request-Id"] == "abc-1"
    assert not re.search(rf"{ADMIN_TOKEN}|5\.7212|45\.1934", written)


def test_heavy_requests_past_the_bound_are_told_to_retry_while_small_ones_go_on(api, monkeypatch):
    entered, release, upload = threading.Semaphore(0), threading.Event(), uploads.upload

    def held_upload(*args):
        entered.release()
        release.wait()
        return upload(*args)

    monkeypatch.setattr(uploads, "upload", held_upload)
    monkeypatch.setattr(overload, "ADMITTED", 3)
    monkeypatch.setattr(overload, "ADMITTED_PER_ATHLETE", 2)
    athlete, gpx = api.as_athlete("a"), write_tracks([ride()], "gpx")
    with ThreadPoolExecutor() as pool:
        held = [
            pool.submit(each.upload, ride(day)) for day, each in enumerate([athlete, athlete, api])
        ]
        for _ in held:
            entered.acquire()
        refused = [
            each.raw("POST", "/v1/activities?athlete=a", content=gpx) for each in (athlete, api)
        ]
        small = athlete.raw("GET", "/v1/segments")
        release.set()
    assert [(each.status_code, "Retry-After" in each.headers) for each in refused] == [
        (429, True),
        (503, True),
    ]
    assert small.status_code == 200
    assert len({each.result()["id"] for each in held}) == 3
    api.upload(ride(9), expect=201)


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", tmp_path]
    if os.geteuid() != 0 or subprocess.run(mount, capture_output=True).returncode != 0:
        pytest.skip("a small disk needs the right to mount")
    yield tmp_path
    subprocess.run(["umount", tmp_path], check=True)


def test_a_full_disk_is_told_and_the_service_recovers_by_itself(small_disk):
    with serving(data_dir=small_disk) as api:
        segment = api.segment(LINE)
        with pytest.raises(OSError, match="No space"):
            (small_disk / "filler").write_bytes(bytes(200 << 20))
        refused = api.raw("POST", "/v1/activities?athlete=a", content=write_tracks([ride()], "gpx"))
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "2")
        assert api.get("/readyz", expect=503)["code"] == "disk_full"
        (small_disk / "filler").unlink()
        eventually(lambda: api.raw("GET", "/readyz").is_success)
        assert api.upload(ride(), expect=201)["efforts"][0]["segment_id"] == segment["id"]
