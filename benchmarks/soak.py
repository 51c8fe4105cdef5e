"""The memory of the service's Python processes over ten minutes of mixed requests."""

import time
from itertools import count

import numpy as np
import psutil

from benchmarks.harness import Figure
from benchmarks.service import service
from tests.rides import BULGED, ride

ONLY_BY_NAME = True
MINUTES = 10
# The caches of statements and the allocator's arenas fill during these.
WARM_UP_MINUTES = 2


def one_round(api, number):
    activity = api.upload(ride(number), athlete=str(number % 50), visibility="public")
    api.get(f"/v1/activities/{activity['id']}/streams")
    path = f"/v1/segments/{api.segment(BULGED)['id']}"
    api.post(f"{path}/repairs", {})
    api.get(f"{path}/leaderboard")
    api.get("/v1/events")
    api.delete(path)
    if number >= 40:
        api.delete(f"/v1/activities/{activity['id'] - 40}")


def resident_mb(api):
    parent = psutil.Process(api.process.pid)
    ours = [parent, *(each for each in parent.children(True) if each.name() != "postgres")]
    return sum(each.memory_info().rss for each in ours) / 2**20


def run():
    with service() as api:
        began, samples = time.monotonic(), []
        for number in count():
            one_round(api, number)
            samples.append((minute := (time.monotonic() - began) / 60, resident_mb(api)))
            if minute >= MINUTES:
                break
    minutes, sizes = np.array(samples).T
    warm = sizes[minutes >= WARM_UP_MINUTES][0]
    note = f"{sizes[-1]:.0f} MB / {warm:.0f} MB, after {len(samples)} rounds"
    yield Figure("Memory after ten minutes / after two", sizes[-1] / warm, ("<=", 1.05), note)
