"""Map matching: route mismatch, speed and preparation beside fastmm, and how imports scale."""

import multiprocessing
import os
import re
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import fastmm
import numpy as np
import osmium
import psutil
import pytest

from benchmarks.harness import Figure, side_by_side
from tests.data import DATA, scorer
from trodden.domain.errors import TooLarge
from trodden.domain.profiles import Rules
from trodden.formats.osm import networks
from trodden.kernels.geo import Plane
from trodden.library.roads import Roads

PORTO = DATA / "osm" / "porto.osm.pbf"
# The route mismatch, in percent, of the best of fastmm, OSRM and Valhalla, tuned for the set.
BEST_PEER = {
    "kubicka": 1.09,
    "porto-car-15m-1s": 1.65,
    "porto-car-15m-30s": 6.01,
    "porto-foot-5m-1s": 0.55,
    "porto-foot-15m-1s": 7.41,
}
# fastmm tabulates all routes up to a length. Its README suggests the first for dense tracks. A car
# goes about half of the second between fixes that are 30 s apart.
DENSE_ROUTES_M, SPARSE_ROUTES_M = 300.0, 1000.0
TILES = 10
FASTMM_DEFAULTS = {"candidate_search_radius": 50, "gps_error": 50}


@cache
def network(path):
    return Roads.load(path).network


@cache
def roads(path, profile):
    return Roads(network(path), profile)


def plane_of(network):
    """fastmm's index is a hundred times slower on negative coordinates, so this gives it none."""
    return Plane(*network.lon_lat().min(axis=0) - 0.1)


@contextmanager
def silenced():
    """fastmm logs to the standard output, from C++."""
    stdout = os.dup(1)
    with TemporaryFile() as log:
        os.dup2(log.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(stdout, 1)
            os.close(stdout)


@silenced()
def fastmm_network(network, profile):
    """The arcs that the profile may lawfully use."""
    xy = plane_of(network).to_xy(network.lon_lat())
    breaches = Rules.of(network, profile).tolls[network.edge_kinds, :, 1].ravel()
    ends = network.arc_junctions.tolist()
    peer = fastmm.Network()
    for arc in np.flatnonzero(breaches == 0).tolist():
        line = xy[network.edge_points(arc >> 1)][:: -1 if arc & 1 else 1]
        peer.add_edge(arc, source=ends[arc], target=ends[arc ^ 1], geom=list(map(tuple, line)))
    peer.finalize()
    return peer


@silenced()
def fastmm_matcher(peer, routes_m):
    with TemporaryDirectory() as folder:
        mode = fastmm.TransitionMode.SHORTEST
        return fastmm.FastMapMatch(peer, mode, routes_m, cache_dir=folder)


@cache
def fastmm_for(path, profile, routes_m):
    """The matcher, and its network, which must outlive it."""
    peer = fastmm_network(network(path), profile)
    return fastmm_matcher(peer, routes_m), peer


def speed(name, cases):
    routes_m, least = (SPARSE_ROUTES_M, 2) if name.endswith("30s") else (DENSE_ROUTES_M, 4)
    jobs = []
    for case in cases:
        xy = plane_of(network(case.roads)).to_xy(case.track)
        fixes = np.column_stack([xy, case.times - case.times[0]]).tolist()
        track = fastmm.Trajectory.from_xyt_tuples(list(map(tuple, fixes)))
        jobs.append((fastmm_for(case.roads, case.profile, routes_m)[0], track))
    peer_s, own_s = side_by_side(
        lambda: [matcher.match(track, **FASTMM_DEFAULTS) for matcher, track in jobs],
        lambda: [roads(c.roads, c.profile).match(c.track, c.times) for c in cases],
        rounds=5,
        clock=time.process_time,
    )
    thousands = sum(len(case.track) for case in cases) / 1e3
    note = f"{thousands / own_s:.0f}k / {thousands / peer_s:.0f}k fixes/s"
    return Figure(f"{name}: speed over fastmm's", peer_s / own_s, (">=", least), note)


def accuracy(name, cases):
    routes = scorer("routes")
    matches = [roads(c.roads, c.profile).match(c.track, c.times) for c in cases]
    results = [
        routes.route_mismatch([p.lon_lat for p in match.parts if p.kind == "road"], case.truth)
        for match, case in zip(matches, cases, strict=True)
    ]
    edges = np.concatenate([match.edges for match in matches])
    lengths_m = np.abs(edges["to_m"] - edges["from_m"])
    doubted = 100 * np.average(1 - edges["confidence"], weights=lengths_m)
    wrong = 100 * sum(result.added_m for result in results) / lengths_m.sum()
    note = f"road parts only; {wrong:.2f}% of them is wrong, and confidence expects {doubted:.2f}%"
    return Figure(f"{name}: mismatch, %", routes.set_score(results), ("<", BEST_PEER[name]), note)


def leaps():
    porto, start = roads(PORTO, "car"), time.process_time()
    porto.match(np.random.default_rng(0).choice(porto.network.lon_lat(), 100))
    return Figure("100 leaps across Porto, s", time.process_time() - start)


def refusal():
    porto, start = roads(PORTO, "car"), time.process_time()
    places = np.random.default_rng(0).choice(porto.network.lon_lat(), 5000)
    with pytest.raises(TooLarge):
        porto.match(places)
    return Figure("5,000 leaps across Porto: refused after, s", time.process_time() - start)


def peak_mb():
    """The process's peak memory. Unlike getrusage, this forgets the parent's."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def measured(work, *arguments):
    before_mb, start = psutil.Process().memory_info().rss / 2**20, time.process_time()
    work(*arguments)
    return time.process_time() - start, peak_mb() - before_mb


def cost(work, *arguments):
    """The CPU seconds and the added peak megabytes of some work, in a new process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measured, work, *arguments).result()


