"""PostgreSQL's advisory locks. Each is held until its transaction ends."""

from collections.abc import Iterable

import sqlalchemy as sa

from trodden.store.postgres.database import Tx

_EXCLUSIVE = sa.text("SELECT pg_advisory_xact_lock(hashtextextended(:name, 0))")
_SHARED = sa.text("SELECT pg_advisory_xact_lock_shared(hashtextextended(:name, 0))")


def lock(tx: Tx, name: str, *, shared: bool = False) -> None:
    tx.execute(_SHARED if shared else _EXCLUSIVE, {"name": name})


def hold_lines(tx: Tx) -> None:
    """Keep every segment's line as it is. Take this before any other lock."""
    lock(tx, "lines", shared=True)


def change_lines(tx: Tx) -> None:
    """Wait for the uploads under way, and keep new ones waiting, so that none misses a line."""
    lock(tx, "lines")


def lock_athletes(tx: Tx, athletes: Iterable[str]) -> None:
    """Hold the lines, and let one transaction at a time change each athlete's activities."""
    hold_lines(tx)
    for athlete in sorted(set(athletes)):
        lock(tx, f"athlete:{athlete}")
