"""The heat map: a trace of each activity, and sums of the traces by block, sport and period.

An upload only adds its traces, and a deletion only withdraws them, so that neither waits for
anybody. A worker folds those changes into the sums. Until it has, readers apply them themselves.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal, NamedTuple, NewType

import numpy as np
import sqlalchemy as sa
import zstandard
from sqlalchemy.dialects.postgresql import ARRAY

from trodden.domain.arrays import Ints
from trodden.domain.heat import Cells
from trodden.store.postgres import locks, records
from trodden.store.postgres.database import (
    Tx,
    among,
    driver,
    equal_where_given,
    id_column,
    metadata,
)

# A transaction that alone may change the sums. This lock is taken after any other.
HeatTx = NewType("HeatTx", Tx)
# In place of an athlete, or of a sport.
ALL = ""
# `activities` counts an athlete's own, or everybody's public ones. `public` counts an athlete's
# public ones, from which `athletes` follows: how many have been in each cell in public.
Layer = Literal["activities", "public", "athletes"]

traces = sa.Table(
    "heat_traces",
    metadata,
    id_column(),
    # Null once it is withdrawn. It then stays only until it has been taken out of the sums.
    sa.Column("activity_id", sa.ForeignKey("activities.id", ondelete="SET NULL"), index=True),
    sa.Column("athlete", sa.Text, nullable=False, index=True),
    # A public activity has a second trace, for the crowd's map, without its athlete's zones.
    sa.Column("public", sa.Boolean, nullable=False),
    sa.Column("sport", sa.Text, nullable=False),
    sa.Column("day", sa.Date),
    sa.Column("first_cell", sa.BigInteger, nullable=False),
    sa.Column("last_cell", sa.BigInteger, nullable=False),
    sa.Column("cells", sa.LargeBinary, nullable=False),
    sa.Column("folded", sa.Boolean, nullable=False, server_default="false"),
)
sums = sa.Table(
    "heat_sums",
    metadata,
    sa.Column("athlete", sa.Text, primary_key=True),
    sa.Column("block", sa.Integer, primary_key=True),
    sa.Column("layer", sa.Text, primary_key=True),
    sa.Column("period", sa.Integer, primary_key=True),
    sa.Column("sport", sa.Text, primary_key=True),
    sa.Column("cells", sa.LargeBinary, nullable=False),
)
_t, _s = traces.c, sums.c
_WAITING = ~_t.folded | _t.activity_id.is_(None)
sa.Index("heat_traces_waiting_idx", _t.id, postgresql_where=_WAITING)
_CHANGES = sa.select(*(c for c in _t if c is not _t.first_cell and c is not _t.last_cell))
_CHANGES = _CHANGES.where(_WAITING)


class Key(NamedTuple):
    athlete: str
    block: int
    layer: Layer
    period: int
    sport: str


@dataclass(frozen=True)
class Change:
    """A trace that the sums do not yet reflect."""

    id: int
    activity_id: int | None
    athlete: str
    public: bool
    sport: str
    day: date | None
    cells: bytes
    folded: bool

    @property
    def sign(self) -> int:
        return (self.activity_id is not None) - self.folded

    def finest(self) -> Ints:
        return np.cumsum(_unpacked(self.cells, "<i8"))


def _packed(values: Ints, kind: str) -> bytes:
    """Small numbers compress well once their first bytes lie together, and then their second."""
    planes = values.astype(kind).view(np.uint8).reshape(len(values), -1).T
    return zstandard.compress(planes.tobytes(), 1)


def _unpacked(value: bytes, kind: str) -> Ints:
    planes = np.frombuffer(zstandard.decompress(value), np.uint8)
    rows = planes.reshape(np.dtype(kind).itemsize, -1).T
    return np.ascontiguousarray(rows).view(kind).ravel().astype(np.int64)


def _encoded(cells: Cells) -> bytes:
    values = np.concatenate(cells)
    values[1 : len(cells.numbers)] -= cells.numbers[:-1]
    return _packed(values, "<i4")


def _decoded(value: bytes) -> Cells:
    steps, counts = _unpacked(value, "<i4").reshape(2, -1)
    return Cells(np.cumsum(steps), counts)


def trace_columns(finest: Ints) -> dict[str, Any]:
    packed = _packed(np.diff(finest, prepend=0), "<i8")
    return {"first_cell": int(finest[0]), "last_cell": int(finest[-1]), "cells": packed}


def add(tx: Tx, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        tx.execute(traces.insert(), rows)


def replace(tx: Tx, activity_ids: Sequence[int], rows: Sequence[Mapping[str, Any]]) -> None:
    """Make these the activities' traces. Those that are as before stay as they are."""
    compared = (_t.activity_id, _t.public, _t.sport, _t.day, _t.cells)
    stored = tx.execute(sa.select(_t.id, *compared).where(among(_t.activity_id, activity_ids)))
    old = {tuple(values): trace_id for trace_id, *values in stored}
    new = {tuple(row[c.name] for c in compared): row for row in rows}
    if gone := [old[key] for key in old.keys() - new.keys()]:
        tx.execute(traces.update().where(among(_t.id, gone)).values(activity_id=None))
    add(tx, [row for key, row in new.items() if key not in old])


