"""Uploaded feeds of stops, and the stops and ways of feeds and networks around a track."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import shapely
import sqlalchemy as sa

from trodden.domain.arrays import Floats
from trodden.domain.modes import Stop, StopKind
from trodden.store.networks import edges, networks
from trodden.store.postgres import records
from trodden.store.postgres.database import (
    Tx,
    belongs_to,
    created_at_column,
    driver,
    equal_where_given,
    id_column,
    metadata,
    one_value,
)
from trodden.store.postgres.geometry import Box, Shape, gist_index, within_box
from trodden.store.postgres.paging import Page, Paging, paged

# The kinds of edge that say who is on them.
TELLING_HIGHWAYS = ("motorway", "cycleway", "ferry")

feeds = sa.Table(
    "transit_feeds",
    metadata,
    id_column(),
    sa.Column("name", sa.Text),
    sa.Column("stop_count", sa.Integer, nullable=False),
    created_at_column(),
)
stops = sa.Table(
    "transit_stops",
    metadata,
    id_column(),
    belongs_to("feed_id", "transit_feeds.id", index=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("point", Shape("POINT"), nullable=False),
    gist_index("transit_stops", "point"),
)


@dataclass(frozen=True)
class Feed:
    id: int
    name: str | None
    stop_count: int
    created_at: datetime


@dataclass(frozen=True)
class FeedStop:
    id: int
    feed_id: int
    name: str
    lon: float
    lat: float
    kind: StopKind


def add_feed(tx: Tx, name: str | None, found: Sequence[Stop]) -> int:
    """It takes the place of any feed of this name."""
    if name is not None:
        tx.execute(feeds.delete().where(feeds.c.name == name))
    query = feeds.insert().values(name=name, stop_count=len(found)).returning(feeds.c.id)
    feed_id: int = tx.execute(query).scalar_one()
    statement = "COPY transit_stops (feed_id, kind, name, point) FROM STDIN"
    with driver(tx).cursor().copy(statement) as copy:
        for lon, lat, kind, stop_name in found:
            copy.write_row((feed_id, kind, stop_name, f"SRID=4326;POINT({lon} {lat})"))
    return feed_id


def get_feed(tx: Tx, feed_id: int) -> Feed:
    return records.get(
        tx, Feed, feeds.select().where(feeds.c.id == feed_id), f"transit feed {feed_id}"
    )


def page_of_feeds(tx: Tx, paging: Paging) -> Page[Feed]:
    return paged(tx, Feed, feeds.select(), paging, feeds.c.id)


def rename_feed(tx: Tx, feed_id: int, name: str) -> None:
    tx.execute(feeds.update().where(feeds.c.id == feed_id).values(name=name))


def delete_feed(tx: Tx, feed_id: int) -> None:
    query = feeds.delete().where(feeds.c.id == feed_id).returning(feeds.c.id)
    one_value(tx, query, f"transit feed {feed_id}")


def _as_stop(table: sa.Table) -> tuple[sa.ColumnElement[Any], ...]:
    point = table.c.point
    return sa.func.ST_X(point).label("lon"), sa.func.ST_Y(point).label("lat"), table.c.kind


def page_of_stops(
    tx: Tx, feed_id: int | None, kind: StopKind | None, box: Box | None, paging: Paging
) -> Page[FeedStop]:
    query = sa.select(stops.c.id, stops.c.feed_id, stops.c.name, *_as_stop(stops))
    query = query.where(*equal_where_given(stops, feed_id=feed_id, kind=kind))
    if box is not None:
        query = query.where(within_box(stops.c.point, box))
    return paged(tx, FeedStop, query, paging, stops.c.id)


def sources(tx: Tx) -> str:
    """A text that changes whenever the stops or railways may have, and is empty without any."""
    lists = [
        sa.func.array(sa.select(ids).order_by(ids).scalar_subquery())
        for ids in (feeds.c.id, networks.networks.c.version_id)
    ]
    found = list(tx.execute(sa.select(*lists)).one())
    return str(found) if any(found) else ""


def _each_box(boxes: Sequence[Box]) -> sa.Subquery:
    outlines = sa.literal(shapely.MultiPolygon([shapely.box(*box) for box in boxes]), Shape())
    return sa.select(sa.func.ST_Dump(outlines).geom.label("box")).subquery()


def stops_within(tx: Tx, boxes: Sequence[Box]) -> list[Stop]:
    """Those of the feeds and of the networks."""
    box, mapped = _each_box(boxes), edges.stops
    found = sa.union_all(
        sa.select(*_as_stop(stops)).join(box, stops.c.point.intersects(box.c.box)),
        sa.select(*_as_stop(mapped))
        .join(box, mapped.c.point.intersects(box.c.box))
        .where(networks.is_current(mapped.c.version_id)),
    )
    return [Stop(row.lon, row.lat, row.kind) for row in tx.execute(found)]


def ways_within(tx: Tx, boxes: Sequence[Box]) -> list[list[Floats]]:
    """The railways, motorways, cycleways and ferry routes that reach into any of the boxes."""
    box = _each_box(boxes)

    def reaching(table: sa.Table, kind: sa.ColumnElement[str]) -> sa.Select[str, Any]:
        query = sa.select(kind, table.c.line).join(box, table.c.line.intersects(box.c.box))
        return query.where(networks.is_current(table.c.version_id))

    highway = edges.edges.c.highway
    lines: dict[str, list[Floats]] = {kind: [] for kind in ("railway", *TELLING_HIGHWAYS)}
    for kind, line in tx.execute(
        reaching(edges.railways, sa.literal("railway")).union_all(
            reaching(edges.edges, highway).where(highway.in_(TELLING_HIGHWAYS))
        )
    ):
        points = shapely.get_coordinates(line)
        # An edge across the antimeridian runs on east past 180°.
        points[points[:, 0] > 180, 0] -= 360
        lines[kind].append(points)
    return list(lines.values())
