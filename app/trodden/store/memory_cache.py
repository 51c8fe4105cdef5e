"""Keeps in memory what is slow to load and never changes under its key."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, Concatenate, ParamSpec, TypeVar

import cachetools

from trodden.store.postgres.database import Tx

Key = ParamSpec("Key")
Loaded = TypeVar("Loaded")
# Of each kind.
MOST_KEPT = 8

_caches: list[cachetools.LRUCache[Hashable, Any]] = []
_lock = Lock()


def cached(
    load: Callable[Concatenate[Tx, Key], Loaded], most: int = MOST_KEPT
) -> Callable[Concatenate[Tx, Key], Loaded]:
    """Like `lru_cache`, by database and key. A miss uses the caller's own connection."""
    _caches.append(cachetools.LRUCache(most))
    return cachetools.cached(_caches[-1], key=_key, lock=_lock)(load)


def clear() -> None:
    with _lock:
        for cache in _caches:
            cache.clear()


def _key(tx: Tx, *key: Hashable) -> Hashable:
    return tx.engine, key
