"""A statement that adds rows, or overwrites those that have the same key."""

from functools import cache

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert


@cache
def upsert(table: sa.Table, *key: str) -> sa.Executable:
    """A row that is overwritten keeps its id. Building this takes longer than running it."""
    query = insert(table)
    changes = {column.name: column for column in query.excluded if column.name not in ("id", *key)}
    return query.on_conflict_do_update(index_elements=key, set_=changes)
