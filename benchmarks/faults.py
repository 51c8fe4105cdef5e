"""Uploads and changes of line from many clients, while the processes are killed in turn."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import httpx
import psutil

from benchmarks.harness import Figure
from benchmarks.service import service
from tests.rides import BULGED, LINE, ride
from tests.service import eventually, line_string
from trodden.formats.write import write_tracks

ONLY_BY_NAME = True
UPLOADS, CLIENTS, KILLS = 2000, 16, 24
LINES = 10


def insist(api, method, path, **options):
    """Send a request until it is answered with anything but 503."""

    def answered():
        with suppress(httpx.TransportError):
            answer = api.raw(method, path, **options)
            if answer.status_code != 503:
                return [answer.raise_for_status()]
        time.sleep(0.2)
        return None

    return eventually(answered)[0]


def victim(api, part):
    if part == "database":
        return psutil.Process(
            int(Path(api.data_dir, "postgres/postmaster.pid").read_text().split()[0])
        )
    children = [
        each
        for each in psutil.Process(api.process.pid).children()
        if "spawn_main" in " ".join(each.cmdline())
    ]
    listens = {
        each: any(link.status == "LISTEN" for link in each.net_connections()) for each in children
    }
    return next((each for each in children if listens[each] == (part == "api")), None)


def kill(api, part):
    with suppress(psutil.Error, OSError, IndexError):
        if process := victim(api, part):
            process.kill()
            return True
    return False


def outcome(files, kills):
    """Each upload's id, the stored bytes by id, and the efforts by upload."""
    with service() as api:
        paths = [f"/v1/segments/{api.segment(LINE)['id']}" for _ in range(LINES)]
        parts, killing = cycle(["worker", "api", "database"]), threading.Lock()

        def send(number):
            if number % 50 == 25:
                body = {"geometry": line_string(BULGED)}
                insist(api, "POST", f"{paths[number // 50 % LINES]}/versions", json=body)
            if kills and number % (len(files) // (kills + 1)) == 30:
                with killing:
                    part = next(parts)
                    killed[part] += eventually(lambda: kill(api, part))
            query = {"athlete": number % 100, "sport": "ride"}
            return insist(
                api, "POST", "/v1/activities", params=query, content=files[number]
            ).json()["id"]

        killed = Counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            ids = list(pool.map(send, range(len(files))))
        insist(api, "GET", "/readyz")
        api.settle()
        stored = {each["id"]: each for each in api.all("/v1/activities", limit=1000)}
        export = "/v1/activities/{}/export?format=original"
        intact = sum(
            api.raw("GET", export.format(id_)).content == file
            for id_, file in zip(ids, files, strict=True)
        )
        fields = ("segment_id", "start_time", "elapsed_s", "start_index", "end_index", "progress")
        efforts = [
            sorted(tuple(map(effort.get, fields)) for effort in stored[id_]["efforts"])
            for id_ in ids
        ]
        unfinished = sum(api.get(path)["job_id"] is not None for path in paths)
    return intact, len(stored), efforts, unfinished, killed


def run():
    files = [write_tracks([ride(day)], "gpx") for day in range(UPLOADS)]
    *_, calm_efforts, _, _ = outcome(files, kills=0)
    intact, stored, efforts, unfinished, killed = outcome(files, KILLS)
    yield Figure("Kills", killed.total(), (">=", 20), str(dict(killed)))
    yield Figure("Acknowledged uploads lost or altered", UPLOADS - intact, ("<=", 0))
    yield Figure("Duplicates", stored - UPLOADS, ("<=", 0))
    differing = sum(a != b for a, b in zip(efforts, calm_efforts, strict=True))
    note = f"{sum(map(len, efforts))} efforts"
    yield Figure("Uploads whose efforts differ from a calm run's", differing, ("<=", 0), note)
    yield Figure("Segments left half matched", unfinished, ("<=", 0))
