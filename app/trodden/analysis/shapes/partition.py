"""What the ways of clustering share: their result, their seeds and their score."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from trodden.domain.arrays import Floats, Ints

# Seedings that are tried, of which the best is kept.
STARTS = 5
MOST_ROUNDS = 100


@dataclass(frozen=True)
class Clusters:
    """Labels count from 0 in order of appearance. Centres are like the prepared series."""

    labels: Ints
    centres: list[Floats]
    # The sum of the squared distances from the series to their centres.
    inertia: float
    # For each number of clusters that was scored.
    silhouettes: dict[int, float] = field(default_factory=dict)


def seeds(
    count: int, k: int, distances_from: Callable[[Ints], Floats], rng: np.random.Generator
) -> Ints:
    """Greedy k-means++: each seed is the best of a few, drawn by their squared distance."""
    chosen = [rng.integers(count)]
    nearest = distances_from(np.array(chosen))[0] ** 2
    while len(chosen) < k:
        shares = nearest.cumsum()
        drawn = shares.searchsorted(shares[-1] * rng.random(2 + int(np.log(k))))
        outcomes = np.minimum(nearest, distances_from(drawn) ** 2)
        best = outcomes.sum(axis=1).argmin()
        chosen.append(drawn[best])
        nearest = outcomes[best]
    return np.array(chosen)


def assigned(distances: Floats) -> Ints:
    """Each column's nearest row. A row that gets none takes the farthest column that is spare."""
    labels: Ints = distances.argmin(axis=0)
    for empty in np.flatnonzero(np.bincount(labels, minlength=len(distances)) == 0):
        spare = np.bincount(labels)[labels] > 1
        labels[np.where(spare, distances.min(axis=0), -1).argmax()] = empty
    return labels


def inertia(distances: Floats, labels: Ints) -> float:
    """From a row of distances for each centre."""
    return float((distances[labels, np.arange(len(labels))] ** 2).sum())


def silhouette(matrix: Floats, labels: Ints) -> float:
    """Rousseeuw's mean, from -1 to 1. A series alone in its cluster, or with no other, scores 0."""
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(sizes) == 1:
        return 0.0
    sums, rows = matrix @ np.eye(len(sizes))[labels], np.arange(len(labels))
    own = sums[rows, labels] / np.maximum(sizes[labels] - 1, 1)
    sums[rows, labels] = np.inf
    other = (sums / sizes).min(axis=1)
    scored = (sizes[labels] > 1) & (own != other)
    return float(((other - own)[scored] / np.maximum(own, other)[scored]).sum() / len(labels))
