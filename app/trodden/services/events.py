"""Reading the feed of changes."""

from collections.abc import Sequence

from trodden.store import events
from trodden.store.postgres.database import Database, Row


def after(db: Database, position: int, limit: int) -> Sequence[Row]:
    with db.begin() as tx:
        events.number(tx)
        return events.after(tx, position, limit)
