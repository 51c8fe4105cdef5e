"""Bulk exports from a real `trodden serve`: how quickly they stream, and in how much memory."""

import tempfile
import time

import numpy as np
import psutil

from benchmarks.harness import Figure
from tests.service import serving
from tests.towns import import_network
from trodden.library.roads import Roads
from trodden.simulate.streets import random_route, town
from trodden.simulate.tracks import FOOTHILLS, MAY_MORNING_S, record, winding_road

FORMATS = ("csv", "geojson")
FIXES_EACH = 20_000
ACTIVITIES = 50
# Each run in town goes this often there and back over 4 km, which is about 2,000 edges.
LAPS = 32


def memory_mb(processes):
    return sum(process.memory_info().rss for process in processes) / 1e6


def stream(client, table, processes=(), **params):
    """The bytes, the seconds, and the service's peak memory."""
    headers = {"Authorization": f"Bearer {client.token}"}
    start, size, peak_mb = time.perf_counter(), 0, 0
    path = f"/v1/exports/{table}"
    with client.http.stream("GET", path, params=params, headers=headers) as answer:
        for chunk in answer.raise_for_status().iter_bytes(1 << 20):
            size, peak_mb = size + len(chunk), max(peak_mb, memory_mb(processes))
    return size, time.perf_counter() - start, peak_mb


def add_rides(client, rng):
    road = winding_road(rng, 7 * FIXES_EACH)
    for n in range(ACTIVITIES):
        track = record(rng, road, start_s=MAY_MORNING_S + n * 86_400, ele_m=road[:, 1] / 100)
        client.upload(track, "tenth" if n % 10 == 0 else "rest")


def add_runs_in_town(client, rng):
    extract = town(rng, blocks=30)
    network = Roads.load(extract).network
    for n in range(ACTIVITIES):
        there = FOOTHILLS.to_xy(random_route(rng, network, 4000, "foot").lon_lat)
        laps = np.vstack([there[:-1], there[:0:-1]] * LAPS)
        client.upload(record(rng, laps, every_s=5), f"runner-{n}", "run")
    import_network(client, extract)


def fixes(client):
    children = psutil.Process(client.process.pid).children()
    processes = [each for each in children if "postgres" not in each.name()]
    for format in FORMATS:
        *_, tenth_mb = stream(client, "fixes", processes, format=format, athlete="tenth")
        size, seconds, whole_mb = stream(client, "fixes", processes, format=format)
        yield Figure(f"a million fixes as {format}, s", seconds, None, f"{size / 1e6:.0f} MB")
        name = f"peak memory for them as {format}, over that for a tenth, MB"
        yield Figure(name, whole_mb - tenth_mb, ("<=", 30), f"{whole_mb:.0f} MB in all")


def matched_edges(client):
    rows = client.raw("GET", "/v1/exports/matched-edges").content.count(b"\n") - 1
    for format in FORMATS:
        _, seconds, _ = stream(client, "matched-edges", format=format)
        name = f"100,000 matched edges as {format}, s"
        yield Figure(name, seconds * 100_000 / rows, None, f"from {rows:,} rows")


def run():
    for add, measure in ((add_rides, fixes), (add_runs_in_town, matched_edges)):
        with tempfile.TemporaryDirectory() as folder, serving(data_dir=folder) as client:
            add(client, np.random.default_rng(0))
            yield from measure(client)
