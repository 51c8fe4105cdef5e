"""The embedded PostgreSQL: one cluster in the data folder, shared by all processes that use it.

Three file locks, which the system frees when their holders die, keep order: `control` for starting
and stopping, `users` held shared by each user, and `alive`, inherited by every server process.
"""

import fcntl
import logging
import os
import pwd
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import quote

import psycopg

from trodden.domain.errors import Unavailable
from trodden.settings import Settings
from trodden.store.postgres.install import installed_binaries
from trodden.store.scratch import scratch_folder

# A socket's path holds 103 bytes on macOS and 107 on Linux, and its file's name takes 14.
MAX_SOCKET_FOLDER_BYTES = 88
# Recovery after a crash replays the log since the last checkpoint.
START_TIMEOUT_S = 300
WATCH_EVERY_S = 0.5
SERVER_OPTIONS = {
    "listen_addresses": "",
    "unix_socket_directories": ".",
    "shared_buffers": "256MB",
    "max_connections": "300",
    "random_page_cost": "1.1",
    # Filling a new file of the log with zeros holds up every commit, for some 40 ms.
    "wal_init_zero": "off",
    # Statements and the details of errors would put coordinates in the log.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}

log = logging.getLogger(__name__)


@contextmanager
def embedded_postgres(settings: Settings) -> Iterator[str]:
    """Yield the database's URL. The server is kept running, and its last user stops it."""
    binaries = settings.postgres_bin or installed_binaries(settings.cache_dir)
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as stack:
        folder = settings.data_dir.absolute()
        cluster = _Cluster(folder, binaries.absolute(), stack.enter_context(_short_path(folder)))
        users = stack.enter_context((folder / "users.lock").open("a"))
        fcntl.flock(users, fcntl.LOCK_SH)
        stack.callback(cluster.leave, users)
        cluster.ensure_running()
        stack.enter_context(_watched(cluster))
        yield cluster.url


@contextmanager
def _short_path(folder: Path) -> Iterator[Path]:
    # In a connection's `host`, a comma would start another host.
    if len(bytes(folder / "postgres")) <= MAX_SOCKET_FOLDER_BYTES and "," not in str(folder):
        yield folder
        return
    with scratch_folder(Path("/tmp")) as scratch:
        (link := scratch / "data").symlink_to(folder)
        yield link


@contextmanager
def _watched(cluster: "_Cluster") -> Iterator[None]:
    leaving = threading.Event()

    def watch() -> None:
        while not leaving.wait(WATCH_EVERY_S):
            try:
                cluster.restart_if_dead()
            except (Unavailable, OSError) as error:
                log.error("%s", error)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        leaving.set()
        watcher.join()


def _try_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


class _Account(NamedTuple):
    uid: int
    gid: int


def _account_for(data: Path) -> _Account:
    """The folder's owner, so that `sudo trodden backup` can open a user's."""
    if data.exists() and (found := data.stat()).st_uid != 0:
        return _Account(found.st_uid, found.st_gid)
    nobody = pwd.getpwnam("nobody")
    return _Account(nobody.pw_uid, nobody.pw_gid)


class _Cluster:
    def __init__(self, folder: Path, binaries: Path, short_folder: Path) -> None:
        if not (binaries / "initdb").exists():
            raise Unavailable(f"TRODDEN_POSTGRES_BIN: {binaries} has no `initdb`.")
        self.folder = folder
        self.binaries = binaries
        self.data = folder / "postgres"
        socket = quote(str(short_folder / "postgres"), safe="")
        self.url = f"postgresql://trodden@/postgres?host={socket}&port=5432"
        # PostgreSQL refuses to run as root.
        self.account = _account_for(self.data) if os.geteuid() == 0 else None
        self.server: subprocess.Popen[bytes] | None = None

    def ensure_running(self) -> None:
        with self._control():
            if not self.data.exists():
                self._create()
            deadline = time.monotonic() + START_TIMEOUT_S
            started = False
            while not self._answers():
                if time.monotonic() > deadline or (started and not self._alive()):
                    raise Unavailable(f"PostgreSQL did not start: {self._last_words()}")
                if not self._alive():
                    self._start()
                    started = True
                time.sleep(0.02)

    def restart_if_dead(self) -> None:
        with self._control():
            dead = not self._alive()
        if dead:
            log.warning("PostgreSQL has stopped; starting it again")
            self.ensure_running()

    def leave(self, users: IO[str]) -> None:
        with self._control():
            if _try_lock(users):
                self._stop()
            fcntl.flock(users, fcntl.LOCK_UN)

    def _stop(self) -> None:
        while self._alive():
            # A server that is being made or started has no pid yet, and one that was killed has
            # left processes that end by themselves.
            with suppress(FileNotFoundError, ValueError, ProcessLookupError):
                pid = (self.data / "postmaster.pid").read_text().partition("\n")[0]
                os.kill(int(pid), signal.SIGINT)
            time.sleep(0.02)

    @contextmanager
    def _control(self) -> Iterator[None]:
        with (self.folder / "control.lock").open("a") as control:
            fcntl.flock(control, fcntl.LOCK_EX)
            yield

    def _alive(self) -> bool:
        if self.server is not None:
            self.server.poll()
        with (self.folder / "alive.lock").open("a") as alive:
            return not _try_lock(alive)

    def _answers(self) -> bool:
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True

    def _create(self) -> None:
        draft = self.data.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        if self.account:
            os.chown(draft, *self.account)
        options = ["--username=trodden", "--auth=trust", "--encoding=UTF8", "--locale=C"]
        if self._run("initdb", draft, options).wait() != 0:
            raise Unavailable(f"PostgreSQL could not make its folder: {self._last_words()}")
        draft.rename(self.data)

    def _start(self) -> None:
        # No server process lives, so the pids in these are stale, though others may now have them.
        for stale in ("postmaster.pid", ".s.PGSQL.5432.lock"):
            (self.data / stale).unlink(missing_ok=True)
        options = [f"--{name}={value}" for name, value in SERVER_OPTIONS.items()]
        self.server = self._run("postgres", self.data, options)

    def _run(self, program: str, data: Path, options: list[str]) -> subprocess.Popen[bytes]:
        with ExitStack() as stack:
            alive = stack.enter_context((self.folder / "alive.lock").open("a"))
            fcntl.flock(alive, fcntl.LOCK_EX)
            handle = os.open(data, os.O_RDONLY)
            stack.callback(os.close, handle)
            # Through an open handle, `nobody` reaches a folder whose parents are root's alone.
            path = f"/proc/self/fd/{handle}" if self.account and sys.platform == "linux" else data
            return subprocess.Popen(
                [self.binaries / program, "-D", path, *options],
                stdin=subprocess.DEVNULL,
                stdout=stack.enter_context((self.folder / "postgres.log").open("a")),
                stderr=subprocess.STDOUT,
                cwd="/",
                env={"PATH": os.defpath, "LC_ALL": "C"},
                pass_fds=(alive.fileno(), handle),
                start_new_session=True,
                user=self.account and self.account.uid,
                group=self.account and self.account.gid,
                extra_groups=self.account and [],
            )

    def _last_words(self) -> str:
        lines = (self.folder / "postgres.log").read_text(errors="replace").splitlines()
        return " ".join(lines[-3:])
