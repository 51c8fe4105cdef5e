"""Suggested segments: along the shuttle routes of Chicago, and from 2,000 one-hour rides."""

import time
import tracemalloc

import numpy as np

from benchmarks.harness import Figure
from tests import shuttles
from tests.data import DATA
from trodden.analysis.suggestions import Search, paths_of
from trodden.simulate.tracks import record

BLOCK_M = 500.0
BLOCKS_AN_HOUR = 50


def suggest(trips, most, *, shared):
    paths = [p for n, (track, athlete) in enumerate(trips) for p in paths_of(n, athlete, track)]
    found = Search(paths, "ride", shared=shared).suggestions(most)
    return sorted(found, key=lambda each: (-each.athletes, -each.activities))[:most]


def rides(count):
    """One athlete's hours on a hilly grid of streets, from one home, with favourite turns."""
    rng = np.random.default_rng(0)
    habits = rng.integers(-1, 2, (64, 64, 4))
    for _ in range(count):
        corners, heading = [np.zeros(2, int)], rng.integers(4)
        for _ in range(BLOCKS_AN_HOUR):
            corners.append(corners[-1] + [(1, 0), (0, 1), (-1, 0), (0, -1)][heading])
            habit = habits[(*corners[-1], heading)]
            heading = (heading + (habit if rng.random() < 0.85 else rng.integers(-1, 2))) % 4
        xy = np.array(corners) * BLOCK_M
        yield record(rng, xy, ele_m=60 * np.sin(xy / 1000).sum(axis=1)), "a"


def chicago():
    lines = [each.line for each in suggest(shuttles.trips(), 10, shared=True)]
    offsets_m = shuttles.offsets_from_routes_m(lines)
    on_route = (offsets_m < shuttles.ON_ROUTE_M).mean()
    yield Figure("chicago: share of the top 10 on a shuttle route", on_route, (">=", 0.99))
    yield Figure("chicago: their mean distance from it, m", offsets_m.mean(), ("<=", 4))
    covered = np.array(shuttles.shares_of_routes_covered(lines))
    note = f"they cover {covered.mean():.0%} of a route on average"
    yield Figure("chicago: routes, of 9, that they run along", (covered > 0.3).sum(), None, note)


def cpu_s(count):
    given = list(rides(count))
    start = time.process_time()
    assert len(suggest(given, 25, shared=False)) == 25
    return time.process_time() - start


def run():
    if DATA.is_dir():
        yield from chicago()
    small_s, large_s = cpu_s(200), cpu_s(2000)
    yield Figure("2,000 one-hour rides, CPU s", large_s, ("<=", 30))
    yield Figure("the same over 200 rides", large_s / small_s, ("<=", 12), f"{small_s:.2f} s")
    tracemalloc.start()
    suggest(rides(2000), 25, shared=False)
    yield Figure("2,000 one-hour rides, peak MB", tracemalloc.get_traced_memory()[1] / 1e6)
    tracemalloc.stop()
