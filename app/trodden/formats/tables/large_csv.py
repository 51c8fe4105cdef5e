"""CSV of any length as Arrow tables of text, for work to which the order of rows is nothing."""

import logging
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from more_itertools import chunked

from trodden.domain.errors import UnreadableFile
from trodden.formats.limits import MB
from trodden.formats.tables.csv import decimal_mark
from trodden.formats.tables.layout import DECIMAL_MARK
from trodden.formats.tables.table import TOTALS, Table, find_table
from trodden.formats.text import as_text, quoted

# One untidy row sends its whole block the slow way, so blocks are smaller than the tables given.
BLOCK_CHARS = MB
BLOCKS_IN_A_TABLE = 16
SAMPLE_ROWS = 500
# A quoted note that runs over the end of a block may have this many more lines.
MAX_NOTE_LINES = 1000

log = logging.getLogger(__name__)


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
    places = sorted({0, *(titles.index(title) for title in wanted if title in titles)})
    names = [titles[place] for place in places]
    above = first[0][0] - 1 if titles != _stripped(table.header) else table.header_line + 1
    for blocks in chunked(_cells_by_block(table, above, places), BLOCKS_IN_A_TABLE):
        yield _tidied(pa.concat_tables(blocks), names).replace_schema_metadata(metadata)


def _cells_by_block(table: Table, line: int, places: list[int]) -> Iterator[pa.Table]:
    """The columns at these places, below this many lines."""
    text, header = as_text(table.file), table.header
    for _ in range(line):
        text.readline()
    for block in _blocks(text):
        lines = (block.count(b"\n") or block.count(b"\r")) + (block[-1] not in b"\r\n")
        cells = _plain_cells(block, lines, table, places) if header == table.header else None
        if cells is None:
            parts, batches = [], table.batches_of(block, header, line)
            for header, rows in batches:
                parts.append(_picked(table, header, rows, places))
            cells = pa.concat_tables(parts)
        line += lines
        yield cells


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


def _plain_cells(block: bytes, lines: int, table: Table, places: list[int]) -> pa.Table | None:
    """None unless each line is an ordinary row. Then Arrow can read them, which is much quicker."""
    names = list(map(str, places))
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(
                use_threads=False, column_names=list(map(str, range(len(table.header))))
            ),
            pyarrow.csv.ParseOptions(delimiter=table.separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), include_columns=names
            ),
        )
    except pa.ArrowInvalid:
        return None
    if len(cells) < lines and b'"' in block:
        return None
    first = pc.utf8_lower(pc.utf8_trim_whitespace(pc.unique(cells["0"])))
    no_fixes = pa.array([table.header[0].strip().lower(), *TOTALS])
    is_odd = pc.or_(pc.is_in(first, no_fixes), pc.starts_with(first, "# "))
    return None if pc.any(is_odd).as_py() else cells


def _picked(table: Table, header: list[str], rows: list[list[str]], places: list[int]) -> pa.Table:
    """The columns at these places of the table's first header, from rows under this one."""
    names = list(map(str, places))
    if header != table.header:
        first, now = ([each.lower() for each in _stripped(x)] for x in (table.header, header))
        if lacking := [first[place] for place in places if first[place] not in now]:
            raise UnreadableFile(f"The header comes again without {quoted(lacking[0])}.")
        places = [now.index(first[place]) for place in places]
    if damaged := sum(not any(row) for row in rows):
        log.warning("Left out rows of a CSV that are cut off or have too many cells: %d", damaged)
    columns = [pa.array([row[place] for row in rows], pa.string()) for place in places]
    return pa.table(columns, names)


def _tidied(cells: pa.Table, titles: list[str]) -> pa.Table:
    columns = map(pc.utf8_trim_whitespace, cells.columns)
    return pa.table([pc.if_else(pc.equal(each, ""), None, each) for each in columns], titles)
