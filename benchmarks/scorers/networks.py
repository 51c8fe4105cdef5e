"""Score a path network that was inferred from tracks against the true one.

    tracks, truth = read_case(DATA / "networks/chicago")
    print(network_score(my_lines(tracks), truth))

Both networks are sampled every 5 m, and the samples are paired one to one within 15 m
(the GEO measure of Biagioni and Eriksson, 2012), so a path that is drawn twice is half
wrong. Junctions are paired one to one within 25 m. A junction is a point at which three
or more line ends meet, so the lines must be cut at their junctions.
"""

import csv
import gzip
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from pyproj import Proj
from scipy.spatial import KDTree

STEP_M = 5.0
LINE_RADIUS_M = 15.0
JUNCTION_RADIUS_M = 25.0


@dataclass(frozen=True)
class Truth:
    required: list[np.ndarray]  # lon/lat lines that must be found
    optional: list[np.ndarray]  # real, but seldom travelled: neither missed nor wrong
    junctions: np.ndarray  # of the required lines
    optional_junctions: np.ndarray


@dataclass(frozen=True)
class NetworkScore:
    line_f1: float
    junction_f1: float
    offset_m: float  # mean distance of the paired samples from the true lines
    precision: float
    recall: float


def read_case(folder: str | Path) -> tuple[list[np.ndarray], Truth]:
    """Return the tracks, as (n, 2) lon/lat arrays in file order, and the truth."""
    tracks: dict[str, list[tuple[float, float]]] = {}
    with gzip.open(Path(folder) / "tracks.csv.gz", "rt", newline="") as file:
        for row in csv.DictReader(file):
            point = float(row["lon"]), float(row["lat"])
            tracks.setdefault(row["track"], []).append(point)
    lines: dict[bool, list[np.ndarray]] = {True: [], False: []}
    for feature in json.loads((Path(folder) / "truth.geojson").read_text())["features"]:
        if feature["properties"]["tracks"]:
            line = np.array(feature["geometry"]["coordinates"])
            lines[feature["properties"]["required"]].append(line)
    required = junctions_of(lines[True])
    known = set(map(tuple, required))
    others = [p for p in junctions_of(lines[True] + lines[False]) if tuple(p) not in known]
    truth = Truth(lines[True], lines[False], required, np.reshape(others, (-1, 2)))
    return [np.array(points) for points in tracks.values()], truth


def junctions_of(lines: Sequence[np.ndarray]) -> np.ndarray:
    ends = Counter(tuple(np.round(line[i][:2], 7)) for line in lines for i in (0, -1))
    return np.reshape([end for end, count in ends.items() if count >= 3], (-1, 2))


def network_score(
    lines: Sequence[np.ndarray], truth: Truth, junctions: np.ndarray | None = None
) -> NetworkScore:
    lon, lat = truth.required[0][0]
    plane = Proj(proj="aeqd", lon_0=lon, lat_0=lat, ellps="WGS84")

    def metres(points: np.ndarray) -> np.ndarray:
        return np.column_stack(plane(*np.reshape(points, (-1, 2)).T))

    def shapes(some: Sequence[np.ndarray]) -> list[shapely.LineString]:
        return [shapely.LineString(metres(np.asarray(line)[:, :2])) for line in some]

    found, true_lines = _samples(shapes(lines)), shapes(truth.required)
    precision, recall, paired = _agreement(
        found, _samples(true_lines), _samples(shapes(truth.optional)), LINE_RADIUS_M
    )
    tree = shapely.STRtree(true_lines)
    offsets = tree.query_nearest(shapely.points(found[paired]), return_distance=True)[1]
    of_junctions = _agreement(
        metres(junctions_of(lines) if junctions is None else junctions),
        metres(truth.junctions),
        metres(truth.optional_junctions),
        JUNCTION_RADIUS_M,
    )
    return NetworkScore(
        _f1(precision, recall),
        _f1(*of_junctions[:2]),
        float(offsets.mean()) if len(offsets) else float("nan"),
        precision,
        recall,
    )


def _samples(lines: Sequence[shapely.LineString]) -> np.ndarray:
    """Evenly spaced over all the lines, so that it does not matter where they are cut."""
    points, carried = [np.empty((0, 2))], STEP_M / 2
    for line in lines:
        along = np.arange(carried, line.length, STEP_M)
        points.append(shapely.get_coordinates(shapely.line_interpolate_point(line, along)))
        carried = (carried - line.length) % STEP_M
    return np.vstack(points)


def _agreement(
    found: np.ndarray, required: np.ndarray, optional: np.ndarray, radius: float
) -> tuple[float, float, np.ndarray]:
    """Precision, recall, and which of the found points are paired with required ones."""
    paired = _paired(found, required, radius)
    excused = _paired(found[~paired], optional, radius).sum()
    hits = int(paired.sum())
    return hits / max(len(found) - int(excused), 1), hits / len(required), paired


def _paired(found: np.ndarray, true: np.ndarray, radius: float) -> np.ndarray:
    """Pair the points one to one, the nearest first."""
    paired, taken = np.zeros(len(found), bool), np.zeros(len(true), bool)
    if len(found) and len(true):
        near = KDTree(found).sparse_distance_matrix(KDTree(true), radius, output_type="ndarray")
        for i, j, _ in np.sort(near, order="v").tolist():
            if not (paired[i] or taken[j]):
                paired[i] = taken[j] = True
    return paired


def _f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0
