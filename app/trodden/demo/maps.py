"""A made-up village whose map has faults, and a club whose runs show them."""

import io

import numpy as np

from trodden.demo.jobs import wait
from trodden.demo.uploads import Upload, store
from trodden.domain.activities import Details
from trodden.kernels.geo import Plane
from trodden.library.roads import Roads
from trodden.services.networks import map_audits, networks
from trodden.simulate.map_faults import spoiled
from trodden.simulate.streets import random_route
from trodden.simulate.tracks import MAY_MORNING_S, record
from trodden.simulate.trails import village
from trodden.store.postgres.database import Database

VILLAGE = Plane(5.79, 45.22)
RUNNERS, RUNS, RUN_M = 10, 30, 1200.0


def populate(db: Database) -> list[str]:
    extract, runs = run_village()
    imported = wait(db, networks.upload(db, io.BytesIO(extract), "Made-up village", None).id)
    store(db, runs)
    network_id = (imported.result or {})["network_id"]
    found = wait(db, map_audits.start(db, network_id, None, None, raw=False).id).result or {}
    return [
        f"Map audit: {RUNS} runs round a village show {found.get('missing', 0)} missing ways"
        f" and {found.get('misplaced', 0)} misplaced."
    ]


def run_village() -> tuple[bytes, list[Upload]]:
    """Its faulty .osm file, and the runs."""
    rng = np.random.default_rng(4)
    network = Roads.load(village(rng, junctions=26, apart_m=130, plane=VILLAGE)).network
    routes = [random_route(rng, network, RUN_M, "foot") for _ in range(RUNS)]
    runs_on = np.bincount(np.concatenate([r.arcs for r in routes]) >> 1, minlength=len(network))
    busy = np.flatnonzero((runs_on >= RUNNERS) & (network.edge_lengths_m > 70))
    extract = spoiled(rng, network, busy, share=0.25).osm
    runs = []
    for day, route in enumerate(routes):
        xy, start_s = VILLAGE.to_xy(route.lon_lat), MAY_MORNING_S + day * 86_400
        track = record(rng, xy, plane=VILLAGE, speed_mps=3, every_s=2, start_s=start_s)
        details = Details(f"runner-{day % RUNNERS + 1}", "run", "Club run", "public")
        runs.append(Upload(track, details))
    return extract, runs
