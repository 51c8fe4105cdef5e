"""A worker: takes jobs from procrastinate's queues until it is told to stop.

It is two processes, so that a long job never holds the interpreter that a short one needs.
"""

import asyncio
import logging
import math
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import Any

import procrastinate
import psycopg
from procrastinate.middleware import AsyncCallNext
from procrastinate.worker import Worker

from trodden.services import jobs, registry, retention
from trodden.store.jobs import Priority
from trodden.store.postgres.database import (
    OUTAGES,
    SESSION_SETTINGS,
    Database,
    connect,
    connection_string,
)
from trodden.worker import upkeep

# How many jobs of each queue run at once, in each of the two processes.
FOREGROUND = {Priority.AWAITED: 3}
BACKGROUND = {Priority.FOLLOW_UP: 2, Priority.BULK: 3}
BACKGROUND_NICENESS = 5
POLL_EVERY_S = 1.0
HEARTBEAT_EVERY_S = 1.5
# This can be short, because a job that is wrongly taken for stalled is not run a second time.
STALLED_AFTER_S = 4.0
# How long the foreground may outlive a background that was killed.
ORPHANED_S = 10
PRUNE_AT = "*/10 * * * *"
QUEUE_OUTAGES = (procrastinate.exceptions.ConnectorException, *OUTAGES)

log = logging.getLogger(__name__)


def work(database_url: str) -> None:
    """Returns on SIGTERM, or once either process has died."""
    registry.connect_listeners()
    # A fork shares all that is loaded. There is no connection or event loop yet.
    foreground = multiprocessing.get_context("fork").Process(
        target=_work_in_foreground, args=[database_url]
    )
    foreground.start()
    os.nice(BACKGROUND_NICENESS)
    asyncio.run(_work(database_url, BACKGROUND, foreground, foreground.terminate))
    foreground.join()


def _work_in_foreground(database_url: str) -> None:
    background = multiprocessing.parent_process()
    assert background is not None
    asyncio.run(_work(database_url, FOREGROUND, background, lambda: signal.alarm(ORPHANED_S)))


async def _work(
    database_url: str,
    slots: Mapping[Priority, int],
    other: BaseProcess,
    on_stop: Callable[[], object],
) -> None:
    db, loop = connect(database_url), asyncio.get_running_loop()
    leaving, stopped = threading.Event(), asyncio.Event()
    loop.set_exception_handler(_unless_an_outage)
    # One thread for each job, and one for looking up the database's address.
    loop.set_default_executor(ThreadPoolExecutor(sum(slots.values()) + 1))
    loop.add_signal_handler(signal.SIGTERM, stopped.set)
    loop.add_reader(other.sentinel, stopped.set)
    if slots is BACKGROUND:
        upkeep.start(db, leaving)
    serving = asyncio.create_task(_serve(db, database_url, slots, leaving))
    serving.add_done_callback(lambda _: stopped.set())
    await stopped.wait()
    loop.remove_reader(other.sentinel)
    on_stop()
    leaving.set()
    serving.cancel()
    with suppress(asyncio.CancelledError):
        await serving
    db.dispose()


def _unless_an_outage(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Procrastinate leaves behind the tasks that fail when the database goes."""
    if not isinstance(context.get("exception"), QUEUE_OUTAGES):
        loop.default_exception_handler(context)


async def _serve(
    db: Database, database_url: str, slots: Mapping[Priority, int], leaving: threading.Event
) -> None:
    while not leaving.is_set():
        with suppress(*QUEUE_OUTAGES):
            async with (
                _app(db, database_url, leaving).open_async() as app,
                asyncio.TaskGroup() as tasks,
            ):
                # A worker for each slot. One with several would not look at its queue again
                # when a job ends, though that frees the athlete's next.
                for priority, count in slots.items():
                    for _ in range(count):
                        tasks.create_task(_take_jobs(app, priority, leaving))
                if slots is FOREGROUND:
                    tasks.create_task(_retry_stalled_jobs(app, leaving))
        await _pause_after_outage(leaving)


async def _pause_after_outage(leaving: threading.Event) -> None:
    if not leaving.is_set():
        await asyncio.sleep(POLL_EVERY_S)


def _app(db: Database, database_url: str, leaving: threading.Event) -> procrastinate.App:
    app = procrastinate.App(
        connector=procrastinate.PsycopgConnector(
            conninfo=connection_string(database_url),
            configure=_configure,
            min_size=1,
            max_size=3,
            timeout=5,
        )
    )

    def run_job(context: procrastinate.JobContext, job_id: int) -> None:
        slice_s = jobs.TIME_SLICES_S.get(Priority[context.job.queue], math.inf)
        jobs.attempt(db, registry.JOBS[context.job.task_name], job_id, leaving, slice_s)

    # A job's own faults end it as failed. What is raised here is worth another attempt.
    for name in registry.JOBS:
        app.task(name=name, pass_context=True, retry=procrastinate.RetryStrategy(wait=1))(run_job)

    @app.periodic(cron=PRUNE_AT)
    @app.task(name="prune", queue=Priority.BULK.name, lock="prune")
    def prune(timestamp: int) -> None:
        try:
            retention.prune(db, leaving)
        except Exception:
            log.exception("Pruning failed, and is tried again later")

    return app


async def _configure(connection: psycopg.AsyncConnection[Any]) -> None:
    """Each step of the queue is one statement, and need not wait for the disk.

    A crash that forgets one brings an entry back, whose job then says that nothing is left to do.
    """
    await connection.set_autocommit(True)
    await connection.execute(f"{SESSION_SETTINGS}; SET synchronous_commit = off")


async def _take_jobs(app: procrastinate.App, priority: Priority, leaving: threading.Event) -> None:
    """One job at a time. Procrastinate's worker stops when the database goes, and is restarted."""
    while not leaving.is_set():
        with suppress(*QUEUE_OUTAGES):
            await app.run_worker_async(
                queues=[priority.name],
                delete_jobs="always",
                install_signal_handlers=False,
                fetch_job_polling_interval=POLL_EVERY_S,
                update_heartbeat_interval=HEARTBEAT_EVERY_S,
                worker_middleware=[_stop_unless_acknowledged],
            )
        await _pause_after_outage(leaving)


async def _stop_unless_acknowledged(
    run_job: AsyncCallNext, _: procrastinate.JobContext, worker: Worker
) -> Any:
    """An entry whose end could not be written stays taken for as long as its worker lives."""

    def check(task: asyncio.Task[Any]) -> None:
        if not task.cancelled() and task.exception():
            worker.stop()  # type: ignore[no-untyped-call]

    if task := asyncio.current_task():
        task.add_done_callback(check)
    return await run_job()


async def _retry_stalled_jobs(app: procrastinate.App, leaving: threading.Event) -> None:
    """Those whose worker, on any machine, has stopped sending heartbeats."""
    manager = app.job_manager
    while not leaving.is_set():
        await asyncio.sleep(POLL_EVERY_S)
        try:
            for job in await manager.get_stalled_jobs(seconds_since_heartbeat=STALLED_AFTER_S):
                # Another worker may have been first.
                with suppress(procrastinate.exceptions.ConnectorException):
                    await manager.retry_job(job)
        except QUEUE_OUTAGES:
            log.warning("The worker lost the database; trying again")
