"""A made-up town, walkers who want every street of it, and a short cut that is not on the map."""

import io

import numpy as np

from trodden.demo.jobs import wait
from trodden.domain.access import ADMIN
from trodden.domain.activities import Details
from trodden.domain.arrays import Floats
from trodden.formats.write import write_tracks
from trodden.library.roads import Roads
from trodden.services import areas, jobs
from trodden.services.activities import uploads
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
    rng = np.random.default_rng(9)
    extract = town(rng)
    wait(db, networks.upload(db, io.BytesIO(extract), "Made-up town", None).id)
    network = Roads.load(extract).network
    for athlete, walks in WALKERS.items():
        routes = [random_route(rng, network, WALK_M, "foot").lon_lat for _ in range(walks)]
        for day, xy in enumerate([*map(FOOTHILLS.to_xy, routes), SHORT_CUT]):
            _upload(db, rng, athlete, xy, 3 * day)
    jobs.wait_for_all(db, "match_activities")
    area = next(each for each in areas.page(db, ADMIN, None, Paging()).items if each.source)
    asked = coverage.Asked(ADMIN, area.id)
    leader = coverage.ranking(db, asked, Paging(1)).items[0]
    paths = coverage.suggested_paths(db, asked, Paging()).items
    return [
        f"Coverage: {leader['athlete']} has walked {leader['percent']:.0f}% of {area.name}."
        f" Paths missing from the map: {len(paths)}."
    ]


def _upload(db: Database, rng: np.random.Generator, athlete: str, xy: Floats, day: int) -> None:
    start_s = MAY_MORNING_S + day * 86_400
    track = record(rng, xy, speed_mps=1.4, every_s=3, start_s=start_s)
    details = Details(athlete, "walk", "Walk in town", "public")
    uploads.upload(db, io.BytesIO(write_tracks([track], "gpx")), details)