def prepare_fastmm(saved, profile):
    fastmm_matcher(fastmm_network(networks.from_file(saved), profile), SPARSE_ROUTES_M)


def write_tiled(path, tiles):
    """Copies of Porto, ten degrees of longitude apart."""
    source = path.with_suffix(".opl")
    with osmium.SimpleWriter(osmium.io.File(source, "opl,add_metadata=false")) as writer:
        osmium.apply(PORTO, writer)
    # In osmium's text format, digits before each id and each longitude make a new tile.
    text = re.sub(rb"(?m)((?:^|[NM,])[nwr])(?=\d)", b"\\1\0", source.read_bytes())
    with osmium.SimpleWriter(path) as writer:
        for tile in range(1, tiles + 1):
            copy = text.replace(b"\0", b"%d" % (10 + tile)).replace(b" x-", b" x-%d" % tile)
            osmium.apply(osmium.io.Reader(osmium.io.FileBuffer(copy, "opl")), writer)


def preparation(folder):
    saved, tiled = folder / "porto.roads", folder / "tiled.osm.pbf"
    roads(PORTO, "car").save(saved)
    own_s, own_mb = cost(Roads.load, PORTO)
    peer_s, peer_mb = cost(prepare_fastmm, saved, "foot")
    note = f"{own_s:.2f} s from the file / {peer_s:.1f} s from edges already read"
    yield Figure("Porto: preparation, share of fastmm's", own_s / peer_s, ("<=", 0.1), note)
    note = f"{own_mb:.0f} MB / {peer_mb:.0f} MB at the peak"
    yield Figure("Porto: memory, share of fastmm's", own_mb / peer_mb, ("<=", 0.1), note)

    write_tiled(tiled, TILES)
    tiled_s, tiled_mb = cost(Roads.load, tiled)
    millions = TILES * len(network(PORTO)) / 1e6
    in_line = ("<=", 1.25 * TILES)
    yield Figure(f"{TILES} Portos: import time over one's", tiled_s / own_s, in_line)
    yield Figure(f"{TILES} Portos: import memory over one's", tiled_mb / own_mb, in_line)
    yield Figure("A million edges: import, s", tiled_s / millions)
    yield Figure("A million edges: peak memory of the import, MB", tiled_mb / millions)
    yield Figure(
        "A million edges: the network, MB", TILES * saved.stat().st_size / 2**20 / millions
    )


def run():
    sets = {name: scorer("routes").read_set(DATA / "matching" / name) for name in BEST_PEER}
    for name, cases in sets.items():
        yield accuracy(name, cases)
    for name, cases in sets.items():
        yield speed(name, cases)
    fastmm_for.cache_clear()
    yield leaps()
    yield refusal()
    with TemporaryDirectory() as folder:
        yield from preparation(Path(folder))
