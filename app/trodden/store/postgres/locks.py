"""PostgreSQL's advisory locks. Each is held until its transaction ends.

A function that needs a lock takes the type that only the locking function returns. Locks are taken
in this order: athletes by name, activities' rows, regions, segments' rows, the job's own row.
"""

from collections.abc import Iterable
from typing import NewType

import sqlalchemy as sa

from trodden.store.postgres.database import Tx

# A transaction that has locked the athletes whose data it changes.
AthleteTx = NewType("AthleteTx", Tx)
# A transaction that alone may name, switch or delete networks. No upload waits for it.
NetworksTx = NewType("NetworksTx", Tx)

_EXCLUSIVE = sa.text("SELECT pg_advisory_xact_lock(hashtextextended(:name, 0))")
_SHARED = sa.text("SELECT pg_advisory_xact_lock_shared(hashtextextended(:name, 0))")
_IF_FREE = sa.text("""
    SELECT name FROM unnest(CAST(:names AS text[])) AS name
    WHERE pg_try_advisory_xact_lock(hashtextextended('athlete:' || name, 0))
""")


def lock(tx: Tx, name: str, *, shared: bool = False) -> None:
    tx.execute(_SHARED if shared else _EXCLUSIVE, {"name": name})


def lock_athletes(tx: Tx, athletes: Iterable[str]) -> AthleteTx:
    """Let one transaction at a time change each athlete's activities, and what derives from them.

    While it waits for one athlete it holds up those before, so lock one at a time where you can.
    """
    for athlete in sorted(set(athletes)):
        lock(tx, f"athlete:{athlete}")
    return AthleteTx(tx)


def lock_idle_athletes(tx: Tx, athletes: Iterable[str]) -> tuple[AthleteTx, set[str]]:
    """Without waiting. It gives those whom nobody else had locked."""
    return AthleteTx(tx), set(tx.scalars(_IF_FREE, {"names": list(athletes)}))


def lock_networks(tx: Tx) -> NetworksTx:
    lock(tx, "networks")
    return NetworksTx(tx)
