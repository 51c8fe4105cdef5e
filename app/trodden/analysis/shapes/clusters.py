"""Groups of like series: by k-means with DBA centres, by k-medoids, or by average linkage."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from trodden.analysis.shapes.collection import Collection, plain
from trodden.analysis.shapes.elastic import Dtw
from trodden.analysis.shapes.method import Method
from trodden.analysis.shapes.metric import Measure, Metric
from trodden.domain.arrays import Floats, Ints
from trodden.domain.errors import InvalidInput, TooLarge
from trodden.kernels import dtw, shapes

Algorithm = Literal["kmeans", "kmedoids", "hierarchical"]

# Series whose silhouettes are averaged for k-means, which gives the mean to about 0.01. All pairs
# of many more would outweigh the clustering.
SILHOUETTE_SAMPLE = 256
# The rough time that clustering takes for each number in a matrix of distances.
MATRIX_PASSES_S = 2e-8
# Rounds of k-medoids. Only ties could keep it going for so long.
MOST_ROUNDS = 100


@dataclass(frozen=True)
class Clusters:
    """Groups of like series.

    Attributes:
        labels: Each series' cluster. They count from 0 in order of appearance.
        centres: Like the prepared series.
        inertia: The sum of the squared distances from the series to their centres.
        silhouettes: For each number of clusters that was scored.
    """

    labels: Ints
    centres: list[Floats]
    inertia: float
    silhouettes: dict[int, float] = field(default_factory=dict)


def cluster(
    method: Method, series: Collection, k: int | Sequence[int], algorithm: Algorithm, seed: int
) -> Clusters:
    """Given several values of k, it scores each by its silhouette and gives the best."""
    counts = [k] if isinstance(k, int) else sorted(set(k))
    if counts[-1] > len(series):
        raise InvalidInput(f"k is {counts[-1]}, but there are only {len(series)} series.")
    (series,) = method.prepared(series)
    metric = method.metric_for(series)
    matrix = None if algorithm == "kmeans" else metric.matrix(series)
    seed %= 2**64

    def into(count: int) -> Clusters:
        if matrix is None:
            return _kmeans(_averaging(metric), series, count, seed)
        method.budget.spend(matrix.size * MATRIX_PASSES_S)
        labels = (
            _kmedoids(matrix, count, seed) if algorithm == "kmedoids" else _linked(matrix, count)
        )
        medoids = _medoids(matrix, labels)
        inertia = (_to_own_medoid(matrix, labels, medoids) ** 2).sum()
        return _in_order(labels, [series.many[medoid] for medoid in medoids], float(inertia))

    if isinstance(k, int):
        return into(k)
    tried = {count: into(count) for count in counts}
    scores = _silhouettes(metric, series, matrix, tried, seed)
    return replace(tried[max(scores, key=scores.__getitem__)], silhouettes=scores)


def _in_order(labels: Ints, centres: list[Floats], inertia: float) -> Clusters:
    order = list(dict.fromkeys(labels.tolist()))
    return Clusters(np.argsort(order)[labels], [plain(centres[old]) for old in order], inertia)


def _averaging(metric: Metric) -> Dtw:
    if isinstance(metric, Dtw):
        return metric
    if metric.options.measure == "euclidean":  # with no warping, DBA is the plain mean
        return Dtw(Measure(window=0), metric.budget)
    raise InvalidInput(
        f"kmeans has no average for {metric.options.measure}: use dtw or euclidean, or the method "
        "kmedoids or hierarchical."
    )


def _kmeans(metric: Dtw, series: Collection, k: int, seed: int) -> Clusters:
    budget, pair_s = metric.budget, metric.pair_seconds(series, series)
    metric.check(series)
    budget.hold(k * len(series), "The matrix of distances")
    # It takes two rounds or more, in which a series meets every centre, and its own four times.
    budget.admit(2 * (k + 4) * len(series) * pair_s)

    def report(pairs: float) -> None:
        budget.spend(pairs * pair_s)

    try:
        return _in_order(*shapes.kmeans(series.many, k, seed, metric.reach, budget.threads, report))
    except dtw.TooManyCells as error:
        raise TooLarge(f"Resample the series, or give a narrower window: {error}.") from None


def _medoids(matrix: Floats, labels: Ints) -> Ints:
    groups = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    return np.array([group[matrix[np.ix_(group, group)].sum(axis=0).argmin()] for group in groups])


def _to_own_medoid(matrix: Floats, labels: Ints, medoids: Ints) -> Floats:
    return matrix[medoids[labels], np.arange(len(labels))]


def _kmedoids(matrix: Floats, k: int, seed: int) -> Ints:
    """It minimises the sum of distances, by turns of picking medoids and assigning series."""

    def settled(labels: Ints) -> tuple[float, Ints]:
        for _ in range(MOST_ROUNDS):
            medoids = _medoids(matrix, labels)
            before, labels = labels, matrix[medoids].argmin(axis=0)
            labels[medoids] = np.arange(k)  # also where two medoids are equal
            if (before == labels).all():
                break
        return _to_own_medoid(matrix, labels, medoids).sum(), labels

    return min(map(settled, shapes.seeded_labels(matrix, k, seed)), key=lambda each: each[0])[1]


def _linked(matrix: Floats, k: int) -> Ints:
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    if k == len(matrix):
        return np.arange(k)
    tree = linkage(squareform(matrix, checks=False), "average")
    # Cut by the order of the merges: a cut by height gives fewer than k where heights tie.
    order = np.arange(len(tree), dtype=float)
    return np.asarray(fcluster(tree, k, "maxclust_monocrit", monocrit=order), np.int64) - 1


def _silhouettes(
    metric: Metric, series: Collection, matrix: Floats | None, tried: dict[int, Clusters], seed: int
) -> dict[int, float]:
    sample = np.arange(len(series))
    if matrix is None:
        sample = np.random.default_rng(seed).permutation(sample)[:SILHOUETTE_SAMPLE]
        matrix = metric.matrix(series.take(sample))
    return {k: silhouette(matrix, clusters.labels[sample]) for k, clusters in tried.items()}


def silhouette(matrix: Floats, labels: Ints) -> float:
    """Rousseeuw's mean, from -1 to 1. A series alone in its cluster, or with no other, scores 0.

    scikit-learn's takes a second to import, and refuses one cluster and one for each series.
    """
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(sizes) == 1:
        return 0.0
    sums, rows = matrix @ np.eye(len(sizes))[labels], np.arange(len(labels))
    own = sums[rows, labels] / np.maximum(sizes[labels] - 1, 1)
    sums[rows, labels] = np.inf
    other = (sums / sizes).min(axis=1)
    scored = (sizes[labels] > 1) & (own != other)
    return float(((other - own)[scored] / np.maximum(own, other)[scored]).sum() / len(labels))
