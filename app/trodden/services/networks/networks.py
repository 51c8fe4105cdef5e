"""Importing an OpenStreetMap extract as a network, or as the next version of one."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

import shapely

from trodden.analysis import squares
from trodden.analysis.networks import build
from trodden.domain.errors import Conflict, UnreadableFile
from trodden.domain.networks import Boundary, Landmarks, Network
from trodden.formats.osm.extract import Extract
from trodden.services.coverage import stored_matches
from trodden.services.jobs import Interrupted, Result, Run, job
from trodden.services.networks import graphs
from trodden.store import areas, cache, files
from trodden.store.jobs import Job, Priority
from trodden.store.networks import edges, networks
from trodden.store.networks.networks import StoredNetwork
from trodden.store.postgres import locks
from trodden.store.postgres.database import Database, Tx, transactional
from trodden.store.postgres.locks import NetworksTx

# A large country. Memory runs out sooner on most machines: see docs/networks.md.
MAX_EXTRACT_BYTES = 5 << 30
EDGES_PER_CHUNK = 20_000

get = transactional(networks.get)
page = transactional(networks.page)


def upload(db: Database, file: IO[bytes], name: str | None, network_id: int | None) -> Job:
    if not file.read(1):
        raise UnreadableFile("The file is empty. Send an OpenStreetMap extract (.osm.pbf or .osm).")
    file.seek(0)
    with db.begin() as tx:
        if network_id is not None:
            _must_be_free(tx, name, networks.get(tx, network_id).id)
        upload_id = files.add(tx, file)
        version_id = networks.add_version(tx, upload_id)
        return import_network.queue(
            tx, upload_id=upload_id, version_id=version_id, name=name, network_id=network_id
        )


@job("import_network", Priority.BULK, one_at_a_time=True)
def import_network(
    run: Run, upload_id: int, version_id: int, name: str | None, network_id: int | None
) -> Result:
    """Progress counts stored edges. The version in use stays so until the last step."""
    network, landmarks = _read(run, upload_id)
    # Edges are stored at the database's pace, which leaves time to pack the graph.
    with ThreadPoolExecutor(1) as pool:
        packing = pool.submit(graphs.packed, network)
        _store_edges(run, version_id, network)
    content, covered = packing.result(), squares.with_roads(network).tolist()
    description = _describe(network, content)
    with run.db.begin() as tx:
        edges.add_landmarks(tx, version_id, landmarks)
        edges.analyze(tx)
        networks.add_squares(tx, version_id, covered)
        graph_id = files.add(tx, content)
        for boundary in landmarks.boundaries:
            areas.save(tx, boundary.name, _outline(boundary), source=boundary.osm_id)
        tx = locks.lock_networks(tx)
        networks.end_import(tx, version_id, graph_id=graph_id, **description)
        network_id = _switch(tx, version_id, name, network_id)
        stored_matches.follow_new_version(tx, networks.get(tx, network_id))
        run.finish(tx, {"network_id": network_id})
    return None


def _read(run: Run, upload_id: int) -> tuple[Network, Landmarks]:
    def go_on(_ways: int) -> None:
        # Not `advance`, which would forgive a worker that runs out of memory each time.
        if run.leaving.is_set():
            raise Interrupted

    with tempfile.NamedTemporaryFile() as file:
        file.writelines(files.stream(run.db, upload_id))
        file.flush()
        extract = Extract(file.name)
        ways, landmarks = extract.ways(go_on), extract.landmarks()
    del extract
    return build(ways), landmarks


def _store_edges(run: Run, version_id: int, network: Network) -> None:
    for first in range(run.job.checkpoint or 0, len(network), EDGES_PER_CHUNK):
        end = min(first + EDGES_PER_CHUNK, len(network))
        with run.db.begin() as tx:
            edges.add_edges(tx, version_id, network, first, end)
            run.advance(tx, end - first, total=len(network), checkpoint=end)


def _describe(network: Network, content: bytes) -> dict[str, Any]:
    west, south, east, north = squares.bounds(network)
    return {
        "digest": cache.digest_of(content),
        "bounds": shapely.MultiPoint([(west, south), (east, north)]).envelope,
        "edge_count": len(network),
        "length_m": float(network.edge_lengths_m.sum()),
    }


def _outline(boundary: Boundary) -> shapely.Geometry:
    return shapely.MultiPolygon(
        [shapely.Polygon(shell, holes) for shell, *holes in boundary.polygons]
    )


def _switch(tx: NetworksTx, version_id: int, name: str | None, network_id: int | None) -> int:
    if network_id is not None:
        _must_be_free(tx, name, network_id)
        old: StoredNetwork | None = networks.get(tx, network_id)
    else:
        old = None if name is None else networks.named(tx, name)
    if old is None:
        return networks.add(tx, name, version_id)
    if old.version_id > version_id:
        raise Conflict(f"Network {old.id} already has a later upload.", "superseded")
    networks.update(
        tx, old.id, name=name or old.name, version=old.version + 1, version_id=version_id
    )
    return int(old.id)


def give_up_import(tx: Tx, ended: Job) -> None:
    if ended.kind == import_network.name:
        networks.end_import(tx, ended.args["version_id"])
        graphs.clear_versions.queue(tx)


def match_stored(db: Database, network_id: int) -> Job:
    with db.begin() as tx:
        return stored_matches.catch_up(tx, networks.get(tx, network_id))


def rename(db: Database, network_id: int, name: str) -> StoredNetwork:
    with db.begin() as tx:
        tx = locks.lock_networks(tx)
        _must_be_free(tx, name, networks.get(tx, network_id).id)
        networks.update(tx, network_id, name=name)
        return networks.get(tx, network_id)


def delete(db: Database, network_id: int) -> None:
    with db.begin() as tx:
        tx = locks.lock_networks(tx)
        networks.delete(tx, networks.get(tx, network_id).id)
        graphs.clear_versions.queue(tx)


def _must_be_free(tx: Tx, name: str | None, network_id: int) -> None:
    if name is not None and (other := networks.named(tx, name)) and other.id != network_id:
        raise Conflict(f"Network {other.id} already has this name.", "name_taken")
