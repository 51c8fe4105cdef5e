"""Geometry columns that take and give Shapely's objects, and the shapes that index a line."""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
import shapely
import sqlalchemy as sa
from geoalchemy2 import Geometry

from trodden.domain import antimeridian
from trodden.domain.arrays import Floats, Ints
from trodden.kernels.geo import Plane, simplify, steps_m
from trodden.store.postgres.database import Condition

# A flight gets longer pieces, so that no track fills the index.
MAX_PIECES = 2000
# Of a degree, as fixes are stored. Rounding to them undoes the error of projecting there and back.
DECIMALS = 7


class Shape(Geometry):
    """WGS84 geometry that travels as WKB. A table declares its own index, with `gist_index`."""

    cache_ok = True

    def __init__(self, geometry_type: str = "GEOMETRY", **_: Any) -> None:
        super().__init__(geometry_type, srid=4326, spatial_index=False)

    def bind_expression(self, bindvalue: Any) -> sa.ColumnElement[Any]:
        return sa.Function("ST_GeomFromWKB", bindvalue, sa.literal_column("4326"), type_=self)

    def bind_processor(self, dialect: Any) -> Callable[[Any], Any]:
        return shapely.to_wkb

    def result_processor(self, dialect: Any, coltype: Any) -> Callable[[Any], Any]:
        return shapely.from_wkb


def gist_index(table: str, column: str) -> sa.Index:
    return sa.Index(f"{table}_{column}_idx", column, postgresql_using="gist")


class Box(NamedTuple):
    """Degrees. West is greater than east in a box across the antimeridian."""

    west: float
    south: float
    east: float
    north: float


def within_box(column: sa.ColumnElement[Any], box: Box) -> Condition:
    spans = [(box.west, box.east)] if box.west <= box.east else [(box.west, 180), (-180, box.east)]
    envelopes = [sa.func.ST_MakeEnvelope(w, box.south, e, box.north, 4326) for w, e in spans]
    return sa.or_(*(sa.func.ST_Intersects(column, envelope) for envelope in envelopes))


def pieces(lon_lat: Floats, tolerance_m: float, piece_m: float) -> shapely.MultiLineString:
    """The simplified line in pieces, since GiST sees only their bounding boxes.

    A piece at the antimeridian runs on past it, and has a copy on the other side of the map, so
    that flat geometry finds it from either side.
    """
    plane = Plane.around(lon_lat)
    xy = plane.to_xy(lon_lat)
    kept = simplify(xy, tolerance_m)
    along = np.concatenate([[0], np.cumsum(steps_m(lon_lat[kept]))])
    at, piece = _cut(along, piece_m)
    # On the plane, because a long straight road is a curve in degrees.
    points = plane.to_lon_lat(np.column_stack([np.interp(at, along, axis) for axis in xy[kept].T]))
    lon = np.unwrap(points[:, 0], period=360)
    # Each piece starts within ±180°.
    points[:, 0] = lon - 360 * np.round(lon[np.searchsorted(piece, piece)] / 360)
    lines = np.asarray(shapely.linestrings(points.round(DECIMALS), indices=piece))
    return cast(
        shapely.MultiLineString, shapely.multilinestrings([*lines, *antimeridian.copies(lines)])
    )


def _cut(along: Floats, piece_m: float) -> tuple[Floats, Ints]:
    """How far along each point of each piece is, and which piece it belongs to."""
    count = int(np.clip(np.ceil(along[-1] / piece_m), 1, MAX_PIECES))
    cuts, corners = np.linspace(0, along[-1], count + 1), along[1:-1]
    corner_pieces = np.minimum(np.searchsorted(cuts, corners, side="right") - 1, count - 1)
    # Each cut ends one piece and starts the next.
    at = np.concatenate([cuts[:-1], corners, cuts[1:]])
    piece = np.concatenate([np.arange(count), corner_pieces, np.arange(count)])
    order = np.argsort(piece, kind="stable")
    return at[order], piece[order]
