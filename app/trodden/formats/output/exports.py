"""Tables of any length as CSV, GeoJSON or Parquet, written a batch of rows at a time.

A batch is turned into text column by column, which is several times as fast as row by row.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import orjson

from trodden.domain.activities import Activity
from trodden.domain.extras import extra
from trodden.formats.output.cells import spreadsheet_text

TextFormat = Literal["csv", "geojson"]
BulkFormat = Literal["csv", "geojson", "parquet"]

# The columns that hold what people typed. No value of any other has a comma or a quote in it.
TYPED = {"athlete", "name", "segment_name", "flag", "highway"}
CHANNELS = ("speed_mps", "accuracy_m", "heart_rate_bpm", "rpm")
FIX_TITLES = (
    *("activity_id", "athlete", "sport", "index", "time", "t_s", "lon", "lat", "ele_m"),
    *CHANNELS,
)
FIXES_AT_ONCE = 5000

_JSON_TO_CSV = {'"': "", "null": "", "true": "True", "false": "False"}
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_LINE = {"csv": '"%s"', "geojson": "%s"}
_POINT = {"csv": "POINT(%s %s)", "geojson": '{"type":"Point","coordinates":[%s,%s]}'}
_NO_SHAPE = {"csv": "", "geojson": "null"}


class Same(NamedTuple):
    """A column with one value in every row."""

    value: Any


class Batch(NamedTuple):
    """At least one row. Each has a line in the format's notation, or a point at `lon`, `lat`."""

    columns: Sequence[Any]
    lines: Sequence[Any] | None = None

    @classmethod
    def of_rows(cls, rows: Iterable[Sequence[Any]]) -> "Batch":
        """Each row ends with its line."""
        *columns, lines = zip(*rows, strict=True)
        return cls(columns, lines)


def written(titles: Sequence[str], batches: Iterable[Batch], format: BulkFormat) -> Iterator[bytes]:
    if format != "parquet":
        return _as_text(titles, batches, format)
    with extra("parquet"):
        from trodden.formats.output import parquet_exports
    return parquet_exports.written(titles, batches)


def _as_text(
    titles: Sequence[str], batches: Iterable[Batch], format: TextFormat
) -> Iterator[bytes]:
    rows = (_rows(titles, each, format) for each in batches)
    if format == "csv":
        # The mark tells a spreadsheet that this is UTF-8, and GDAL takes `wkt` as the geometry.
        yield ",".join([*titles, "wkt\r\n"]).encode("utf-8-sig")
        yield from ("".join(each).encode() for each in rows)
        return
    yield b'{"type":"FeatureCollection","features":['
    for number, each in enumerate(rows):
        yield (b",\n" if number else b"\n") + ",".join(each).encode()
    yield b"\n]}\n"


def _rows(titles: Sequence[str], batch: Batch, format: TextFormat) -> Iterator[str]:
    """Fills a pattern, which has a `%s` for each column that varies."""
    slots: dict[str, str] = {}
    cells: dict[str, list[str]] = {}
    for title, column in zip(titles, batch.columns, strict=True):
        if isinstance(column, Same):
            slots[title] = _cells(title, [column.value], format)[0].replace("%", "%%")
        else:
            slots[title], cells[title] = "%s", _cells(title, column, format)
    if batch.lines is not None:
        shape, shape_cells = _LINE[format], [[each or _NO_SHAPE[format] for each in batch.lines]]
    elif "lon" in cells:
        shape, shape_cells = _POINT[format], [cells["lon"], cells["lat"]]
    else:
        shape, shape_cells = _NO_SHAPE[format], []
    pattern = _pattern(slots, shape, format)
    return (pattern % row for row in zip(*cells.values(), *shape_cells, strict=True))


def _pattern(slots: dict[str, str], shape: str, format: TextFormat) -> str:
    if format == "csv":
        return ",".join([*slots.values(), shape]) + "\r\n"
    properties = ",".join(f'"{title}":{slot}' for title, slot in slots.items())
    return f'{{"type":"Feature","properties":{{{properties}}},"geometry":{shape}}}'


def _cells(title: str, column: Any, format: TextFormat) -> list[str]:
    if title in TYPED:
        distinct = {each: _typed_cell(each, format) for each in set(column)}
        return [distinct[each] for each in column]
    if isinstance(column, np.ndarray) and column.dtype.kind == "M":
        column = np.datetime_as_string(column, timezone="UTC").tolist()
    text = orjson.dumps(column, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].decode()
    if format == "csv":
        for in_json, in_csv in _JSON_TO_CSV.items():
            text = text.replace(in_json, in_csv)
    return text.split(",")


def _typed_cell(text: str | None, format: TextFormat) -> str:
    if format == "geojson":
        return orjson.dumps(text).decode()
    text = spreadsheet_text(text or "")
    return '"{}"'.format(text.replace('"', '""')) if _NEEDS_QUOTES.search(text) else text


def fix_batches(activity: Activity) -> Iterator[Batch]:
    """Columns for FIX_TITLES."""
    track = activity.track
    time_s, lon_lat = track.time_s, track.lon_lat
    measures = [
        None if time_s is None else np.round(time_s - time_s[0], 3),
        *((None, None) if lon_lat is None else lon_lat.T.copy()),
        track.ele_m,
        *map(track.channels.get, CHANNELS),
    ]
    about = [Same(activity.id), Same(activity.athlete), Same(activity.sport)]
    indices = np.arange(len(track))
    for start in range(0, len(track), FIXES_AT_ONCE):
        part = slice(start, start + FIXES_AT_ONCE)
        times: Any = Same(None)
        if time_s is not None and track.dated:
            times = np.rint(time_s[part] * 1000).astype("datetime64[ms]")
        numbers = [Same(None) if each is None else each[part] for each in measures]
        yield Batch([*about, indices[part], times, *numbers])
