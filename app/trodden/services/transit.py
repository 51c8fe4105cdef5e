"""Feeds of public transport stops."""

from tempfile import TemporaryFile
from typing import IO

from trodden.domain.modes import StopKind
from trodden.formats.stops import read_stops
from trodden.services import hooks
from trodden.services.jobs import Result, Run, job
from trodden.store import files, transit
from trodden.store.database import Database, Row, Tx
from trodden.store.geometry import Box
from trodden.store.jobs import Priority
from trodden.store.paging import Page, Paging

MAX_FEED_BYTES = 1 << 30


def upload(db: Database, file: IO[bytes], name: str | None) -> Row:
    with db.begin() as tx:
        return import_stops.queue(tx, upload_id=files.add(tx, file), name=name)


@job("import_stops", Priority.BULK)
def import_stops(run: Run, upload_id: int, name: str | None) -> Result:
    with TemporaryFile() as file:
        file.writelines(files.stream(run.db, upload_id))
        stops = read_stops(file)
    with run.db.begin() as tx:
        feed_id = transit.add_feed(tx, name, stops)
        files.delete_unused(tx, [upload_id])
        rail = sum(stop.kind == "rail" for stop in stops)
        counts = {"stops": len(stops), "rail": rail, "bus": len(stops) - rail}
        run.finish(tx, {"feed_id": feed_id} | counts)
    return None


@hooks.job_given_up.listen
def free_feed_upload(tx: Tx, ended: Row) -> None:
    if ended.kind == import_stops.name:
        files.delete_unused(tx, [ended.args["upload_id"]])


def stops(
    db: Database, feed_id: int | None, kind: StopKind | None, box: Box | None, paging: Paging
) -> Page[Row]:
    with db.connect() as tx:
        return transit.page_of_stops(tx, feed_id, kind, box, paging)


def feeds(db: Database, paging: Paging) -> Page[Row]:
    with db.connect() as tx:
        return transit.page_of_feeds(tx, paging)


def get(db: Database, feed_id: int) -> Row:
    with db.connect() as tx:
        return transit.get_feed(tx, feed_id)


def rename(db: Database, feed_id: int, name: str) -> Row:
    with db.begin() as tx:
        transit.rename_feed(tx, feed_id, name)
        return transit.get_feed(tx, feed_id)


def delete(db: Database, feed_id: int) -> None:
    with db.begin() as tx:
        transit.delete_feed(tx, transit.get_feed(tx, feed_id).id)
