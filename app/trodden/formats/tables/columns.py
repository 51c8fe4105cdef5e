"""A glance at a table's columns, so that a person can say which tell its tracks apart."""

from contextlib import suppress
from dataclasses import dataclass
from typing import IO

from trodden.domain.errors import TroddenError
from trodden.domain.extras import extra
from trodden.formats.archives import archive
from trodden.formats.read import PARQUET_MAGIC
from trodden.formats.tables import fleet, headers
from trodden.formats.tables.table import find_table
from trodden.formats.text import head_of, is_blank

EXAMPLES = 3
EXAMPLE_CHARS = 40


@dataclass(frozen=True)
class TableColumn:
    name: str
    # The reading that it is taken for, such as `lat`.
    reading: str | None
    # Its first few different values.
    examples: list[str]
    # Whether it is named like the id of a vehicle, a person or a trip.
    identifies: bool


def columns_of(file: IO[bytes]) -> list[TableColumn]:
    """From the first rows of a table, or of an archive's first. Any other file has none."""
    for member in archive.members(file):
        with (
            suppress(TroddenError),
            member.open() as sent,
            archive.gunzipped(sent, member.budget) as plain,
        ):
            return _described(*_first_rows(plain))
    return []


def _first_rows(file: IO[bytes]) -> tuple[list[str], list[list[str]]]:
    if head_of(file, 4) != PARQUET_MAGIC:
        return next(find_table(file).batches())
    with extra("parquet"):
        from trodden.formats.tables import parquet
    return parquet.first_labels(file)


def _described(header: list[str], rows: list[list[str]]) -> list[TableColumn]:
    readings = {c.index: c.meaning for found in headers.recognise(header).values() for c in found}

    def described(index: int, title: str) -> TableColumn:
        cells = dict.fromkeys(row[index].strip()[:EXAMPLE_CHARS] for row in rows)
        examples = [cell for cell in cells if not is_blank(cell)][:EXAMPLES]
        return TableColumn(title.strip(), readings.get(index), examples, fleet.is_identifier(title))

    return [described(index, title) for index, title in enumerate(header) if title.strip()]
