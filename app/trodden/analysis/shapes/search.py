"""The series, or the stretches within series, that are nearest to a shape."""

import bisect
import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from trodden.analysis.series import Many, check_dims
from trodden.analysis.shapes.archetypes import Shape
from trodden.analysis.shapes.collection import Collection
from trodden.analysis.shapes.method import Method
from trodden.analysis.shapes.metric import Measure
from trodden.analysis.shapes.preparation import SHAPE_ONLY, Preparation, fills_gaps
from trodden.analysis.shapes.steps import AddTime, Centre, FillGaps, PreparationStep, Standardise
from trodden.domain.arrays import Floats, Ints

# Numbers in the stretches that are prepared together: they stay in the cache.
VALUES_AT_ONCE = 1 << 18
# Stretches from which pca and mahalanobis learn, and the most numbers in them all.
SAMPLE, SAMPLE_VALUES = 2000, 500_000
# The rough time that a batch of stretches takes, however small.
BATCH_S = 2e-4
# The span of a standardised straight line, which then rises at 45 degrees.
TIME_SPAN = 12**0.5


@dataclass(frozen=True, order=True)
class ShapeMatch:
    """The points of series `index` from `start` to `end`, both included."""

    distance: float
    index: int
    start: int
    end: int


@dataclass(frozen=True)
class Query:
    shape: Shape
    k: int
    # Each series counts by its best run of so many points, which is prepared on its own.
    stretch: int | None = None
    # A series or stretch whose values span less than this is no match.
    min_range: float = 0
    # Whether a whole series that the measure is undefined for is no match, or an error.
    skip_undefined: bool = False


def default_steps(shape: Shape, measure: Measure) -> list[PreparationStep]:
    """Those that leave only the shape, changed where they would leave nothing to go by."""
    *evening, scaling = SHAPE_ONLY
    # Every standardised series is equally far from a level line.
    steps = [*evening, Centre() if shape.is_level else scaling]
    # Hausdorff ignores order, so without time a fall is a perfect rise.
    return [*steps, AddTime(span=TIME_SPAN)] if measure.measure == "hausdorff" else steps


def search(method: Method, query: Query, series: Collection) -> list[ShapeMatch]:
    """The k best series, nearest first, and the earliest among equals."""
    series.check_values(gaps=fills_gaps(method.steps))
    if query.stretch is None:
        return _whole_series(method, query, series)
    return _best_stretches(method, query, series, query.stretch)


def _spans(many: Many) -> Floats:
    """For each series, the widest range of any of its dimensions."""
    if isinstance(many, list):
        return np.concatenate([_spans(series[None]) for series in many])
    return np.asarray((np.fmax.reduce(many, axis=1) - np.fmin.reduce(many, axis=1)).max(axis=1))


def _whole_series(method: Method, query: Query, series: Collection) -> list[ShapeMatch]:
    prepared, shape = method.prepared(series, query.shape.beside(series))
    metric = method.metric_for(prepared, shape)
    usable = np.ones(len(series), bool)
    if query.skip_undefined:
        usable &= ~metric.undefined(prepared)
    if query.min_range:
        usable &= _spans(series.many) >= query.min_range
    kept = np.flatnonzero(usable)
    if not len(kept):
        return []
    (places,), (distances,) = metric.nearest(shape, prepared.only(kept), query.k)
    return [
        ShapeMatch(distance, index, 0, len(series.many[index]) - 1)
        for index, distance in zip(kept[places].tolist(), distances.tolist(), strict=True)
    ]


def _best_stretches(
    method: Method, query: Query, series: Collection, points: int
) -> list[ShapeMatch]:
    long_enough = np.flatnonzero(series.lengths >= points)
    if not len(long_enough):
        return []
    method.budget.admit(len(long_enough) * BATCH_S)
    searcher = _Searcher(method, query.shape, series.only(long_enough).mapped(FillGaps()), points)
    best: list[ShapeMatch] = []
    for place, index in enumerate(long_enough.tolist()):
        within = best[-1].distance if len(best) == query.k else np.inf
        if found := searcher.best_in(place, within, query.min_range):
            distance, start = found
            bisect.insort(best, ShapeMatch(distance, index, start, start + points - 1))
            del best[query.k :]
    return best


class _Searcher:
    def __init__(self, method: Method, shape: Shape, series: Collection, points: int) -> None:
        self.series, self.points, self.budget = series, points, method.budget
        self.values = points * series.dims  # in one stretch
        check_dims(shape.drawn.many[0], "shape", series.many[0], series.name(0))
        count = int((series.lengths - points + 1).sum())
        fitted, sample = Preparation.fit(method.steps, self._sample(count), self.budget)
        self.prepare = fitted.for_whole(points)
        self.only_standardises = list(map(type, self.prepare.steps)) == [Standardise]
        self.shape = self.prepare(shape.with_points(points))
        self.metric = method.metric_for(sample, self.shape)
        self.budget.admit(count * self.metric.pair_seconds(self.shape, self.shape))

    def _stretches(self, place: int) -> Floats:
        return sliding_window_view(self.series.many[place], self.points, axis=0).mT

    def _sample(self, count: int) -> Collection:
        """Stretches at even steps through all the series."""
        most = max(2, min(SAMPLE, SAMPLE_VALUES // self.values))
        step, skipped, taken = math.ceil(count / most), 0, []
        for place in range(len(self.series)):
            stretches = self._stretches(place)
            taken.append(stretches[-skipped % step :: step])
            skipped += len(stretches)
        return Collection(np.concatenate(taken), lambda _: "a stretch")

    def _promising(self, place: int, first: int, count: int, within: float) -> Ints:
        """Those of so many starts whose stretches may be within a distance."""
        if not self.only_standardises or within == np.inf:
            return first + np.arange(count)
        part = self.series.many[place][first : first + count + self.points - 1]
        bounds = self.metric.stretch_bounds(self.shape.many[0], part)
        return first + np.flatnonzero(bounds <= within)

    def _nearest(self, stretches: Floats, within: float) -> tuple[float, int]:
        """The least distance, and which has it. It may be infinite where it is beyond `within`."""
        batch = self.prepare(Collection(stretches, lambda _: "a stretch"))
        usable = np.flatnonzero(~self.metric.undefined(batch))
        if not len(usable):
            return np.inf, 0
        indices, distances = self.metric.nearest(self.shape, batch.only(usable), 1, within)
        return distances.item(), usable[indices.item()]

    def best_in(self, place: int, within: float, min_range: float) -> tuple[float, int] | None:
        """The distance and start of the series' best stretch, unless it is beyond `within`."""
        stretches, size = self._stretches(place), max(8, VALUES_AT_ONCE // self.values)
        found = []
        for first in range(0, len(stretches), size):
            self.budget.spend(BATCH_S)
            starts = self._promising(place, first, min(size, len(stretches) - first), within)
            if min_range and len(starts):
                starts = starts[_spans(stretches[starts]) >= min_range]
            if len(starts):
                distance, nearest = self._nearest(stretches[starts], within)
                if distance <= within and distance < np.inf:
                    within = distance
                    found.append((distance, int(starts[nearest])))
        return min(found, default=None)
