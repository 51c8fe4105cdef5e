"""Query results as typed records.

A record is a dataclass with one field for each column that its query selects, in any order.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from functools import cache
from operator import itemgetter
from typing import Any, TypeVar

import sqlalchemy as sa

from trodden.domain.errors import NotFound
from trodden.store.postgres.database import Query, Tx

Record = TypeVar("Record")
Statement = Query | sa.TextualSelect | sa.Insert | sa.Update | sa.Delete
Parameters = Mapping[str, Any] | None


def fetch(
    tx: Tx, kind: type[Record], query: Statement, parameters: Parameters = None
) -> list[Record]:
    return build(kind, query, tx.execute(query, parameters).all())


def first(
    tx: Tx, kind: type[Record], query: Statement, parameters: Parameters = None
) -> Record | None:
    return next(iter(fetch(tx, kind, query, parameters)), None)


def only(tx: Tx, kind: type[Record], query: Statement, parameters: Parameters = None) -> Record:
    """For a statement that always gives one row, such as an insert."""
    (record,) = fetch(tx, kind, query, parameters)
    return record


def get(tx: Tx, kind: type[Record], query: Statement, what: str, **parameters: Any) -> Record:
    """Raises NotFound if there is none. `what` is such as "segment 7"."""
    if (record := first(tx, kind, query, parameters)) is None:
        raise NotFound(f"There is no {what}.")
    return record


def build(kind: type[Record], query: Statement, rows: Iterable[Sequence[Any]]) -> list[Record]:
    """From rows that start with the query's columns."""
    in_order = _field_order(kind, *query.exported_columns.keys())  # type: ignore[arg-type]
    return [kind(*in_order(row)) for row in rows]


@cache
def _field_order(kind: Any, *columns: str) -> Callable[[Sequence[Any]], Sequence[Any]]:
    names = [field.name for field in fields(kind)]
    if sorted(names) != sorted(columns):
        raise TypeError(f"{kind.__name__} has the fields {names}, but its query has {columns}.")
    return itemgetter(*map(columns.index, names)) if len(names) > 1 else itemgetter(slice(1))


def never_null(column: sa.ColumnElement[Any]) -> sa.Label[Any]:
    """A nullable column, in a query that chooses only rows in which it has a value."""
    return sa.type_coerce(column, column.type).label(column.name)
