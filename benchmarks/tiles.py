"""The slowest vector tile at any zoom, among 100,000 segments, through a real `trodden serve`."""

import math
from functools import partial

import sqlalchemy as sa

from benchmarks.harness import Figure, side_by_side
from benchmarks.service import direct, service, spread_segments

SEGMENTS = 100_000
ZOOMS = range(16)
BOXES = {"a continent": (-5, 40, 25, 55), "one city": (5.5, 45.0, 5.9, 45.3)}
# About as many points as a recorded kilometre keeps, which is what cutting a tile pays for.
DENSER = """
    UPDATE segments SET footprint = ST_Multi(ST_LineFromMultiPoint(
        ST_LineInterpolatePoints(ST_GeometryN(footprint, 1), 0.02)
    ))
"""


def fetch(api, lon, lat, z):
    x = (lon + 180) / 360
    y = (1 - math.asinh(math.tan(math.radians(lat))) / math.pi) / 2
    api.raw("GET", f"/v1/tiles/segments/{z}/{int(x * 2**z)}/{int(y * 2**z)}").raise_for_status()


def run():
    for name, (west, south, east, north) in BOXES.items():
        with service() as api:
            spread_segments(api, SEGMENTS, west, south, east, north)
            with direct(api) as tx:
                tx.execute(sa.text(DENSER))
                tx.execute(sa.text("ANALYZE"))
            middle = ((west + east) / 2, (south + north) / 2)
            seconds = side_by_side(*(partial(fetch, api, *middle, z) for z in ZOOMS), rounds=3)
        each = ", ".join(f"{1e3 * taken:.0f}" for taken in seconds)
        title = f"The slowest tile of 100,000 segments over {name} (ms)"
        yield Figure(title, 1e3 * max(seconds), ("<=", 250), f"zooms 0 to 15: {each}")
