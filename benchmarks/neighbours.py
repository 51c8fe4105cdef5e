"""What one user's heavy work costs another, through a real `trodden serve`."""

import io
import statistics
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import sqlalchemy as sa

from benchmarks.harness import Figure
from benchmarks.service import direct, service, uploader
from tests.rides import BULGED, LINE, ride
from tests.service import eventually, line_string
from trodden.formats.write import write_tracks
from trodden.kernels.geo import Plane
from trodden.simulate.tracks import record, winding_road

SEGMENTS, IMPORTED = 2000, 30
ROUNDS = 15
CONNECTIONS = 3
ANOTHER_CONTINENT = Plane(-71.5, -33.5)
COPY_SEGMENT = """
    WITH made AS (
        INSERT INTO segments (name, sport, visibility, version, board_version, footprint)
        SELECT name, sport, visibility, 1, 1, footprint FROM segments, generate_series(2, :count)
        RETURNING id
    )
    INSERT INTO segment_versions
        (segment_id, version, cause, length_m, start_point, end_point, line)
    SELECT id, 1, cause, length_m, start_point, end_point, line FROM made, segment_versions
"""


def far_away_ride():
    """10,000 fixes."""
    rng = np.random.default_rng(0)
    return write_tracks([record(rng, winding_road(rng, 70_000), plane=ANOTHER_CONTINENT)], "gpx")


def archive_of_rides(rides):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for day in range(rides):
            archive.writestr(f"{day}.gpx", write_tracks([ride(day)], "gpx"))
    return file.getvalue()


def seconds(work):
    start = time.perf_counter()
    work()
    taken = time.perf_counter() - start
    time.sleep(0.1)
    return taken


def state(api, job):
    return api.get(f"/v1/jobs/{job['id']}")["state"]


def figure(name, idle, busy, limit):
    idle_s = statistics.median(idle)
    note = (
        f"{max(busy) * 1e3:.0f} ms / {idle_s * 1e3:.0f} ms. The median of {len(busy)} is"
        f" {statistics.median(busy) * 1e3:.0f} ms, and the worst when idle {max(idle) * 1e3:.0f} ms"
    )
    return Figure(name, max(busy) / idle_s, ("<=", limit), note)


def three_users():
    """A imports among the segments, B changes one of them and their zones, and C uploads."""
    with service() as api, ThreadPoolExecutor(1) as b:
        path = f"/v1/segments/{api.segment(LINE)['id']}"
        with direct(api) as tx:
            tx.execute(sa.text(COPY_SEGMENT), {"count": SEGMENTS})
        upload = uploader(api, far_away_ride())
        # As in a service that is in use. A connection's first upload takes 20 to 70 ms longer.
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            list(pool.map(lambda _: upload(), range(4 * CONNECTIONS)))
        idle = [seconds(upload) for _ in range(ROUNDS)]
        job = api.post("/v1/imports", archive_of_rides(IMPORTED), athlete="a", sport="ride")

        def change_things():
            turn = 0
            while state(api, job) in ("queued", "running"):
                api.patch(path, {"name": f"Climb {(turn := turn + 1)}"})
                api.post(f"{path}/versions", {"geometry": line_string((LINE, BULGED)[turn % 2])})
                zone = {"athlete": "b", "lon": 8.0, "lat": 47.0, "radius_m": 500}
                api.delete(f"/v1/privacy-zones/{api.post('/v1/privacy-zones', zone)['id']}")
                time.sleep(1)

        changing, busy = b.submit(change_things), []
        while not changing.done():
            busy.append(seconds(upload))
        changing.result()
        assert api.wait(job)["result"]["imported"] == IMPORTED
    yield figure("C's worst upload beside A's import and B's changes / idle", idle, busy, 2)


def import_beside_long_jobs():
    """Two athletes' shapes jobs and a third's backlog of imports fill every slot for long work."""
    rng, athletes, gpx = np.random.default_rng(0), count(), far_away_ride()
    with service() as api:

        def import_one_file():
            job = api.post("/v1/imports", gpx, athlete=f"c-{next(athletes)}", sport="ride")
            while (ended := state(api, job)) in ("queued", "running"):
                time.sleep(0.01)
            assert ended == "done"

        idle = [seconds(import_one_file) for _ in range(ROUNDS + 2)][2:]
        question = {"series": rng.normal(size=(300, 2000)).round(2).tolist(), "measure": "dtw"}
        long = [api.as_athlete(name).post("/v1/shapes/distances", question) for name in "abab"]
        archive = archive_of_rides(1500)
        long += [api.post("/v1/imports", archive, athlete="d", sport="ride") for _ in range(3)]
        eventually(lambda: sum(state(api, job) == "running" for job in long) >= 3)
        busy = [seconds(import_one_file) for _ in range(ROUNDS)]
        assert sum(state(api, job) == "running" for job in long) >= 3, "the long jobs ended early"
    yield figure("The worst one-file import beside long jobs / idle", idle, busy, 3)


def run():
    yield from three_users()
    yield from import_beside_long_jobs()
