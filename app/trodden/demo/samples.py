"""The demo's data as files, which the manual's examples use."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import product
from pathlib import Path

import numpy as np

from trodden.demo import coverage, drivers, maps, modes, segments
from trodden.demo.uploads import Upload
from trodden.domain.errors import InvalidInput
from trodden.domain.track import Track
from trodden.formats.write import write_tracks
from trodden.library.roads import Roads
from trodden.simulate.days import stops_csv
from trodden.simulate.streets import random_route
from trodden.simulate.tracks import FOOTHILLS, MAY_MORNING_S, record

File = tuple[str, bytes]

ROUND_M = 1500.0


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


def _by_athlete(folder: str, recordings: Iterable[Upload]) -> Iterator[File]:
    counts: Counter[str] = Counter()
    for track, details, format in recordings:
        counts[details.athlete] += 1
        sport = None if details.sport == "other" else details.sport
        content = write_tracks([replace(track, name=details.name, sport=sport)], format)
        yield f"{folder}/{details.athlete}/{counts[details.athlete]}.{format}", content
