"""Non-negative matrix factorisation of histograms under the Kullback-Leibler divergence."""

from functools import partial
from typing import NamedTuple

import numpy as np

from trodden.analysis.drivers.denoise import shares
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
    from sklearn.decomposition import NMF

    cells = histograms.reshape(len(histograms), -1)
    used = cells.any(axis=0)
    data = cells[:, used] / cells.sum() * len(cells)
    nmf = partial(NMF, count, solver="mu", beta_loss="kullback-leibler", tol=0)
    seeds = np.random.default_rng(seed).integers(2**32, size=STARTS).tolist()
    starts = [nmf(init="random", max_iter=RACE_ITERATIONS, random_state=each) for each in seeds]
    raced = [(start, start.fit_transform(data)) for start in starts]
    leader, mixes = min(raced, key=lambda pair: pair[0].reconstruction_err_)
    best = nmf(init="custom", max_iter=FINAL_ITERATIONS).fit(data, W=mixes, H=leader.components_)
    factors = np.zeros((count, cells.shape[1]))
    factors[:, used] = best.components_ + TINY
    shaped = shares(factors.reshape(count, *histograms.shape[1:]))
    order = np.argsort(shaped.sum(axis=2) @ np.arange(shaped.shape[1]))
    return Factorisation(shaped[order], best.reconstruction_err_**2 / 2)


def weights(histogram: Floats, factors: Floats) -> Floats:
    """The share of the histogram's time that each factor accounts for.

    This is Lee and Seung's update, written out so that a profile need not load scikit-learn.
    """
    used = histogram > 0
    wanted, basis = histogram[used] / histogram.sum(), factors[:, used] + TINY
    mix = np.full(len(factors), 1 / len(factors))
    for _ in range(WEIGHT_ITERATIONS):
        mix *= basis @ (wanted / (mix @ basis))
    return mix


def agreement(first: Floats, second: Floats) -> float:
    """The lowest cosine between a factor and its partner, in the best pairing of two sets."""
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    apart = cdist(first.reshape(len(first), -1), second.reshape(len(second), -1), "cosine")
    return float(1 - apart[linear_sum_assignment(apart)].max())
