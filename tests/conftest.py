import itertools
import os
from functools import cache

import numpy as np
import psycopg
import pytest
from hypothesis import settings

from tests.service import ADMIN_TOKEN, Client, serving
from tests.store.drift import checking
from trodden.services import registry
from trodden.settings import Settings
from trodden.store.postgres import records
from trodden.store.postgres.database import connect, metadata
from trodden.store.postgres.embedded import embedded_postgres
from trodden.store.postgres.migrate import migrate

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
# The receivers of the tests' webhooks are their own, on loopback.
os.environ["TRODDEN_WEBHOOKS_ALLOW_PRIVATE"] = "true"
registry.connect_listeners()
records.build = checking(records.build)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def new_database(tmp_path_factory):
    """Gives the URL of a new, empty database in a real PostgreSQL.

    A `migrated` one is a copy, which takes a fraction of the time that migrating does.
    """
    numbers = itertools.count()
    with embedded_postgres(Settings(data_dir=tmp_path_factory.mktemp("postgres"))) as url:

        def copy(template, name):
            with psycopg.connect(url, autocommit=True) as admin:
                admin.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
            return url.replace("@/postgres?", f"@/{name}?")

        @cache
        def migrated_template():
            migrate(db := connect(copy("template1", "migrated")))
            db.dispose()
            return "migrated"

        def create(migrated=False):
            return copy(migrated_template() if migrated else "template1", f"test_{next(numbers)}")

        yield create


@pytest.fixture(scope="session")
def _app_client(new_database, tmp_path_factory):
    from fastapi.testclient import TestClient

    from trodden.main import create_app

    os.environ["TRODDEN_DATA_DIR"] = str(tmp_path_factory.mktemp("caches"))
    url = new_database(migrated=True)
    with TestClient(create_app(url, ADMIN_TOKEN)) as http:
        client = Client(http, db=http.app.state.db)
        client.database_url = url
        yield client


def _emptied(db):
    with db.begin() as tx:
        tables = ["procrastinate_jobs", *(table.name for table in reversed(metadata.sorted_tables))]
        tx.exec_driver_sql("; ".join(f"DELETE FROM {table}" for table in tables))


@pytest.fixture
def api(_app_client):
    """An admin's Client of an empty service in this process. Jobs run on `wait` or `settle`."""
    _emptied(_app_client.db)
    return _app_client


@pytest.fixture(scope="session")
def _served(new_database, tmp_path_factory):
    url = new_database(migrated=True)
    folder = tmp_path_factory.mktemp("served")
    with serving(database_url=url, data_dir=folder, webhooks_allow_private=True) as client:
        client.database_url = url
        yield client, connect(url)


@pytest.fixture
def live(_served):
    """An admin's Client of an empty `trodden serve` at `.address`, with its real worker."""
    client, db = _served
    client.settle()
    _emptied(db)
    return client
