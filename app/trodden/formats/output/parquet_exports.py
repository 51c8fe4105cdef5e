"""The bulk exports as GeoParquet, sent a row group at a time."""

import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from trodden.domain.matches import EDGE_FLAGS
from trodden.formats.output.exports import TYPED, Batch, Same
from trodden.formats.tables import geoparquet

ROW_GROUP_ROWS = 50_000
# By its title, so that a table with no rows has the same types. Any other column is a measure.
TEXTS = {*TYPED, "sport", "mode", "profile"}
WHOLE_NUMBERS = {"id", "index", "position", "edge", "trip", "passes", "athletes"}
FLAGS = {"public", "corrected", "forward", "is_traffic", *EDGE_FLAGS}


def written(titles: Sequence[str], batches: Iterable[Batch]) -> Iterator[bytes]:
    """A batch's lines are WKB."""
    schema = pa.schema([*((title, _type(title)) for title in titles), ("geometry", pa.binary())])
    sink = _Sink()
    writer, waiting = geoparquet.Writer(sink, schema), []
    for batch in batches:
        waiting.append(_table(schema, batch))
        if sum(map(len, waiting)) >= ROW_GROUP_ROWS:
            writer.write(pa.concat_tables(waiting))
            waiting = []
            yield sink.taken()
    if waiting:
        writer.write(pa.concat_tables(waiting))
    writer.close()
    yield sink.taken()


def _type(title: str) -> pa.DataType:
    if title in TEXTS:
        return pa.string()
    if title in WHOLE_NUMBERS or title.endswith("_id"):
        return pa.int64()
    if title == "time" or title.endswith("_time"):
        return pa.timestamp("ms", "UTC")
    return pa.bool_() if title in FLAGS else pa.float64()


def _table(schema: pa.Schema, batch: Batch) -> pa.Table:
    count = next(len(each) for each in batch.columns if not isinstance(each, Same))
    named = dict(zip(schema.names, batch.columns, strict=False))
    columns = {name: _array(each, schema.field(name).type, count) for name, each in named.items()}
    if batch.lines is None:
        axes = (columns[axis].to_numpy(zero_copy_only=False) for axis in ("lon", "lat"))
        shapes = geoparquet.wkb(pa.chunked_array([geoparquet.points(*axes)]))
    else:
        shapes = pa.array(batch.lines, pa.binary())
    return pa.table([*columns.values(), shapes], schema)


def _array(column: Any, kind: pa.DataType, count: int) -> pa.Array:
    if isinstance(column, Same):
        return pa.repeat(pa.scalar(column.value, kind), count)
    if isinstance(column, np.ndarray):
        return pa.array(column, mask=column != column).cast(kind)
    return pa.array(column).cast(kind)


class _Sink(io.BytesIO):
    """Holds only what has not been sent yet."""

    def taken(self) -> bytes:
        data = self.getvalue()
        self.seek(0)
        self.truncate()
        return data
