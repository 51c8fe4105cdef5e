"""The graphs that this process has loaded: one for each version of a network that it has used."""

import threading
from dataclasses import dataclass, field

from trodden.domain.networks import Network
from trodden.domain.profiles import PROFILES, Profile
from trodden.formats.networks import from_bytes
from trodden.library.roads import Roads
from trodden.store import cache, networks
from trodden.store.database import Database, Row


@dataclass(frozen=True, eq=False)
class Graph:
    network: Network
    roads: dict[Profile, Roads] = field(repr=False)


_loaded: dict[str, Graph] = {}
_loading = threading.Lock()


def load(db: Database, version: Row) -> Graph:
    """`version` has a `graph_id` and a `digest`."""
    if graph := _loaded.get(version.digest):
        return graph
    with _loading:
        if version.digest not in _loaded:
            _forget_unused(db)
            network = from_bytes(cache.mapped(db, version.graph_id, version.digest))
            roads = {profile: Roads(network, profile) for profile in PROFILES}
            _loaded[version.digest] = Graph(network, roads)
        return _loaded[version.digest]


def forget_unused(db: Database) -> None:
    with _loading:
        _forget_unused(db)


def _forget_unused(db: Database) -> None:
    with db.connect() as tx:
        wanted = {version.digest for version in networks.versions_in_use(tx)}
    cache.keep_only(wanted)
    for digest in _loaded.keys() - wanted:
        del _loaded[digest]
