"""`trodden match` from Parquet to Parquet: its peak memory as the table grows.

FIXES_MILLIONS names other sizes. The largest needs 5 GB of disk, and a few minutes.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import trodden
from benchmarks.harness import Figure
from tests.fleet import frame_of
from trodden.kernels.geo import Plane
from trodden.simulate.streets import random_route, town
from trodden.simulate.tracks import record

ONLY_BY_NAME = True
ROUTES = 20
GROUP_ROWS = 500_000


def write_fixes(path, roads, count):
    """Drives of 8 km at a fix a second. Each row group has a few rows of every trip, shuffled."""
    rng = np.random.default_rng(0)
    lines = [random_route(rng, roads.network, 8000).lon_lat for _ in range(ROUTES)]
    plane = Plane.around(lines[0])
    drives = frame_of([record(rng, plane.to_xy(each), plane=plane, speed_mps=11) for each in lines])
    copies = -(-count // len(drives))
    schema = pa.Schema.from_pandas(drives[["trip", "time", "lon", "lat"]], preserve_index=False)
    with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for rows in np.array_split(rng.permutation(len(drives)), -(-count // GROUP_ROWS)):
            row, copy = np.divmod(rng.permutation(len(rows) * copies), copies)
            part = drives.take(rows[row])
            part["trip"] += ROUTES * copy
            part["time"] += copy.astype("timedelta64[m]")
            part[["lon", "lat"]] += rng.normal(0, 5e-6, (len(part), 2))
            writer.write_table(pa.Table.from_pandas(part, schema, preserve_index=False))
    return copies * len(drives)


def run():
    with TemporaryDirectory() as folder:
        roads = trodden.Roads.load(town(np.random.default_rng(0), blocks=40))
        roads.save(Path(folder, "town.network"))
        for millions in map(float, os.environ.get("FIXES_MILLIONS", "2 6 50").split()):
            count = write_fixes(Path(folder, "fixes.parquet"), roads, int(millions * 1e6))
            command = (
                "match town.network fixes.parquet --split-by trip --profile car -o out.parquet"
            )
            began = time.perf_counter()
            child = subprocess.Popen(
                [sys.executable, "-m", "trodden", *command.split()], cwd=folder
            )
            _, status, usage = os.wait4(child.pid, 0)
            assert status == 0
            edges = pq.read_metadata(Path(folder, "out.parquet")).num_rows
            note = (
                f"{edges:,} edges in {time.perf_counter() - began:.0f} s,"
                f" {usage.ru_utime + usage.ru_stime:.0f} s of CPU"
            )
            yield Figure(f"Peak MB for {count:,} fixes", usage.ru_maxrss / 1024, ("<=", 2000), note)
