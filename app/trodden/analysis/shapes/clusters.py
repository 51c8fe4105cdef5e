"""Groups of like series: by k-means with DBA centres, by k-medoids, or by average linkage."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from trodden.analysis.shapes.collection import Collection, plain
from trodden.analysis.shapes.kmeans import kmeans
from trodden.analysis.shapes.method import Method
from trodden.analysis.shapes.metric import Metric
from trodden.analysis.shapes.partition import (
    MOST_ROUNDS,
    Clusters,
    assigned,
    first_members,
    inertia,
    seedings,
    silhouette,
)
from trodden.domain.arrays import Floats, Ints
from trodden.domain.errors import InvalidInput

Algorithm = Literal["kmeans", "kmedoids", "hierarchical"]

# Series whose silhouettes are averaged. All pairs of many more would outweigh the clustering.
SILHOUETTE_SAMPLE = 500
# The rough time that clustering takes for each number in a matrix of distances.
MATRIX_PASSES_S = 2e-8


def cluster(
    method: Method, series: Collection, k: int | Sequence[int], algorithm: Algorithm, seed: int
) -> Clusters:
    """Given several values of k, it scores each by its silhouette and gives the best."""
    if (most := np.max(k)) > len(series):
        raise InvalidInput(f"k is {most}, but there are only {len(series)} series.")
    (series,) = method.prepared(series)
    metric = method.metric_for(series)
    matrix = None if algorithm == "kmeans" else metric.matrix(series)

    def into(count: int) -> Clusters:
        rng = np.random.default_rng(seed)
        if matrix is None:
            return _tidied(kmeans(metric, series, count, rng))
        method.budget.spend(matrix.size * MATRIX_PASSES_S)
        labels = (
            _kmedoids(matrix, count, rng) if algorithm == "kmedoids" else _linked(matrix, count)
        )
        medoids = _medoids(matrix, labels)
        centres = [series.many[medoid] for medoid in medoids]
        return _tidied(Clusters(labels, centres, inertia(matrix[medoids], labels)))

    if isinstance(k, int):
        return into(k)
    tried = {count: into(count) for count in sorted(set(k))}
    scores = _silhouettes(metric, series, matrix, tried, seed)
    return replace(tried[max(scores, key=scores.__getitem__)], silhouettes=scores)


def _tidied(clusters: Clusters) -> Clusters:
    order = np.argsort(first_members(clusters.labels))
    centres = [plain(clusters.centres[old]) for old in order]
    return replace(clusters, labels=np.argsort(order)[clusters.labels], centres=centres)


def _medoids(matrix: Floats, labels: Ints) -> Ints:
    groups = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    return np.array([group[matrix[np.ix_(group, group)].sum(axis=0).argmin()] for group in groups])


def _kmedoids(matrix: Floats, k: int, rng: np.random.Generator) -> Ints:
    """It minimises the sum of distances, by turns of assigning series and picking medoids."""
    trials = []
    for seeds in seedings(len(matrix), k, matrix.__getitem__, rng)[0]:
        medoids = seeds
        for _ in range(MOST_ROUNDS):
            before, medoids = medoids, _medoids(matrix, assigned(matrix[medoids]))
            if (before == medoids).all():
                break
        trials.append(medoids)
    return assigned(
        min((matrix[medoids] for medoids in trials), key=lambda rows: rows.min(axis=0).sum())
    )


def _linked(matrix: Floats, k: int) -> Ints:
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    count = len(matrix)
    roots = np.arange(2 * count - k)
    if k < count:
        merges = linkage(squareform(matrix, checks=False), "average")[: count - k, :2].astype(int)
        for made in reversed(range(count - k)):
            roots[merges[made]] = roots[count + made]
    return np.unique(roots[:count], return_inverse=True)[1]


def _silhouettes(
    metric: Metric, series: Collection, matrix: Floats | None, tried: dict[int, Clusters], seed: int
) -> dict[int, float]:
    sample = np.arange(len(series))
    if matrix is None:
        sample = np.random.default_rng(seed).permutation(sample)[:SILHOUETTE_SAMPLE]
        matrix = metric.matrix(series.take(sample))
    return {k: silhouette(matrix, clusters.labels[sample]) for k, clusters in tried.items()}
