"""The same requests with 10,000 and with 100,000 activities and segments stored."""

import numpy as np
import sqlalchemy as sa

from benchmarks.harness import Figure, ratio
from benchmarks.service import direct, service, spread_segments, stored_case, uploader
from trodden.formats.write import write_tracks
from trodden.simulate.tracks import record, winding_road

ONLY_BY_NAME = True
ELSEWHERE = (7, 40, 17, 50)

# Copies of one activity, each moved to a place of its own and given three efforts there.
SPREAD_ACTIVITIES = """
    WITH made AS (
        INSERT INTO activities (
            athlete, vehicle, sport, visibility, start_time, fix_count, distance_m, track_warnings,
            file_warnings, first_fix_s, recorded_fixes, digest, fixes, file_id
        )
        SELECT n % 5000, n % 5000, sport, 'public', start_time + n * interval '1 minute', fix_count,
            distance_m, '{}', '{}', first_fix_s + n * 60, recorded_fixes, digest, fixes, file_id
        FROM activities, generate_series(1, :count) AS n WHERE id = :model
        RETURNING id, athlete, start_time, 2 + random() * 10 AS east, random() * 10 - 5 AS north
    ), pieces AS (
        INSERT INTO activity_pieces
        SELECT id, ST_Translate(line, east, north) FROM made, activity_pieces
        WHERE activity_id = :model
    )
    INSERT INTO efforts (
        id, version, segment_id, activity_id, athlete, public, start_time, elapsed_s, start_index,
        end_index, progress, jump_quality, granted
    )
    SELECT 3 * id + lap, 1, 2 + floor(random() * :count), id, athlete, true, start_time,
        100 + random() * 100, 0, 100, 1, 1, false
    FROM made, generate_series(1, 3) AS lap
"""


def filled(api, count):
    """The requests to time."""
    rng = np.random.default_rng(0)
    case, segment = stored_case(api, rng, "bulge", visibility="public")
    spread_segments(api, count, *ELSEWHERE)
    with direct(api) as tx:
        model = api.get("/v1/activities")["items"][0]["id"]
        tx.execute(sa.text(SPREAD_ACTIVITIES), {"count": count, "model": model})
        tx.execute(sa.text("ANALYZE"))
    path = f"/v1/segments/{segment['id']}"
    return {
        "A repair": lambda: api.post(f"{path}/repairs", {}),
        "A leaderboard": lambda: api.get(f"{path}/leaderboard"),
        "The newest activities": lambda: api.get("/v1/activities", order="newest"),
        "An athlete's activities": lambda: api.get("/v1/activities", athlete="athlete-7"),
        "Activities in a box": lambda: api.get("/v1/activities", bbox="5.6,45.1,5.8,45.3"),
        "Segments by worst fit": lambda: api.get("/v1/segments", order="worst_fit"),
        "Segments in a box": lambda: api.get("/v1/segments", bbox="5.6,45.1,5.8,45.3"),
        "An upload": uploader(api, write_tracks([case.recordings[0].track], "gpx")),
    }


def table_bytes(api, *tables):
    with direct(api) as tx:
        return sum(tx.scalar(sa.func.pg_total_relation_size(table).select()) for table in tables)


def unit_costs(api):
    rng, count = np.random.default_rng(1), 200
    tables = {"Fixes and row": ["activities"], "Original GPX": ["files", "file_chunks"]}
    tables |= {"Spatial index": ["activity_pieces"]}
    before = {name: table_bytes(api, *these) for name, these in tables.items()}
    for athlete in range(count):
        road = winding_road(rng, 25_200)
        api.upload(record(rng, road, ele_m=np.linspace(200, 500, len(road))), f"hour-{athlete}")
    for name, these in tables.items():
        each_kb = (table_bytes(api, *these) - before[name]) / count / 1000
        yield Figure(f"{name}, kB for a one-hour ride at 1 Hz", each_kb)


def run():
    with service() as small, service() as large:
        few, many = filled(small, 10_000), filled(large, 100_000)
        for name in few:
            yield ratio(
                f"{name}, at 100,000 / at 10,000", many[name], few[name], ("<=", 2), rounds=21
            )
        yield Figure("Bytes for an effort", table_bytes(large, "efforts") / 300_000)
        segment_bytes = table_bytes(large, "segments", "segment_versions") / 100_000
        yield Figure("Bytes for a segment, apart from its points", segment_bytes)
        yield from unit_costs(small)
