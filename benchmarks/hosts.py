"""What a host app reads, through a real `trodden serve`, as the data grows."""

import math
import threading
import time
from functools import partial

import numpy as np
import sqlalchemy as sa

from benchmarks.harness import Figure, ratio
from benchmarks.service import direct, service, spread_segments
from tests.service import line_string
from trodden.domain.access import ADMIN
from trodden.domain.activities import Details
from trodden.domain.track import Track
from trodden.services import heat, registry
from trodden.services.activities import uploads
from trodden.settings import Settings
from trodden.simulate.tracks import FOOTHILLS, MAY_MORNING_S, record, winding_road
from trodden.store.postgres.database import autocommit, connect
from trodden.store.postgres.embedded import embedded_postgres
from trodden.store.segments import segments, standings

TWICE = ("<=", 2)
ROAD = winding_road(np.random.default_rng(0), 4000)
LINE = FOOTHILLS.to_lon_lat(ROAD[100:500])
# Five for each athlete, over three years, and every tenth private. They share one activity.
EFFORTS = """
    INSERT INTO efforts (
        id, version, segment_id, activity_id, athlete, public, start_time, elapsed_s, start_index,
        end_index, progress, jump_quality, granted
    )
    SELECT 1000000 * :segment + n, 1, :segment, :activity, 'athlete-' || n / 5, random() > 0.1,
        timestamptz '2022-01-01' + random() * interval '3 years',
        round((200 + 100 * (n / 5 * 7919 % 1000) / 1000.0 + 30 * random())::numeric, 2),
        0, 100, 1, 1, false
    FROM generate_series(0, :count - 1) AS n
"""
# This one is three quarters of the way down, and has a rank in every period that is asked for.
IN_THE_FIELD = """
    UPDATE efforts SET public = true, start_time = '2024-05-03' WHERE athlete = 'athlete-250'
"""
TIMED_AGAIN = """
    INSERT INTO efforts SELECT again.* FROM efforts AS old,
        jsonb_populate_record(old, jsonb_build_object('version', 2, 'elapsed_s', elapsed_s - 1))
        AS again
"""
TOKENS = """
    INSERT INTO tokens (digest, athlete)
    SELECT int4send(n), 'member-' || n FROM generate_series(1, :count) AS n
"""


def board(api, efforts):
    """The path of a leaderboard."""
    segment_id = api.segment(LINE)["id"]
    activity_id = api.upload(Track(LINE), sport="planned")["id"]
    with direct(api) as tx:
        values = {"segment": segment_id, "activity": activity_id, "count": efforts}
        tx.execute(sa.text(EFFORTS), values)
        tx.execute(sa.text(IN_THE_FIELD))
        field = standings.athletes_on(tx, segment_id, 1)
        standings.switch(tx, segments.freeze(tx, segment_id), field)
    with direct(api) as tx, autocommit(tx.engine) as session:
        session.execute(sa.text("VACUUM ANALYZE"))
    return f"/v1/segments/{segment_id}/leaderboard"


def leaderboards():
    with service() as api:
        boards = {count: board(api, count) for count in (2000, 10_000, 100_000)}
        athlete = api.as_athlete("athlete-7")
        asked = {
            "A leaderboard's page": {},
            "The 11 rows round an athlete": {"around": "athlete-250", "limit": 11},
            "A club of 20, with overall ranks": {"athletes": [f"athlete-{n}" for n in range(20)]},
            "A year's leaderboard": {"since": "2024-01-01"},
            "A week's leaderboard": {"since": "2024-05-01", "until": "2024-05-07", "limit": 10},
            "The rows round an athlete in a year": {"around": "athlete-250", "since": "2024-01-01"},
        }
        for name, params in asked.items():
            reads = {n: partial(athlete.get, path, **params) for n, path in boards.items()}
            assert all(read()["items"] for read in reads.values())
            for fewer in (2000, 10_000) if name == "A leaderboard's page" else (10_000,):
                title = f"{name}, at 100,000 efforts / at {fewer:,}"
                yield ratio(title, reads[100_000], reads[fewer], TWICE, rounds=21)


