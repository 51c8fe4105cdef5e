"""Reading the feed of changes."""

from collections.abc import Sequence

from trodden.domain.errors import Gone
from trodden.store import events, retention
from trodden.store.events import Event
from trodden.store.postgres.database import Database


def after(db: Database, cursor: int | None, limit: int) -> tuple[Sequence[Event], int]:
    """The next events and the cursor after them. With no cursor, the oldest that are kept."""
    with db.begin() as tx:
        events.number(tx)
        oldest = retention.oldest_cursor(tx)
        if cursor is None:
            cursor = oldest
        elif cursor < oldest:
            raise Gone(
                f"Some events after {cursor} are no longer kept. Read the lists that you mirror"
                f" again, and go on with `after={oldest}`."
            )
        found = events.after(tx, cursor, limit)
    return found, found[-1].position if found else cursor
