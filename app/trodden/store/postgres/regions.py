"""Where activities are being written, so that a new line or network misses none of them.

A writer marks the regions of its tracks with shared advisory locks, and only then looks for the
lines and networks there. So once a new line is committed, every writer either sees it or is among
the `writers` of that moment. The line's job waits for those to end, as CREATE INDEX CONCURRENTLY
does, and then finds their activities. Nobody ever queues for one of these locks exclusively, so no
writer waits behind another.
"""

import math
from collections.abc import Iterable
from itertools import product

import sqlalchemy as sa

from trodden.domain.activities import Activity
from trodden.domain.arrays import Floats
from trodden.kernels.geo import degrees
from trodden.store.postgres.database import Tx

# The first of a lock's two keys. Jobs have 1.
LOCK_CLASS = 2
# A region is a square of one degree, with those at multiples of this many degrees from it. That
# bounds the locks of a flight round the world. It divides 360, so the antimeridian is no edge.
PERIOD_DEGREES = 12
# More than any search reaches beyond a track.
MARGIN_M = 1000.0

Regions = frozenset[int]
EVERYWHERE: Regions = frozenset(range(PERIOD_DEGREES**2))

_EACH = "FROM unnest(CAST(:regions AS int[])) AS region"
_MARK = sa.text(f"SELECT count(pg_advisory_xact_lock_shared({LOCK_CLASS}, region)) {_EACH}")
_CLOSE = sa.text(f"SELECT bool_and(pg_try_advisory_xact_lock({LOCK_CLASS}, region)) {_EACH}")
_WRITERS = sa.text(f"""
    SELECT virtualtransaction FROM pg_locks
    WHERE locktype = 'advisory' AND granted AND objsubid = 2
    AND classid = {LOCK_CLASS} AND objid = ANY(CAST(:regions AS oid[]))
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
""")


def around(lines: Iterable[Floats]) -> Regions:
    """The regions that the bounding boxes of these lon/lat lines meet."""
    found: set[int] = set()
    for line in lines:
        margin = degrees(MARGIN_M, line)
        columns, rows = (_cells(axis.min() - margin, axis.max() + margin) for axis in line.T[:2])
        found.update(column * PERIOD_DEGREES + row for column, row in product(columns, rows))
    return frozenset(found)


def of_activities(these: Iterable[Activity]) -> Regions:
    return around(each.track.lon_lat for each in these if each.track.lon_lat is not None)


def _cells(low: float, high: float) -> set[int]:
    return {cell % PERIOD_DEGREES for cell in range(math.floor(low), math.floor(high) + 1)}


def mark(tx: Tx, regions: Regions) -> None:
    if regions:
        tx.execute(_MARK, {"regions": sorted(regions)})


def mark_new(tx: Tx, added: Iterable[Activity]) -> None:
    mark(tx, of_activities(added))


def writers(tx: Tx, regions: Regions) -> set[str]:
    """The transactions that have marked any of these regions, and have not ended."""
    return set(tx.scalars(_WRITERS, {"regions": sorted(regions)}))


def close_if_idle(tx: Tx, regions: Regions) -> bool:
    """True if nobody is writing there. Writers then wait for this transaction, so end it soon."""
    return bool(tx.scalar(_CLOSE, {"regions": sorted(regions)}))
