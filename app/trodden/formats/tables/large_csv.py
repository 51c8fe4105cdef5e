"""CSV of any length as Arrow tables of text, for work to which the order of rows is nothing."""

import csv
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from trodden.domain.errors import UnreadableFile
from trodden.formats.limits import MB
from trodden.formats.tables.csv import decimal_mark
from trodden.formats.tables.layout import DECIMAL_MARK
from trodden.formats.tables.table import TOTALS, Table, find_table
from trodden.formats.text import as_text, quoted

BLOCK_CHARS = 16 * MB
SAMPLE_ROWS = 500
# A quoted note that runs over the end of a block may have this many more lines.
MAX_NOTE_LINES = 1000


def schema_of(file: IO[bytes]) -> pa.Schema:
    return pa.schema(dict.fromkeys(_titles(find_table(file)), pa.string()))


def tables(file: IO[bytes], wanted: Sequence[str]) -> Iterator[pa.Table]:
    """Those of the `wanted` columns that the file has. A blank cell is null."""
    table = find_table(file)
    titles = _titles(table)
    first = list(islice(table.below_units()[1], SAMPLE_ROWS))
    if not first:
        return
    sample = [row for _, row in first if len(row) == len(titles)]
    metadata = {DECIMAL_MARK: decimal_mark(titles, sample, table.separator) or ""}
    places = [0, *(titles.index(title) for title in wanted if title in titles)]
    text = as_text(file)
    for _ in range(first[0][0] - 1 if titles != _stripped(table.header) else table.header_line + 1):
        text.readline()
    for block in _blocks(text):
        cells = _cells(block, table, sorted(set(places)))
        # The header may come again, and a spreadsheet adds its totals.
        no_fixes = pa.array([table.header[0].strip().lower(), *TOTALS])
        cells = cells.filter(pc.invert(pc.is_in(pc.utf8_lower(cells["0"]), no_fixes)))
        names = [titles[int(place)] for place in cells.column_names]
        yield cells.rename_columns(names).replace_schema_metadata(metadata)


def _stripped(header: list[str]) -> list[str]:
    return [title.strip().lstrip("#").strip() for title in header]


def _titles(table: Table) -> list[str]:
    return _stripped(table.below_units()[0])


def _blocks(text: IO[str]) -> Iterator[bytes]:
    while block := text.read(BLOCK_CHARS):
        lines, quotes = [block], block.count('"')
        for line in islice(iter(text.readline, ""), MAX_NOTE_LINES):
            lines.append(line)
            if (quotes := quotes + line.count('"')) % 2 == 0:
                break
        yield "".join(lines).encode()


def _cells(block: bytes, table: Table, places: list[int]) -> pa.Table:
    """The columns are named by their numbers."""
    uneven: list[str] = []

    def set_aside(row: Any) -> str:
        uneven.append(row.text)
        return "skip"

    names = list(map(str, places))
    found = pyarrow.csv.read_csv(
        pa.BufferReader(block),
        pyarrow.csv.ReadOptions(
            use_threads=False, column_names=list(map(str, range(len(table.header))))
        ),
        pyarrow.csv.ParseOptions(
            delimiter=table.separator, newlines_in_values=True, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), include_columns=names
        ),
    )
    rows = [row for text in uneven if (row := _evened(text, table))]
    mended = pa.table([[row[place] for row in rows] for place in places], found.schema)
    columns = map(pc.utf8_trim_whitespace, pa.concat_tables([found, mended]).columns)
    return pa.table([pc.if_else(pc.equal(each, ""), None, each) for each in columns], names)


def _evened(text: str, table: Table) -> list[str] | None:
    """A row with as many cells as the header, or None for a comment or a title."""
    row = next(csv.reader([text], delimiter=table.separator, skipinitialspace=True), [])
    width = len(table.header)
    if len(row) < 2 or row[0].startswith("# "):
        return None
    if any(map(str.strip, row[width:])):
        raise UnreadableFile(
            f"The row {quoted(text)} has {len(row)} cells, and the header {width}."
        )
    return (row + [""] * width)[:width]
