"""The real command, with its embedded database."""

import fcntl
import os
import pty
import re
import signal
import subprocess
import sys
import time
from functools import partial

import httpx
import pytest

from tests.rides import BULGED, LINE, ride
from tests.service import Client, command, environment, eventually, serving, trodden


def postgres_runs(data_dir):
    with (data_dir / "alive.lock").open() as alive:
        try:
            fcntl.flock(alive, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def test_data_outlives_a_stop_a_kill_and_the_death_of_the_database(tmp_path):
    data_dir = tmp_path / ("a folder too long for a socket's path, " * 3)
    with serving(data_dir=data_dir) as api:
        api.upload(ride(0))
        api.process.send_signal(signal.SIGINT)
        assert api.process.wait() == 0
    assert not postgres_runs(data_dir)

    with serving(data_dir=data_dir) as api:
        api.upload(ride(1))
        api.process.kill()
    port = api.address.rpartition(":")[2]
    with (
        (tmp_path / "log").open("w") as log,
        serving("--port", port, data_dir=data_dir, stderr=log) as api,
    ):
        api.segment(BULGED)
        api.upload(ride(2))
        os.kill(int((data_dir / "postgres/postmaster.pid").read_text().split()[0]), signal.SIGKILL)
        eventually(lambda: api.raw("GET", "/readyz").status_code == 503)
        eventually(lambda: api.raw("GET", "/readyz").status_code == 200)
        assert len(api.all(f"/v1/segments/{api.segment(LINE)['id']}/efforts")) == 3
    assert api.process.returncode == 0
    assert not postgres_runs(data_dir)
    assert "never retrieved" not in (tmp_path / "log").read_text()


@pytest.mark.parametrize(
    ("stopper", "moment"),
    [(signal.SIGTERM, "alive.lock"), (signal.SIGHUP, "postgres"), (signal.SIGINT, None)],
)
def test_signals_while_it_starts_leave_no_server_and_no_trace(tmp_path, request, stopper, moment):
    # Under nohup, `serve` would inherit that SIGHUP is ignored, and rightly run on.
    request.addfinalizer(
        partial(signal.signal, stopper, signal.signal(stopper, signal.default_int_handler))
    )
    data_dir = tmp_path / "a,b"
    with command("serve", "--port", "0", data_dir=data_dir, stderr=subprocess.PIPE) as serve:
        eventually((data_dir / moment).exists if moment else serve.stdout.readline)
        serve.send_signal(stopper)
        time.sleep(0.02)
        serve.send_signal(stopper)
        assert serve.stderr.read().strip() == ""
    assert not postgres_runs(data_dir)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_root_backs_up_the_folder_of_another_user_without_a_warning(tmp_path):
    trodden("migrate", data_dir=tmp_path)
    subprocess.run(["chown", "-R", "daemon:", tmp_path], check=True)
    backup = trodden("backup", tmp_path / "backup", data_dir=tmp_path)
    assert (backup.returncode, backup.stderr) == (0, "")


def test_other_commands_share_the_embedded_database(tmp_path):
    with serving("--job-workers", "0", "--workers", "2", data_dir=tmp_path) as api:
        athlete = Client(
            api.http, trodden("token", "--athlete", "a", data_dir=tmp_path).stdout.strip()
        )
        assert athlete.get("/v1/me") == {"athlete": "a", "is_admin": False}
        for day in range(20):
            api.upload(ride(day), athlete=str(day))
        with command("worker", data_dir=tmp_path):
            segment = api.segment(BULGED)
        assert "accepted: 1" in trodden("repair", "--all", "--apply", data_dir=tmp_path).stdout
        repaired = api.get(f"/v1/segments/{segment['id']}")
        assert (repaired["version"], repaired["job_id"]) == (2, None)


def test_the_first_token_is_shown_once_and_on_a_terminal_only(new_database):
    settings = {"database_url": new_database(), "admin_token": None}
    with command("serve", "--port", "0", **settings) as piped:
        assert "trodden token" in piped.stdout.readline() + piped.stdout.readline()

    screen, terminal = pty.openpty()
    serve = [sys.executable, "-m", "trodden", "serve", "--port", "0", "--job-workers", "0"]
    with (
        subprocess.Popen(serve, env=environment(**settings), stdout=terminal) as shown,
        os.fdopen(screen) as lines,
    ):
        try:
            link = re.search(
                r"(http://\S+)/admin/#/\?token=(\S+)", lines.readline() + lines.readline()
            )
            with httpx.Client(base_url=link[1], timeout=60) as http:
                assert Client(http, link[2]).get("/v1/me")["is_admin"]
        finally:
            shown.terminate()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"database_url": "not a url"}, "TRODDEN_DATABASE_URL must look like"),
        ({"database_url": "postgresql:///x?host=/nowhere"}, "The database failed"),
        ({"postgres_bin": "/nowhere"}, "TRODDEN_POSTGRES_BIN"),
        ({"tile_url": "tiles.invalid/{z}/{x}/{y}"}, "TRODDEN_TILE_URL: it must be"),
        ({"co2e_g_per_km": '{"car": -1}'}, "TRODDEN_CO2E_G_PER_KM"),
        ({"log_level": "loud"}, "TRODDEN_LOG_LEVEL"),
    ],
)
def test_a_bad_setting_is_named_without_a_trace(tmp_path, settings, cause):
    failed = trodden("migrate", data_dir=tmp_path, **settings)
    assert failed.returncode == 1
    assert cause in failed.stderr
    assert "Traceback" not in failed.stderr


def test_the_demo_repairs_a_segment_and_keeps_serving():
    with command("demo", "--port", "0") as demo:
        printed = ""
        for line in demo.stdout:
            printed += line
            if "Ctrl-C" in line:
                break
        before, after = map(float, re.findall(r"(?:before|after) +\S+ m +(\S+) m", printed))
        assert after < 5 < 15 < before
        address, repair, token = re.search(
            r"(http://\S+)/admin/#(\S+)\?token=(\S+)", printed
        ).groups()
        with httpx.Client(base_url=address, timeout=60) as http:
            assert Client(http, token).get(f"/v1{repair}")["state"] == "accepted"
    assert demo.returncode == 0
