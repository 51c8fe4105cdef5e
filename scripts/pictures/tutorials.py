"""Simulates the tutorials' sample files, and runs the tutorials for their maps."""

import gzip
import re
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd

import trodden
from trodden.kernels.geo import along_m
from trodden.simulate import days
from trodden.simulate.streets import random_route, town
from trodden.simulate.tracks import FOOTHILLS, MAY_MORNING_S, record

FOLDER = Path("docs/tutorials")
# For each local hour, the speed in m/s on main roads and on others.
SPEEDS_MPS = {8: (6.0, 7.0), 14: (13.0, 8.0)}
# MAY_MORNING_S is at this hour in Paris.
MORNING_HOUR = 10


def drive(rng: np.random.Generator, roads: trodden.Roads, hour: int, turn: int) -> pd.DataFrame:
    network = roads.network
    route = random_route(rng, network, 2000)
    edges, xy = np.array(route.arcs) >> 1, FOOTHILLS.to_xy(route.lon_lat)
    is_main = [network.kinds[kind]["highway"] == "secondary" for kind in network.edge_kinds[edges]]
    speeds_mps = np.where(is_main, *SPEEDS_MPS[hour]) * rng.uniform(0.9, 1.1, len(edges))
    lengths_m = network.edge_lengths_m[edges]
    steady = record(rng, xy, speed_mps=1, every_s=25, noise_m=3, start_s=0)
    knots = (np.append(0, each.cumsum()) for each in (lengths_m, lengths_m / speeds_mps))
    time_s = np.interp(np.linspace(0, along_m(xy)[-1], len(steady)), *knots)
    time_s += MAY_MORNING_S + 3600 * (hour - MORNING_HOUR) + 1600 * turn
    times = pd.to_datetime(time_s.round(1), unit="s", utc=True).round("ms")
    lon, lat = steady.positions().round(6).T
    return pd.DataFrame(
        {"timestamp": times.tz_convert("Europe/Paris"), "longitude": lon, "latitude": lat}
    )


def write_samples() -> None:
    rng = np.random.default_rng(0)
    Path("town.osm.gz").write_bytes(gzip.compress(town(rng), mtime=0))
    roads = trodden.Roads.load("town.osm.gz")
    vans = pd.concat(
        drive(rng, roads, hour, turn).assign(van=f"van {number:02}")
        for number in range(1, 13)
        for hour in SPEEDS_MPS
        for turn in range(3)
    ).sample(frac=1, random_state=0, ignore_index=True)
    swapped, axes = vans.van == "van 07", ["longitude", "latitude"]
    vans.loc[swapped, axes] = vans.loc[swapped, axes[::-1]].to_numpy()
    vans[["van", "timestamp", *axes]].to_parquet("vans.parquet", compression="zstd")

    people = pd.concat(
        trodden.to_dataframe(days.commute(rng, mode).record(rng)).assign(user=f"p{number}")
        for number, mode in enumerate(("bus", "train", "car", "bike", "walk"), 1)
    )
    text = people[["user", "time", "lon", "lat"]].to_csv(index=False, float_format="%.6f")
    Path("people.csv.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
    Path("stops.csv").write_bytes(days.stops_csv() + b"\n")


def main() -> None:
    with chdir(FOLDER):
        write_samples()
        for page in sorted(Path().glob("*.md")):
            exec("".join(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.S | re.M)), {})
            page.with_suffix(".png").replace(f"../pictures/{page.stem}.png")


if __name__ == "__main__":
    main()
