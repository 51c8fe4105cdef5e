"""Bytes as text, text as numbers, and values as words."""

import io
import json
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO, Any

import numpy as np

from trodden.domain.arrays import Floats
from trodden.formats import limits

# Numbers, or cells as a file spells them.
Cells = Floats | Sequence[Any]

MAX_NAME_LENGTH = 200
# How loggers and spreadsheets write "no value".
BLANKS = {"", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "null", "none", "nan", "no data", "∞"}
BLANKS |= {"#div/0!", "#value!", "#num!", "undefined", "nil", "err", "error"}
DEGREES = re.compile(
    r"([NSEW]?)(\d+(?:\.\d+)?)°?(?:(?<=°)(\d+(?:\.\d+)?)['′](?:(\d+(?:\.\d+)?)(?:\"|′′))?)?([NSEW]?)"
)
GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([,'’]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}([.'’]\d{3})+(,\d*)?"),
}


class _Borrowing(io.TextIOWrapper):
    def close(self) -> None:
        """Leaves the file open, for it is read more than once."""


def as_text(file: IO[bytes], encoding: str | None = None) -> IO[str]:
    """The file from its start, as Unicode unless `encoding` is given."""
    encoding = encoding or json.detect_encoding(head_of(file, 4))
    return _Borrowing(file, encoding, errors="replace", newline="")


def utf8_chunks(text: IO[str], chars: int) -> Iterator[bytes]:
    return map(str.encode, iter(partial(text.read, chars), ""))


def lines(text: IO[str], max_chars: int = limits.MAX_LINE_CHARS) -> Iterator[str]:
    while line := text.readline(max_chars + 1):
        if len(line) > max_chars:
            raise limits.passed(max_chars, "characters in a line")
        yield line


def head_of(file: IO[bytes], count: int) -> bytes:
    """The file's first bytes. It is left at its start."""
    file.seek(0)
    head = file.read(count)
    file.seek(0)
    return head


def fixes(count: int | np.integer) -> str:
    return "1 fix" if count == 1 else f"{count:,} fixes"


def tidy_name(name: str | None) -> str | None:
    """On one line, and free of the control characters that XML and PostgreSQL refuse."""
    if not name:
        return None
    words = unicodedata.normalize("NFC", name.strip()[:MAX_NAME_LENGTH]).split()
    return "".join(c for c in " ".join(words) if c.isprintable() or c in "\u200c\u200d") or None


def quoted(value: object) -> str:
    """A user's value, short enough for a message."""
    text = str(value).strip()
    return repr(text if len(text) <= 60 else text[:60] + "…")


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and cell.strip().lower() in BLANKS)


def numbers(cells: Cells, decimal_mark: str | None = None) -> tuple[Floats, list[Any]]:
    """The cells as numbers, NaN where blank or unreadable; and the cells that are unreadable.

    With a `decimal_mark`, the other mark may group thousands. Without, either is a decimal mark.
    """
    if isinstance(cells, np.ndarray):
        return cells, []
    if decimal_mark != ",":
        for plain in cells, (None if cell == "" else cell for cell in cells):
            try:
                return np.fromiter(plain, np.float64, len(cells)), []
            except (TypeError, ValueError, OverflowError):
                continue
    texts = list(map(str, cells))
    read = {text: _number(text, decimal_mark) for text in set(texts)}
    values = np.array(list(map(read.__getitem__, texts)), np.float64)
    return values, [text for text in texts if read[text] is None] if None in read.values() else []


def _number(cell: str, decimal_mark: str | None) -> float | None:
    if is_blank(cell):
        return math.nan
    text = "".join(unicodedata.normalize("NFKC", cell).split()).replace("−", "-")
    if decimal_mark and (grouped := GROUPED[decimal_mark].fullmatch(text)):
        text = text.replace(grouped[1][0], "")
    text = text.replace(",", ".")
    try:
        return float(text)
    except ValueError:
        if not (angle := DEGREES.fullmatch(text.upper())):
            return None
    before, degrees, minutes, seconds, after = angle.groups()
    size = float(degrees) + float(minutes or 0) / 60 + float(seconds or 0) / 3600
    return -size if before + after in ("S", "W") else size
