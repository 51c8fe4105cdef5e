"""The XML scanner, which takes points and a few named elements out of a stream."""

from collections.abc import Mapping
from typing import NamedTuple

from trodden._core import xml
from trodden.domain.arrays import Floats


class Schema(NamedTuple):
    """What to take. Names are in lower case, and match whatever their case or prefix."""

    # Reported at their start, with their attributes.
    containers: frozenset[str]
    # Reported with all the text in them.
    texts: frozenset[str]
    # Each is a row. Nothing in it is reported, but its attributes and descendants fill the columns.
    points: frozenset[str] = frozenset()
    # The column for each name. `time_s` holds times, and the others numbers.
    readings: Mapping[str, str] = {}


class Limits(NamedTuple):
    depth: int
    names: int
    tag_bytes: int
    text_bytes: int


class Element(NamedTuple):
    name: str
    # Empty unless it is one of the containers.
    parent: str
    text: str
    attributes: dict[str, str]
    # How many of its batch's points come before it.
    row: int


class Column(NamedTuple):
    # NaN where absent or unparsed. Times are seconds since 1970.
    values: Floats
    # The row and the text of each cell that is no plain number, or no RFC 3339 time.
    unparsed: list[tuple[int, str]]


class Batch(NamedTuple):
    rows: int
    columns: dict[str, Column]
    elements: list[Element]


class ScanError(Exception):
    """`cause` is syntax, entities, or the field of Limits that was passed."""

    def __init__(self, cause: str, line: int, message: str) -> None:
        super().__init__(message)
        self.cause, self.line = cause, line


class Scanner:
    """Reads one document, for one thread."""

    def __init__(self, schema: Schema, limits: Limits) -> None:
        self._columns = list(dict.fromkeys(["time_s", *schema.readings.values()]))
        readings = {name: self._columns.index(column) for name, column in schema.readings.items()}
        self._scanner = xml.Scanner(
            schema.points, readings, 0, schema.containers, schema.texts, limits
        )

    def feed(self, piece: bytes, last: bool) -> Batch:
        """What this piece of UTF-8 completes."""
        rows, columns, elements = self._scanner.feed(piece, last)
        if (failure := self._scanner.failure())[0]:
            raise ScanError(*failure)
        named = {self._columns[index]: Column(values, texts) for index, values, texts in columns}
        return Batch(rows, named, list(map(Element._make, elements)))
