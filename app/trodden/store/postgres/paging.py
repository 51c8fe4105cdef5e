"""Lists in pages, each of which starts after the last row of the one before."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import sqlalchemy as sa

from trodden.domain.errors import InvalidInput
from trodden.store.postgres import records
from trodden.store.postgres.database import Query, Tx

Item = TypeVar("Item")


@dataclass(frozen=True)
class Paging:
    limit: int = 100
    after: str | None = None


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: Sequence[Item]
    next: str | None = None


def paged(
    tx: Tx,
    kind: type[Item],
    query: Query,
    paging: Paging,
    *keys: sa.ColumnElement[Any],
    descending: bool = False,
) -> Page[Item]:
    """One page in the order of `keys`: integers or floats, never null, and unique together."""
    keyed = query.add_columns(*(key.label(f"key_{n}") for n, key in enumerate(keys)))
    if paging.after is not None:
        here, last = sa.tuple_(*keys), sa.tuple_(*_parse(paging.after, keys))
        keyed = keyed.where(here < last if descending else here > last)
    order = [key.desc() if descending else key for key in keys]
    rows = tx.execute(keyed.order_by(*order).limit(paging.limit + 1)).all()
    items = records.build(kind, query, rows[: paging.limit])
    if len(rows) <= paging.limit:
        return Page(items)
    return Page(items, "_".join(map(str, rows[-2][-len(keys) :])))


def _parse(cursor: str, keys: Sequence[sa.ColumnElement[Any]]) -> list[sa.BindParameter[Any]]:
    try:
        return [
            sa.literal(key.type.python_type(text), key.type)
            for text, key in zip(cursor.split("_"), keys, strict=True)
        ]
    except ValueError:
        raise InvalidInput("`after` is not the `next` of this list.", "invalid_cursor") from None
