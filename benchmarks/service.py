"""Uploads, repairs and batches through a real `trodden serve`, beside their peers."""

import io
import tempfile
import time
from contextlib import contextmanager
from itertools import count, product

import gpxpy
import numpy as np
import psutil
import sqlalchemy as sa
from dtaidistance import dtw_barycenter

from benchmarks.harness import Figure, ratio, side_by_side
from tests.service import serving
from trodden.formats.write import write_tracks
from trodden.kernels.geo import Plane
from trodden.settings import Settings
from trodden.simulate.fleets import segment_case
from trodden.simulate.tracks import FOOTHILLS, record, winding_road
from trodden.store.postgres.database import connect
from trodden.store.postgres.embedded import embedded_postgres

BATCH_SEGMENTS = 40


@contextmanager
def service(*options):
    with tempfile.TemporaryDirectory() as folder, serving(*options, data_dir=folder) as api:
        api.data_dir = folder
        yield api


@contextmanager
def direct(api):
    """A transaction on the service's database."""
    with embedded_postgres(Settings(data_dir=api.data_dir)) as url, connect(url).begin() as tx:
        yield tx


def uploader(api, gpx):
    """Uploads the file as another athlete each time, so that it is never a duplicate."""
    athletes = count()
    return lambda: api.upload(gpx, athlete=f"{id(athletes)}-{next(athletes)}", expect=201)


def ten_dba_passes(case, plane=FOOTHILLS):
    series = [plane.to_xy(each.track.lon_lat) for each in case.recordings[:30]]
    return lambda: dtw_barycenter.dba_loop(
        series, series[0].copy(), max_it=10, thr=None, use_c=True
    )


def stored_case(api, rng, fault, plane=FOOTHILLS, **details):
    case = segment_case(rng, fault, length_m=2000, passes=60, plane=plane)
    for each in case.recordings:
        api.upload(each.track, each.athlete, **details)
    return case, api.segment(case.line[::3])


def uploads(rng):
    road = winding_road(rng, 70_000)
    track = record(rng, road, ele_m=np.linspace(200, 900, len(road)))
    gpx = write_tracks([track], "gpx")
    with service() as api:
        for start in range(0, 13_000, 1300):
            api.segment(FOOTHILLS.to_lon_lat(road[start : start + 400 : 4]))
        upload = uploader(api, gpx)
        assert len(upload()["efforts"]) == 10
        name = "gpxpy's parse / a whole upload, 10,000 fixes and 10 efforts"
        yield ratio(name, lambda: gpxpy.parse(io.BytesIO(gpx)), upload, (">=", 3), rounds=15)


def repairs(rng):
    with service() as api:
        case, segment = stored_case(api, rng, "bulge")

        def repair():
            assert api.post(f"/v1/segments/{segment['id']}/repairs", {})["verdict"] == "accept"

        name = "A whole repair (2 km, 60 activities) / ten DBA passes of dtaidistance"
        yield ratio(name, repair, ten_dba_passes(case), ("<=", 0.5), rounds=15)


def machine_cpu_s():
    spent = psutil.cpu_times()
    return spent.user + spent.nice + spent.system


@contextmanager
def service_with_segments(job_workers, bad_every):
    """The service, and the peer's work on one of its segments."""
    rng = np.random.default_rng(1)
    with service("--job-workers", str(job_workers)) as api:
        for index in range(BATCH_SEGMENTS):
            plane = Plane(5 + index / 10, 45)
            case, _ = stored_case(api, rng, None if index % bad_every else "bulge", plane)
        yield api, ten_dba_passes(case, plane)


def batch(api, apply=False):
    path = f"/v1/jobs/{api.post('/v1/batch-repairs', {'apply': apply})['id']}"
    while (job := api.get(path))["state"] in ("queued", "running"):
        time.sleep(0.05)
    return job["result"]


def batches(bad, bad_every):
    with service_with_segments(1, bad_every) as (api, peer):
        batch(api)
        start = time.perf_counter()
        assert batch(api, apply=True)["accepted"] >= 0.9 * BATCH_SEGMENTS / bad_every
        batch_s = time.perf_counter() - start
        api.settle()
        with_boards_s = time.perf_counter() - start
    [peer_s] = side_by_side(peer)
    for name, total_s, target in (
        (f"A batch that repairs {bad} segment, for each / ten DBA passes", batch_s, ("<=", 1 / 3)),
        ("The same, until the new leaderboards are timed too", with_boards_s, None),
    ):
        each_s = total_s / BATCH_SEGMENTS
        yield Figure(
            name, each_s / peer_s, target, f"{each_s * 1e3:.1f} ms / {peer_s * 1e3:.1f} ms"
        )


def two_workers():
    """Dry runs, since they can be repeated in turns. PostgreSQL's CPU time counts too."""
    with service_with_segments(2, 4) as (two, _), service_with_segments(1, 4) as (one, _):
        name = f"CPU for a dry run of {BATCH_SEGMENTS} segments, two workers / one"
        yield ratio(name, lambda: batch(two), lambda: batch(one), ("<=", 1.2), clock=machine_cpu_s)


SPREAD_SEGMENTS = """
    WITH starts AS (
        SELECT ST_Point(:west + random() * :width, :south + random() * :height, 4326) AS point
        FROM generate_series(1, :count)
    ), made AS (
        INSERT INTO segments (name, sport, visibility, version, board_version, footprint)
        SELECT 'Elsewhere', 'ride', 'public', 1, 1, ST_Multi(
            ST_MakeLine(point, ST_Project(point::geography, 1000, random() * 2 * pi())::geometry)
        )
        FROM starts RETURNING id, ST_GeometryN(footprint, 1) AS line
    )
    INSERT INTO segment_versions
        (segment_id, version, cause, length_m, start_point, end_point, line)
    SELECT id, 1, 'created', 1000, ST_StartPoint(line), ST_EndPoint(line), line FROM made
"""


def spread_segments(api, count, west, south, east, north):
    """Straight segments of 1 km all over a box, written directly since there are so many."""
    with direct(api) as tx:
        box = {"west": west, "south": south, "width": east - west, "height": north - south}
        tx.execute(sa.text(SPREAD_SEGMENTS), {"count": count, **box})


def uploads_among_many_segments(rng):
    turns = np.linspace(0, 2 * np.pi, 10_000)
    loop = 8000 * np.column_stack([np.cos(turns), np.sin(turns)])
    track = record(rng, loop)
    gpx, box = (
        write_tracks([track], "gpx"),
        (*track.lon_lat.min(axis=0), *track.lon_lat.max(axis=0)),
    )
    with service() as few, service() as many:
        for api, start in product((few, many), range(0, 9700, 97)):
            api.segment(FOOTHILLS.to_lon_lat(loop[start : start + 200 : 4]))
        spread_segments(many, 10_000, *box)
        spread_segments(many, 89_900, 7, 40, 17, 50)
        name = "An upload among 100,000 segments / among the 100 on its way"
        yield ratio(name, uploader(many, gpx), uploader(few, gpx), ("<=", 2), rounds=15)


def run():
    rng = np.random.default_rng(0)
    yield from uploads(rng)
    yield from uploads_among_many_segments(rng)
    yield from repairs(rng)
    yield from batches("every", 1)
    yield from batches("every fourth", 4)
    yield from two_workers()
