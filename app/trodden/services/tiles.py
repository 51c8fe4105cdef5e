"""What a map is drawn from."""

import hashlib

from trodden.store import tiles
from trodden.store.networks import networks
from trodden.store.postgres.database import Database, transactional

of_segments = transactional(tiles.of_segments)
of_roads = transactional(tiles.of_roads)


def roads_version(db: Database) -> str | None:
    """Changes whenever the roads do. None while there is no network."""
    with db.connect() as tx:
        versions = [(each.version_id, each.digest) for each in networks.versions_in_use(tx)]
    return hashlib.sha256(repr(versions).encode()).hexdigest()[:16] if versions else None
