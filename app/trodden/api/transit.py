from datetime import datetime
from typing import IO, Annotated

from fastapi import Depends, Query

from trodden.api.http.files import TAKES_FILE, file_of_at_most
from trodden.api.http.params import Admin, Bbox, Caller, Db, Id, OptionalId, Pages
from trodden.api.http.routing import Router
from trodden.api.http.schemas import JobOut, Out, PageOut, Rename, Text
from trodden.domain.modes import StopKind
from trodden.services.modes import transit

router = Router(prefix="/v1", tags=["transport modes"])


class TransitStopOut(Out):
    id: int
    feed_id: int
    lon: float
    lat: float
    kind: StopKind
    name: str


class TransitFeedOut(Out):
    id: int
    name: str | None
    stop_count: int
    created_at: datetime


@router.post("/transit-stops", status_code=202, openapi_extra=TAKES_FILE)
def import_transit_stops(
    _: Admin,
    file: Annotated[IO[bytes], Depends(file_of_at_most(transit.MAX_FEED_BYTES))],
    db: Db,
    name: Annotated[Text | None, Query(description="A feed of this name is replaced.")] = None,
) -> JobOut:
    """A GTFS zip, or CSV with `lon,lat,kind,name`.

    The result is `{feed_id, stops, rail, bus, ferry}`.
    """
    return JobOut.of(transit.upload(db, file, name))


@router.get("/transit-stops")
def list_transit_stops(
    db: Db,
    _: Caller,
    bbox: Bbox,
    paging: Pages,
    feed_id: OptionalId = None,
    kind: StopKind | None = None,
) -> PageOut[TransitStopOut]:
    """Those of the uploaded feeds. The stops of road networks count too, and are not listed."""
    return PageOut[TransitStopOut].of(transit.stops(db, feed_id, kind, bbox, paging))


@router.get("/transit-feeds")
def list_transit_feeds(db: Db, _: Caller, paging: Pages) -> PageOut[TransitFeedOut]:
    """Each upload of stops is a feed."""
    return PageOut[TransitFeedOut].of(transit.feeds(db, paging))


@router.get("/transit-feeds/{feed_id}")
def get_transit_feed(feed_id: Id, db: Db, _: Caller) -> TransitFeedOut:
    """Its name and its number of stops, which `/v1/transit-stops?feed_id=` lists."""
    return TransitFeedOut.of(transit.get(db, feed_id))


@router.patch("/transit-feeds/{feed_id}")
def rename_transit_feed(feed_id: Id, body: Rename, db: Db, _: Admin) -> TransitFeedOut:
    """Stops that are uploaded under the new name then replace it."""
    return TransitFeedOut.of(transit.rename(db, feed_id, body.name))


@router.delete("/transit-feeds/{feed_id}", status_code=204)
def delete_transit_feed(feed_id: Id, db: Db, _: Admin) -> None:
    """With its stops. Legs are found again without them when they are next asked for."""
    transit.delete(db, feed_id)
