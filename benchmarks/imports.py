"""An import through a real service, with matching, beside gpxpy and fitdecode merely parsing."""

import gzip
import tempfile
import time
import zipfile
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from pathlib import Path

import gpxpy
import numpy as np
import psutil

from benchmarks.files import by_fitdecode
from benchmarks.harness import Figure, side_by_side
from tests.formats.samples import as_fit, ride
from tests.service import serving
from trodden.formats.write import write_tracks
from trodden.simulate.tracks import FOOTHILLS, winding_road

DAY_S = 86_400
ROADS = [winding_road(np.random.default_rng(n), 7 * 3599) + 3000 * n for n in range(10)]
SEGMENTS_PER_ROAD = 5
PEERS = {"gpx": gpxpy.parse, "fit": by_fitdecode}


@cache
def outing(number):
    track = ride(number, road=ROADS[number % len(ROADS)], sport="ride")
    return track, write_tracks([track], "gpx")


def one_hour(day, format):
    """One of fifty rides, on a day of its own."""
    track, gpx = outing(day // 2 % 50)
    if format == "fit":
        return as_fit(replace(track, time_s=track.time_s - day * DAY_S))
    first = datetime.fromtimestamp(track.time_s[0], UTC).date()
    return gpx.replace(str(first).encode(), str(first - timedelta(day)).encode())


def write_export(path, formats):
    with zipfile.ZipFile(path, "w") as archive:
        for day, format in enumerate(formats):
            archive.writestr(
                f"activities/{day}.{format}.gz", gzip.compress(one_hour(day, format), 1)
            )


def peers_s(formats):
    """From three parses of one file of each format, as the files are alike."""
    kinds = sorted(set(formats))
    each_s = side_by_side(*(partial(PEERS[kind], one_hour(0, kind)) for kind in kinds), rounds=3)
    return sum(formats.count(kind) * seconds for kind, seconds in zip(kinds, each_s, strict=True))


def timed_import(api, path, athlete):
    """The job, the seconds from the first byte sent, and the peak megabytes of the service."""
    parent = psutil.Process(api.process.pid)
    processes = [parent, *(p for p in parent.children(True) if "postgres" not in p.name())]
    start, peak = time.perf_counter(), 0
    with path.open("rb") as file:
        job = api.raw("POST", f"/v1/imports?athlete={athlete}", content=file).json()
    while job["state"] in ("queued", "running"):
        time.sleep(0.1)
        peak = max(peak, sum(process.memory_info().rss for process in processes))
        job = api.get(f"/v1/jobs/{job['id']}")
    return job, time.perf_counter() - start, peak / 2**20


def run():
    exports = {"2,000 GPX and FIT files": ["gpx", "fit"] * 1000, "300 GPX files": ["gpx"] * 300}
    with tempfile.TemporaryDirectory() as folder, serving(data_dir=folder) as api:
        for road in ROADS:
            for start in range(200, 200 + 900 * SEGMENTS_PER_ROAD, 900):
                api.segment(FOOTHILLS.to_lon_lat(road[start : start + 300]))
        for number, (name, formats) in enumerate(exports.items()):
            write_export(path := Path(folder, "export.zip"), formats)
            job, seconds, peak_mb = timed_import(api, path, athlete := f"athlete{number}")
            efforts = api.all(f"/v1/athletes/{athlete}/efforts", limit=1000)
            assert job["result"]["imported"] == len(formats), job
            assert len(efforts) == len(formats) * SEGMENTS_PER_ROAD, len(efforts)
            parsing_s = peers_s(formats)
            note = f"{parsing_s:.0f} s / {seconds:.1f} s, with {len(efforts):,} efforts"
            yield Figure(f"Import of {name}, × parsing", parsing_s / seconds, (">=", 3), note)
            yield Figure("Megabytes of serve, API and worker together", peak_mb, ("<", 500))
