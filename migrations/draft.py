"""`make migration NAME=...` drafts the migration that the tables in `trodden.store` call for."""

import sys
import tempfile
from pathlib import Path

from alembic import command

from trodden.services import registry  # noqa: F401 (it declares the tables)
from trodden.settings import Settings
from trodden.store.postgres import migrate
from trodden.store.postgres.database import connect
from trodden.store.postgres.embedded import embedded_postgres


def draft(url: str, name: str) -> None:
    migrate.migrate(db := connect(url))
    with db.begin() as tx:
        number = f"{int(migrate.known_revisions()[0]) + 1:04}"
        command.revision(migrate.config(tx), name, autogenerate=True, rev_id=number)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as data,
        embedded_postgres(Settings(data_dir=Path(data))) as url,
    ):
        draft(url, sys.argv[1])
