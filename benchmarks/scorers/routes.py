"""Score a map matcher by the route mismatch of Newson & Krumm (2009).

    cases = read_set(DATA / "matching/kubicka")
    print(set_score(route_mismatch(my_matcher(case), case.truth) for case in cases))

Mismatch is (length wrongly added + length missed) / true length. Only geometry is
compared, so the order and direction of the matched lines do not matter, nor where
they are cut. How often a stretch is travelled does: each pass more than the truth
has is added length, and each pass fewer is missed length.
"""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np
import shapely
from pyproj import Proj

TOLERANCE_M = 2.0  # lines closer than this are on the same road
STEP_M = 4.0  # lines are compared in pieces no longer than this

Line = np.ndarray | Sequence[Sequence[float]]  # (lon, lat) pairs


@dataclass(frozen=True)
class Case:
    name: str
    roads: Path  # an .osm.pbf file
    profile: str  # car, bike or foot
    times: np.ndarray  # seconds since 1970, one per fix
    track: np.ndarray  # (lon, lat) of each fix
    truth: np.ndarray  # (lon, lat) along the true route


@dataclass(frozen=True)
class Mismatch:
    added_m: float
    missed_m: float
    truth_m: float


def read_set(folder: Path | str) -> list[Case]:
    """Read the cases of `<data root>/matching/<set>`."""
    folder = Path(folder).resolve()
    cases = []
    for row in _rows(folder / "cases.csv"):
        fixes = _rows(folder / row["case"] / "track.csv")
        times = [datetime.fromisoformat(fix["time"]).timestamp() for fix in fixes]
        cases.append(
            Case(
                name=row["case"],
                roads=folder.parents[1] / row["roads"],
                profile=row["profile"],
                times=np.array(times),
                track=_lonlat(fixes),
                truth=_lonlat(_rows(folder / row["case"] / "truth.csv")),
            )
        )
    return cases


def thinned(case: Case, seconds: float) -> Case:
    """The case with its fixes at least so far apart in time. The last is always kept."""
    keep = [0]
    for i, time in enumerate(case.times[1:], 1):
        if time - case.times[keep[-1]] >= seconds or i == len(case.times) - 1:
            keep.append(i)
    return replace(case, times=case.times[keep], track=case.track[keep])


def route_mismatch(matched_lines: Iterable[Line], truth: Line) -> Mismatch:
    """Compare a matcher's lines (none, if it gave up) with the true route."""
    plane = Proj(proj="aeqd", lon_0=truth[0][0], lat_0=truth[0][1], ellps="WGS84")
    matched, true = _Pieces(matched_lines, plane), _Pieces([truth], plane)
    return Mismatch(
        added_m=matched.excess_over(true),
        missed_m=true.excess_over(matched),
        truth_m=float(true.length @ true.repeats),
    )


def set_score(results: Iterable[Mismatch]) -> float:
    """Total added and missed length over total true length, in percent."""
    results = list(results)
    wrong = sum(result.added_m + result.missed_m for result in results)
    return 100 * wrong / sum(result.truth_m for result in results)


class _Pieces:
    """Lines cut into short straight pieces, in metres.

    Each piece has a gate across its middle. Counting how often two sets of lines
    pass that gate tells which of them travels the piece more often.
    """

    def __init__(self, lines: Iterable[Line], plane: Proj) -> None:
        pieces = [np.empty((0, 2, 2))]
        for line in lines:
            if len(line) < 2:
                continue
            xy = np.column_stack(plane(*np.asarray(line, float).T[:2]))
            if not np.isfinite(xy).all():
                raise ValueError("a line has a point that is not a valid (lon, lat)")
            if (xy != xy[0]).any():
                xy = shapely.get_coordinates(shapely.LineString(xy).segmentize(STEP_M))
                pieces.append(np.stack([xy[:-1], xy[1:]], axis=1))
        ends = np.concatenate(pieces).round(4)
        ends = ends[(ends[:, 0] != ends[:, 1]).any(axis=1)]
        ends, self.repeats = np.unique(ends, axis=0, return_counts=True)
        self.ends = ends
        self.middle = ends.mean(axis=1)
        self.length = np.hypot(*(ends[:, 1] - ends[:, 0]).T)
        self.ahead = (ends[:, 1] - ends[:, 0]) / self.length[:, None]
        self.aside = self.ahead[:, ::-1] * (-1, 1)
        reach = self.aside[:, None] * [[-TOLERANCE_M], [TOLERANCE_M]]
        self.gates = shapely.linestrings(self.middle[:, None] + reach)
        self.tree = shapely.STRtree(shapely.linestrings(ends))

    def passes(self, other: "_Pieces") -> np.ndarray:
        """How often `other` passes each of these pieces' gates."""
        total = np.zeros(len(self.gates))
        for first in range(0, len(total), 500):  # in batches, to bound the memory
            gate, piece = other.tree.query(self.gates[first : first + 500])
            gate += first
            ends = other.ends[piece] - self.middle[gate, None]
            x0, x1 = np.einsum("nij,nj->in", ends, self.ahead[gate])
            y0, y1 = np.einsum("nij,nj->in", ends, self.aside[gate])
            crosses = (x0 > 0) != (x1 > 0)
            within = np.abs(y0 * x1 - y1 * x0) <= TOLERANCE_M * np.abs(x1 - x0)
            np.add.at(total, gate, other.repeats[piece] * (crosses & within))
        return total

    def excess_over(self, other: "_Pieces") -> float:
        """The length of these lines that `other` does not account for."""
        share = self.passes(other) / np.maximum(self.passes(self), 1)
        return float((self.length * self.repeats) @ np.maximum(1 - share, 0))


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _lonlat(rows: list[dict[str, str]]) -> np.ndarray:
    return np.array([(float(row["lon"]), float(row["lat"])) for row in rows])
