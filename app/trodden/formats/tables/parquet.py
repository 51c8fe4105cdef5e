"""Parquet and GeoParquet with a row for each fix, read as a CSV of the same table would be."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from trodden.domain.errors import UnreadableFile
from trodden.formats import limits
from trodden.formats.tables import fleet, headers
from trodden.formats.tables.layout import Layout, cells_of
from trodden.formats.tables.readings import with_sport
from trodden.formats.text import quoted
from trodden.formats.tracks.raw import BATCH_ROWS, Hints, NotATrack, RawTrack

# Far more than the readings that a table can have, under all their names.
MAX_READ_COLUMNS = 40


def read(file: IO[bytes], hints: Hints) -> Iterator[RawTrack]:
    try:
        about = pq.read_metadata(file)
        limits.check(about.num_rows, limits.MAX_FILE_FIXES, "rows")
        schema = about.schema.to_arrow_schema()
        layout = checked_layout(schema)
        titles = list(dict.fromkeys([*layout.titles, *_labels(schema, layout, hints)]))
        limits.check(len(titles), MAX_READ_COLUMNS, "columns of readings")
        limits.check(_unpacked_bytes(about, titles), limits.MAX_TABLE_BYTES, "unpacked bytes")
        # Text that the file holds once stays so, however many rows repeat it.
        plain = [each.path for each in about.schema if each.path in titles]
        table = pq.ParquetFile(file, read_dictionary=plain).read(titles, use_threads=False)
    except (pa.ArrowException, OSError, KeyError) as error:
        raise UnreadableFile(f"The Parquet file is damaged or cut short: {error}") from None
    return recordings(table, hints)


def first_labels(file: IO[bytes]) -> tuple[list[str], list[list[str]]]:
    """The header and the first rows of the columns that may tell tracks apart."""
    try:
        opened = pq.ParquetFile(file)
        schema = opened.schema_arrow
        titles = _labels(schema, checked_layout(schema), Hints())
        unpacked = _unpacked_bytes(opened.metadata, titles)
        limits.check(unpacked, limits.MAX_TABLE_BYTES, "unpacked bytes")
        batch = next(opened.iter_batches(columns=titles, use_threads=False))
    except (pa.ArrowException, OSError, KeyError, StopIteration) as error:
        raise UnreadableFile(f"The Parquet file is damaged or cut short: {error}") from None
    return next(_Labels(pa.Table.from_batches([batch])).batches(), (titles, []))


def recordings(table: pa.Table, hints: Hints) -> Iterator[RawTrack]:
    """The rows count in their order, as those of a file do."""
    layout = checked_layout(table.schema)
    values = layout.numbers(table, hints.zone, layout.spelled_dates(table))
    times, readings = values[: len(layout.clocks)], values[len(layout.clocks) :]
    clock = layout.best_clock(times) if times else 0
    # Cleaning works in place, and Arrow's arrays cannot be written.
    copies = (each.copy() for each in readings)
    whole = layout.recording(clock, times[clock].copy() if times else None, copies, hints)
    labels = _Labels(table.select(_labels(table.schema, layout, hints)))
    return map(with_sport, fleet.split(whole, labels, hints.split_by) if len(whole) else ())


def checked_layout(schema: pa.Schema) -> Layout:
    layout = Layout.of(schema)
    if twice := [title for title in layout.titles if schema.names.count(title) > 1]:
        raise UnreadableFile(f"The table has two columns named {quoted(twice[0])}.")
    if (layout.has("lon") and layout.has("lat")) or (layout.clocks and layout.has("speed_mps")):
        return layout
    raise NotATrack(
        "The table needs the columns `lon` and `lat`, or points as its geometry, or `time` and"
        f" `speed_mps`. Its columns are {', '.join(map(quoted, schema.names[:20]))}."
    )


def _labels(schema: pa.Schema, layout: Layout, hints: Hints) -> list[str]:
    """The columns to split by, and those that may show that the table needs splitting."""
    named = [schema.names[headers.index_of(title, schema.names)] for title in hints.split_by]
    others = [
        each.name
        for each in schema
        if each.name not in layout.titles
        and schema.names.count(each.name) == 1
        and _is_label(each.type)
    ]
    others.sort(key=fleet.is_identifier, reverse=True)
    return list(dict.fromkeys(named + others[: fleet.MAX_SUSPECTS]))


def _is_label(kind: pa.DataType) -> bool:
    tests = pa.types.is_integer, pa.types.is_string, pa.types.is_large_string
    return any(test(kind.value_type if pa.types.is_dictionary(kind) else kind) for test in tests)


def _unpacked_bytes(about: pq.FileMetaData, titles: list[str]) -> int:
    """A value takes eight bytes once it is read, however well it was packed."""
    places = [
        i
        for i, each in enumerate(about.schema)
        if each.path.split(".")[0] in titles or each.path in titles
    ]
    chunks = (about.row_group(g).column(i) for g in range(about.num_row_groups) for i in places)
    return sum(max(each.total_uncompressed_size, 8 * each.num_values) for each in chunks)


@dataclass(frozen=True)
class _Labels:
    table: pa.Table

    @property
    def header(self) -> list[str]:
        return list(self.table.column_names)

    def batches(self) -> Iterator[tuple[list[str], list[list[str]]]]:
        for start in range(0, len(self.table), 16 * BATCH_ROWS):
            columns = map(cells_of, self.table.slice(start, 16 * BATCH_ROWS).columns)
            yield self.header, list(map(list, zip(*columns, strict=True)))
