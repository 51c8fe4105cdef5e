"""A million fixes from a real `trodden serve`: how quickly they stream, and in how much memory."""

import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import Figure
from tests.service import serving
from trodden.simulate.tracks import MAY_MORNING_S, record, winding_road

FIXES_EACH = 20_000
ACTIVITIES = 50


def memory_mb(processes):
    return sum(process.memory_info().rss for process in processes) / 1e6


def stream(client, processes, **params):
    """The bytes, the seconds, and the service's peak memory."""
    headers = {"Authorization": f"Bearer {client.token}"}
    start, size, peak_mb = time.perf_counter(), 0, 0
    with client.http.stream("GET", "/v1/exports/fixes", params=params, headers=headers) as answer:
        for chunk in answer.raise_for_status().iter_bytes(1 << 20):
            size, peak_mb = size + len(chunk), max(peak_mb, memory_mb(processes))
    return size, time.perf_counter() - start, peak_mb


def run():
    rng = np.random.default_rng(0)
    road = winding_road(rng, 7 * FIXES_EACH)
    with tempfile.TemporaryDirectory() as folder, serving(data_dir=Path(folder)) as client:
        for n in range(ACTIVITIES):
            track = record(rng, road, start_s=MAY_MORNING_S + n * 86_400, ele_m=road[:, 1] / 100)
            client.upload(track, "tenth" if n % 10 == 0 else "rest")
        children = psutil.Process(client.process.pid).children()
        processes = [each for each in children if "postgres" not in each.name()]
        for format in ("csv", "geojson"):
            *_, tenth_mb = stream(client, processes, format=format, athlete="tenth")
            size, seconds, whole_mb = stream(client, processes, format=format)
            yield Figure(f"a million fixes as {format}, s", seconds, None, f"{size / 1e6:.0f} MB")
            name = f"peak memory for them as {format}, over that for a tenth, MB"
            yield Figure(name, whole_mb - tenth_mb, ("<=", 30), f"{whole_mb:.0f} MB in all")
