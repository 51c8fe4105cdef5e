"""Deletes ended jobs, events and expired tokens once they are old enough."""

import threading
from datetime import timedelta

from trodden.settings import Settings
from trodden.store import events, jobs, retention, tokens
from trodden.store.postgres.database import Database

# Deleting an import's job updates each of its activities, which stay locked until the commit.
JOBS_AT_ONCE = 100
EVENTS_AT_ONCE = 10_000
# For this long, its holder is told that a token has expired rather than that it is unknown.
KEEP_EXPIRED_TOKENS_DAYS = 7


def prune(db: Database, leaving: threading.Event) -> None:
    settings = Settings.read()
    for delete, days, at_once in (
        (jobs.prune, settings.keep_jobs_days, JOBS_AT_ONCE),
        (events.prune, settings.keep_events_days, EVENTS_AT_ONCE),
        (tokens.prune, KEEP_EXPIRED_TOKENS_DAYS, EVENTS_AT_ONCE),
    ):
        age = timedelta(days=days)
        while not leaving.is_set():
            with db.begin() as tx:
                if retention.was_upgraded_within(tx, age) or delete(tx, age, at_once) < at_once:
                    break
