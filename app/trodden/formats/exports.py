"""Tables of any length as CSV or GeoJSON, written a batch of rows at a time."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

import numpy as np
import orjson

from trodden.domain.activities import Activity
from trodden.formats.cells import spreadsheet_text

BulkFormat = Literal["csv", "geojson"]
# A row has a value for each title, and then its geometry as WKT or as GeoJSON.
Batch = Sequence[Sequence[Any]]

# The columns that hold what people typed.
TYPED = {"athlete", "name", "segment_name", "flag", "highway"}
CHANNELS = ("speed_mps", "accuracy_m", "heart_rate_bpm", "rpm")
FIX_TITLES = (
    *("activity_id", "athlete", "sport", "index", "time", "t_s", "lon", "lat", "ele_m"),
    *CHANNELS,
)
FIXES_AT_ONCE = 5000

_POINTS = {"csv": "POINT({} {})", "geojson": '{{"type":"Point","coordinates":[{},{}]}}'}


def written(titles: Sequence[str], batches: Iterable[Batch], format: BulkFormat) -> Iterator[bytes]:
    return (_csv if format == "csv" else _geojson)(titles, filter(None, batches))


def _csv(titles: Sequence[str], batches: Iterable[Batch]) -> Iterator[bytes]:
    # The mark tells a spreadsheet that this is UTF-8, and GDAL takes a column `wkt` as geometry.
    yield ",".join([*titles, "wkt\r\n"]).encode("utf-8-sig")
    typed = [n for n, title in enumerate(titles) if title in TYPED]
    for batch in batches:
        columns: list[Iterable[Any]] = list(zip(*batch, strict=True))
        for n in typed:
            safe = {each: each and spreadsheet_text(each) for each in set(columns[n])}
            columns[n] = map(safe.get, columns[n])
        text = io.StringIO()
        csv.writer(text).writerows(zip(*columns, strict=True))
        yield text.getvalue().encode()


def _geojson(titles: Sequence[str], batches: Iterable[Batch]) -> Iterator[bytes]:
    yield b'{"type":"FeatureCollection","features":['
    for number, batch in enumerate(batches):
        features = [
            {
                "type": "Feature",
                "properties": dict(zip(titles, row, strict=False)),
                "geometry": row[-1] and orjson.Fragment(row[-1]),
            }
            for row in batch
        ]
        yield (b",\n" if number else b"\n") + orjson.dumps(features)[1:-1]
    yield b"\n]}\n"


def fix_batches(activity: Activity, format: BulkFormat) -> Iterator[Batch]:
    """Rows for FIX_TITLES."""
    track = activity.track
    time_s, lon_lat = track.time_s, track.lon_lat
    measures = [
        None if time_s is None else np.round(time_s - time_s[0], 3),
        *((None, None) if lon_lat is None else lon_lat.T),
        track.ele_m,
        *map(track.channels.get, CHANNELS),
    ]
    for start in range(0, len(track), FIXES_AT_ONCE):
        part = slice(start, start + FIXES_AT_ONCE)
        indices = range(len(track))[part]
        times = absent = [None] * len(indices)
        if time_s is not None and track.dated:
            moments = np.rint(time_s[part] * 1000).astype("datetime64[ms]")
            times = np.datetime_as_string(moments, timezone="UTC").tolist()
        numbers = [absent if each is None else _with_nulls(each[part]) for each in measures]
        about = ([each] * len(indices) for each in (activity.id, activity.athlete, activity.sport))
        shapes = absent if lon_lat is None else map(_POINTS[format].format, *numbers[1:3])
        yield list(zip(*about, indices, times, *numbers, shapes, strict=True))


def _with_nulls(values: Any) -> list[Any]:
    cells = values.astype(object)
    cells[np.isnan(values)] = None
    return list(cells)
