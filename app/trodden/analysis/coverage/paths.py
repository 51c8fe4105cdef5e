"""Paths that the map lacks: lines along which several athletes leave the road."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import shapely

from trodden.analysis.geometry.polylines import runs, simplified
from trodden.analysis.repair.average import average
from trodden.domain.arrays import Bools, Floats, Ints
from trodden.domain.coverage import SuggestedPath
from trodden.domain.matches import Match
from trodden.kernels.geo import Plane, length_m, resample, steps_m

MIN_ATHLETES = 5
MAX_AVERAGED = 30
# Anything shorter is a cut corner, or the scribble of someone who stands still.
MIN_LENGTH_M = 50.0
# Two passes along one line are seldom further apart.
SAME_LINE_M = 20.0
STEP_M = 5.0
# A pass that ends this near to the end of a path has followed all of it.
SLACK_POINTS = round(SAME_LINE_M / STEP_M)
# A pass goes on over a gap of this many points, as where it crosses a path already found.
GAP_POINTS = 16
# Between fixes further apart than this, nobody knows where the athlete went.
MAX_STRIDE_M = 100.0
KEPT_DETAIL_M = 1.0
# A line that is back beside itself after this far has turned round.
LOOP_M = 80.0
# From the number of a grid's cell to its own and its neighbours'.
AROUND = [(east << 32) + north for east in (-1, 0, 1) for north in (-1, 0, 1)]


def off_road_lines(match: Match, extent: shapely.Geometry) -> Iterator[Floats]:
    """The stretches off the road that could be paths. One that leaves `extent` may be a road."""
    for part in match.parts:
        if part.kind == "road" or not shapely.contains_xy(extent, part.lon_lat).all():
            continue
        fixes = match.fixes[part.fixes]
        recorded = fixes["lon_lat"][fixes["part"] >= 0]
        line = np.concatenate([part.lon_lat[:1], recorded, part.lon_lat[-1:]])
        for stretch in np.split(line, np.flatnonzero(steps_m(line) > MAX_STRIDE_M) + 1):
            plane = Plane.around(stretch)
            xy = plane.to_xy(stretch)
            if np.hypot(*np.ptp(xy, axis=0)) >= MIN_LENGTH_M:
                yield plane.to_lon_lat(simplified(xy, KEPT_DETAIL_M))


def suggest(athletes: Sequence[str], lines: Sequence[Floats]) -> list[SuggestedPath]:
    """From off-road lines and the athlete of each. The most travelled come first."""
    if len(set(athletes)) < MIN_ATHLETES:
        return []
    plane = Plane.around(lines[0])
    numbers = np.unique(athletes, return_inverse=True)[1]
    legs = [
        (leg, number)
        for line, number in zip(lines, numbers.tolist(), strict=True)
        for leg in _legs(resample(plane.to_xy(line), STEP_M))
    ]
    if not legs:
        return []
    passes, found = _Passes(legs), []
    for bundle in passes.bundles():
        line = average([plane.to_lon_lat(xy) for xy in bundle[:MAX_AVERAGED]])
        passes.use_up(resample(plane.to_xy(line), STEP_M))
        found.append(SuggestedPath(line, round(length_m(line), 1), len(bundle)))
    return sorted(found, key=lambda path: (-path.athlete_count, -path.length_m))


def _cells(xy: Floats, side_m: float) -> Ints:
    cells: Ints = np.floor(xy / side_m).astype(np.int64) @ np.array([1 << 32, 1])
    return cells


def _legs(xy: Floats) -> Iterator[Floats]:
    """The line, cut wherever it turns back, so that no leg lies beside itself."""
    cells, start = _cells(xy, SAME_LINE_M / 2).tolist(), 0
    while start < len(xy) - 1:
        end = _turning_point(cells, start)
        if np.hypot(*np.ptp(xy[start : end + 1], axis=0)) >= MIN_LENGTH_M:
            yield xy[start : end + 1]
        start = end


def _turning_point(cells: list[int], start: int) -> int:
    """Halfway round the first loop after `start`, or else the last point."""
    first_near: dict[int, int] = {}
    for index in range(start, len(cells)):
        before = first_near.get(cells[index], index)
        if (index - before) * STEP_M > LOOP_M:
            return (before + index) // 2
        for shift in AROUND:
            first_near.setdefault(cells[index] + shift, index)
    return len(cells) - 1


class _Companion(NamedTuple):
    """A stretch of a pass beside a guide, with the guide's point nearest to each of its own."""

    athlete: int
    xy: Floats
    beside: Ints

    def between(self, first: int, last: int) -> Floats:
        start, end = (int(np.abs(self.beside - each).argmin()) for each in (first, last))
        return self.xy[start : end + 1] if start <= end else self.xy[end : start + 1][::-1]


