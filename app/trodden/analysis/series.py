"""Checks a caller's series and options, and makes them fit for the DTW kernels."""

import math
import os
from collections.abc import Iterable
from contextlib import suppress
from numbers import Integral
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from trodden.domain.arrays import Floats
from trodden.domain.errors import InvalidInput
from trodden.kernels import dtw

# Series of one length are one array, with a series along its first axis.
Many: TypeAlias = Floats | list[Floats]
Scalable = TypeVar("Scalable", float, Floats)

# Where the largest value lies between these, no square overflows and none that matters underflows.
PLAIN_MAGNITUDES = (1e-60, 1e130)
# No series is longer, so a wider window allows nothing more.
WIDEST_WINDOW = 2**31 - 1
CORES = os.cpu_count() or 1


def whole_number(value: Any, name: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | Integral) or value < least:
        raise InvalidInput(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def thread_count(threads: int | None) -> int:
    return CORES if threads is None else min(whole_number(threads, "threads", 1), 4 * CORES)


def reach_of(window: int | None, coarse_to_fine: bool = False) -> dtw.Reach:
    if window is None:
        return dtw.COARSE_TO_FINE if coarse_to_fine else dtw.EXACT
    if coarse_to_fine:
        raise InvalidInput("Give a window or coarse_to_fine, not both.")
    return dtw.Reach(min(whole_number(window, "window", 0), WIDEST_WINDOW))


def as_series(values: ArrayLike, name: str) -> Floats:
    """Floats of shape (n,) or (n, d), with NaN for None and for masked values."""
    try:
        series = np.asarray(values)
        if series.dtype.kind not in "fiubOU":
            raise TypeError(f"it holds {series.dtype.type.__name__.rstrip('_')}")
        series = series.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidInput(f"{name} is not an array of real numbers: {error}") from None
    if series.ndim not in (1, 2):
        raise InvalidInput(f"{name} must have shape (n,) or (n, d), not {series.shape}.")
    if series.size == 0:
        raise InvalidInput(f"{name} is empty.")
    if isinstance(values, np.ma.MaskedArray):
        return np.where(values.mask, np.nan, series)
    return series


def as_many(values: Iterable[ArrayLike], name: str) -> Many:
    """At least one series, each as `as_series` gives it."""
    if hasattr(values, "to_numpy"):  # iterating over a data frame would give its column names
        values = values.to_numpy()
    if isinstance(values, list) and all(isinstance(series, list) for series in values):
        with suppress(TypeError, ValueError, OverflowError):  # they are unequal, or one is faulty
            values = np.array(values, np.float64)
    if (
        type(values) is np.ndarray
        and values.dtype.kind in "fiu"
        and values.ndim > 1
        and len(values)
    ):
        as_series(values[0], f"{name}[0]")
        return np.ascontiguousarray(values, dtype=np.float64)
    if not np.iterable(values):
        raise InvalidInput(f"{name} must be a list of series.")
    many = [as_series(series, f"{name}[{k}]") for k, series in enumerate(values)]
    if not many:
        raise InvalidInput(f"{name} holds no series.")
    return many


def dims_of(series: Floats) -> int:
    return series.size // len(series)


def check_dims(series: Floats, name: str, first: Floats, first_name: str) -> None:
    if dims_of(series) != dims_of(first):
        raise InvalidInput(
            f"The dimensions differ: {name} has {dims_of(series)}, and {first_name} has "
            f"{dims_of(first)}."
        )


def check_finite(series: Floats, name: str) -> None:
    bad = np.argwhere(~np.isfinite(series))
    if len(bad):
        kind = "NaN" if np.isnan(series[tuple(bad[0])]) else "an infinite value"
        raise InvalidInput(f"{name} has {kind} at position {bad[0, 0]}.")


def comparable(groups: dict[str, Many]) -> tuple[list[Many], int]:
    """Checks that all the series are finite and alike in dimensions.

    It gives the groups times 2 to the power of an exponent, and that exponent. This keeps their
    squares within a float's range, and rounds nothing. A key names its series in an error, with
    `{}` standing for the index.
    """
    first_name, first_group = next(iter(groups.items()))
    dims, largest = dims_of(first_group[0]), 0.0
    for name, many in groups.items():
        for k, series in enumerate(many if isinstance(many, list) else many[:1]):
            if dims_of(series) != dims:
                check_dims(series, name.format(k), first_group[0], first_name.format(0))
        magnitude = dtw.largest_magnitude(many)
        if not math.isfinite(magnitude):
            for k, series in enumerate(many):
                check_finite(series, name.format(k))
        largest = max(largest, magnitude)
    low, high = PLAIN_MAGNITUDES
    if largest == 0 or low <= largest <= high:
        return list(groups.values()), 0
    exponent = math.frexp(high)[1] - math.frexp(largest)[1]
    return [[scaled(series, exponent) for series in many] for many in groups.values()], exponent


def scaled(values: Scalable, exponent: int) -> Scalable:
    """Times 2 to the power of the exponent."""
    return cast(Scalable, np.ldexp(values, exponent)) if exponent else values
