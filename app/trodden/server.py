"""Runs the database, the API's processes and the job workers, started and stopped as one."""

import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import psycopg
import sqlalchemy as sa

from trodden.domain.errors import Unavailable
from trodden.logs import start_logging
from trodden.settings import Settings
from trodden.store.postgres.database import Database, connect, database_url
from trodden.store.postgres.migrate import migrate
from trodden.store.scratch import scratch_folder

# Requests and a job's current step get this long to end. A job that is cut off resumes.
GRACE_S = 10
RESTART_PAUSE_S = 1.0
MAX_HEAD_BYTES = 2 << 20
# A small request waits this long for the interpreter at each of its steps, behind each heavy one.
SWITCH_INTERVAL_S = 0.001
# At the usual 700, the collector walks the points of a long line again and again as they are read.
COLLECT_AFTER_OBJECTS = 100_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Opened:
    url: str
    db: Database


def read_settings() -> Settings:
    settings = Settings.read()
    start_logging(settings)
    return settings


def _interrupt_once() -> None:
    """More signals pass for a while: they would cut the stop short and leave processes behind."""
    deaf_until = 0.0

    def interrupt(*_: object) -> None:
        nonlocal deaf_until
        if time.monotonic() > deaf_until:
            deaf_until = time.monotonic() + 2 * GRACE_S
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, interrupt)


@contextmanager
def opened_database(settings: Settings) -> Iterator[Opened]:
    """The database, running. Any signal to stop then unwinds like SIGINT, so it stops cleanly."""
    _interrupt_once()
    with database_url(settings) as url:
        db = connect(url)
        try:
            yield Opened(url, db)
        except (sa.exc.DBAPIError, psycopg.Error) as error:
            raise Unavailable(f"The database failed: {getattr(error, 'orig', error)}") from error
        finally:
            db.dispose()


@contextmanager
def prepared_database(settings: Settings) -> Iterator[Opened]:
    with opened_database(settings) as database:
        migrate(database.db)
        yield database


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise Unavailable(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def sign_in_link(address: str, token: str, view: str = "/") -> str:
    # A browser sends nothing after the # to any server, so no log sees the token.
    return f"{address}/admin/#{view}?token={token}"


@contextmanager
def running(
    settings: Settings,
    url: str,
    listener: socket.socket | None,
    *,
    api_processes: int = 1,
    job_workers: int = 1,
) -> Iterator[None]:
    """Keep the processes running meanwhile. Any that dies is started again."""
    stopped, stop = multiprocessing.Pipe(duplex=False)
    # Its first start would unblock the signals of the thread that happens to need it.
    resource_tracker.ensure_running()
    with (
        scratch_folder() as counters,
        ThreadPoolExecutor(api_processes + job_workers) as supervisors,
        stop,
    ):
        for _ in range(api_processes if listener else 0):
            supervisors.submit(_supervise, stopped, _serve_api, settings, url, listener, counters)
        for _ in range(job_workers):
            supervisors.submit(_supervise, stopped, _work, settings, url)
        yield


def wait_for_signal() -> None:
    try:
        threading.Event().wait()
    except KeyboardInterrupt:
        log.info("Stopping")


def _supervise(stopped: Connection, target: Callable[..., None], *args: Any) -> None:
    # Children inherit this, so a Ctrl-C while they load is for the parent alone.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    while True:
        process = multiprocessing.get_context("spawn").Process(target=_child, args=(target, *args))
        try:
            process.start()
        except OSError as error:
            log.error("A process could not be started: %s", error)
        else:
            wait([process.sentinel, stopped])
            _end(process)
        if stopped.poll(RESTART_PAUSE_S):
            return
        log.warning("A process ended with status %s; starting another", process.exitcode)


def _end(process: BaseProcess) -> None:
    process.terminate()
    process.join(GRACE_S + 1)
    process.kill()
    process.join()


def _child(target: Callable[..., None], settings: Settings, *args: Any) -> None:
    # A terminal's signals go to the parent alone, which stops its children before the database.
    os.setpgid(0, 0)
    start_logging(settings)
    gc.set_threshold(COLLECT_AFTER_OBJECTS)

    def die_with(parent: BaseProcess) -> None:
        wait([parent.sentinel])
        os._exit(1)

    threading.Thread(target=die_with, args=[multiprocessing.parent_process()], daemon=True).start()
    target(settings, *args)


def _serve_api(settings: Settings, url: str, listener: socket.socket, counters: Path) -> None:
    # Prometheus's client reads this as it is imported, and then shares its counts through files.
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(counters)
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    import uvicorn

    from trodden.main import create_app

    app = create_app(url, settings.admin_token.get_secret_value() if settings.admin_token else None)
    config = uvicorn.Config(
        app,
        # httptools takes no URL over 64 kB, and OSRM's clients put whole tracks in theirs.
        http="h11",
        h11_max_incomplete_event_size=MAX_HEAD_BYTES,
        ws="none",
        log_config=None,
        access_log=False,  # the middleware writes one without URLs
        timeout_graceful_shutdown=GRACE_S,
    )
    # Or each full collection would walk all that is loaded, for a tenth of a second.
    gc.freeze()
    uvicorn.Server(config).run([listener])


def _work(_: Settings, url: str) -> None:
    from trodden.worker.runner import work

    gc.freeze()
    work(url)
