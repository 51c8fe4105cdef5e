"""Map matching: route mismatch, confidence, and speed and preparation beside tuned fastmm."""

import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import osmium
import psutil
import pytest
import shapely

from benchmarks.harness import Figure, side_by_side
from benchmarks.peers import fastmm_peer
from benchmarks.peers.fastmm_peer import Settings
from benchmarks.scorers import routes as route_scorer
from tests.data import DATA
from trodden.domain.errors import TooLarge
from trodden.formats.osm import networks
from trodden.kernels.geo import Plane
from trodden.library.roads import Roads
from trodden.simulate.streets import random_route
from trodden.simulate.tracks import record

PORTO, MONACO = DATA / "osm" / "porto.osm.pbf", DATA / "osm" / "monaco.osm.pbf"
# For each set: the target for the route mismatch, that of the best of fastmm, OSRM and Valhalla
# tuned for the set, both in percent, and fastmm's tuned settings.
SETS = {
    "kubicka": (1.0, 1.09, Settings(1000, error_m=20, spacing_m=40)),
    "kubicka, 30 s": (1.3, 1.67, Settings(3000, error_m=20)),
    "kubicka, 60 s": (2.2, 3.27, Settings(3000, error_m=20)),
    "kubicka, 120 s": (4.5, 5.76, Settings(3000, error_m=20)),
    "porto-car-15m-1s": (1.65, 1.65, Settings(1000, error_m=50, spacing_m=40)),
    "porto-car-15m-30s": (6.01, 5.84, Settings(1250, reference_mps=10)),
    "porto-foot-5m-1s": (0.55, 0.55, Settings(300, error_m=20, spacing_m=80)),
    "porto-foot-15m-1s": (7.41, 7.41, Settings(300, error_m=30, spacing_m=80)),
}
# fastmm gets only the roads this near to a true route, which spares it wrong ones and keeps its
# tables small. We get the whole map.
PEER_MAP_M = 300
# Receivers unlike that of the simulated sets: the drift, the time that it lasts, and the scatter.
RECEIVERS = [(10, 5, 0), (10, 120, 0), (3, 30, 8), (5, 60, 2), (8, 15, 3)]
SURE = 0.95
TILES = 5


@cache
def network(path):
    return Roads.load(path).network


@cache
def roads(path, profile):
    return Roads(network(path), profile)


@cache
def cases_of(name):
    source, _, seconds = name.partition(", ")
    if seconds:
        return [route_scorer.thinned(case, int(seconds.split()[0])) for case in cases_of(source)]
    return route_scorer.read_set(DATA / "matching" / source)


def match_all(cases):
    return [roads(case.roads, case.profile).match(case.track, case.times) for case in cases]


def mismatch(matches, cases):
    """Every line counts, off the road too."""
    pairs = zip(matches, cases, strict=True)
    return route_scorer.set_score(
        route_scorer.route_mismatch([m.lon_lat], c.truth) for m, c in pairs
    )


def wrong_shares(match, case):
    """For each pass, the share of three points along it that lie off the true route."""
    plane = Plane.around(case.truth)
    xy, truth = plane.to_xy(match.lon_lat), shapely.LineString(plane.to_xy(case.truth))
    shapely.prepare(truth)
    lines = [shapely.LineString(xy[a:b]) for a, b in match.edges[["first_point", "end_point"]]]
    points = shapely.line_interpolate_point(lines, [[1 / 6], [1 / 2], [5 / 6]], normalized=True)
    return 1 - shapely.dwithin(truth, points, 2).mean(axis=0)


def accuracy(name):
    cases, (target, best_peer, _) = cases_of(name), SETS[name]
    matches = match_all(cases)
    note = f"the best tuned peer: {best_peer}"
    yield Figure(f"{name}: mismatch, %", mismatch(matches, cases), ("<=", target), note)

    edges = np.concatenate([match.edges for match in matches])
    wrong = np.concatenate([wrong_shares(*pair) for pair in zip(matches, cases, strict=True)])
    metres, sure = np.abs(edges["to_m"] - edges["from_m"]), edges["confidence"] > SURE
    sure_wrong, other_wrong = (np.average(wrong, weights=metres * w) for w in (sure, ~sure))
    note = f"{metres[sure].sum() / metres.sum():.0%} are so sure; of the rest {other_wrong:.0%}"
    yield Figure(f"{name}: wrong among metres above {SURE}, %", 100 * sure_wrong, ("<=", 5), note)


