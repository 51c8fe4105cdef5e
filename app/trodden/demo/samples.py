"""The demo's data as files, which the manual's examples use."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from trodden.demo import coverage, drivers, maps, modes, segments
from trodden.demo.uploads import Upload
from trodden.domain.errors import InvalidInput
from trodden.domain.track import Track
from trodden.formats.write import write_tracks
from trodden.simulate.days import stops_csv

File = tuple[str, bytes]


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
    extract, runs = maps.run_village()
    yield "village.osm", extract
    yield from _by_athlete("runs", runs)
    yield from _by_athlete("drives", drivers.drives())
    yield from _by_athlete("commutes", modes.commutes())
    yield "stops.csv", stops_csv()


def _by_athlete(folder: str, recordings: Iterable[Upload]) -> Iterator[File]:
    counts: Counter[str] = Counter()
    for track, details, format in recordings:
        counts[details.athlete] += 1
        sport = None if details.sport == "other" else details.sport
        content = write_tracks([replace(track, name=details.name, sport=sport)], format)
        yield f"{folder}/{details.athlete}/{counts[details.athlete]}.{format}", content
