"""Bulk exports, made as they are sent. A slow download holds no connection."""

from collections.abc import Iterator
from functools import partial
from itertools import accumulate, groupby
from tempfile import TemporaryFile
from typing import Literal

from trodden.domain.access import Scope
from trodden.formats.exports import FIX_TITLES, Batch, BulkFormat, fix_batches, written
from trodden.formats.limits import MB
from trodden.services import modes
from trodden.store import activities, exports
from trodden.store.activities import Filters
from trodden.store.database import Database
from trodden.store.exports import Listing, Notation

Table = Literal["fixes", Listing, "edge-traffic"]

# Activities are read together until they have about this many.
FIXES_PER_CHUNK = 100_000
NOTATIONS: dict[BulkFormat, Notation] = {"csv": "ST_AsText", "geojson": "ST_AsGeoJSON"}


def export(
    db: Database, scope: Scope, filters: Filters, table: Table, format: BulkFormat
) -> Iterator[bytes]:
    if table == "fixes":
        return written(FIX_TITLES, _fixes(db, scope, filters, format), format)
    if table == "edge-traffic":
        return _traffic(db, scope, filters, format)
    if table == "legs":
        modes.label_now(db, scope, filters)
    titles = exports.titles(exports.listed(table, scope, [], NOTATIONS[format]))
    return written(titles, _listed(db, scope, filters, table, NOTATIONS[format]), format)


def _chunks(db: Database, scope: Scope, filters: Filters) -> Iterator[list[int]]:
    after_id = 0
    while True:
        with db.connect() as tx:
            found = exports.sizes(tx, scope, filters, after_id)
        if not found:
            return
        so_far = zip(found, accumulate(row.fix_count for row in found), strict=True)
        for _, chunk in groupby(so_far, lambda each: each[1] // FIXES_PER_CHUNK):
            yield [row.id for row, _ in chunk]
        after_id = found[-1].id


def _fixes(db: Database, scope: Scope, filters: Filters, format: BulkFormat) -> Iterator[Batch]:
    for ids in _chunks(db, scope, filters):
        with db.connect() as tx:
            loaded = activities.load(tx, scope, ids)
        for activity in loaded:
            yield from fix_batches(activity, format)


def _listed(
    db: Database, scope: Scope, filters: Filters, listing: Listing, notation: Notation
) -> Iterator[Batch]:
    for ids in _chunks(db, scope, filters):
        with db.connect() as tx:
            batches = list(exports.batches(tx, exports.listed(listing, scope, ids, notation)))
        yield from batches


def _traffic(db: Database, scope: Scope, filters: Filters, format: BulkFormat) -> Iterator[bytes]:
    """It is one statement over all the activities, so its answer waits in a file."""
    query = exports.traffic(scope, filters, NOTATIONS[format])
    with TemporaryFile() as file:
        with db.connect() as tx:
            file.writelines(written(exports.titles(query), exports.batches(tx, query), format))
        file.seek(0)
        yield from iter(partial(file.read, MB), b"")
