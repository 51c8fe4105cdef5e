"""Mapbox vector tiles, cut by PostGIS. Their bytes do not depend on how rows are stored."""

import math
import struct
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, aggregate_order_by

from trodden.domain.access import Scope
from trodden.domain.arrays import Floats, Ints
from trodden.store.networks.edges import edges
from trodden.store.networks.networks import is_current
from trodden.store.postgres.database import Condition, Query, Tx
from trodden.store.postgres.geometry import Box
from trodden.store.segments.segments import misfit_shown, segments, visible

# A tile's grid, and the margin in which it repeats its neighbours so that lines join.
EXTENT = 4096
MARGIN = 64
# A tile is shown on 512 × 512 pixels. More lines than this are a blot, so it has dots instead.
MAX_LINES = 2000
# Below this zoom a pixel spans 150 m, and a short segment would vanish.
MIN_LINE_ZOOM = 9
# A dot stands for a cell of 16 pixels, which is the tile of this many zooms further in.
CELL_ZOOMS = 5
# A dot's size only tells few from many, and each segment that it counts has to be read.
MAX_COUNT = 5
# The zoom from which each kind of road is drawn, so that no tile holds much more than a town.
ROAD_ZOOMS = {
    **dict.fromkeys(("motorway", "trunk", "primary"), 8),
    **dict.fromkeys(("secondary", "motorway_link", "trunk_link"), 10),
    **dict.fromkeys(("tertiary", "primary_link"), 11),
    **dict.fromkeys(("residential", "unclassified"), 12),
}
ALL_ROADS_ZOOM = 13
MERCATOR = 3857
# The type's number, for ST_CollectionExtract.
LINES = 2
# The types' numbers in WKB, and a point in it, with the mark for little-endian numbers.
POINT, MULTIPOINT = 1, 4
WKB_POINT = np.dtype([("order", "u1"), ("type", "<u4"), ("xy", "<f8", 2)])

Expression = sa.ColumnElement[Any]
fn = sa.func


class Tile(NamedTuple):
    z: int
    x: int
    y: int

    @property
    def box(self) -> Box:
        """In degrees, with the margin."""
        size = 1 << self.z

        def lon(x: float) -> float:
            # A point past the antimeridian would be projected to the far side of the map.
            return 360 * min(max(x / size, 0), 1) - 180

        def lat(y: float) -> float:
            return math.degrees(math.atan(math.sinh(math.pi * (1 - 2 * y / size))))

        near, far = -MARGIN / EXTENT, 1 + MARGIN / EXTENT
        return Box(lon(self.x + near), lat(self.y + far), lon(self.x + far), lat(self.y + near))


def _shape(function: str, *arguments: Any) -> Expression:
    """A call that stays a geometry when it is selected. GeoAlchemy would make it bytes."""
    return sa.Function(function, *arguments)


def _envelope(box: Box) -> Expression:
    return fn.ST_MakeEnvelope(*box, 4326)


def _touches(column: Expression, box: Box) -> Condition:
    return column.bool_op("&&")(_envelope(box))


def _on_grid(shape: Expression, tile: Tile) -> Expression:
    # Clipped first, since Mercator cannot hold a pole.
    projected = fn.ST_Transform(fn.ST_ClipByBox2D(shape, _envelope(tile.box)), MERCATOR)
    bounds = fn.ST_TileEnvelope(*tile)
    return _shape("ST_AsMVTGeom", projected, bounds, EXTENT, MARGIN).label("shape")


def _layer(tx: Tx, name: str, features: Query) -> bytes:
    layer = fn.ST_AsMVT(features.subquery().table_valued(), name, EXTENT, "shape")
    return bytes(tx.execute(sa.select(layer)).scalar_one())


