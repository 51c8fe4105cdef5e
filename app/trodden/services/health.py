"""Whether the service can do its work."""

from trodden.domain.errors import Unavailable
from trodden.store.postgres import health, migrate
from trodden.store.postgres.database import Database, transactional


def check_ready(db: Database) -> None:
    with db.connect() as tx:
        if migrate.revision(tx) != migrate.known_revisions()[0]:
            raise Unavailable("The database's schema is not this version's.", "not_migrated")
        health.probe_disk(tx)


job_counts = transactional(health.job_counts)
