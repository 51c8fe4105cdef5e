"""A worker process: takes jobs from the queue until it is told to stop."""

import asyncio
import logging
import signal
import threading
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import procrastinate
import psycopg

from trodden.services import jobs, registry
from trodden.store.jobs import TASK, Priority, unheld_entries
from trodden.store.postgres.database import OUTAGES, Database, connect, connection_string

RECOVER_EVERY_S = 1.0
POLL_EVERY_S = 1.0
# One lane takes any job. The other keeps short work from waiting behind an import or a batch.
LANES = (list(Priority), [Priority.AWAITED, Priority.FOLLOW_UP])
QUEUE_OUTAGES = (procrastinate.exceptions.ConnectorException, *OUTAGES)

log = logging.getLogger(__name__)


def work(database_url: str) -> None:
    registry.connect_listeners()
    asyncio.run(_work(database_url))


async def _work(database_url: str) -> None:
    db, loop = connect(database_url), asyncio.get_running_loop()
    loop.set_exception_handler(_unless_an_outage)
    serving = asyncio.create_task(_keep_serving(db, database_url))
    loop.add_signal_handler(signal.SIGTERM, serving.cancel)
    with suppress(asyncio.CancelledError):
        await serving
    db.dispose()


async def _keep_serving(db: Database, database_url: str) -> None:
    while True:
        with suppress(*QUEUE_OUTAGES):
            await _serve(db, database_url)
        # An outage on the way out takes the place of the cancellation.
        if (task := asyncio.current_task()) and task.cancelling():
            return
        log.warning("The worker lost the database; trying again")
        await asyncio.sleep(RECOVER_EVERY_S)


def _unless_an_outage(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Procrastinate leaves behind the tasks that fail when the database goes."""
    if not isinstance(context.get("exception"), QUEUE_OUTAGES):
        loop.default_exception_handler(context)


async def _configure(connection: psycopg.AsyncConnection[Any]) -> None:
    """Each step of the queue is one statement, and need not wait for the disk.

    A crash that forgets one brings an entry back, whose job then says that nothing is left to do.
    """
    await connection.set_autocommit(True)
    await connection.execute("SET synchronous_commit = off")


async def _serve(db: Database, database_url: str) -> None:
    """Run the lanes until one of them stops, as it does when the database goes."""
    leaving = threading.Event()
    connector = procrastinate.PsycopgConnector(
        conninfo=connection_string(database_url),
        configure=_configure,
        min_size=1,
        max_size=4,
        timeout=5,
    )
    queue = procrastinate.App(connector=connector)

    # A job's own faults end it as failed. What is raised here is worth another attempt.
    @queue.task(name=TASK, retry=procrastinate.RetryStrategy(wait=1))
    def run_job(job_id: int) -> None:
        jobs.attempt(db, registry.JOBS, job_id, leaving)

    async with queue.open_async():
        lanes = [
            queue.run_worker_async(
                queues=[priority.name for priority in lane],
                delete_jobs="always",
                install_signal_handlers=False,
                fetch_job_polling_interval=POLL_EVERY_S,
            )
            for lane in LANES
        ]
        tasks = [asyncio.create_task(each) for each in (*lanes, _recover(db, queue))]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            # A long job steps back too, or the other lane would stay down until it had ended.
            leaving.set()
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


async def _recover(db: Database, queue: procrastinate.App) -> None:
    """Put the jobs of dead workers back in the queue.

    Procrastinate's heartbeats would take half a minute, and may stall in a worker that lives.
    """

    def unheld() -> set[int]:
        with db.begin() as tx:
            return unheld_entries(tx)

    before: set[int] = set()
    while True:
        with suppress(*QUEUE_OUTAGES):
            now = await asyncio.to_thread(unheld)
            # A live worker holds its job within moments of taking it.
            for entry in now & before:
                await queue.job_manager.retry_job_by_id_async(entry, datetime.now(UTC))
            before = now - before
        await asyncio.sleep(RECOVER_EVERY_S)
