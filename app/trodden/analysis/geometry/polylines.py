"""Small steps on lines in metres, and on masks along them."""

import numpy as np

from trodden.domain.arrays import Bools, Floats, Ints
from trodden.kernels.geo import resample, simplify

# Denser than this, DTW starts to align noise with noise and the line saw-tooths.
STEP_M = 4.0

# Well under the error of any average, so that simplifying costs no accuracy.
SIMPLIFY_M = 0.3


def resampled(line: Floats) -> Floats:
    return resample(line, STEP_M)


def simplified(line: Floats, tolerance_m: float = SIMPLIFY_M) -> Floats:
    return line[simplify(line, tolerance_m)]


def steps(distance_m: float) -> int:
    return round(distance_m / STEP_M)


def points_at(line: Floats, places: Floats, at: Floats) -> Floats:
    """The line interpolated `at`, given a rising place for each of its points."""
    return np.column_stack([np.interp(at, places, axis) for axis in line.T])


def normals(line: Floats, reach: int = 2) -> Floats:
    """The unit vector to the left at each point, across the chord `reach` points to each side."""
    behind, beyond = _neighbours(line, reach)
    ahead = beyond - behind
    left: Floats = ahead[:, ::-1] * (-1, 1) / np.maximum(np.hypot(*ahead.T), 1e-9)[:, None]
    return left


def bends(line: Floats, reach: int) -> Floats:
    """The way to each point from the middle of the chord `reach` points to each side of it."""
    behind, beyond = _neighbours(line, reach)
    bend: Floats = line - (behind + beyond) / 2
    return bend


def _neighbours(line: Floats, reach: int) -> tuple[Floats, Floats]:
    index = np.arange(len(line))
    return line.take(index - reach, 0, mode="clip"), line.take(index + reach, 0, mode="clip")


def blurred(values: Floats, sigma: float) -> Floats:
    """The sum of the values around each, under a Gaussian of height 1 that is `sigma` wide."""
    reach = int(3 * sigma)
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.convolve(values, bell)[reach : reach + len(values)]


def smoothed(values: Floats, sigma: float) -> Floats:
    return blurred(values, sigma) / blurred(np.ones_like(values), sigma)


def medians(values: Floats) -> Floats:
    """Along the last axis. On small arrays, this is several times as quick as `np.median`."""
    ranked, count = np.sort(values), values.shape[-1]
    middle: Floats = (ranked[..., (count - 1) // 2] + ranked[..., count // 2]) / 2
    return middle


def widened(mask: Bools, pad: int) -> Bools:
    return np.convolve(mask, np.ones(2 * pad + 1))[pad : pad + len(mask)] > 0


def runs(mask: Bools, seeds: Bools | None = None, pad: int = 0) -> Ints:
    """Rows of (start, stop) for the runs of `mask`, widened by `pad`, or those that hold a seed."""
    framed = np.concatenate([[False], widened(mask, pad), [False]])
    found = np.flatnonzero(framed[1:] != framed[:-1]).reshape(-1, 2)
    return found if seeds is None else found[counts_in(seeds, found) > 0]


def counts_in(mask: Bools, ranges: Ints) -> Ints:
    """How many of the mask are set in each (start, stop) range."""
    totals = np.concatenate([[0], mask.cumsum()])
    counts: Ints = totals[ranges[:, 1]] - totals[ranges[:, 0]]
    return counts
