"""Keeps in memory what is slow to load and never changes under its key."""

from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import TypeVar, TypeVarTuple

from trodden.store.postgres.database import Tx

Key = TypeVarTuple("Key")
Loaded = TypeVar("Loaded")
# Of each kind.
MOST_KEPT = 8


def cached(load: Callable[[Tx, *Key], Loaded]) -> Callable[[Tx, *Key], Loaded]:
    """Like `lru_cache`, by database and key. A miss uses the caller's own connection."""

    @lru_cache(MOST_KEPT)
    def place_of(_key: Hashable) -> list[Loaded]:
        return []

    @wraps(load)
    def kept(tx: Tx, *key: *Key) -> Loaded:
        if not (place := place_of((tx.engine, key))):
            place.append(load(tx, *key))
        return place[0]

    return kept
