"""Keeps work that began before an athlete's deletion from storing anything of theirs after it.

Every insert of a row with an `athlete` is checked, so no route or table can be forgotten. A
deletion is noted under a hash of the name.
"""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from trodden.domain.errors import Conflict
from trodden.store.postgres import locks
from trodden.store.postgres.database import Database, Tx, metadata
from trodden.store.postgres.upserts import upsert

# Longer than the slowest upload takes to arrive.
KEPT_FOR = timedelta(days=7)

deletions = sa.Table(
    "athlete_deletions",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column(
        "deleted_at",
        sa.DateTime(timezone=True),
        nullable=False,
        server_default=sa.func.clock_timestamp(),
    ),
)
_c = deletions.c
# By age, since the database's clock need not agree with this machine's.
_RECENT = sa.select(_c.digest).where(
    _c.digest == sa.bindparam("digest"),
    sa.func.clock_timestamp() - _c.deleted_at < sa.bindparam("age", type_=sa.Interval),
)


@dataclass
class _Work:
    began_s: float = field(default_factory=time.monotonic)
    checked: set[tuple[object, str]] = field(default_factory=set)


_work: ContextVar[_Work | None] = ContextVar("work", default=None)


@contextmanager
def guarded(on: bool = True) -> Iterator[None]:
    """Within this, storing a row of an athlete who has been deleted meanwhile is a Conflict."""
    earlier = _work.set(_Work() if on else None)
    try:
        yield
    finally:
        _work.reset(earlier)


def note(tx: Tx, athlete: str) -> None:
    tx.execute(upsert(deletions, "digest"), {"digest": _digest(athlete)})


def happened_since(tx: Tx, athlete: str, moment: datetime) -> bool:
    found = sa.select(_c.digest).where(_c.digest == _digest(athlete), _c.deleted_at >= moment)
    return tx.scalar(found) is not None


def shut_out(db: Database, athlete: str) -> None:
    """From now on, work that has already begun stores no row of the athlete's."""
    with db.begin() as tx:
        tx.execute(deletions.delete().where(_c.deleted_at < sa.func.now() - KEPT_FOR))
    with db.begin() as tx:
        hold_off(tx, athlete)
        note(tx, athlete)


def hold_off(tx: Tx, athlete: str) -> None:
    """Wait for the transactions that are storing the athlete's rows, and keep others waiting."""
    locks.lock(tx, f"deletion:{athlete}")


@sa.event.listens_for(sa.Engine, "before_cursor_execute", named=True)
def _check_insert(conn: Tx, context: Any, **_: Any) -> None:
    if (work := _work.get()) is None or context is None or not context.isinsert:
        return
    for athlete in sorted({row.get("athlete") for row in context.compiled_parameters} - {None}):
        if (key := (conn.get_transaction(), athlete)) not in work.checked:
            locks.lock(conn, f"deletion:{athlete}", shared=True)
            age = timedelta(seconds=time.monotonic() - work.began_s)
            if conn.scalar(_RECENT, {"digest": _digest(athlete), "age": age}):
                raise Conflict("The athlete was deleted meanwhile.", "athlete_deleted")
            work.checked.add(key)


def _digest(athlete: str) -> str:
    return hashlib.sha256(athlete.encode()).hexdigest()
