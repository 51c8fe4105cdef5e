"""The rows of a CSV file, whatever its separator and whatever stands above its header."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice, pairwise
from typing import IO

from trodden.domain.errors import UnreadableFile
from trodden.formats import limits
from trodden.formats.limits import MAX_LINE_CHARS
from trodden.formats.tables import headers, obd
from trodden.formats.text import as_text, lines, quoted
from trodden.formats.times import NUMBER
from trodden.formats.tracks.raw import BATCH_ROWS, NotATrack

LINE_END = re.compile(r"\r\n?|\n")
SEPARATORS = ",;\t| "
# Loggers put up to a few dozen lines about the session above the header.
MAX_TITLE_LINES = 100
BATCH_CELLS = 200_000
MAX_WIDE_SHARE = 0.02
# The first cell of a row that a spreadsheet adds below a table. Some are people's names too.
TOTALS = {"total", "totals", "grand total", "sum", "average", "mean", "summe", "gesamt"}
DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class Table:
    file: IO[bytes]
    separator: str
    header: list[str]
    header_line: int
    # Where `file` is a block of a longer one, the lines that come before it.
    lines_before: int = 0

    def batches(self) -> Iterator[tuple[list[str], list[list[str]]]]:
        """A header, and rows as wide as it."""
        batches = self._batches(*self.below_units())
        return obd.side_by_side(batches) if obd.is_one_reading_a_row(self.header) else batches

    def batches_of(
        self, block: bytes, header: list[str], lines_before: int
    ) -> Iterator[tuple[list[str], list[list[str]]]]:
        """As `batches`, for some whole lines of the table, which stand under this header."""
        part = Table(io.BytesIO(block), self.separator, self.header, -1, lines_before)
        return part._batches(header, part._rows())

    def _batches(
        self, header: list[str], rows: Iterator[tuple[int, list[str]]]
    ) -> Iterator[tuple[list[str], list[list[str]]]]:
        batch: list[list[str]] = []
        title, width, shrank, restarts = self.header[0].strip().lower(), 0, False, 0
        too_wide, count, columns = [], 0, len(header)
        full = _rows_in_a_batch(columns)
        for count, (line, row) in enumerate(rows):
            if len(batch) == full:
                limits.check(count, limits.MAX_FILE_FIXES, "rows")
                yield header, batch
                batch = []
            # Nearly every row is as wide as the one before, and begins with a number or a date.
            if len(row) == width == columns and "0" <= row[0] < ":" and row[0] != header[0]:
                batch.append(row)
                shrank = False
                continue
            first = row[0].strip().lower()
            # Torque writes a new header whenever it restarts.
            if first == title and not any(map(NUMBER.fullmatch, row)) and headers.is_header(row):
                limits.check(restarts := restarts + 1, limits.MAX_RESTARTS, "headers in a table")
                yield header, batch
                header, batch, shrank, columns = row, [], False, len(row)
                full = _rows_in_a_batch(columns)
            elif not first.startswith("# ") and (
                first not in TOTALS or _is_a_fix_of_a_key(row, header, batch[-1] if batch else row)
            ):
                width, shrank = len(row), len(row) < width
                if width > columns and any(map(str.strip, row[columns:])):
                    # Any of its cells may have slipped, so none is believed.
                    too_wide.append(f"Line {line} has {width} cells, and the header {columns}.")
                    _refuse_wide_rows(too_wide, count + BATCH_ROWS)
                    row, width = [], columns
                batch.append(row if len(row) == columns else _fitted(row, header))
        _refuse_wide_rows(too_wide, count + 1)
        if shrank and batch and not self._ends_its_last_line():
            # The file ends inside this row, and half a number is a wrong one.
            batch[-1] = [""] * len(header)
        yield header, batch

    def _ends_its_last_line(self) -> bool:
        self.file.seek(-4, io.SEEK_END)
        return self.file.read().rstrip(b"\0").endswith((b"\n", b"\r"))

    def below_units(self) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
        """Some loggers put a row of units below the header, and below that one of sources."""
        rows = self._rows()
        first = list(islice(rows, 2))
        if not first or DIGIT.search("".join(first[0][1])):
            return self.header, chain(first, rows)
        data = [row for row in first[1:] if any(map(NUMBER.fullmatch, row[1]))]
        return _with_units(self.header, first[0][1]), chain(data, rows)

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        below = islice(lines(as_text(self.file)), self.header_line + 1, None)
        reader = csv.reader(
            self._without_stray_quotes(below), delimiter=self.separator, skipinitialspace=True
        )
        line = above = self.lines_before + self.header_line + 1
        most_lines = 2 * limits.MAX_FILE_FIXES
        try:
            for row in reader:
                start, line = line + 1, above + reader.line_num
                if line > start:
                    self._refuse_swallowed_rows(row, start)
                if reader.line_num > most_lines:
                    raise limits.passed(limits.MAX_FILE_FIXES, "rows")
                # One cell is a comment, or a title below the table.
                if len(row) > 1 and any(row):
                    yield line, row
        except csv.Error as error:
            line = above + reader.line_num
            raise UnreadableFile(f"The CSV is broken at line {line}: {error}.") from None

    def _without_stray_quotes(self, below: Iterator[str]) -> Iterator[str]:
        """A quoted note may run over several lines, but they do not look like rows."""
        opening = re.compile(rf'(?:^|(?<={re.escape(self.separator)})) ?"(?=[^"]*$)')
        in_note = False
        for line, following in pairwise(chain(below, [""])):
            if '"' in line and line.count('"') % 2:
                # The last line of a note in an early column holds the rest of its row.
                runs_on = following.count('"') % 2 and not self._looks_like_a_row(line)
                if in_note:
                    in_note = False
                elif self._looks_like_a_row(following) and not runs_on:
                    line = opening.sub("", line)
                else:
                    in_note = bool(opening.search(line))
            yield line

    def _refuse_swallowed_rows(self, row: list[str], line: int) -> None:
        if any(self._looks_like_a_row(inner) for cell in row for inner in cell.splitlines()[1:]):
            raise UnreadableFile(f"Line {line} opens a quotation mark and does not close it.")

    def _looks_like_a_row(self, line: str) -> bool:
        cells = line.split(self.separator)
        return len(cells) >= len(self.header) and sum(map(bool, map(NUMBER.fullmatch, cells))) > 1


def find_table(file: IO[bytes]) -> Table:
    head = as_text(file).read(4 * MAX_LINE_CHARS)
    if found := _header(head):
        return Table(file, *found)
    raise NotATrack(
        "The file is not GPX, TCX, FIT, KML, GeoJSON, NMEA, IGC or a location history, nor CSV with"
        " a header that names `lon` and `lat`, or `time` and `speed_mps`."
        f" It begins {quoted(LINE_END.split(head, maxsplit=1)[0])}."
    )


def has_header(head: str) -> bool:
    return _header(head) is not None


def _header(head: str) -> tuple[str, list[str], int] | None:
    """The separator, the titles and the number of their line."""
    for number, line in enumerate(LINE_END.split(head, MAX_TITLE_LINES)[:MAX_TITLE_LINES]):
        for separator in SEPARATORS:
            if 0 < line.count(separator) < 2000 and len(line) < MAX_LINE_CHARS:
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                known = headers.is_header(cells) or obd.is_one_reading_a_row(cells)
                if known and (separator != " " or _all_known(cells)):
                    return separator, cells, number
    return None


def _all_known(words: list[str]) -> bool:
    """Tells a header that spaces separate from a title such as "Speed over time"."""
    return sum(map(len, headers.recognise(words).values())) > 0.7 * len(words)


def _is_a_fix_of_a_key(row: list[str], header: list[str], above: list[str]) -> bool:
    """A total lacks a time or a position, or else its label stands in a column of numbers."""
    places = _places_of_a_fix(tuple(header))
    is_whole = all(place < len(row) and DIGIT.search(row[place]) for place in places)
    return is_whole and not NUMBER.fullmatch(above[0])


@lru_cache(maxsize=1)
def _places_of_a_fix(header: tuple[str, ...]) -> list[int]:
    meanings = headers.recognise(list(header))
    return [meanings[each][0].index for each in ("time_s", "lon", "lat") if each in meanings]


def _with_units(header: list[str], units: list[str]) -> list[str]:
    padded = units + [""] * len(header)
    return [
        f"{title} ({unit.strip('()[] ')})" if re.search("[a-zA-Z]", unit) else title
        for title, unit in zip(header, padded, strict=False)
    ]


def _rows_in_a_batch(columns: int) -> int:
    return min(BATCH_ROWS, BATCH_CELLS // columns + 1)


def _refuse_wide_rows(too_wide: list[str], rows: int) -> None:
    """A few are damaged rows. More are a fault of the whole table."""
    if len(too_wide) > max(rows > 1, MAX_WIDE_SHARE * rows):
        raise UnreadableFile(
            f"{too_wide[0]} If commas are both separators and decimal marks, the columns are"
            " ambiguous: separate with semicolons."
        )


def _fitted(row: list[str], header: list[str]) -> list[str]:
    return (row + [""] * len(header))[: len(header)]
