"""How a feature follows activities, without the code that stores them knowing the feature.

`registry.py` lists each hook's listeners, in the order in which they run.
"""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from trodden.domain.activities import Activity
from trodden.store.jobs import Job
from trodden.store.postgres.database import Tx
from trodden.store.postgres.locks import AthleteTx

Transaction = TypeVar("Transaction", bound=Tx)
Subject = TypeVar("Subject")


class Hook(Generic[Transaction, Subject]):
    """Listeners run in the transaction of the change. One with long work to do queues a job."""

    def __init__(self) -> None:
        self.listeners: Sequence[Callable[[Transaction, Subject], None]] = ()

    def fire(self, tx: Transaction, subject: Subject) -> None:
        if not self.listeners:
            raise RuntimeError("Call `registry.connect_listeners` when the process starts.")
        for listener in self.listeners:
            listener(tx, subject)


activities_added: Hook[AthleteTx, Sequence[Activity]] = Hook()
# Their sport or crop changed. `activities_changed` follows.
tracks_changed: Hook[AthleteTx, Sequence[int]] = Hook()
# Their sport, visibility, vehicle or crop changed.
activities_changed: Hook[AthleteTx, Sequence[Activity]] = Hook()
# Fired first, with their ids. Rows that belong to an activity go with it, and need no listener.
activities_leaving: Hook[AthleteTx, Sequence[int]] = Hook()
# The athlete of this name is getting a new privacy zone.
zone_adding: Hook[AthleteTx, str] = Hook()
# A job failed or was cancelled, so what was kept for it can go.
job_given_up: Hook[Tx, Job] = Hook()
