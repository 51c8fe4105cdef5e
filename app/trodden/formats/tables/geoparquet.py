"""Geometry in Arrow columns, and GeoParquet 1.1.

A column of geometry holds WKB, or points as a struct of `x` and `y`, or lines as lists of pairs.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import shapely
from numpy.typing import NDArray

from trodden.domain.arrays import Floats, Ints
from trodden.domain.errors import UnreadableFile
from trodden.domain.geometry import uncollected

GEOMETRY = "geometry"
# Without GeoParquet's metadata, a column of geometry goes by one of these names.
USUAL_TITLES = (GEOMETRY, "geom", "wkt", "point")
LINE = pa.large_list(pa.list_(pa.float64(), 2))
# A little-endian point: the byte order, the type and the coordinates.
WKB_POINT = np.dtype([("order", "u1"), ("type", "<u4"), ("x", "<f8"), ("y", "<f8")])
# EPSG:4326 in PROJJSON. GeoParquet puts the longitude first, whatever the system's own order.
WGS84 = {
    "type": "GeographicCRS",
    "name": "WGS 84",
    "datum": {
        "type": "GeodeticReferenceFrame",
        "name": "World Geodetic System 1984",
        "ellipsoid": {
            "name": "WGS 84",
            "semi_major_axis": 6378137,
            "inverse_flattening": 298.257223563,
        },
    },
    "coordinate_system": {
        "subtype": "ellipsoidal",
        "axis": [
            {"name": f"Geodetic {name}", "abbreviation": short, "direction": way, "unit": "degree"}
            for name, short, way in (("latitude", "Lat", "north"), ("longitude", "Lon", "east"))
        ],
    },
    "id": {"authority": "EPSG", "code": 4326},
}

Shapes = NDArray[np.object_]


def points(x: Floats, y: Floats) -> pa.Array:
    """Null where `x` is NaN."""
    return pa.StructArray.from_arrays([x, y], ["x", "y"], mask=pa.array(np.isnan(x)))


def lines(each: Sequence[Floats]) -> pa.Array:
    """From rows of longitude and latitude. Null for a line with no points."""
    sizes = np.array([len(line) for line in each], np.int64)
    return lines_of(np.concatenate([np.empty((0, 2)), *each]), sizes)


def lines_of(lon_lat: Floats, sizes: Ints) -> pa.Array:
    """From the points of all lines, one line after another. A single point is doubled."""
    if (sizes == 1).any():
        lon_lat = lon_lat.repeat((1 + (sizes == 1)).repeat(sizes), axis=0)
        sizes = sizes + (sizes == 1)
    pairs = pa.FixedSizeListArray.from_arrays(pa.array(lon_lat.ravel()), 2)
    return pa.LargeListArray.from_arrays(
        np.append(0, sizes.cumsum()), pairs, mask=pa.array(sizes == 0)
    )


@uncollected()
def shapes(column: pa.ChunkedArray) -> Shapes:
    """Shapely's objects, with None for what is null or is no geometry."""
    array, found = column.combine_chunks(), np.full(len(column), None, object)
    known = array.is_valid().to_numpy(zero_copy_only=False)
    if pa.types.is_struct(array.type):
        found[known] = shapely.points(*(axis[known] for axis in _axes(array)))
    elif array.type == LINE:
        sizes = pc.list_value_length(array).fill_null(0).to_numpy()
        lon_lat = array.flatten().flatten().to_numpy().reshape(-1, 2)
        if len(lon_lat):
            shapely.linestrings(lon_lat, indices=np.arange(len(array)).repeat(sizes), out=found)
    elif pa.types.is_dictionary(array.type):
        distinct = shapes(pa.chunked_array([array.dictionary]))
        found[known] = distinct[array.indices.drop_null().to_numpy()]
    else:
        cells = array.to_numpy(zero_copy_only=False)[known]
        is_text = pa.types.is_string(array.type) or pa.types.is_large_string(array.type)
        # PostGIS hands out WKB in hexadecimal, which begins with the byte order.
        is_wkt = is_text and not pc.any(pc.match_substring_regex(array, "^0[01]")).as_py()
        parse = shapely.from_wkt if is_wkt else shapely.from_wkb
        try:
            found[known] = parse(cells, on_invalid="ignore")
        except TypeError:
            raise UnreadableFile(f"Geometry must be WKB or WKT, and not {array.type}.") from None
    return found


