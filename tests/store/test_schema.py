import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic import command
from alembic.script import ScriptDirectory
from procrastinate.schema import SchemaManager

from trodden.domain.errors import Unavailable
from trodden.store.postgres import migrate
from trodden.store.postgres.database import connect


def test_the_migrations_build_the_declared_tables(api):
    with api.db.connect() as tx:
        command.check(migrate.config(tx))
        assert migrate.revision(tx) == migrate.known_revisions()[0]
        scripts = ScriptDirectory.from_config(migrate.config(tx)).walk_revisions()
    assert [script.revision for script in scripts] == migrate.known_revisions()


def test_procrastinate_has_the_schema_that_released_databases_hold():
    digest = hashlib.sha256(SchemaManager.get_schema().encode()).hexdigest()
    assert digest.startswith("c70ec4b400a60ad9"), (
        "Migration 0001 installs the schema of whichever procrastinate is installed, so new"
        " databases would now differ from existing ones. Add a migration that drops procrastinate's"
        " tables, types and functions, installs its schema afresh and calls"
        " `jobs.requeue_unfinished`; then change this digest."
    )


def test_replicas_that_start_together_migrate_once_and_refuse_a_newer_schema(new_database):
    db = connect(new_database())
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(migrate.migrate, [db] * 3))
    with db.begin() as tx:
        assert tx.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'").rowcount == 1
    with pytest.raises(Unavailable, match="newer trodden"):
        migrate.migrate(db)
