"""Brings a database's schema up to date."""

import importlib
from functools import cache
from pathlib import Path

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


def is_ours(name: str) -> bool:
    """Whether a table or a sequence is trodden's, and not that of a library."""
    return not name.startswith(("alembic_", "procrastinate_", "spatial_ref_sys"))


def upgrade(tx: Tx, target: str = "head") -> None:
    locks.lock(tx, "migrations")
    if revision(tx) not in (None, *known_revisions()):
        raise Unavailable("A newer trodden has written this database. Upgrade trodden.")
    command.upgrade(config(tx), target)


def migrate(db: Database) -> None:
    """All or nothing, and once, however many replicas start together."""
    with db.begin() as tx:
        upgrade(tx)
