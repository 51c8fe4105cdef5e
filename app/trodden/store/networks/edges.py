"""What each version of a network holds: edges, stops and railways.

To read the map as it is now, filter with `networks.is_current(table.c.version_id)`.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import shapely
import sqlalchemy as sa

from trodden.domain import antimeridian
from trodden.domain.arrays import Bools, Ints
from trodden.domain.networks import Landmarks, Network
from trodden.store.postgres.database import Tx, belongs_to, driver, metadata
from trodden.store.postgres.geometry import Shape, gist_index

edges = sa.Table(
    "network_edges",
    metadata,
    belongs_to("version_id", "network_versions.id", primary_key=True),
    # Its index in the version's graph.
    sa.Column("edge", sa.Integer, primary_key=True),
    sa.Column("way_id", sa.BigInteger, nullable=False),
    sa.Column("name", sa.Text),
    sa.Column("highway", sa.Text, nullable=False),
    sa.Column("length_m", sa.REAL, nullable=False),
    # A line across the antimeridian runs on east past 180°.
    sa.Column("line", Shape("LINESTRING"), nullable=False),
    gist_index("network_edges", "line"),
)
stops = sa.Table(
    "network_stops",
    metadata,
    belongs_to("version_id", "network_versions.id", index=True),
    sa.Column("kind", sa.Text, nullable=False),  # bus or rail
    sa.Column("name", sa.Text),
    sa.Column("point", Shape("POINT"), nullable=False),
    gist_index("network_stops", "point"),
)
railways = sa.Table(
    "network_railways",
    metadata,
    belongs_to("version_id", "network_versions.id", index=True),
    sa.Column("kind", sa.Text, nullable=False),  # the value of the `railway` tag
    sa.Column("line", Shape("LINESTRING"), nullable=False),
    gist_index("network_railways", "line"),
)


def add_edges(tx: Tx, version_id: int, network: Network, first: int, end: int) -> None:
    starts = network.edge_starts[first : end + 1].astype(np.int64)
    lines = shapely.from_ragged_array(
        shapely.GeometryType.LINESTRING,
        network.lon_lat(slice(starts[0], starts[-1])),
        (starts - starts[0],),
    )
    west, _, east, _ = shapely.bounds(lines).T
    is_across = east - west > 180
    lines[is_across] = antimeridian.unwrapped(lines[is_across])
    rows = zip(
        range(first, end),
        network.edge_ways[first:end].tolist(),
        [network.names[each] for each in network.edge_names[first:end].tolist()],
        [network.kinds[each]["highway"] for each in network.edge_kinds[first:end].tolist()],
        network.point_along_m[starts[1:] - 1].tolist(),
        strict=True,
    )
    _copy(tx, edges, version_id, ["int4", "int8", "text", "text", "float4"], rows, lines)


def add_landmarks(tx: Tx, version_id: int, found: Landmarks) -> None:
    places = [shapely.Point(stop.lon, stop.lat) for stop in found.stops]
    _copy(tx, stops, version_id, ["text"] * 2, ((s.kind, s.name) for s in found.stops), places)
    lines = [shapely.LineString(railway.lon_lat) for railway in found.railways]
    _copy(tx, railways, version_id, ["text"], ((each.kind,) for each in found.railways), lines)


def meeting(tx: Tx, version_id: int, outline: shapely.Geometry, most: int) -> tuple[Ints, Bools]:
    """For each edge that touches the outline, its index, and whether it lies wholly inside."""
    shape = sa.literal(antimeridian.with_copies(outline), Shape())
    query = sa.select(edges.c.edge, sa.func.ST_Covers(shape, edges.c.line))
    query = query.where(
        edges.c.version_id == version_id, sa.func.ST_Intersects(shape, edges.c.line)
    )
    found = np.fromiter(chain.from_iterable(tx.execute(query.limit(most))), np.int64)
    indices, are_within = found.reshape(-1, 2).T
    return indices, are_within.astype(bool)


def analyze(tx: Tx) -> None:
    """Without fresh statistics, the first searches of a new version would read all of it."""
    tx.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {edges.name}")


def _copy(
    tx: Tx,
    table: sa.Table,
    version_id: int,
    types: Sequence[str],
    rows: Iterable[Sequence[Any]],
    shapes: Any,
) -> None:
    """The table's columns are the version, one for each of `types`, and the shape."""
    encoded = shapely.to_wkb(shapely.set_srid(np.asarray(shapes, object), 4326), include_srid=True)
    statement = f"COPY {table.name} ({', '.join(table.c.keys())}) FROM STDIN (FORMAT BINARY)"
    with driver(tx).cursor().copy(statement) as copy:
        copy.set_types(["int8", *types, "bytea"])
        for row, shape in zip(rows, encoded, strict=True):
            copy.write_row((version_id, *row, shape))
