"""k-means under DTW, with centres by barycentre averaging."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from trodden.analysis.series import Many
from trodden.analysis.shapes.bases import Paa
from trodden.analysis.shapes.collection import Collection
from trodden.analysis.shapes.elastic import Dtw
from trodden.analysis.shapes.metric import Measure, Metric
from trodden.analysis.shapes.partition import (
    MOST_ROUNDS,
    Clusters,
    assigned,
    first_members,
    inertia,
    seedings,
)
from trodden.analysis.shapes.steps import Resample
from trodden.domain.arrays import Floats, Ints
from trodden.domain.errors import InvalidInput, TooLarge
from trodden.kernels import dtw, shapes

# Seedings are compared on sketches: copies with a quarter of the points, but at least this many.
SKETCH_POINTS = 32
# The best so many go on after each round. Their centres are averaged from so many members at most.
SURVIVORS, SKETCH_MEMBERS = (4, 2, 1, 1), 48
# Passes of averaging between two assignments.
PASSES = 2
# A series draws its own centre nearer, the more so the fewer members there are, and would never
# leave. So that distance counts for more: by this over the members, up to the second share.
PULL, MOST_PULL = 4, 0.2
# A round that lowers the inertia by less than this share is the last.
SETTLED = 0.005


@dataclass(frozen=True)
class _Trial:
    clusters: Clusters
    # The labels by which the next centres are averaged.
    members: Ints

    @classmethod
    def starting(cls, labels: Ints, centres: Iterable[Floats]) -> "_Trial":
        return cls(Clusters(labels, list(centres), np.inf), labels)


def kmeans(metric: Metric, series: Collection, k: int, rng: np.random.Generator) -> Clusters:
    full = _Means.of(_averaging(metric), series)
    metric.budget.hold(k * len(series), "The matrix of distances")
    metric.budget.admit(full.pass_s * 2 * (k + PASSES))
    points = int(np.median(series.lengths))
    best = full.sketched(points).best_start(k, rng)
    widen = Resample.model_construct(points=points)
    trial = _Trial.starting(best.members, (widen(centre.T).T for centre in best.clusters.centres))
    # Where nothing warps, each round is cheap and the last one leaves exact means.
    pull, settled = (0, 0) if full.metric.options.window == 0 else (PULL, SETTLED)
    for _ in range(MOST_ROUNDS):
        before, trial = trial.clusters, full.round(trial, len(series), pull)
        if trial.clusters.inertia >= before.inertia * (1 - settled):
            break
    return min(trial.clusters, before, key=lambda each: each.inertia)


def _averaging(metric: Metric) -> Dtw:
    if isinstance(metric, Dtw):
        return metric
    if metric.options.measure == "euclidean":  # with no warping, DBA is the plain mean
        return Dtw(Measure(window=0), metric.budget)
    raise InvalidInput(
        f"kmeans has no average for {metric.options.measure}: use dtw or euclidean, or the method "
        "kmedoids or hierarchical."
    )


@dataclass(frozen=True)
class _Means:
    metric: Dtw
    series: Collection
    # The time to align every series once.
    pass_s: float

    @classmethod
    def of(cls, metric: Dtw, series: Collection) -> "_Means":
        return cls(metric, series, metric.seconds(series, series) / len(series))

    def sketched(self, points: int) -> "_Means":
        pieces, window = max(SKETCH_POINTS, points // 4), self.metric.options.window
        if pieces >= points:
            return self
        narrower = Measure(window=window and -(-window * pieces // points))
        sketches = self.series.mapped(Paa.model_construct(pieces=pieces))
        return self.of(Dtw(narrower, self.metric.budget), sketches)

    def best_start(self, k: int, rng: np.random.Generator) -> _Trial:
        at = self.series.at
        seeds, labels = seedings(len(self.series), k, lambda some: self._distances(at(some)), rng)
        trials = list(map(_Trial.starting, labels, map(at, seeds)))
        for survivors in SURVIVORS:
            trials = _distinct([self.round(each, SKETCH_MEMBERS, PULL) for each in trials])
            del trials[survivors:]
        return trials[0]

    def round(self, trial: _Trial, most_members: int, pull: float) -> _Trial:
        centres, members = self._moved(trial, most_members), trial.members
        distances = self._distances(centres)
        labels = assigned(distances)
        clusters = Clusters(labels, centres, inertia(distances, labels))
        sizes = np.bincount(members)[members]
        distances[members, np.arange(len(members))] *= 1 + np.minimum(pull / sizes, MOST_PULL)
        return _Trial(clusters, assigned(distances))

    def _moved(self, trial: _Trial, most_members: int) -> list[Floats]:
        budget, centres = self.metric.budget, trial.clusters.centres
        budget.spend(2 * PASSES * self.pass_s)
        try:
            return shapes.moved_centres(
                self.series.many,
                trial.members,
                centres,
                PASSES,
                most_members,
                self.metric.reach,
                budget.threads,
            )
        except dtw.TooManyCells as error:
            raise TooLarge(f"Resample the series, or give a narrower window: {error}.") from None

    def _distances(self, centres: Many) -> Floats:
        self.metric.budget.spend(len(centres) * self.pass_s)
        return self.metric.between(centres, self.series.many)


def _distinct(trials: list[_Trial]) -> list[_Trial]:
    """The best first, without those that group the series just as a better one does."""
    kept: dict[bytes, _Trial] = {}
    for trial in sorted(trials, key=lambda each: each.clusters.inertia):
        kept.setdefault(first_members(trial.members)[trial.members].tobytes(), trial)
    return list(kept.values())
