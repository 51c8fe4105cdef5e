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


def seedings(
    count: int, k: int, distances_from: Callable[[Ints], Floats], rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """A row for each start: its k seeds, and each series' nearest among them.

    It is greedy k-means++: each seed is the best of a few, drawn by their squared distance.
    """
    starts, draws = np.arange(STARTS), 2 + int(np.log(k))
    chosen, labels = [rng.integers(count, size=STARTS)], np.zeros((STARTS, count), np.int64)
    nearest = distances_from(chosen[0]) ** 2
    for label in range(1, k):
        shares = nearest.cumsum(axis=1)
        marks = shares[:, -1:] * rng.random((STARTS, draws))
        drawn = (shares[:, None] < marks[..., None]).sum(axis=2)
        squares = distances_from(drawn.ravel()).reshape(STARTS, draws, count) ** 2
        outcomes = np.minimum(nearest[:, None], squares)
        best = outcomes.sum(axis=2).argmin(axis=1)
        chosen.append(drawn[starts, best])
        before, nearest = nearest, outcomes[starts, best]
        labels[nearest < before] = label
    return np.transpose(chosen), labels


def assigned(distances: Floats) -> Ints:
    """Each column's nearest row. A row that gets none takes the farthest column that is spare."""
    labels: Ints = distances.argmin(axis=0)
    for empty in np.flatnonzero(np.bincount(labels, minlength=len(distances)) == 0):
        spare = np.bincount(labels)[labels] > 1
        labels[np.where(spare, distances.min(axis=0), -1).argmax()] = empty
    return labels


def first_members(labels: Ints) -> Ints:
    return np.unique(labels, return_index=True)[1]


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
