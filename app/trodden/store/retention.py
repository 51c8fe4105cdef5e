"""What pruning has to remember, in a table of at most one row."""

from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from trodden.store.postgres.database import Tx, metadata

retention = sa.Table(
    "retention",
    metadata,
    sa.Column("id", sa.Boolean, primary_key=True),
    # When a database of a version that kept everything was upgraded. What it held ages from then.
    sa.Column("upgraded_at", sa.DateTime(timezone=True)),
    # A reader of the feed whose cursor is below this has missed events.
    sa.Column("oldest_cursor", sa.BigInteger, nullable=False, server_default="0"),
)
_c = retention.c


def was_upgraded_within(tx: Tx, age: timedelta) -> bool:
    return bool(tx.scalar(sa.select(_c.upgraded_at > sa.func.now() - age)))


def oldest_cursor(tx: Tx) -> int:
    return tx.scalar(sa.select(_c.oldest_cursor)) or 0


def set_oldest_cursor(tx: Tx, position: int) -> None:
    query = insert(retention).values(id=True, oldest_cursor=position)
    tx.execute(
        query.on_conflict_do_update(index_elements=[_c.id], set_={_c.oldest_cursor: position})
    )
