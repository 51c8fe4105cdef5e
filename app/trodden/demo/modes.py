"""A day of commuting in a small town, and its stops."""

import io
from collections.abc import Iterator
from datetime import UTC

import numpy as np
import shapely

from trodden.demo.jobs import wait
from trodden.demo.uploads import Upload, store
from trodden.domain.activities import Details
from trodden.services.modes import transit, travel
from trodden.simulate import days
from trodden.simulate.tracks import MAY_MORNING_S
from trodden.store import areas
from trodden.store.postgres.database import Database

# Of each mode, in the order of `days.MODES`. Aggregates hide a mode that has fewer than five.
PEOPLE = (5, 7, 9, 6, 7)
WORK_S = 4 * 3600


def populate(db: Database) -> list[str]:
    store(db, commutes())
    corners = days.TOWN.to_lon_lat(np.array([(-500, -2500), (days.TOWN_M + 500, 2000)]))
    with db.begin() as tx:
        town = areas.save(tx, "Commuter town", shapely.box(*corners.ravel()))
    wait(db, transit.upload(db, io.BytesIO(days.stops_csv()), "Commuter town").id)
    split = travel.of_area(db, town.id, None, None, UTC, [], 1000)["modes"]
    shares = ", ".join(f"{total.mode} {total.distance_share:.0%}" for total in split)
    return [f"{sum(PEOPLE)} simulated commuters, with no labels, split their distance: {shares}."]


def commutes() -> Iterator[Upload]:
    rng = np.random.default_rng(0)
    for number, mode in enumerate(np.repeat(days.MODES, PEOPLE).tolist(), 1):
        start_s = MAY_MORNING_S + int(rng.integers(0, 1200))
        track = days.commute(rng, mode, WORK_S).record(rng, every_s=15, start_s=start_s)
        details = Details(f"commuter-{number}", "other", name="A working day")
        yield Upload(track, details, "csv")
