"""Brings a database's schema up to date."""

import importlib
from functools import cache
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from trodden.domain.errors import Unavailable
from trodden.store import locks
from trodden.store.database import Database, Tx


def config(tx: Tx | None = None) -> Config:
    folder = Path(str(importlib.import_module("trodden.migrations").__file__)).parent
    alembic = Config(attributes={"tx": tx})
    alembic.set_main_option("script_location", str(folder).replace("%", "%%"))
    return alembic


@cache
def known_revisions() -> list[str]:
    """Newest first."""
    return [script.revision for script in ScriptDirectory.from_config(config()).walk_revisions()]


def revision(tx: Tx) -> str | None:
    return MigrationContext.configure(tx).get_current_revision()


def migrate(db: Database, target: str = "head") -> None:
    """All or nothing, and once, however many replicas start together."""
    try:
        with db.begin() as tx:
            locks.lock(tx, "migrations")
            if revision(tx) not in (None, *known_revisions()):
                raise Unavailable("A newer trodden has written this database. Upgrade trodden.")
            command.upgrade(config(tx), target)
    except sa.exc.DBAPIError as error:
        raise Unavailable(f"The database could not be prepared: {error.orig}") from error
