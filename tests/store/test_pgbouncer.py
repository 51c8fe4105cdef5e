"""The service behind a real PgBouncer, in session mode and otherwise at its defaults."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from tests.rides import LINE, ride
from tests.service import eventually, serving
from trodden.settings import Settings
from trodden.store.postgres.embedded import embedded_postgres

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
CONFIGURATION = """
[databases]
trodden = host={host} dbname={dbname} user={user}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = session
; What the manual asks for: 20 for the API, and 35 for a worker.
default_pool_size = 55
"""


def answers(url):
    with suppress(psycopg.OperationalError), psycopg.connect(url) as connection:
        return connection.execute("SELECT true").fetchone()


@pytest.fixture
def server():
    """One of its own, since PgBouncer refuses to run as root and so cannot enter root's folders."""
    if PGBOUNCER is None and not os.environ.get("CI"):
        pytest.skip("PgBouncer is not installed")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o711)
        with embedded_postgres(Settings(data_dir=Path(folder))) as url:
            yield conninfo_to_dict(url)


@pytest.fixture
def pooled_url(server):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    user = Path(server["host"]).stat().st_uid if os.geteuid() == 0 else None
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(CONFIGURATION.format_map(server | {"port": port}))
        file.flush()
        Path(file.name).chmod(0o644)
        with subprocess.Popen([PGBOUNCER, file.name], user=user) as pooler:
            try:
                url = f"postgresql://trodden@127.0.0.1:{port}/trodden"
                eventually(lambda: pooler.poll() is not None or answers(url))
                yield url
            finally:
                pooler.kill()


def test_requests_and_jobs_work_through_pgbouncer(pooled_url, tmp_path):
    with serving(database_url=pooled_url, data_dir=tmp_path) as api:
        api.upload(ride())
        assert len(api.all(f"/v1/segments/{api.segment(LINE)['id']}/efforts")) == 1
        assert api.wait(api.post("/v1/batch-repairs", {"apply": False}))["total"] == 1
