"""The arrays that pass between layers."""

from datetime import UTC, datetime

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trodden.domain.errors import InvalidInput

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Octets = NDArray[np.uint8]


def numbers(values: ArrayLike, name: str) -> Floats:
    """A caller's values. Dates become seconds since 1970, in UTC unless they have a zone."""
    try:
        is_zoned = getattr(getattr(values, "dtype", None), "tz", None) is not None
        array = np.asarray(values, "datetime64[us]" if is_zoned else None)
        if array.dtype == object and array.size and isinstance(array.flat[0], datetime):
            moments = (each if each.tzinfo else each.replace(tzinfo=UTC) for each in array.flat)
            array = np.reshape([each.timestamp() for each in moments], array.shape)
        # A date or a duration would turn into a count of whatever unit it happens to have.
        if array.dtype.kind in "Mm":
            array = (array - array.dtype.type(0, "s")) / np.timedelta64(1, "s")
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, AttributeError) as error:
        raise InvalidInput(f"`{name}` must be an array of numbers: {error}") from error


def ranges(firsts: Ints | int, counts: Ints) -> tuple[Ints, Ints]:
    """`counts[i]` numbers from each `firsts[i]` up, all in a row, and the i of each."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return np.arange(len(owners)) + (firsts - counts.cumsum() + counts)[owners], owners


def counted_within(counts: Ints) -> Ints:
    """0, 1, 2 and so on, starting again after each of the counts."""
    return ranges(0, counts)[0]
