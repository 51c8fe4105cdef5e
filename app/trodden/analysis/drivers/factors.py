"""Non-negative matrix factorisation of histograms under the Kullback-Leibler divergence.

The multiplicative updates are Lee and Seung's. They are written out because a profile needs the
weights of one histogram in under a millisecond, without loading scikit-learn.
"""

import itertools
from typing import NamedTuple

import numpy as np

from trodden.domain.arrays import Floats

# The divergence has local minima, so several starts race and the best one runs to the end.
STARTS = 12
RACE_ITERATIONS = 60
FINAL_ITERATIONS = 600
WEIGHT_ITERATIONS = 50
# Keeps the quotients finite where no factor has any time.
TINY = 1e-12


class Factorisation(NamedTuple):
    factors: Floats
    divergence: float


def factorise(histograms: Floats, count: int, seed: int = 0) -> Factorisation:
    """`count` histograms that each sum to 1, whose mixtures best make up the given ones. These
    weigh by their sums. The factors are in order of their mean along the first axis."""
    rng = np.random.default_rng(seed)
    cells = histograms.reshape(len(histograms), -1)
    used = cells.any(axis=0)
    data = cells[:, used] / cells.sum() * len(cells)
    raced = [_improved(data, *_start(rng, data, count), RACE_ITERATIONS) for _ in range(STARTS)]
    best = _improved(data, *min(raced, key=lambda fit: _divergence(data, *fit)), FINAL_ITERATIONS)
    factors = np.zeros((count, cells.shape[1]))
    factors[:, used] = best[1]
    shaped = factors.reshape(count, *histograms.shape[1:])
    order = np.argsort(shaped.sum(axis=2) @ np.arange(shaped.shape[1]))
    return Factorisation(shaped[order], _divergence(data, *best))


def _divergence(data: Floats, mixes: Floats, factors: Floats) -> float:
    return float(np.vdot(data, np.log((data + TINY) / (mixes @ factors + TINY))))


def _start(rng: np.random.Generator, data: Floats, count: int) -> tuple[Floats, Floats]:
    """Rows that lie far apart, as in k-means++, mixed with the mean so that no cell is shut out."""
    mass = data.sum(axis=1)
    shares = data / mass[:, None]
    picked = [rng.choice(len(data), p=mass / mass.sum())]
    while len(picked) < count:
        overlap = (np.sqrt(shares) @ np.sqrt(shares[picked]).T).max(axis=1)
        odds = mass * (1 - overlap) ** 2 + TINY
        picked.append(rng.choice(len(data), p=odds / odds.sum()))
    return np.outer(mass, np.full(count, 1 / count)), (shares[picked] + shares.mean(axis=0)) / 2


def _improved(
    data: Floats, mixes: Floats, factors: Floats, iterations: int
) -> tuple[Floats, Floats]:
    """With factors that sum to 1, one quotient serves both updates: this is EM for the mixture."""
    for _ in range(iterations):
        quotient = data / (mixes @ factors + TINY)
        mixes, factors = mixes * (quotient @ factors.T), factors * (mixes.T @ quotient)
        # The floor also keeps dying cells clear of subnormal numbers, which are slow.
        mixes, factors = np.maximum(mixes, TINY), np.maximum(factors, TINY)
        factors /= factors.sum(axis=1, keepdims=True)
    return mixes, factors


def weights(histogram: Floats, factors: Floats) -> Floats:
    """The share of the histogram's time that each factor accounts for."""
    used = histogram > 0
    shares, basis = histogram[used] / histogram.sum(), factors[:, used] + TINY
    mix = np.full(len(factors), 1 / len(factors))
    for _ in range(WEIGHT_ITERATIONS):
        mix *= basis @ (shares / (mix @ basis))
    return mix


def agreement(first: Floats, second: Floats) -> float:
    """The lowest cosine between a factor and its partner, in the best pairing of two sets."""
    a, b = (factors.reshape(len(factors), -1) for factors in (first, second))
    cosines = a @ b.T / np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=1))
    rows = range(len(a))
    return max(float(cosines[rows, order].min()) for order in itertools.permutations(rows))
