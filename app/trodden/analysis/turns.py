"""An order in which athletes take turns."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from more_itertools import interleave_longest, map_reduce

Item = TypeVar("Item")


def by_turns(items: Iterable[Item], athlete_of: Callable[[Item], Hashable]) -> list[Item]:
    """Everybody's first, then their second, so that no one athlete fills the first places."""
    return list(interleave_longest(*map_reduce(items, athlete_of).values()))