def other_receivers(name, speed_mps):
    rng, cases = np.random.default_rng(0), []
    for case, (drift_m, drift_s, scatter_m) in zip(cases_of(name), RECEIVERS * 4, strict=True):
        plane = Plane.around(case.truth)
        noise = {"noise_m": drift_m, "drift_s": drift_s}
        track = record(rng, plane.to_xy(case.truth), plane=plane, speed_mps=speed_mps, **noise)
        xy = plane.to_xy(track.lon_lat) + rng.normal(0, scatter_m, track.lon_lat.shape)
        cases.append(replace(case, times=track.time_s, track=plane.to_lon_lat(xy)))
    title = f"Porto by {cases[0].profile}, five other kinds of noise: mismatch, %"
    return Figure(title, mismatch(match_all(cases), cases))


def pavements(count=30):
    """Walks in Monaco, many of whose streets have their pavements mapped."""
    rng, like, cases = np.random.default_rng(0), cases_of("porto-foot-5m-1s")[0], []
    for _ in range(count):
        truth = random_route(rng, network(MONACO), 2000, "foot").lon_lat
        plane = Plane.around(truth)
        track = record(rng, plane.to_xy(truth), plane=plane, speed_mps=1.4, noise_m=5)
        cases.append(
            replace(like, roads=MONACO, times=track.time_s, track=track.lon_lat, truth=truth)
        )
    return Figure("Monaco by foot, 5 m of noise: mismatch, %", mismatch(match_all(cases), cases))


def peers_for(cases, settings, made):
    """fastmm for each case. Sets with the same routes and table share them, through `made`."""
    table = Settings(settings.routes_m, reference_mps=settings.reference_mps)
    for case in cases:
        if (key := (case.roads, cases[0].truth.tobytes(), table)) not in made:
            routes = [each.truth for each in cases if each.roads == case.roads]
            wanted = fastmm_peer.arcs_near(network(case.roads), routes, PEER_MAP_M)
            made[key] = fastmm_peer.Peer(network(case.roads), case.profile, table, wanted)
        yield made[key]


def speed(name, made):
    """Each round follows the other side's. Neither keeps anything from one track to the next."""
    cases, settings = cases_of(name), SETS[name][2]
    peers = list(peers_for(cases, settings, made))
    jobs = [peer.job(case, settings) for peer, case in zip(peers, cases, strict=True)]
    peer_s, own_s = side_by_side(
        lambda: [job() for job in jobs], lambda: match_all(cases), rounds=15, clock=time.thread_time
    )
    score = route_scorer.set_score(
        route_scorer.route_mismatch(peer.lines(job()), case.truth)
        for peer, job, case in zip(peers, jobs, cases, strict=True)
    )
    thousands = sum(len(case.track) for case in cases) / 1e3
    note = f"{thousands / own_s:.0f}k / {thousands / peer_s:.0f}k fixes/s"
    note += f"; its mismatch is {score:.2f}%"
    return Figure(f"{name}: speed over tuned fastmm's", peer_s / own_s, (">=", 2), note)


def speeds():
    made = {}
    return [speed(name, made) for name in SETS]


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


def prepare_fastmm(saved):
    """The tables that Porto's sets need. One network of ours serves every profile."""
    porto = networks.from_file(saved)
    return [
        fastmm_peer.Peer(porto, profile, Settings(m))
        for profile, m in (("car", 1000), ("foot", 300))
    ]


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
    peer_s, peer_mb = cost(prepare_fastmm, saved)
    note = f"{own_s:.2f} s from the file / {peer_s:.1f} s from edges already read"
    yield Figure("Porto: preparation, share of fastmm's", own_s / peer_s, ("<=", 0.2), note)
    note = f"{own_mb:.0f} MB / {peer_mb:.0f} MB at the peak"
    yield Figure("Porto: memory, share of fastmm's", own_mb / peer_mb, ("<=", 0.2), note)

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
    for name in SETS:
        yield from accuracy(name)
    yield other_receivers("porto-car-15m-1s", speed_mps=9)
    yield other_receivers("porto-foot-5m-1s", speed_mps=1.4)
    yield pavements()
    yield from speeds()
    yield leaps()
    yield refusal()
    with TemporaryDirectory() as folder:
        yield from preparation(Path(folder))
