"""Matching over HTTP against the library, and what the import job costs."""

import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import sqlalchemy as sa

from benchmarks.harness import Figure, ratio
from benchmarks.matching import PORTO, TILES, roads, write_tiled
from benchmarks.service import direct, service
from trodden.formats.write import write_tracks
from trodden.kernels.geo import Plane, length_m
from trodden.library.read import read
from trodden.simulate.streets import random_route
from trodden.simulate.tracks import record

FIXES = 5000
ROUTES_M = {"foot": 7000, "car": 40_000}


def journey(profile):
    rng = np.random.default_rng(4)
    line = random_route(rng, roads(PORTO, profile).network, ROUTES_M[profile], profile).lon_lat
    plane, speed_mps = Plane.around(line), length_m(line) / (FIXES - 1)
    return record(rng, plane.to_xy(line), plane=plane, speed_mps=speed_mps, noise_m=5)


def over_http(api, profile):
    track = journey(profile)
    gpx = write_tracks([track], "gpx")
    yield ratio(
        f"A 5,000-fix GPX, {profile}: HTTP over the library",
        lambda: api.raw("POST", f"/v1/match?profile={profile}", content=gpx).raise_for_status(),
        lambda: roads(PORTO, profile).match(read(gpx)),
        ("<=", 2),
        rounds=31,
    )
    places = ";".join(f"{lon:.6f},{lat:.6f}" for lon, lat in track.lon_lat[:1000])
    line = {"type": "LineString", "coordinates": track.lon_lat[:1000].round(6).tolist()}
    url = f"/match/v1/{profile}/{places}?annotations=true&overview=full"
    yield ratio(
        f"OSRM's service, 1,000 coordinates with annotations, {profile}: over /v1/match",
        lambda: api.raw("GET", url).raise_for_status(),
        lambda: api.raw("POST", f"/v1/match?profile={profile}", json=line).raise_for_status(),
        rounds=11,
    )


def imported(api, extract):
    """The edges, the seconds, and the most megabytes that the service's processes grew by."""
    own = [p for p in psutil.Process(api.process.pid).children() if "postgres" not in p.name()]

    def megabytes():
        return sum(process.memory_info().rss for process in own) / 2**20

    # The first job of a worker loads its code.
    api.wait(api.post("/v1/networks", b"no extract"), "failed")
    api.settle()
    before = peak = megabytes()
    start, job = time.perf_counter(), api.post("/v1/networks", extract.read_bytes())
    while job["state"] in ("queued", "running"):
        for _ in range(10):
            time.sleep(0.02)
            peak = max(peak, megabytes())
        job = api.get(f"/v1/jobs/{job['id']}")
    return api.wait(job)["total"], time.perf_counter() - start, peak - before


def run():
    with service() as api:
        _, one_s, one_mb = imported(api, PORTO)
        for profile in ROUTES_M:
            yield from over_http(api, profile)
    with service() as api, tempfile.TemporaryDirectory() as folder:
        write_tiled(tiled := Path(folder, "tiled.osm.pbf"), TILES)
        edges, tiled_s, tiled_mb = imported(api, tiled)
        with direct(api) as tx:
            stored = tx.scalar(sa.text("SELECT pg_database_size(current_database())"))
    in_line, millions = ("<=", 1.25 * TILES), edges / 1e6
    note = f"{tiled_s:.1f} s / {one_s:.1f} s"
    yield Figure(f"{TILES} Portos: the job's time over one's", tiled_s / one_s, in_line, note)
    note = f"{tiled_mb:.0f} MB / {one_mb:.0f} MB"
    yield Figure(f"{TILES} Portos: the job's memory over one's", tiled_mb / one_mb, in_line, note)
    yield Figure("A million edges: the import job, s", tiled_s / millions)
    yield Figure("A million edges: the job's peak memory, MB", tiled_mb / millions)
    yield Figure("A million edges: the database, MB", stored / 2**20 / millions)
