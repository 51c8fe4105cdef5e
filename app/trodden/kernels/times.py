"""Times as machines write them."""

from collections.abc import Sequence
from typing import Any

from trodden._core import times
from trodden.domain.arrays import Floats


def rfc3339_seconds(cells: Sequence[Any]) -> Floats | None:
    """The seconds since 1970, or None unless each cell is a date, a time and an offset."""
    try:
        seconds = times.rfc3339_seconds("\n".join(cells) + "\n")
    except TypeError:
        return None
    return seconds if len(seconds) == len(cells) else None
