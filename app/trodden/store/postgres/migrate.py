"""Brings a database's schema up to date. Alembic is slow to load, and is seldom needed for that."""

import importlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from trodden.domain.errors import Unavailable
from trodden.store.postgres import locks
from trodden.store.postgres.database import Database, Tx

if TYPE_CHECKING:
    from alembic.config import Config

FOLDER = Path(str(importlib.import_module("trodden.migrations").__file__)).parent


def config(tx: Tx) -> "Config":
    from alembic.config import Config

    alembic = Config(attributes={"tx": tx})
    alembic.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    return alembic


@cache
def known_revisions() -> list[str]:
    """Newest first. Each file's name starts with its number."""
    return sorted((path.name[:4] for path in FOLDER.glob("versions/[0-9]*.py")), reverse=True)


def revision(tx: Tx) -> str | None:
    if tx.exec_driver_sql("SELECT to_regclass('alembic_version')").scalar() is None:
        return None
    return tx.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def is_ours(name: str) -> bool:
    """Whether a table or a sequence is trodden's, and not that of a library."""
    return not name.startswith(("alembic_", "procrastinate_", "spatial_ref_sys"))


def upgrade(tx: Tx, target: str | None = None) -> None:
    """By default, to the newest revision."""
    locks.lock(tx, "migrations")
    current, target = revision(tx), target or known_revisions()[0]
    if current not in (None, *known_revisions()):
        raise Unavailable("A newer trodden has written this database. Upgrade trodden.")
    if current != target:
        from alembic import command

        command.upgrade(config(tx), target)


def migrate(db: Database) -> None:
    """All or nothing, and once, however many replicas start together."""
    with db.begin() as tx:
        upgrade(tx)
