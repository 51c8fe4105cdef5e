"""A made-up town, walkers who want every street of it, and a short cut that is not on the map."""

import io

import numpy as np

from trodden.demo.jobs import wait
from trodden.demo.uploads import Upload, store
from trodden.domain.access import ADMIN
from trodden.domain.activities import Details
from trodden.library.roads import Roads
from trodden.services import areas, jobs
from trodden.services.coverage import coverage
from trodden.services.networks import networks
from trodden.simulate.streets import random_route, town
from trodden.simulate.tracks import FOOTHILLS, MAY_MORNING_S, record
from trodden.store.postgres.database import Database
from trodden.store.postgres.paging import Paging

# The number of walks of each.
WALKERS = {"walker-1": 8, "walker-2": 5, "walker-3": 3, "walker-4": 2, "walker-5": 1}
WALK_M = 1500.0
# In metres, from the town's southern street round a meadow and back to the street.
SHORT_CUT = np.array([(130, 0), (200, -70), (330, -110), (460, -80), (520, 0)], np.float64)


def populate(db: Database) -> list[str]:
    extract, walks = walked_town()
    wait(db, networks.upload(db, io.BytesIO(extract), "Made-up town", None).id)
    store(db, walks)
    jobs.wait_for_all(db, "match_activities")
    area = next(each for each in areas.page(db, ADMIN, None, Paging()).items if each.source)
    asked = coverage.Asked(ADMIN, area.id)
    leader = coverage.ranking(db, asked, Paging(1)).items[0]
    paths = coverage.suggested_paths(db, asked, Paging()).items
    return [
        f"Coverage: {leader['athlete']} has walked {leader['percent']:.0f}% of {area.name}."
        f" Paths missing from the map: {len(paths)}."
    ]


def walked_town() -> tuple[bytes, list[Upload]]:
    """Its .osm file, and the walks."""
    rng = np.random.default_rng(9)
    extract, walks = town(rng), []
    network = Roads.load(extract).network
    for athlete, count in WALKERS.items():
        routes = [random_route(rng, network, WALK_M, "foot").lon_lat for _ in range(count)]
        for number, xy in enumerate([*map(FOOTHILLS.to_xy, routes), SHORT_CUT]):
            start_s = MAY_MORNING_S + 3 * number * 86_400
            track = record(rng, xy, speed_mps=1.4, every_s=3, start_s=start_s)
            walks.append(Upload(track, Details(athlete, "walk", "Walk in town", "public")))
    return extract, walks
