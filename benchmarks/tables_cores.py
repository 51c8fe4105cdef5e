"""`trodden.tables.match` on two cores and on one. It needs a machine with nothing else to do."""

from functools import partial

from benchmarks.harness import ratio
from benchmarks.tables import SETS, edges, porto
from tests.data import DATA


def run():
    for name in SETS if DATA.is_dir() else ():
        _, frame, roads = porto(name, 3 * SETS[name])
        one, two = (partial(edges, frame, roads, workers) for workers in (1, 2))
        yield ratio(f"{name}: two cores, times as fast as one", one, two, (">=", 1.7), rounds=3)