def changes_within(tx: Tx, span: tuple[int, int], athlete: str | None) -> list[Change]:
    """To an athlete's own map, or with None to the crowd's, that may touch these finest cells."""
    whose = equal_where_given(traces, athlete=athlete, public=athlete is None)
    query = _CHANGES.where(*whose, _t.last_cell >= span[0], _t.first_cell < span[1])
    return records.fetch(tx, Change, query)


def has_changes(tx: Tx) -> bool:
    return tx.execute(sa.select(sa.exists().where(_WAITING))).scalar_one()


def lock(tx: Tx) -> HeatTx:
    locks.lock(tx, "heat")
    return HeatTx(tx)


def take_changes(tx: HeatTx, most: int, withdrawn_of: str | None = None) -> list[Change]:
    """Mark them as folded, or delete them if withdrawn. It skips locked rows, so it never waits."""
    query = _CHANGES.order_by(_t.id).limit(most).with_for_update(skip_locked=True)
    if withdrawn_of is not None:
        query = query.where(_t.athlete == withdrawn_of, _t.activity_id.is_(None))
    if found := records.fetch(tx, Change, query):
        taken = among(_t.id, [each.id for each in found])
        tx.execute(traces.delete().where(taken, _t.activity_id.is_(None)))
        tx.execute(traces.update().where(taken).values(folded=True))
    return found


def _by_column(keys: Collection[Key]) -> dict[str, list[Any]]:
    columns = zip(Key._fields, zip(*keys, strict=True), strict=True)
    return {f"each_{name}": list(values) for name, values in columns}


_ARRAYS = (sa.bindparam(f"each_{c.name}", type_=ARRAY(c.type)) for c in sums.primary_key)
_KEYS = sa.func.unnest(*_ARRAYS).table_valued(*Key._fields).render_derived()
_IS_GIVEN = sa.and_(*(c == _KEYS.c[c.name] for c in sums.primary_key))
# OFFSET 0 keeps it a look-up by key, whatever the planner believes about the table.
_FOUND = sums.select().where(_IS_GIVEN).correlate(_KEYS).offset(0).lateral()
_LOAD = sa.select(_FOUND).join_from(_KEYS, _FOUND, sa.true())
# Sent as binary. SQLAlchemy would send the arrays as text, which takes 0.1 ms for each sum.
_SAVE = """
    INSERT INTO heat_sums (athlete, block, layer, period, sport, cells)
    SELECT * FROM unnest(%b::text[], %b::int[], %b::text[], %b::int[], %b::text[], %b::bytea[])
    ON CONFLICT (athlete, block, layer, period, sport) DO UPDATE SET cells = excluded.cells
"""


def load(tx: Tx, keys: Collection[Key]) -> dict[Key, Cells]:
    """Those that exist."""
    rows = tx.execute(_LOAD, _by_column(keys)) if keys else ()
    return {Key(*key): _decoded(cells) for *key, cells in rows}


def of_periods(
    tx: Tx, athlete: str, block: int, periods: Sequence[int], sport: str | None
) -> list[Cells]:
    which = equal_where_given(sums, athlete=athlete, block=block, layer="activities", sport=sport)
    query = sa.select(_s.cells).where(*which, among(_s.period, periods))
    return [_decoded(each) for each in tx.scalars(query)]


def save(tx: HeatTx, new: Mapping[Key, Cells]) -> None:
    """A sum with no cells is deleted."""
    if empty := [key for key, cells in new.items() if not len(cells.numbers)]:
        tx.execute(sums.delete().where(_IS_GIVEN), _by_column(empty))
    if rows := [(*key, _encoded(cells)) for key, cells in new.items() if len(cells.numbers)]:
        driver(tx).execute(_SAVE, [list(column) for column in zip(*rows, strict=True)])
