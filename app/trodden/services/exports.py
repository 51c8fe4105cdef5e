"""Bulk exports, made as they are sent. A slow download holds no connection."""

from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryFile
from typing import Literal

from more_itertools import chunked, constrained_batches

from trodden.domain.access import Scope
from trodden.formats.limits import MB
from trodden.formats.output.exports import FIX_TITLES, Batch, BulkFormat, fix_batches, written
from trodden.services.modes import modes
from trodden.store import exports
from trodden.store.activities import activities
from trodden.store.activities.activities import Filters
from trodden.store.exports import Listing, Notation
from trodden.store.postgres.database import Database, Query

Table = Literal["fixes", Listing, "edge-traffic"]

# Activities are read together up to this many.
FIXES_PER_CHUNK = 100_000
NOTATIONS: dict[BulkFormat, Notation] = {
    "csv": "ST_AsText",
    "geojson": "ST_AsGeoJSON",
    "parquet": "ST_AsBinary",
}


def export(
    db: Database, scope: Scope, filters: Filters, table: Table, format: BulkFormat, *, raw: bool
) -> Iterator[bytes]:
    """Only an admin's `edge-traffic` has a form that is not `raw`."""
    if table == "fixes":
        return written(FIX_TITLES, _fixes(db, scope, filters), format)
    if table == "edge-traffic":
        query = exports.traffic(scope, filters, NOTATIONS[format], raw=raw or not scope.is_admin)
        return _traffic(db, query, format)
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
        for chunk in constrained_batches(
            found, FIXES_PER_CHUNK, get_len=lambda row: row.fix_count, strict=False
        ):
            yield [row.id for row in chunk]
        after_id = found[-1].id


def _fixes(db: Database, scope: Scope, filters: Filters) -> Iterator[Batch]:
    for ids in _chunks(db, scope, filters):
        with db.connect() as tx:
            loaded = activities.load(tx, scope, ids)
        for activity in loaded:
            yield from fix_batches(activity)


def _listed(
    db: Database, scope: Scope, filters: Filters, listing: Listing, notation: Notation
) -> Iterator[Batch]:
    for ids in _chunks(db, scope, filters):
        with db.connect() as tx:
            rows = exports.rows(tx, exports.listed(listing, scope, ids, notation))
        yield from map(Batch.of_rows, chunked(rows, exports.ROWS_AT_ONCE))


def _traffic(db: Database, query: Query, format: BulkFormat) -> Iterator[bytes]:
    """It is one statement over all the activities, so its answer waits in a file."""
    with TemporaryFile() as file:
        with db.connect() as tx:
            batches = map(Batch.of_rows, exports.batches(tx, query))
            file.writelines(written(exports.titles(query), batches, format))
        file.seek(0)
        yield from iter(partial(file.read, MB), b"")
