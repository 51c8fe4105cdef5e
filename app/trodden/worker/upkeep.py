"""What a worker does all the time beside its jobs."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from trodden.services import heat
from trodden.services.modes import modes
from trodden.services.segments import leaderboards
from trodden.services.webhooks import delivery
from trodden.store.postgres.database import OUTAGES, Database

EVERY_S = 0.5
# Changes that are folded together share most of the work, and no reader waits for them.
FOLD_EVERY_S = 5.0
# Each round looks at every activity, and labels for at most `modes.PATIENCE_S`.
LEGS_EVERY_S = 300.0
# A receiver that hangs keeps one of these, and a connection to the database, until it times out.
SENDERS = 4

log = logging.getLogger(__name__)


def start(db: Database, leaving: threading.Event) -> None:
    """Each in a thread of its own, so that one's backlog holds up no other."""
    for loop in (
        lambda: _serve_webhooks(db, leaving),
        lambda: _repeat(leaving, heat.fold, db, leaving, every_s=FOLD_EVERY_S),
        lambda: _repeat(leaving, leaderboards.fold_counts, db, every_s=FOLD_EVERY_S),
        lambda: _repeat(leaving, modes.catch_up, db, leaving, every_s=LEGS_EVERY_S),
    ):
        threading.Thread(target=loop, daemon=True).start()


def _serve_webhooks(db: Database, leaving: threading.Event) -> None:
    turns: dict[int, Future[None]] = {}

    def hand_out_turns() -> None:
        for webhook_id in delivery.ids_with_news(db):
            if webhook_id not in turns or turns[webhook_id].done():
                turns[webhook_id] = senders.submit(_try, delivery.serve, db, webhook_id, leaving)

    with ThreadPoolExecutor(SENDERS) as senders:
        _repeat(leaving, hand_out_turns)


def _repeat(
    leaving: threading.Event, work: Callable[..., object], *args: Any, every_s: float = EVERY_S
) -> None:
    while not leaving.wait(every_s):
        _try(work, *args)


def _try(work: Callable[..., object], *args: Any) -> None:
    try:
        work(*args)
    except OUTAGES:
        pass  # The queue's own loop logs an outage.
    except Exception:
        log.exception("Upkeep failed, and is tried again")
