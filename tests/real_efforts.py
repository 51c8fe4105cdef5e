"""The real effort cases, and how the matcher's answers compare with them."""

import csv
import gzip
import json
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import groupby

import numpy as np

from tests.data import DATA
from trodden.analysis.efforts import find_efforts, find_efforts_along
from trodden.domain.track import Track
from trodden.kernels.geo import Plane

SPORTS = {"strava": "ride", "ign": "walk"}


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


@cache
def tracks_in(folder):
    tracks = {}
    with gzip.open(folder / "tracks.csv.gz", "rt") as file:
        for name, rows in groupby(csv.DictReader(file), lambda row: row["track"]):
            fixes = [(r["lon"], r["lat"], seconds(r["time"]), r["ele"] or "nan") for r in rows]
            table = np.array(fixes, float)
            tracks[name] = Track(table[:, :2].copy(), table[:, 2].copy(), table[:, 3].copy())
    return tracks


def segments_of(name):
    features = json.loads((DATA / "efforts" / name / "segments.geojson").read_text())["features"]
    return {f["properties"]["id"]: np.array(f["geometry"]["coordinates"]) for f in features}


def moved_aside(line, left_m):
    """The line, moved across the chord from its start to its finish."""
    plane = Plane.around(line)
    xy = plane.to_xy(line)
    east, north = (xy[-1] - xy[0]) / np.hypot(*(xy[-1] - xy[0]))
    return plane.to_lon_lat(xy + left_m * np.array([-north, east]))


def thinned(track, every_s):
    """The first fix in each stretch of so many seconds."""
    _, kept = np.unique(track.time_s // every_s, return_index=True)
    kept = np.union1d(kept, [len(track) - 1])
    return Track(track.lon_lat[kept], track.time_s[kept], track.ele_m[kept])


def efforts_in(name, aside_m=0, every_s=1):
    """A (segment, track, effort) for each effort that the matcher finds."""
    segments = segments_of(name)
    lines = [moved_aside(line, aside_m) if aside_m else line for line in segments.values()]
    return [
        (segment, track_name, effort)
        for track_name, track in tracks_in(DATA / "efforts" / name).items()
        for segment, efforts in zip(
            segments, find_efforts(lines, thinned(track, every_s), SPORTS[name]), strict=True
        )
        for effort in efforts
    ]


@dataclass
class Score:
    errors_s: list  # In elapsed time, of each expected effort that was found, with its track.
    false: list

    def errors_of(self, noisy):
        return [error for track, error in self.errors_s if track.endswith("ublox") == noisy]


def score(name, every_s=1):
    """An expected effort is found by one on its segment and track that spans its middle."""
    result = Score([], efforts_in(name, every_s=every_s))
    with (DATA / "efforts" / name / "expected.csv").open() as file:
        for row in csv.DictReader(file):
            elapsed_s = float(row["elapsed_s"])
            middle_s = seconds(row["start_time"]) + elapsed_s / 2
            for segment, track, effort in result.false:
                spans = 0 < middle_s - effort.start_time_s < effort.elapsed_s
                if spans and (segment, track) == (row["segment"], row["track"]):
                    result.errors_s.append((track, abs(effort.elapsed_s - elapsed_s)))
                    result.false.remove((segment, track, effort))
                    break
    return result


def matched_share(name):
    """The share of a repair set's passes that give exactly one effort on their true line."""
    counts = []
    for folder in (DATA / "repair" / name).iterdir():
        truth = np.loadtxt(folder / "truth.csv", delimiter=",", skiprows=1)
        counts += map(len, find_efforts_along(truth, tracks_in(folder).values()))
    return counts.count(1) / len(counts)
