"""Dynamic time warping between series of shape (n,) or (n, d), which may differ in length.

`window` is the Sakoe-Chiba radius: only cells with `|i - j| <= window` are tried, widened by the
difference in length. `coarse_to_fine` tries only those near the path of coarser copies, in linear
time and memory; it suits long series that follow each other. `threads` defaults to one a core.
"""

import math
from collections.abc import Iterable
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from trodden.analysis.series import (
    Many,
    as_many,
    as_series,
    comparable,
    reach_of,
    thread_count,
    whole_number,
)
from trodden.domain.arrays import Floats
from trodden.domain.errors import InvalidInput, TooLarge
from trodden.kernels import dtw as kernel

# Series among which the start of an average is sought. All pairs of many more would take longer
# than the averaging.
MEDOID_SAMPLE = 32


def dtw(
    a: ArrayLike, b: ArrayLike, window: int | None = None, *, coarse_to_fine: bool = False
) -> float:
    """The root of the summed squared distances between points, along the best warp path."""
    reach = reach_of(window, coarse_to_fine)
    first, second = as_series(a, "a"), as_series(b, "b")
    scale = comparable({"a": [first], "b": [second]})
    first, second = scale.apply([first, second])
    return float(scale.undo(np.array(kernel.distance(first, second, reach))))


def dtw_matrix(
    series: Iterable[ArrayLike],
    others: Iterable[ArrayLike] | None = None,
    window: int | None = None,
    threads: int | None = None,
    *,
    coarse_to_fine: bool = False,
) -> Floats:
    """The distance from each series to each of `others`, or between all the series."""
    reach, threads = reach_of(window, coarse_to_fine), thread_count(threads)
    groups = {"series[{}]": as_many(series, "series")}
    if others is not None:
        groups["others[{}]"] = as_many(others, "others")
    scale = comparable(groups)
    rows, *columns = map(scale.apply, groups.values())
    return scale.undo(kernel.distances(rows, columns[0] if columns else None, reach, threads))


def dba(
    series: Iterable[ArrayLike],
    initial: ArrayLike | None = None,
    iterations: int = 10,
    tolerance: float = 0.0,
    window: int | None = None,
    threads: int | None = None,
    *,
    coarse_to_fine: bool = False,
) -> Floats:
    """The average of the series by Petitjean's DTW barycentre averaging.

    It starts from `initial`, or else from the medoid, and has that series' length. It stops early
    once no coordinate moves by more than `tolerance`.
    """
    reach, threads = reach_of(window, coarse_to_fine), thread_count(threads)
    iterations = min(whole_number(iterations, "iterations", 0), np.iinfo(np.int64).max)
    if not isinstance(tolerance, Real) or not tolerance >= 0:
        raise InvalidInput(f"tolerance must be a number of at least 0, not {tolerance!r}.")
    groups = {"series[{}]": as_many(series, "series")}
    if initial is not None:
        groups["initial"] = [as_series(initial, "initial")]
    scale = comparable(groups)
    members, *given = map(scale.apply, groups.values())
    start = given[0][0] if given else _medoid_of_sample(members, reach, threads)
    tolerance = float(np.ldexp(float(tolerance), scale.exponent))
    try:
        return scale.undo(kernel.dba(members, start, iterations, tolerance, reach, threads))
    except kernel.TooManyCells as error:
        raise TooLarge(f"Give a narrower window or coarse_to_fine: {error}.") from None


def _medoid_of_sample(many: Many, reach: kernel.Reach, threads: int) -> Floats:
    sample = many[:: math.ceil(len(many) / MEDOID_SAMPLE)]
    return sample[kernel.medoid(sample, reach, threads)]