def wkb(column: pa.ChunkedArray) -> pa.Array:
    array = column.combine_chunks()
    if pa.types.is_binary(array.type) or pa.types.is_large_binary(array.type):
        return array.cast(pa.binary())
    if not pa.types.is_struct(array.type):
        return pa.array(shapely.to_wkb(shapes(column), flavor="iso"), pa.binary())
    records = np.ones(len(array), WKB_POINT)
    records["x"], records["y"] = _axes(array)
    buffers = [None, pa.py_buffer(records.view(np.uint8))]
    encoded = pa.Array.from_buffers(pa.binary(WKB_POINT.itemsize), len(array), buffers)
    return pc.if_else(array.is_valid(), encoded.cast(pa.binary()), None)


def _axes(array: pa.Array) -> list[Floats]:
    if pa.types.is_struct(array.type):
        fields = [pc.struct_field(array, axis) for axis in "xy"]
    else:
        fields = [pc.list_element(array, axis) for axis in (0, 1)]
    return [each.cast(pa.float64()).to_numpy(zero_copy_only=False) for each in fields]


def geometry_in(schema: pa.Schema) -> tuple[str | None, Any]:
    """The title of the table's geometry, and its reference system unless that is WGS 84."""
    try:
        about = orjson.loads((schema.metadata or {})[b"geo"])
        title = about["primary_column"]
        crs = about["columns"][title].get("crs")
    except (KeyError, TypeError, AttributeError, orjson.JSONDecodeError):
        title, crs = _geoarrow(schema)
    is_wgs84 = isinstance(crs, dict) and crs.get("id") == WGS84["id"]
    return title if title in schema.names else None, None if is_wgs84 else crs


def _geoarrow(schema: pa.Schema) -> tuple[str | None, Any]:
    """GeoArrow marks the column itself. An unmarked one goes by its title."""
    for field in schema:
        marks = field.metadata or {}
        if marks.get(b"ARROW:extension:name", b"").startswith(b"geoarrow."):
            with suppress(AttributeError, orjson.JSONDecodeError):
                about = orjson.loads(marks.get(b"ARROW:extension:metadata") or b"{}")
                return field.name, about.get("crs")
    return next((name for name in schema.names if name.lower() in USUAL_TITLES), None), None


def lon_lat(column: pa.ChunkedArray, crs: Any) -> list[Floats]:
    """The longitudes and the latitudes of points, NaN where there is none."""
    kind = column.type
    is_pair = pa.types.is_fixed_size_list(kind) and pa.types.is_floating(kind.value_type)
    if is_pair or (pa.types.is_struct(kind) and {"x", "y"} <= set(kind.names)):
        axes = _axes(column.combine_chunks())
    else:
        found = shapes(column)
        if len(others := found[shapely.get_type_id(found) > shapely.GeometryType.POINT]):
            raise UnreadableFile(
                f"The table's geometry has a {others[0].geom_type}. A row must be one fix, with a"
                " point."
            )
        found[shapely.is_empty(found)] = None
        axes = [shapely.get_x(found), shapely.get_y(found)]
    return axes if crs is None else list(_to_degrees(crs)(*axes))


def in_degrees(column: pa.ChunkedArray, crs: Any) -> pa.ChunkedArray:
    """WKB in a reference system as `geometry_in` gives it, as WKB in WGS 84."""
    if crs is None:
        return column
    found = shapely.transform(shapes(column), _to_degrees(crs), interleaved=False)
    return pa.chunked_array([pa.array(shapely.to_wkb(found, flavor="iso"), pa.binary())])


def _to_degrees(crs: Any) -> Any:
    import pyproj

    try:
        return pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform
    except pyproj.exceptions.ProjError:
        raise UnreadableFile("The table's coordinate reference system is unknown.") from None


def geo_metadata(title: str = GEOMETRY, crs: Any = WGS84) -> dict[str, bytes]:
    column = {"encoding": "WKB", "geometry_types": [], "crs": crs}
    about = {"version": "1.1.0", "primary_column": title, "columns": {title: column}}
    return {"geo": orjson.dumps(about)}


class Writer:
    """Each table that it is given becomes a row group. A column `geometry` makes it GeoParquet."""

    def __init__(self, file: IO[bytes], schema: pa.Schema) -> None:
        self._place = schema.get_field_index(GEOMETRY)
        if self._place >= 0:
            schema = schema.set(self._place, pa.field(GEOMETRY, pa.binary()))
            schema = schema.with_metadata(geo_metadata())
        self._writer = pq.ParquetWriter(file, schema, compression="zstd")

    def write(self, table: pa.Table) -> None:
        if self._place >= 0:
            table = table.set_column(self._place, GEOMETRY, wkb(table[GEOMETRY]))
        self._writer.write_table(table)

    def close(self) -> None:
        self._writer.close()
