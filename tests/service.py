"""Clients of the service, for tests and benchmarks: one in this process, and a real `serve`."""

import math
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx
import numpy as np
import sqlalchemy as sa

from trodden.domain.track import Track
from trodden.formats.write import write_tracks
from trodden.services import jobs, registry

ADMIN_TOKEN = "admin-token-of-the-tests"
PATIENCE_S = 120


def line_string(line):
    return {"type": "LineString", "coordinates": np.asarray(line).tolist()}


def eventually(check):
    """The first true value of `check`, which is tried until it gives one."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


class Client:
    """Each verb asserts the status (any 2xx unless `expect` names one) and gives the JSON.

    Other keywords are query parameters. `raw` gives the response, unchecked.
    """

    def __init__(self, http, token=ADMIN_TOKEN, db=None):
        self.http, self.token, self.db = http, token, db

    def raw(self, method, path, headers=None, **options):
        headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        return self.http.request(method, path, headers=headers, **options)

    def call(self, method, path, body=None, /, *, expect=None, **params):
        sent = {"content" if isinstance(body, bytes) else "json": body}
        response = self.raw(method, path, params=params or None, **sent)
        assert response.status_code == expect if expect else response.is_success, response.text
        return response.json() if response.content else None

    def get(self, path, **params):
        return self.call("GET", path, **params)

    def post(self, path, body=None, **params):
        return self.call("POST", path, body, **params)

    def put(self, path, body, **params):
        return self.call("PUT", path, body, **params)

    def patch(self, path, body, **params):
        return self.call("PATCH", path, body, **params)

    def delete(self, path, **params):
        return self.call("DELETE", path, **params)

    def all(self, path, **params):
        """The items of every page."""
        page = self.get(path, **params)
        items = page["items"]
        while page["next"] is not None:
            page = self.get(path, **{**params, "after": page["next"]})
            items += page["items"]
        return items

    def as_athlete(self, athlete):
        return Client(self.http, self.post("/v1/tokens", {"athlete": athlete})["token"], self.db)

    def upload(self, track, athlete="a", sport="ride", **params):
        """A Track goes as GPX. None leaves a parameter out."""
        data = write_tracks([track], "gpx") if isinstance(track, Track) else track
        given = {"athlete": athlete, "sport": sport, **params}
        return self.post(
            "/v1/activities", data, **{k: v for k, v in given.items() if v is not None}
        )

    def segment(self, line, **fields):
        """A segment, once the stored activities have been matched to it."""
        body = {"name": "A climb", "sport": "ride", "geometry": line_string(line), **fields}
        made = self.post("/v1/segments", body)
        if made["job_id"] is not None:
            self.wait(made["job_id"])
        return self.get(f"/v1/segments/{made['id']}")

    def wait(self, job, state="done"):
        """The job, or the job with this id, once it has ended in `state`."""
        path = f"/v1/jobs/{job['id'] if isinstance(job, dict) else job}"
        if self.db is not None:
            self.settle()
        eventually(lambda: self.get(path)["state"] not in ("queued", "running"))
        ended = self.get(path)
        assert ended["state"] == state, ended
        return ended

    def settle(self):
        """Let all jobs end. In this process, none runs until a test calls this or `step`."""
        if self.db is None:
            states = ("queued", "running")
            eventually(lambda: all(job["state"] not in states for job in self.all("/v1/jobs")))
        while self.db is not None and self.step():
            pass

    def step(self, leaving=None, slice_s=math.inf):
        """Make one attempt at the next job in the queues. False if there is none."""
        first = (
            "SELECT id, task_name, args FROM procrastinate_jobs"
            " ORDER BY queue_name <> 'AWAITED', queue_name = 'BULK', priority DESC, id LIMIT 1"
        )
        with self.db.connect() as tx:
            entry = tx.execute(sa.text(first)).first()
        if entry is None:
            return False
        kind, leaving = registry.JOBS[entry.task_name], leaving or threading.Event()
        jobs.attempt(self.db, kind, entry.args["job_id"], leaving, slice_s)
        with self.db.begin() as tx:
            tx.execute(sa.text("DELETE FROM procrastinate_jobs WHERE id = :id"), {"id": entry.id})
        return True


def environment(**settings):
    """This process's, with only these `TRODDEN_*` settings. None leaves one out."""
    given = {"admin_token": ADMIN_TOKEN, "log_level": "warning", **settings}
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith("TRODDEN_")},
        **{f"TRODDEN_{name.upper()}": str(v) for name, v in given.items() if v is not None},
    }


def trodden(*args, **settings):
    """Run a `trodden` command to its end."""
    run = [sys.executable, "-m", "trodden", *args]
    return subprocess.run(run, env=environment(**settings), capture_output=True, text=True)


@contextmanager
def command(*args, stderr=None, **settings):
    """A running `trodden` command, which is then stopped."""
    process = subprocess.Popen(
        [sys.executable, "-m", "trodden", *args],
        env=environment(**settings),
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
    )
    with process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGTERM)
            try:
                process.wait(PATIENCE_S)
            finally:
                process.kill()


@contextmanager
def serving(*options, **settings):
    """A Client of a real `trodden serve`. Give it a `data_dir` or a `database_url`."""
    with command("serve", "--port", "0", *options, **settings) as process:
        address = process.stdout.readline().split()[-1]
        with httpx.Client(base_url=address, timeout=PATIENCE_S) as http:
            http.get("/readyz").raise_for_status()
            client = Client(http)
            client.process, client.address = process, address
            yield client
