"""Keeps in memory what is slow to load and never changes under its key."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Concatenate, ParamSpec, TypeVar

import cachetools

from trodden.store.postgres.database import Tx

Key = ParamSpec("Key")
Loaded = TypeVar("Loaded")
# Of each kind.
MOST_KEPT = 8


def cached(
    load: Callable[Concatenate[Tx, Key], Loaded], most: int = MOST_KEPT
) -> Callable[Concatenate[Tx, Key], Loaded]:
    """Like `lru_cache`, by database and key. A miss uses the caller's own connection."""
    return cachetools.cached(cachetools.LRUCache(most), key=_key, lock=Lock())(load)


def _key(tx: Tx, *key: Hashable) -> Hashable:
    return tx.engine, key