def of_segments(tx: Tx, scope: Scope, tile: Tile) -> bytes:
    """The layer `segments` or, from afar and where they are too many, the layer `dots`."""
    c = segments.c
    here = (_touches(c.footprint, tile.box), visible(scope))
    found = len(tx.scalars(sa.select(c.id).where(*here).limit(MAX_LINES + 1)).all())
    if not found:
        return b""
    if tile.z < MIN_LINE_ZOOM or found > MAX_LINES:
        return _layer(tx, "dots", _dots(scope, tile))
    lines = sa.select(c.id, c.name, c.sport, misfit_shown(scope), _on_grid(c.footprint, tile))
    return _layer(tx, "segments", lines.where(*here).order_by(c.id))


def _dots(scope: Scope, tile: Tile) -> Query:
    """A dot for each cell with segments. It probes the index, so their number costs nothing."""
    side = 1 << CELL_ZOOMS
    index = fn.generate_series(0, side * side - 1, type_=sa.Integer).column_valued("index")
    x, y = tile.x * side + index % side, tile.y * side + index // side
    square = fn.ST_TileEnvelope(tile.z + CELL_ZOOMS, x, y)
    cells = sa.select(_shape("ST_Transform", square, 4326).label("box")).offset(0).subquery()
    footprint = segments.c.footprint
    place = _shape("ST_ClosestPoint", footprint, fn.ST_Centroid(cells.c.box)).label("place")
    some = sa.select(place).where(fn.ST_Intersects(footprint, cells.c.box), visible(scope))
    found = some.correlate(cells).limit(MAX_COUNT).lateral()
    # Which of a crowd were read is up to the index, so a crowd's dot lies at the cell's middle.
    shapes = sa.case((fn.count() < MAX_COUNT, fn.ST_Collect(found.c.place)), else_=cells.c.box)
    middle = _on_grid(fn.ST_Centroid(shapes), tile)
    dots = sa.select(fn.count().label("count"), middle).join_from(cells, found, sa.true())
    return dots.group_by(cells.c.box).order_by(cells.c.box)


def of_roads(tx: Tx, tile: Tile) -> bytes:
    """The layer `roads`, with the edges of each kind and name joined."""
    if tile.z < min(ROAD_ZOOMS.values()):
        return b""
    c = edges.c
    # An edge across the antimeridian runs on past 180°, where the tiles of the far west find it.
    a_turn_east = tile.box._replace(west=tile.box.west + 360, east=tile.box.east + 360)
    here = [_touches(c.line, tile.box) | _touches(c.line, a_turn_east), is_current(c.version_id)]
    if tile.z < ALL_ROADS_ZOOM:
        here.append(c.highway.in_([kind for kind, zoom in ROAD_ZOOMS.items() if zoom <= tile.z]))
    keys = (c.highway, c.name) if tile.z >= ALL_ROADS_ZOOM else (c.highway,)
    lines = fn.ST_LineMerge(fn.ST_Collect(aggregate_order_by(c.line, c.version_id, c.edge)))
    shape = _on_grid(fn.ST_CollectionExtract(fn.ST_WrapX(lines, 180, -360), LINES), tile)
    roads = sa.select(*keys, shape).where(*here).group_by(*keys).order_by(*keys)
    return _layer(tx, "roads", roads)


def of_heat(tx: Tx, places: Floats, counts: Ints) -> bytes:
    """The layer `heat`, with all the points of each `count` in one feature, the highest last."""
    if not len(counts):
        return b""
    order = np.argsort(counts, kind="stable")
    points = np.empty(len(order), WKB_POINT)
    points["order"], points["type"], points["xy"] = 1, POINT, np.floor(places[order] * EXTENT)
    levels, starts = np.unique(counts[order], return_index=True)
    shapes = [
        struct.pack("<BII", 1, MULTIPOINT, len(some)) + some.tobytes()
        for some in np.split(points, starts[1:])
    ]
    given = (
        sa.literal(levels.tolist(), ARRAY(sa.Integer)),
        sa.literal(shapes, ARRAY(sa.LargeBinary)),
    )
    rows = fn.unnest(*given).table_valued("count", "wkb").render_derived()
    shape = _shape("ST_GeomFromWKB", rows.c.wkb).label("shape")
    return _layer(tx, "heat", sa.select(rows.c["count"], shape))
