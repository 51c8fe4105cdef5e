"""The graphs that this process has loaded: one for each version of a network that it has used."""

import mmap
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from trodden.analysis.coverage import pavements
from trodden.domain.coverage import Links
from trodden.domain.networks import Network
from trodden.domain.profiles import PROFILES, Profile
from trodden.formats.osm.networks import from_bytes, to_bytes
from trodden.library.roads import Roads
from trodden.services.jobs import Result, Run, job
from trodden.store import cache, memory_cache
from trodden.store.jobs import Priority
from trodden.store.networks import networks
from trodden.store.networks.networks import NetworkVersion
from trodden.store.postgres.database import OUTAGES, Database

# Any process may delete a network, so each asks this often whether its graphs are still in use.
CHECK_EVERY_S = 5.0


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
            cache.keep_only(_forget_unused(db))
            _loaded[version.digest] = _unpacked(cache.mapped(db, version.graph_id, version.digest))
            threading.Thread(target=_watch, args=(db, version.digest), daemon=True).start()
        return _loaded[version.digest]


@job("clear_network_versions", Priority.BULK, one_at_a_time=True)
def clear_versions(run: Run) -> Result:
    """Deleting a country's edges takes minutes, for which no request should wait."""
    with run.db.begin() as tx:
        networks.delete_unused_versions(tx)
    with _loading:
        cache.keep_only(_forget_unused(run.db))
    return None


def _watch(db: Database, digest: str) -> None:
    while digest in _loaded:
        time.sleep(CHECK_EVERY_S)
        with suppress(*OUTAGES), _loading:
            if digest in _loaded and digest not in (in_use := _forget_unused(db)):
                cache.keep_only(in_use)


def _forget_unused(db: Database) -> set[str]:
    """Gives the digests of the versions in use."""
    with db.connect() as tx:
        in_use = {version.digest for version in networks.versions_in_use(tx)}
    for digest in _loaded.keys() - in_use:
        del _loaded[digest]
        # Districts and transit maps are made from networks.
        memory_cache.clear()
    return in_use
