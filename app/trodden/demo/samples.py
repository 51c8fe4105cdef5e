"""The demo's data as files, which the manual's examples use."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path

import numpy as np

from trodden.demo import coverage, drivers, maps, modes, segments
from trodden.demo.uploads import Upload
from trodden.domain.errors import InvalidInput
from trodden.domain.track import Track
from trodden.formats.write import write_tracks
from trodden.kernels.geo import along_m
from trodden.library.roads import Roads
from trodden.simulate.days import stops_csv
from trodden.simulate.streets import random_route
from trodden.simulate.tracks import FOOTHILLS, MAY_MORNING_S, record

File = tuple[str, bytes]

ROUND_M = 1500.0
# For each local hour, the speed in m/s on main roads and on others.
SPEEDS_MPS = {8: (6.0, 7.0), 14: (13.0, 8.0)}
VAN_WITH_SWAPPED_AXES = 7


def write(folder: Path) -> int:
    """Gives the number of files. The folder must be new or empty, so that none is overwritten."""
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise InvalidInput(f"{folder} is not empty. Name a new folder.")
    files = dict(_files())
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return len(files)


def _files() -> Iterator[File]:
    climb = next(segments.hillside(np.random.default_rng(segments.SEED)))
    line = Track(climb.line[:, :2], ele_m=climb.line[:, 2], name=climb.name)
    yield "segment.gpx", write_tracks([line], "gpx")
    yield from _by_athlete("rides", climb.rides)
    extract, walks = coverage.walked_town()
    yield "town.osm", extract
    yield from _by_athlete("walks", walks)
    yield "fleet.csv", "\n".join(_fleet_rows(extract)).encode()
    yield "vans.csv", "\n".join(_van_rows(extract)).encode()
    extract, runs = maps.run_village()
    yield "village.osm", extract
    yield from _by_athlete("runs", runs)
    yield from _by_athlete("drives", drivers.drives())
    yield from _by_athlete("commutes", modes.commutes())
    yield "stops.csv", stops_csv()


def _fleet_rows(extract: bytes) -> Iterator[str]:
    """Six drivers, who share three vans, each drive the same three rounds of the town."""
    rng, network = np.random.default_rng(0), Roads.load(extract).network
    rounds = [FOOTHILLS.to_xy(random_route(rng, network, ROUND_M).lon_lat) for _ in range(3)]
    yield "driver,van,trip,time,lon,lat"
    for trip, (driver, xy) in enumerate(product(range(6), rounds)):
        start_s = MAY_MORNING_S + 1800 * trip
        track = record(rng, xy, speed_mps=rng.uniform(7, 12), start_s=start_s)
        keys = f"driver-{driver + 1},van-{driver % 3 + 1},{trip + 1}"
        assert track.time_s is not None
        for time_s, (lon, lat) in zip(track.time_s, track.positions(), strict=True):
            yield f"{keys},{datetime.fromtimestamp(time_s, UTC):%FT%TZ},{lon:.6f},{lat:.6f}"


def _van_rows(extract: bytes) -> Iterator[str]:
    """Twelve vans each make three trips in the rush hour and three after lunch, in local time."""
    rng, network = np.random.default_rng(0), Roads.load(extract).network
    yield "van,timestamp,longitude,latitude"
    for van, hour, turn in product(range(1, 13), SPEEDS_MPS, range(3)):
        route = random_route(rng, network, 2000)
        edges, xy = np.array(route.arcs) >> 1, FOOTHILLS.to_xy(route.lon_lat)
        main = [network.kinds[kind]["highway"] == "secondary" for kind in network.edge_kinds[edges]]
        speeds_mps = np.where(main, *SPEEDS_MPS[hour]) * rng.uniform(0.9, 1.1, len(edges))
        lengths_m = network.edge_lengths_m[edges]
        ends_m, ends_s = (
            np.append(0, each.cumsum()) for each in (lengths_m, lengths_m / speeds_mps)
        )
        fixes = record(rng, xy, speed_mps=1, every_s=25, noise_m=3).positions()
        times_s = np.interp(np.linspace(0, along_m(xy)[-1], len(fixes)), ends_m, ends_s)
        for time_s, fix in zip(times_s + 1600 * turn, fixes, strict=True):
            time = datetime(2024, 5, 1, hour) + timedelta(seconds=time_s)
            x, y = fix[::-1] if van == VAN_WITH_SWAPPED_AXES else fix
            yield f"van-{van},{time.isoformat(' ', 'milliseconds')},{x:.6f},{y:.6f}"


def _by_athlete(folder: str, recordings: Iterable[Upload]) -> Iterator[File]:
    counts: Counter[str] = Counter()
    for track, details, format in recordings:
        counts[details.athlete] += 1
        sport = None if details.sport == "other" else details.sport
        content = write_tracks([replace(track, name=details.name, sport=sport)], format)
        yield f"{folder}/{details.athlete}/{counts[details.athlete]}.{format}", content
