"""Feeds of public transport stops, and the map that they and the road networks make."""

from tempfile import TemporaryFile
from typing import IO, get_args

import numpy as np

from trodden.analysis.modes.transit import MAP_REACH_M, TransitMap
from trodden.domain.arrays import Floats
from trodden.domain.modes import StopKind
from trodden.formats.tables.stops import read_stops
from trodden.kernels.geo import degrees
from trodden.services.jobs import Result, Run, job
from trodden.store import files
from trodden.store.jobs import Job, Priority
from trodden.store.memory_cache import cached
from trodden.store.networks import transit
from trodden.store.networks.transit import Feed
from trodden.store.postgres.database import Database, Tx, transactional
from trodden.store.postgres.geometry import Box

MAX_FEED_BYTES = 1 << 30
# The map is loaded in squares of this size, so that the activities of a town share one.
SQUARE_DEGREES = 0.25
HALF_TURN = round(180 / SQUARE_DEGREES)

# Counted east and north from 0°, 0°.
Square = tuple[int, int]

stops = transactional(transit.page_of_stops)
feeds = transactional(transit.page_of_feeds)
get = transactional(transit.get_feed)
delete = transactional(transit.delete_feed)


def upload(db: Database, file: IO[bytes], name: str | None) -> Job:
    with db.begin() as tx:
        return import_stops.queue(tx, upload_id=files.add(tx, file), name=name)


@job("import_stops", Priority.BULK, one_at_a_time=True)
def import_stops(run: Run, upload_id: int, name: str | None) -> Result:
    with TemporaryFile() as file:
        file.writelines(files.stream(run.db, upload_id))
        stops = read_stops(file)
    with run.db.begin() as tx:
        feed_id = transit.add_feed(tx, name, stops)
        files.delete_unused(tx, [upload_id])
        counts = {kind: sum(stop.kind == kind for stop in stops) for kind in get_args(StopKind)}
        run.finish(tx, {"feed_id": feed_id, "stops": len(stops)} | counts)
    return None


def free_feed_upload(tx: Tx, ended: Job) -> None:
    if ended.kind == import_stops.name:
        files.delete_unused(tx, [ended.args["upload_id"]])


def rename(db: Database, feed_id: int, name: str) -> Feed:
    with db.begin() as tx:
        transit.rename_feed(tx, feed_id, name)
        return transit.get_feed(tx, feed_id)


def map_around(tx: Tx, sources: str, lon_lat: Floats) -> TransitMap | None:
    """`sources` is the current text of `transit.sources`."""
    return _map(tx, sources, _squares(lon_lat)) if sources else None


@cached
def _map(tx: Tx, _sources: str, squares: frozenset[Square]) -> TransitMap:
    boxes = [Box(*(SQUARE_DEGREES * n for n in (x, y, x + 1, y + 1))) for x, y in squares]
    return TransitMap(transit.stops_within(tx, boxes), *transit.ways_within(tx, boxes))


def _squares(lon_lat: Floats) -> frozenset[Square]:
    """Those that come within the map's reach of a fix."""
    reach = min(SQUARE_DEGREES, degrees(MAP_REACH_M, lon_lat))
    spans = (np.hstack([lon_lat - reach, lon_lat + reach]) // SQUARE_DEGREES).astype(int)
    changes = np.diff(spans, axis=0).any(axis=1)
    return frozenset(
        ((x + HALF_TURN) % (2 * HALF_TURN) - HALF_TURN, y)
        for west, south, east, north in spans[np.append(True, changes)].tolist()
        for x in range(west, east + 1)
        for y in range(south, north + 1)
    )
