"""XML of any size, as a stream of elements and points in flat memory."""

import re
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.errors import TroddenError, UnreadableFile
from trodden.formats import limits
from trodden.formats.text import as_text, head_of
from trodden.kernels.xml import Batch, Column, Element, Limits, ScanError, Scanner, Schema

# A run of points, by column.
Points = dict[str, Floats | list[Any]]

CHUNK_CHARS = 2**18
# A declaration of UTF-8 or UTF-16 is often stale after an editor has saved the file, so only these
# are believed.
DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](iso-8859-[1-9]5?|windows-125\d)["']""", re.I)
DECLARATION = re.compile(r"\s*(<\?xml\s[^>]*>)?")
ROOT = re.compile(r"<(?:[\w.-]+:)?(gpx|kml|TrainingCenterDatabase)[\s>/]", re.I)
LIMITS = Limits(
    limits.MAX_XML_DEPTH, limits.MAX_XML_NAMES, limits.MAX_ENTRY_BYTES, limits.MAX_XML_TEXT_BYTES
)
COUNTED = {
    "depth": "levels of nesting",
    "names": "names in XML",
    "tag_bytes": "bytes in one tag or comment",
    "text_bytes": "bytes in one text",
}


def scan(file: IO[bytes], schema: Schema) -> Iterator[Element | Points]:
    """The elements that the schema names and the points between them, in document order."""
    count = 0
    for batch in _batches(file, schema):
        count += len(batch.elements)
        limits.check(count, limits.MAX_XML_ELEMENTS, "XML elements outside points")
        columns: Points = {"time_s": np.full(batch.rows, np.nan)}
        columns |= {name: _cells(name, column) for name, column in batch.columns.items()}
        start = 0
        for element in [*batch.elements, None]:
            stop = element.row if element else batch.rows
            if stop > start:
                yield {name: cells[start:stop] for name, cells in columns.items()}
                start = stop
            if element:
                yield element


def _batches(file: IO[bytes], schema: Schema) -> Iterator[Batch]:
    declared = DECLARED.match(head_of(file, 1024))
    text = as_text(file, declared[1].decode() if declared else None)
    scanner = Scanner(schema, LIMITS)
    # Strava's TCX files have spaces before the declaration, which XML forbids.
    chunk = DECLARATION.sub("", text.read(CHUNK_CHARS), count=1)
    try:
        while following := text.read(CHUNK_CHARS):
            yield scanner.feed(_unpadded(chunk), last=False)
            chunk = following
        yield scanner.feed(_unpadded(chunk), last=True)
    except ScanError as error:
        raise _refusal(error) from None


def _unpadded(chunk: str) -> bytes:
    """Devices and DOS editors pad files with these."""
    return chunk.rstrip("\0\x1a").encode()


def _cells(name: str, column: Column) -> Floats | list[Any]:
    """Where the scanner left any cell as text, the whole run goes to the general parsers."""
    if not column.unparsed:
        return column.values
    cells: list[Any] = column.values.tolist()
    if name == "time_s":
        moments = np.round(column.values * 1e6).astype("datetime64[us]")
        spelled = np.datetime_as_string(moments, timezone="UTC")
        cells = np.where(np.isnat(moments), "", spelled).tolist()
    for row, text in column.unparsed:
        cells[row] = text
    return cells


def _refusal(error: ScanError) -> TroddenError:
    if error.cause in COUNTED:
        return limits.passed(getattr(LIMITS, error.cause), COUNTED[error.cause])
    if error.cause == "entities":
        return UnreadableFile(
            "The file declares XML entities or default attributes, which are not allowed."
        )
    at_end = str(error).startswith(("no element found", "unclosed", "partial"))
    state = "is cut short" if at_end else "is broken"
    return UnreadableFile(f"The XML {state} at line {error.line}: {error}.")
