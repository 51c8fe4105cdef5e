"""Dynamic time warping between series of shape (n,) or (n, d), which may differ in length."""

import math
import sys
from collections.abc import Iterable
from numbers import Real

from numpy.typing import ArrayLike

from trodden.analysis.series import (
    Many,
    as_many,
    as_series,
    comparable,
    reach_of,
    scaled,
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
    """The root of the summed squared distances between points, along the best warp path.

    Args:
        a: A series of shape (n,) or (n, d).
        b: Another, which may differ in length.
        window: The Sakoe-Chiba radius: only cells with `|i - j| <= window` are tried, widened by
            the difference in length.
        coarse_to_fine: Try only the cells near the path of coarser copies, in linear time and
            memory. It suits long series that follow each other.
    """
    reach = reach_of(window, coarse_to_fine)
    (first, second), exponent = comparable({"a": [as_series(a, "a")], "b": [as_series(b, "b")]})
    return float(scaled(kernel.distance(first[0], second[0], reach), -exponent))


def dtw_matrix(
    series: Iterable[ArrayLike],
    others: Iterable[ArrayLike] | None = None,
    window: int | None = None,
    threads: int | None = None,
    *,
    coarse_to_fine: bool = False,
) -> Floats:
    """The distance from each series to each of `others`, or between all the series.

    Each is right to 1e-4, relative, and most to 1e-6: float32 is used where that is sure to hold.

    Args:
        window: As for `dtw`, and so is `coarse_to_fine`.
        threads: By default, one for each core.
    """
    reach, threads = reach_of(window, coarse_to_fine), thread_count(threads)
    groups = {"series[{}]": as_many(series, "series")}
    if others is not None:
        groups["others[{}]"] = as_many(others, "others")
    (rows, *given), exponent = comparable(groups)
    columns = given[0] if given else None
    return scaled(kernel.distances(rows, columns, reach, threads, rough=True), -exponent)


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

    Args:
        initial: Where to start, by default at a central series. The average has its length.
        tolerance: Stop early once no coordinate moves by more than this.
        window: As for `dtw`, and so is `coarse_to_fine`.
        threads: By default, one for each core.
    """
    reach, threads = reach_of(window, coarse_to_fine), thread_count(threads)
    iterations = min(whole_number(iterations, "iterations", 0), sys.maxsize)
    if not isinstance(tolerance, Real) or not tolerance >= 0:
        raise InvalidInput(f"tolerance must be a number of at least 0, not {tolerance!r}.")
    groups = {"series[{}]": as_many(series, "series")}
    if initial is not None:
        groups["initial"] = [as_series(initial, "initial")]
    (members, *given), exponent = comparable(groups)
    start = given[0][0] if given else _medoid_of_sample(members, reach, threads)
    tolerance = scaled(float(tolerance), exponent)
    try:
        return scaled(kernel.dba(members, start, iterations, tolerance, reach, threads), -exponent)
    except kernel.TooManyCells as error:
        raise TooLarge(f"Give a narrower window or coarse_to_fine: {error}.") from None


def _medoid_of_sample(many: Many, reach: kernel.Reach, threads: int) -> Floats:
    sample = many[:: math.ceil(len(many) / MEDOID_SAMPLE)]
    return sample[kernel.likely_medoid(sample, reach, threads)]
