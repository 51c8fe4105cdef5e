"""A pandas DataFrame as an Arrow table."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from trodden.formats.tables import geoparquet


def table_of(frame: pd.DataFrame, titles: Iterable[str] | None = None) -> pa.Table:
    """The columns with these titles, or all. An index counts if it has a name or holds times."""
    columns = _columns(frame)
    chosen = columns if titles is None else {title: columns[title] for title in titles}
    table = pa.table({title: _array(values) for title, values in chosen.items()})
    shaped = (title for title, values in chosen.items() if values.dtype.name == "geometry")
    title = getattr(frame, "active_geometry_name", None) or next(shaped, "")
    if title in chosen:
        system = chosen[title].crs
        crs = system and system.to_json_dict()
        return table.replace_schema_metadata(geoparquet.geo_metadata(title, crs))
    return table


def schema_of(frame: pd.DataFrame) -> pa.Schema:
    """The type of a column of Python's objects is that of its first values."""
    schema = table_of(frame.head(100)).schema
    for place, values in enumerate(_columns(frame).values()):
        if values.dtype == object and len(values) > 100:
            first = values[np.flatnonzero(pd.notna(values))[:100]]
            schema = schema.set(place, schema.field(place).with_type(_array(first).type))
    return schema


def _columns(frame: pd.DataFrame) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for title, column in frame.items():
        columns.setdefault(str(title), column.array)
    for level, name in enumerate(frame.index.names):
        if name is not None or isinstance(frame.index, pd.DatetimeIndex):
            title = "time" if name is None else str(name)
            columns.setdefault(title, frame.index.get_level_values(level).array)
    return {
        t: v.to_numpy() if isinstance(v, pd.arrays.NumpyExtensionArray) else v
        for t, v in columns.items()
    }


def _array(values: Any) -> pa.Array:
    if values.dtype.name == "geometry":
        return _geometry(np.asarray(values))
    if isinstance(values, pd.Categorical):
        categories = _array(values.categories.to_numpy())
        return pa.DictionaryArray.from_arrays(values.codes, categories, mask=values.codes < 0)
    try:
        array = pa.array(values, from_pandas=True)
        if not isinstance(array.type, pa.BaseExtensionType):
            return array
    except (pa.ArrowException, OverflowError):
        pass
    # Objects that Arrow has no type for, or several types in one column.
    cells = np.asarray(values, object)
    known = pd.notna(cells)
    if known.any() and shapely.is_geometry(cells[known]).all():
        return _geometry(np.where(known, cells, None))  # type: ignore[call-overload]
    return pa.array(list(map(str, cells)), pa.string(), mask=~known)


def _geometry(shapes: geoparquet.Shapes) -> pa.Array:
    if (shapely.get_type_id(shapes) > shapely.GeometryType.POINT).any():
        return pa.array(shapely.to_wkb(shapes), pa.binary())
    x, y = shapely.bounds(shapes).T[:2].copy()
    return geoparquet.points(x, y)
