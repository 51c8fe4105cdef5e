"""Checks a caller's series and options, and makes them fit for the DTW kernels."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from trodden.domain.arrays import Floats
from trodden.domain.errors import InvalidInput
from trodden.kernels import dtw

# Series of one length are one array, with a series along its first axis.
Many: TypeAlias = Floats | list[Floats]

# Where the largest value lies between these, no square overflows and none that matters underflows.
PLAIN_MAGNITUDES = (1e-60, 1e130)


def whole_number(value: Any, name: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
        raise InvalidInput(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def thread_count(threads: int | None) -> int:
    cores = os.cpu_count() or 1
    return cores if threads is None else min(whole_number(threads, "threads", 1), 4 * cores)


def reach_of(window: int | None, coarse_to_fine: bool = False) -> dtw.Reach:
    if window is None:
        return dtw.COARSE_TO_FINE if coarse_to_fine else dtw.EXACT
    if coarse_to_fine:
        raise InvalidInput("Give a window or coarse_to_fine, not both.")
    return dtw.Reach(min(whole_number(window, "window", 0), np.iinfo(np.int32).max))


def as_series(values: ArrayLike, name: str) -> Floats:
    """Floats of shape (n,) or (n, d), with NaN for None and for masked values."""
    try:
        series = np.asarray(values)
        if series.dtype.kind not in "fiubO":
            raise TypeError(f"it holds {series.dtype.type.__name__.rstrip('_')}")
        series = series.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidInput(f"{name} is not an array of real numbers: {error}") from None
    if series.ndim not in (1, 2):
        raise InvalidInput(f"{name} must have shape (n,) or (n, d), not {series.shape}.")
    if series.size == 0:
        raise InvalidInput(f"{name} is empty.")
    return (
        np.where(values.mask, np.nan, series) if isinstance(values, np.ma.MaskedArray) else series
    )


def as_many(values: Iterable[ArrayLike], name: str) -> Many:
    """At least one series, each as `as_series` gives it."""
    if (
        type(values) is np.ndarray
        and values.dtype.kind in "fiu"
        and values.ndim > 1
        and len(values)
    ):
        as_series(values[0], f"{name}[0]")
        return np.ascontiguousarray(values, dtype=np.float64)
    if hasattr(values, "to_numpy"):  # iterating over a data frame would give its column names
        return as_many(values.to_numpy(), name)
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


@dataclass(frozen=True)
class Scale:
    """A power of two that keeps squares within a float's range. Scaling by it rounds nothing."""

    exponent: int

    @classmethod
    def for_largest(cls, magnitude: float) -> Self:
        low, high = PLAIN_MAGNITUDES
        plain = magnitude == 0 or low <= magnitude <= high
        return cls(0 if plain else math.frexp(high)[1] - math.frexp(magnitude)[1])

    def apply(self, many: Many) -> Many:
        return [np.ldexp(series, self.exponent) for series in many] if self.exponent else many

    def undo(self, values: Floats) -> Floats:
        return np.ldexp(values, -self.exponent) if self.exponent else values


def comparable(groups: dict[str, Many]) -> Scale:
    """Checks that all the series are finite and alike in dimensions, and gives their scale.

    A key names its series in an error, with `{}` standing for the index.
    """
    first_name, first_group = next(iter(groups.items()))
    first, first_name = first_group[0], first_name.format(0)
    largest = 0.0
    for name, many in groups.items():
        for k, series in enumerate(many if isinstance(many, list) else many[:1]):
            check_dims(series, name.format(k), first, first_name)
        magnitude = dtw.largest_magnitude(many)
        if not math.isfinite(magnitude):
            for k, series in enumerate(many):
                check_finite(series, name.format(k))
        largest = max(largest, magnitude)
    return Scale.for_largest(largest)
