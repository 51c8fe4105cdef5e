"""Reading the feed of changes."""

from collections.abc import Sequence

from trodden.store import events
from trodden.store.events import Event
from trodden.store.postgres.database import Database


def after(db: Database, position: int, limit: int) -> Sequence[Event]:
    with db.begin() as tx:
        events.number(tx)
        return events.after(tx, position, limit)
