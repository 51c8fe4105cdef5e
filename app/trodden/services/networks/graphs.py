"""The graphs that this process has loaded: one for each version of a network that it has used."""

import mmap
import threading
from dataclasses import dataclass, field

import numpy as np

from trodden.analysis.coverage import pavements
from trodden.domain.coverage import Links
from trodden.domain.networks import Network
from trodden.domain.profiles import PROFILES, Profile
from trodden.formats.osm.networks import from_bytes, to_bytes
from trodden.library.roads import Roads
from trodden.services.jobs import Result, Run, job
from trodden.store import cache
from trodden.store.jobs import Priority
from trodden.store.networks import networks
from trodden.store.networks.networks import NetworkVersion
from trodden.store.postgres.database import Database


@dataclass(frozen=True, eq=False)
class Graph:
    network: Network
    pavements: Links
    roads: dict[Profile, Roads] = field(repr=False)


_loaded: dict[str, Graph] = {}
_loading = threading.Lock()


def packed(network: Network) -> bytes:
    """The network, then the links of its pavements, and last the number of those."""
    links = pavements.find(network)
    return to_bytes(network) + np.append(links.rows(), len(links)).astype("<i8").tobytes()


def _unpacked(content: bytes | mmap.mmap) -> Graph:
    network, words = from_bytes(content), np.frombuffer(content, "<i8")
    links = Links.of_rows(words[-1 - 4 * words[-1] : -1].reshape(-1, 4))
    return Graph(network, links, {profile: Roads(network, profile) for profile in PROFILES})


def load(db: Database, version: NetworkVersion) -> Graph:
    if graph := _loaded.get(version.digest):
        return graph
    with _loading:
        if version.digest not in _loaded:
            _forget_unused(db)
            _loaded[version.digest] = _unpacked(cache.mapped(db, version.graph_id, version.digest))
        return _loaded[version.digest]


@job("clear_network_versions", Priority.BULK)
def clear_versions(run: Run) -> Result:
    """Deleting a country's edges takes minutes, for which no request should wait."""
    with run.db.begin() as tx:
        networks.delete_unused_versions(tx)
    with _loading:
        _forget_unused(run.db)
    return None


def _forget_unused(db: Database) -> None:
    with db.connect() as tx:
        wanted = {version.digest for version in networks.versions_in_use(tx)}
    cache.keep_only(wanted)
    for digest in _loaded.keys() - wanted:
        del _loaded[digest]
