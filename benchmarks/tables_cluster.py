"""`trodden.tables.match` on Dask, from Parquet to Parquet: what it costs the workers."""

import resource
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from distributed import Client, LocalCluster

import trodden
from benchmarks.harness import Figure, side_by_side
from benchmarks.tables_memory import write_fixes
from trodden import tables
from trodden.simulate.streets import town
from trodden.tables.groups import by_bucket, unpacked

ONLY_BY_NAME = True
FIXES = 9_000_000


def run():
    with TemporaryDirectory() as name:
        folder = Path(name)
        roads = trodden.Roads.load(town(np.random.default_rng(0), blocks=40))
        count = write_fixes(folder / "fixes.parquet", roads, FIXES)
        write_fixes(folder / "few.parquet", roads, 1)
        settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with (
            LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
            Client(cluster) as client,
        ):
            spent_s = []
            for source in "few.parquet", "fixes.parquet":  # The first run pays for imports.
                where = {"output": folder / "out", "scheduler": cluster.scheduler_address}
                assert tables.match(folder / source, roads, "trip", **where).empty
                spent_s.append(sum(client.run(time.process_time).values()))
            usage = client.run(resource.getrusage, resource.RUSAGE_SELF).values()
    per_million_s = (spent_s[1] - spent_s[0]) / count * 1e6
    yield Figure("Workers' CPU seconds for a million fixes", per_million_s, note=f"{count:,} fixes")
    yield Figure("Peak MB of a worker", max(each.ru_maxrss for each in usage) / 1024)
    yield Figure("CPU seconds to deal a million rows to 1,000 partitions", dealing_s(1000))
    yield Figure("CPU seconds to deal a million rows to 10,000 partitions", dealing_s(10_000))


def dealing_s(partitions):
    """Each partition packs a parcel for every other, so this part grows with the table."""
    rng = np.random.default_rng(0)
    columns = {name: rng.random(10**6) for name in ("time", "lon", "lat")}
    table = pa.table({"trip": rng.integers(0, 10**5, 10**6), **columns})

    def deal():
        return [unpacked(data) for _, data in by_bucket(table, ["trip"], partitions)]

    return side_by_side(deal, rounds=1, clock=time.process_time)[0]
