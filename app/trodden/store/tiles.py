"""Mapbox vector tiles, cut by PostGIS."""

import math
from typing import Any, NamedTuple

import sqlalchemy as sa

from trodden.domain.access import Scope
from trodden.store.database import Condition, Query, Tx
from trodden.store.geometry import Box
from trodden.store.segments import segments, visible

# A tile's grid, and the margin in which it repeats its neighbours so that lines join.
EXTENT = 4096
MARGIN = 64
# A tile is shown on 512 × 512 pixels. More lines than this are a blot, so it counts them instead.
MAX_LINES = 2000
# Below this zoom a pixel spans 150 m, and a short segment would vanish.
MIN_LINE_ZOOM = 9
# Counted segments are gathered in this many cells each way.
CELLS = 32

fn = sa.func


class Tile(NamedTuple):
    z: int
    x: int
    y: int

    def box(self, margin: float = 0.0) -> Box:
        """In degrees, widened by a share of the tile."""
        size = 1 << self.z

        def lon(x: float) -> float:
            return 360 * x / size - 180

        def lat(y: float) -> float:
            return math.degrees(math.atan(math.sinh(math.pi * (1 - 2 * y / size))))

        near, far = -margin, 1 + margin
        return Box(lon(self.x + near), lat(self.y + far), lon(self.x + far), lat(self.y + near))


def _envelope(tile: Tile) -> sa.ColumnElement[Any]:
    return fn.ST_MakeEnvelope(*tile.box(MARGIN / EXTENT), 4326)


def _touches(column: sa.ColumnElement[Any], tile: Tile) -> Condition:
    return column.bool_op("&&")(_envelope(tile))


def _on_grid(shape: sa.ColumnElement[Any], tile: Tile) -> sa.ColumnElement[Any]:
    # Clipped first, since Mercator cannot hold a pole. Untyped, so that it stays a geometry.
    projected = fn.ST_Transform(fn.ST_ClipByBox2D(shape, _envelope(tile)), 3857)
    bounds = fn.ST_TileEnvelope(*tile)
    return sa.Function("ST_AsMVTGeom", projected, bounds, EXTENT, MARGIN).label("shape")


def _layer(tx: Tx, name: str, features: Query) -> bytes:
    rows = features.subquery()
    layer = fn.ST_AsMVT(rows.table_valued(), name, EXTENT, "shape")
    return bytes(tx.execute(sa.select(layer)).scalar_one())


def of_segments(tx: Tx, scope: Scope, tile: Tile) -> bytes:
    """The layer `segments` or, from afar and where they are too many, the layer `counts`."""
    c = segments.c
    here = (_touches(c.footprint, tile), visible(scope))
    some = sa.select(c.id).where(*here).limit(MAX_LINES + 1)
    if tile.z >= MIN_LINE_ZOOM and len(tx.scalars(some).all()) <= MAX_LINES:
        lines = sa.select(c.id, c.name, c.sport, c.misfit_m, _on_grid(c.footprint, tile))
        return _layer(tx, "segments", lines.where(*here))
    return b""
