"""k-means under DTW, with centres by barycentre averaging."""

from dataclasses import dataclass

import numpy as np

from trodden.analysis.series import Many
from trodden.analysis.shapes.bases import Paa
from trodden.analysis.shapes.collection import Collection
from trodden.analysis.shapes.elastic import Dtw
from trodden.analysis.shapes.metric import Measure, Metric
from trodden.analysis.shapes.partition import (
    MOST_ROUNDS,
    STARTS,
    Clusters,
    assigned,
    inertia,
    seeds,
)
from trodden.analysis.shapes.steps import Resample
from trodden.domain.arrays import Floats, Ints
from trodden.domain.errors import InvalidInput, TooLarge
from trodden.kernels import dtw, shapes

# Seedings are compared on sketches: copies with a quarter of the points, but at least this many.
SKETCH_POINTS = 32
# Each gets this many rounds, whose centres are averaged from this many members at most.
SKETCH_ROUNDS, SKETCH_MEMBERS = 2, 48
# Passes of averaging between two assignments.
PASSES = 3
# A round that lowers the inertia by less than this share is the last.
SETTLED = 0.005


def kmeans(metric: Metric, series: Collection, k: int, rng: np.random.Generator) -> Clusters:
    full = _Means.of(_averaging(metric), series)
    metric.budget.hold(k * len(series), "The matrix of distances")
    metric.budget.admit(full.pass_s * 2 * (k + PASSES))
    points = int(np.median(series.lengths))
    sketches = full.sketched(points)
    best = min((sketches.trial(k, rng) for _ in range(STARTS)), key=lambda trial: trial.inertia)
    widen = Resample.model_construct(points=points)
    clusters = Clusters(best.labels, [widen(centre.T).T for centre in best.centres], np.inf)
    # Where nothing warps, each round is cheap and the last one leaves exact means.
    settled = 0 if full.metric.options.window == 0 else SETTLED
    for _ in range(MOST_ROUNDS):
        before, clusters = clusters, full.round(clusters, len(series))
        if clusters.inertia >= before.inertia * (1 - settled):
            return min(clusters, before, key=lambda each: each.inertia)
    return clusters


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

    def trial(self, k: int, rng: np.random.Generator) -> Clusters:
        chosen = seeds(len(self.series), k, lambda some: self._distances(self.series.at(some)), rng)
        clusters = self._around(list(self.series.at(chosen)))
        for _ in range(SKETCH_ROUNDS):
            clusters = self.round(clusters, SKETCH_MEMBERS)
        return clusters

    def round(self, clusters: Clusters, most_members: int) -> Clusters:
        self.metric.budget.spend(2 * PASSES * self.pass_s)
        moved = []
        for label, centre in enumerate(clusters.centres):
            members = np.flatnonzero(clusters.labels == label)
            moved.append(self._moved(centre, members[:: -(-len(members) // most_members)]))
        return self._around(moved)

    def _moved(self, centre: Floats, members: Ints) -> Floats:
        many, reach, threads = (
            self.series.at(members),
            self.metric.reach,
            self.metric.budget.threads,
        )
        try:
            for _ in range(PASSES):
                centre = shapes.moved_centre(many, centre, reach, threads)
        except dtw.TooManyCells as error:
            raise TooLarge(f"Resample the series, or give a narrower window: {error}.") from None
        return centre

    def _distances(self, centres: Many) -> Floats:
        self.metric.budget.spend(len(centres) * self.pass_s)
        return self.metric.between(centres, self.series.many)

    def _around(self, centres: list[Floats]) -> Clusters:
        distances = self._distances(centres)
        labels = assigned(distances)
        return Clusters(labels, centres, inertia(distances, labels))
