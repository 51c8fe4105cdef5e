"""Read a repair case and measure how far a line lies from its truth."""

import csv
import gzip
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyproj
import shapely


@dataclass(frozen=True)
class LineError:
    mean_m: float
    p95_m: float
    length_ratio: float  # length of the line / length of the truth


def read_case(folder: str | Path) -> tuple[list[np.ndarray], np.ndarray]:
    """Return the tracks, in file order, and the truth, as (n, 2) lon/lat arrays."""
    tracks: dict[str, list[tuple[float, float]]] = {}
    with gzip.open(Path(folder) / "tracks.csv.gz", "rt", newline="") as file:
        for row in csv.DictReader(file):
            point = float(row["lon"]), float(row["lat"])
            tracks.setdefault(row["track"], []).append(point)
    truth = np.loadtxt(Path(folder) / "truth.csv", delimiter=",", skiprows=1)
    return [np.array(points) for points in tracks.values()], truth


def local_projection(lonlat: np.ndarray) -> pyproj.Proj:
    """A projection to metres, centred on the first point."""
    return pyproj.Proj(proj="aeqd", lon_0=lonlat[0][0], lat_0=lonlat[0][1], ellps="WGS84")


def _distances(source: shapely.LineString, target: shapely.LineString) -> np.ndarray:
    along = np.linspace(0, source.length, round(source.length) + 1)
    return shapely.distance(shapely.line_interpolate_point(source, along), target)


def line_error(line: np.ndarray, truth: np.ndarray) -> LineError:
    """Sample both lon/lat lines each metre and pool each sample's distance to the other."""
    project = local_projection(truth)
    a, b = (
        shapely.LineString(np.column_stack(project(p[:, 0], p[:, 1])))
        for p in (np.asarray(line, float), np.asarray(truth, float))
    )
    pooled = np.concatenate([_distances(a, b), _distances(b, a)])
    return LineError(float(pooled.mean()), float(np.percentile(pooled, 95)), a.length / b.length)


def real_segments(tracks: list[np.ndarray], truth: np.ndarray) -> dict[str, int]:
    """The tracks to use as segments: of the first twelve, a typical one and the worst."""
    errors = [line_error(track, truth).mean_m for track in tracks[:12]]
    order = np.argsort(errors, kind="stable")
    return {"typical": int(order[len(order) // 2]), "worst": int(order[-1])}
