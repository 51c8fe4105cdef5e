"""Whether the service can do its work."""

from collections.abc import Sequence

from trodden.domain.errors import Unavailable
from trodden.store import health, migrate
from trodden.store.database import Database, Row


def check_ready(db: Database) -> None:
    with db.connect() as tx:
        if migrate.revision(tx) != migrate.known_revisions()[0]:
            raise Unavailable("The database's schema is not this version's.", "not_migrated")
        health.probe_disk(tx)


def job_counts(db: Database) -> Sequence[Row]:
    with db.connect() as tx:
        return health.job_counts(tx)
