"""The library's results as pandas DataFrames. Nothing else here needs pandas."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any

import numpy as np
import shapely.geometry

from trodden.domain.errors import InvalidInput
from trodden.domain.geometry import uncollected
from trodden.domain.matches import Match
from trodden.domain.repair import Repair
from trodden.domain.track import Track
from trodden.formats.output.edge_table import TIMES, EdgeTable


def to_dataframe(result: Any) -> Any:
    """A result as a pandas DataFrame. Where the rows have lines, `geometry` holds Shapely's.

    | Of | A row for each |
    |---|---|
    | A `Track` | Fix |
    | A `Match` | Edge |
    | A list of matches | Edge, with its match's place in the list as `match` |
    | A `Repair` | Line, the original first, with columns such as `validation.gain_m` |
    | A list, such as of legs or a trip's events | Item |
    | Any other result, such as a driver's profile | The result itself |

    One call for a list of matches is far quicker than a call for each.
    """
    pandas = import_module("pandas")
    result = list(result) if isinstance(result, Iterator) else result
    match result:
        case Track():
            frame = pandas.DataFrame(_fixes(result))
            if result.dated:
                times = pandas.to_datetime(frame["time_s"], unit="s", utc=True)
                frame.insert(0, "time", times.dt.round("ms"))
            return frame
        case Match():
            return _edges(pandas, EdgeTable.of([result]), {})
        case [Match(), *_] if all(isinstance(each, Match) for each in result):
            table = EdgeTable.of(result)
            return _edges(pandas, table, {"match": np.arange(len(result)).repeat(table.counts)})
        case Repair():
            lines = (result.original, *result.candidates)
            return pandas.DataFrame(_row(c) | {"best": c.method == result.best} for c in lines)
        case list() | tuple() if not hasattr(result, "_asdict"):
            return pandas.DataFrame(map(_row, result))
    return pandas.DataFrame([_row(result)])


def _edges(pandas: Any, table: EdgeTable, first: dict[str, Any]) -> Any:
    columns = first | table.columns
    for name in TIMES:
        moments = np.rint(columns[name] * 1e3).astype("datetime64[ms]").astype("datetime64[us]")
        columns[name] = pandas.array(moments).tz_localize("UTC")
    rows = np.arange(len(table.sizes)).repeat(table.sizes)
    with uncollected():
        columns["geometry"] = shapely.linestrings(table.lon_lat, indices=rows)
    return pandas.DataFrame(columns, copy=False)


def _fixes(track: Track) -> dict[str, Any]:
    lon, lat = (None, None) if track.lon_lat is None else track.lon_lat.T
    columns = {"time_s": track.time_s, "lon": lon, "lat": lat, "ele_m": track.ele_m}
    return {name: each for name, each in {**columns, **track.channels}.items() if each is not None}


def _members(item: Any) -> Iterable[tuple[str, Any]] | None:
    if is_dataclass(item):
        return [(field.name, getattr(item, field.name)) for field in fields(item)]
    return item._asdict().items() if hasattr(item, "_asdict") else None


def _row(item: Any) -> dict[str, Any]:
    if (members := _members(item)) is None:
        raise InvalidInput(f"A {type(item).__name__} is not one of trodden's results.")
    row = _flat(members)
    if hasattr(type(item), "__geo_interface__"):
        row = {name: value for name, value in row.items() if not isinstance(value, np.ndarray)}
        shape = item.__geo_interface__
        row["geometry"] = shape and shapely.geometry.shape(shape)
    return row


def _flat(members: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """What lies inside a member gets a column such as `validation.gain_m`."""
    row = {}
    for name, value in members:
        inner = value.items() if isinstance(value, Mapping) else _members(value)
        if inner is None:
            row[name] = value
        else:
            row |= {f"{name}.{key}": each for key, each in _flat(inner).items()}
    return row
