"""How a feature follows activities, without the code that stores them knowing the feature."""

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from functools import cache
from typing import Generic, TypeVar

import trodden.services
import trodden.store
from trodden.domain.activities import Activity
from trodden.store.jobs import Job
from trodden.store.postgres.database import Tx

Subject = TypeVar("Subject")


@cache
def load_features() -> None:
    """Import every service and table, so that all listeners, jobs and foreign keys are known."""
    for package in (trodden.store, trodden.services):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)


class Hook(Generic[Subject]):
    """Listeners run in the transaction of the change. One with long work to do queues a job."""

    def __init__(self) -> None:
        self._listeners: list[Callable[[Tx, Subject], None]] = []

    def listen(self, listener: Callable[[Tx, Subject], None]) -> Callable[[Tx, Subject], None]:
        self._listeners.append(listener)
        # By name, so that every process takes its locks in the same order.
        self._listeners.sort(key=lambda each: each.__module__)
        return listener

    def fire(self, tx: Tx, subject: Subject) -> None:
        load_features()
        for listener in self._listeners:
            listener(tx, subject)


# The athletes concerned are locked during each of these.
activities_added: Hook[Sequence[Activity]] = Hook()
# Their sport, visibility, vehicle or crop changed.
activities_changed: Hook[Sequence[Activity]] = Hook()
# Fired first, with their ids. Rows that belong to an activity go with it, and need no listener.
activities_leaving: Hook[Sequence[int]] = Hook()
# A job failed or was cancelled, so what was kept for it can go.
job_given_up: Hook[Job] = Hook()