def switch(efforts=100_000):
    """How long an upload on a segment can be kept waiting while its new line takes over."""
    with (
        service("--job-workers", "0") as api,
        embedded_postgres(Settings(data_dir=api.data_dir)) as url,
    ):
        api.db, path = connect(url), board(api, efforts)
        api.upload(record(np.random.default_rng(0), ROAD))
        api.post("/v1/segments/1/versions", {"geometry": line_string(LINE[:-5])})
        with api.db.begin() as tx:
            tx.execute(sa.text(TIMED_AGAIN))
        job, waits_s = threading.Thread(target=api.step), []
        job.start()
        while job.is_alive():
            with api.db.begin() as tx:
                began = time.perf_counter()
                segments.hold(tx, [1])
                waits_s.append(time.perf_counter() - began)
            time.sleep(0.005)
        assert api.get(path)["segment_version"] == 2
    yield Figure(f"Longest wait for the switch of {efforts:,} efforts (ms)", 1e3 * max(waits_s))


def store_rides(db, count):
    """Over two years, on twenty roads that fan out from one town. A tenth are athlete-0's."""
    rng = np.random.default_rng(1)
    roads = [ROAD, *(winding_road(rng, 4000) for _ in range(19))]
    rides = []
    for n in range(count):
        start_s = MAY_MORNING_S + n / count * 730 * 86_400
        track = record(rng, roads[n % 20], every_s=4, start_s=start_s)
        athlete = f"athlete-{0 if n // 20 % 10 == 0 else rng.integers(1, count // 10)}"
        rides.append(uploads.prepare(track, Details(athlete, "ride", visibility="public"), None))
    for first in range(0, count, 50):
        with db.begin() as tx:
            uploads.store(tx, rides[first : first + 50])
    began = time.process_time()
    heat.fold(db, threading.Event())
    return (time.process_time() - began) / count


def filled(api, count):
    """The requests to time, with `count` rides, and 25 times as many segments and athletes."""
    climb = np.column_stack([LINE, np.linspace(200, 400, len(LINE))])
    segment = f"/v1/segments/{api.segment(climb)['id']}"
    with embedded_postgres(Settings(data_dir=api.data_dir)) as url:
        folded_s = store_rides(db := connect(url), count)
        with db.begin() as tx:
            tx.execute(sa.text(TOKENS), {"count": 25 * count})
            assert segments.get(tx, ADMIN, 1).effort_count >= count // 20
    spread_segments(api, 25 * count, 7, 40, 17, 50)
    with direct(api) as tx:
        tx.execute(sa.text("ANALYZE"))
    plan = api.upload(Track(FOOTHILLS.to_lon_lat(ROAD)), sport="planned")["id"]
    x = FOOTHILLS.lon / 360 + 0.5
    y = 0.5 - math.asinh(math.tan(math.radians(FOOTHILLS.lat))) / math.tau

    def tile(z):
        return f"/v1/tiles/heat/{z}/{int(x * 2**z)}/{int(y * 2**z)}"

    return folded_s, {
        **{f"A heat tile at zoom {z}": tile(z) for z in (4, 10, 13)},
        "A heat tile by sport and date": f"{tile(12)}?sport=ride&since=2024-06-17&until=2026-02-09",
        "An athlete's own heat tile": f"{tile(12)}?athlete=athlete-0",
        "An athlete's records": "/v1/athletes/athlete-0/records",
        "The list of athletes": "/v1/athletes",
        "Segments by popularity": "/v1/segments?order=popular&geometry=none",
        "Segments by nearness": "/v1/segments?order=nearest&lon=12&lat=45&geometry=none",
        "Segments along a route": f"/v1/activities/{plan}/segments",
        "An activity with its ranks": "/v1/activities/1",
        "A segment's profile": f"{segment}/profile",
        "A segment as FIT": f"{segment}/export?format=fit",
    }


def fetch(api, path):
    assert api.raw("GET", path).raise_for_status().content


def other_reads():
    registry.connect_listeners()
    with service("--job-workers", "0") as small, service("--job-workers", "0") as large:
        (_, few), (folded_s, many) = filled(small, 200), filled(large, 2000)
        for name in few:
            reads = partial(fetch, large, many[name]), partial(fetch, small, few[name])
            yield ratio(f"{name}, at ten times the data", *reads, TWICE, rounds=15)
        yield Figure("Folding a ride of 4 km into the heat map (ms of CPU)", 1e3 * folded_s)


def run():
    yield from leaderboards()
    yield from switch()
    yield from other_reads()