class _Passes:
    """The points of all legs, each of which joins at most one bundle."""

    def __init__(self, legs: Sequence[tuple[Floats, int]]) -> None:
        from scipy.spatial import KDTree

        sizes = [len(xy) for xy, _ in legs]
        self.xy = np.concatenate([xy for xy, _ in legs])
        self.legs = np.repeat(np.arange(len(legs)), sizes)
        self.athletes = np.repeat([athlete for _, athlete in legs], sizes)
        self.free = self._in_company()
        self.tree = KDTree(self.xy)

    def _in_company(self) -> Bools:
        """Whether enough athletes came to each point's cell of a grid, or to one next to it."""
        cells = _cells(self.xy, SAME_LINE_M)
        visits = np.unique(np.column_stack([cells, self.athletes]), axis=0)
        around = np.unique(np.concatenate([np.add(visits, (shift, 0)) for shift in AROUND]), axis=0)
        visited, counts = np.unique(around[:, 0], return_counts=True)
        return np.isin(cells, visited[counts >= MIN_ATHLETES])

    def bundles(self) -> Iterator[list[Floats]]:
        """One line for each athlete, all over the same stretch. Longer legs lead first."""
        bounds = np.searchsorted(self.legs, np.arange(self.legs[-1] + 2))
        for leg in np.argsort(-np.add.reduceat(self.free, bounds[:-1]), kind="stable"):
            free = self.free[bounds[leg] : bounds[leg + 1]]
            for first, end in runs(free, free, GAP_POINTS // 2) + bounds[leg]:
                is_long = self.free[first:end].sum() * STEP_M >= MIN_LENGTH_M
                if is_long and (bundle := self._along(first, end)):
                    yield bundle

    def use_up(self, xy: Floats) -> None:
        """A guide is one noisy pass, so it misses some that lie on the far side of the average."""
        self.free[self._free_near(xy)] = False

    def _free_near(self, xy: Floats) -> Ints:
        found = chain.from_iterable(self.tree.query_ball_point(xy, SAME_LINE_M))
        near: Ints = np.unique(np.fromiter(found, np.int64))
        return near[self.free[near]]

    def _along(self, first: int, end: int) -> list[Floats]:
        from scipy.spatial import KDTree

        guide = self.xy[first:end]
        near = self._free_near(guide)
        beside = KDTree(guide).query(self.xy[near])[1] if len(near) else near
        breaks = np.flatnonzero((np.diff(near) > GAP_POINTS) | (np.diff(self.legs[near]) > 0))
        companions = [
            _Companion(int(self.athletes[points[0]]), self.xy[points], places)
            for points, places in zip(
                np.split(near, breaks + 1), np.split(beside, breaks + 1), strict=True
            )
            if len(points) and np.ptp(places) * STEP_M >= MIN_LENGTH_M
        ]
        start, stop = _longest_shared(companions)
        if (stop - start) * STEP_M < MIN_LENGTH_M:
            return []
        self.free[near[(beside >= start) & (beside <= stop)]] = False
        bundle = {
            each.athlete: each.between(start, stop)
            for each in companions
            if each.beside.min() <= start + SLACK_POINTS
            and each.beside.max() >= stop - SLACK_POINTS
        }
        return list(bundle.values())


def _longest_shared(companions: Sequence[_Companion]) -> tuple[int, int]:
    """The guide's longest stretch that enough athletes follow from end to end."""
    reach: dict[int, int] = {}
    best = (0, 0)
    for start, stop, athlete in sorted(
        (c.beside.min(), c.beside.max(), c.athlete) for c in companions
    ):
        reach[athlete] = max(stop, reach.get(athlete, 0))
        if len(reach) >= MIN_ATHLETES:
            shared = heapq.nlargest(MIN_ATHLETES, reach.values())[-1]
            best = max(best, (start, shared), key=lambda ends: ends[1] - ends[0])
    return best
