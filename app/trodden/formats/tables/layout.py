"""Where a table of typed columns keeps its fixes, by the names that the CSV reader knows.

A layout follows from the names and types alone, and each row's numbers from that row, so a table
reads the same in any order and in any pieces.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, tzinfo
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trodden.domain.arrays import Floats, Ints
from trodden.domain.errors import UnreadableFile
from trodden.domain.track import EARLIEST_DATE_S
from trodden.formats.spellings import DAY_AND_MONTH
from trodden.formats.tables import geoparquet, headers
from trodden.formats.tables.clocks import TIMELY, UNNAMED_RANK, cells_of_times, seconds_of
from trodden.formats.tables.headers import Column
from trodden.formats.tables.readings import HEMISPHERES, cell_values, choose, has_values, interpret
from trodden.formats.text import MAX_NAME_LENGTH, numbers, quoted
from trodden.formats.times import NO_ZONE, TimeColumn, are_numbers, in_zone, past_midnight
from trodden.formats.tracks.raw import Hints, RawTrack

ALWAYS_READ = {"lon", "lat", "after_pause", *HEMISPHERES}
# The key, in a schema's metadata, of the mark that its text has in numbers.
DECIMAL_MARK = b"decimal_mark"
# No text that tells one cell from another has this in it.
JOINT = "\x1f"


@dataclass(frozen=True)
class Layout:
    header: list[str]
    # The columns that may hold each reading, the most trusted first.
    clocks: list[Column]
    readings: list[Column]
    # The column of dates, beside times of day.
    dates: list[Column]
    # The clocks that are typed as dates with times, and the zone of the first, if it names one.
    stamped: frozenset[str]
    zone: str | None
    # The clocks and dates that are not typed as numbers or times.
    spelled: list[str]
    # Where the positions are points in one column: its title and reference system.
    points: tuple[str, Any] | None

    @classmethod
    def of(cls, schema: pa.Schema, channels: Collection[str] | None = None) -> Self:
        """Of the readings besides position and time, it has only `channels`, if they are given."""
        header = schema.names
        meanings = headers.recognise(header)
        types = [plain_type(kind) for kind in schema.types]
        dates = meanings.pop("date", [])[:1]
        clocks = meanings.pop("time_s", [])
        if not clocks:
            clocks = [replace(date, meaning="time_s") for date in dates] or _unnamed(header, types)
            dates = []
        zones = {
            c.index: types[c.index].tz for c in clocks if pa.types.is_timestamp(types[c.index])
        }
        clocks.sort(key=lambda c: (not (zones.get(c.index) or c.in_utc), c.index not in zones))
        wanted = meanings.keys() if channels is None else {*ALWAYS_READ, *channels}
        readings = [each for name in meanings if name in wanted for each in meanings[name]]
        title, crs = geoparquet.geometry_in(schema)
        points = None
        if title and not meanings.keys() >= {"lon", "lat"}:
            points = title, crs
            readings = [each for each in readings if each.meaning not in ("lon", "lat")]
            readings += [Column(header.index(title), title, a, 0, None) for a in ("lon", "lat")]
        return cls(
            header,
            clocks,
            readings,
            dates,
            frozenset(header[index] for index in zones),
            zones.get(clocks[0].index) if clocks else None,
            [header[c.index] for c in clocks + dates if not _is_typed(types[c.index])],
            points,
        )

    @property
    def columns(self) -> list[Column]:
        return self.clocks + self.readings

    @property
    def titles(self) -> list[str]:
        """Of the columns that `numbers` reads."""
        return list(dict.fromkeys(self.header[each.index] for each in self.columns + self.dates))

    def has(self, meaning: str) -> bool:
        return any(each.meaning == meaning for each in self.columns)

    def spelled_dates(self, table: pa.Table) -> frozenset[str]:
        """Those such as 03/05/2024. Only all of a table's can tell the day from the month."""
        found: set[str] = set()
        for title in self.spelled:
            cells = pc.extract_regex(_text(table[title]), r"(?P<date>\d+[./-] ?\d+[./-] ?\d+)")
            dates = pc.unique(pc.struct_field(cells.drop_null(), "date")).to_pylist()
            found.update(filter(DAY_AND_MONTH.search, dates))
        return frozenset(found)

    def numbers(self, table: pa.Table, zone: tzinfo | None, dates: Iterable[str]) -> list[Floats]:
        """An array for each of `columns`. `dates` are the whole table's `spelled_dates`."""
        mark = (table.schema.metadata or {}).get(DECIMAL_MARK, b"").decode() or None
        found = [self._clock(table, each, zone, mark, dates) for each in self.clocks]
        named = self.readings[:-2] if self.points else self.readings
        found += [_reading(table[self.header[each.index]], each, mark) for each in named]
        if self.points:
            found += geoparquet.lon_lat(table[self.points[0]], self.points[1])
        return found

    def best_clock(self, times: Sequence[Floats]) -> int:
        """Of the values of `clocks`, dates beat seconds from the start, which beat nothing."""
        if len(times) == 1:
            return 0
        latest = [np.fmax.reduce(each, initial=-np.inf) for each in times]
        return min(range(len(times)), key=lambda i: (latest[i] < EARLIEST_DATE_S, latest[i] < 0))

    def recording(
        self, clock: int, times: Floats | None, readings: Iterable[Floats], hints: Hints
    ) -> RawTrack:
        """From some rows of one of the `clocks`, and of each of the `readings`."""
        recording = RawTrack()
        if times is not None and has_values(times):
            column = self.clocks[clock]
            recording.relative = not (
                times[-1] >= EARLIEST_DATE_S or (times >= EARLIEST_DATE_S).any()
            )
            if self.header[column.index] not in self.stamped:
                counts = TimeColumn(hints.zone)
                counts.add_numbers(past_midnight(times) if recording.relative else times)
                times = seconds_of(column, counts, self.header)
                recording.relative, recording.warnings = counts.relative, counts.warnings
            elif not (self.zone or hints.zone or column.in_utc or recording.relative):
                recording.warnings.append(NO_ZONE)
            recording.columns["time_s"] = times
        interpret(recording, choose(recording, zip(self.readings, readings, strict=True)), hints)
        return recording

    def _clock(
        self,
        table: pa.Table,
        column: Column,
        zone: tzinfo | None,
        mark: str | None,
        dates: Iterable[str],
    ) -> Floats:
        """Seconds, or numbers as they stand: only a whole track can tell what those count."""
        values = table[self.header[column.index]]
        kind, zone = plain_type(values.type), UTC if column.in_utc else zone
        if pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
            return _seconds(values.cast(kind), zone)
        if _is_number(kind) and not self.dates:
            return _floats(values)
        text = _text(values)
        if self.dates:
            days = table[self.header[self.dates[0].index]]
            days = days.cast(pa.date32()) if pa.types.is_timestamp(days.type) else days
            text = pc.binary_join_element_wise(_text(days), text, JOINT, null_handling="replace")
        elif (plain := _plainly_spelled(text, zone, mark)) is not None:
            return plain
        cells, index = _distinct(text)
        if self.dates:
            rows = [cell.split(JOINT, 1) for cell in cells]
            placed = [replace(column, index=1)], [replace(self.dates[0], index=0)]
            cells = list(cells_of_times(rows, *placed))[-1][1]
        try:
            return _spread(_spelled_seconds(cells, zone, mark, dates), index)
        except UnreadableFile:
            if column is self.clocks[0]:
                raise
            return np.full(len(table), np.nan)


def _unnamed(header: list[str], types: list[pa.DataType]) -> list[Column]:
    """The one column that is typed as a time, or else the one whose title hints at it."""
    stamped = [index for index, kind in enumerate(types) if pa.types.is_timestamp(kind)]
    found = stamped or [index for index, title in enumerate(header) if TIMELY.search(title)]
    if len(found) > 1:
        raise UnreadableFile(
            f"The times may be in {' or '.join(quoted(header[index]) for index in found[:5])}."
            " Name the right column `time`."
        )
    return [Column(index, header[index], "time_s", UNNAMED_RANK, None) for index in found]


def plain_type(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _is_number(kind: pa.DataType) -> bool:
    tests = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean
    return any(test(kind) for test in tests)


def _is_typed(kind: pa.DataType) -> bool:
    return _is_number(kind) or pa.types.is_temporal(kind)


def _floats(values: pa.ChunkedArray) -> Floats:
    if pa.types.is_decimal(values.type):
        values = values.cast(pa.string())  # The direct cast is off in the last digit.
    found: Floats = values.cast(pa.float64(), safe=False).to_numpy()
    return found


def _text(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Long cells are cut before a dictionary is spelled out, which bounds the memory."""
    if pa.types.is_dictionary(values.type):
        chunks = (_text(each.dictionary).take(each.indices) for each in values.chunks)
        return pa.chunked_array(chunks, pa.string())
    try:
        return pc.utf8_slice_codeunits(values.cast(pa.string()), 0, MAX_NAME_LENGTH)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise UnreadableFile(f"A column of {values.type} holds neither numbers nor text.") from None


def cells_of(values: pa.ChunkedArray) -> list[str]:
    """The values as a CSV would spell them."""
    cells, index = _distinct(_text(values))
    found: list[str] = np.array([*cells, ""], object)[index].tolist()
    return found


def _distinct(text: pa.ChunkedArray) -> tuple[list[str], Ints]:
    """The different cells in order, and each row's index among them, which is -1 for a null."""
    cells = pc.unique(text).drop_null().sort()
    return cells.to_pylist(), pc.index_in(text, cells).fill_null(-1).to_numpy()


def _spread(values: Floats, index: Ints) -> Floats:
    return np.append(values, np.nan)[index]


def _reading(values: pa.ChunkedArray, column: Column, mark: str | None) -> Floats:
    if not _is_number(plain_type(values.type)):
        text = _text(values)
        is_worded = column.meaning == "phone_activity" or column.meaning in HEMISPHERES
        if is_worded or mark == "," or (values := _cast(text, pa.float64())) is None:
            cells, index = _distinct(text)
            return _spread(cell_values(column, cells, mark)[0], index)
    return _floats(values) * column.unit if column.unit else _floats(values)


def _cast(text: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray | None:
    """None unless each cell is spelled as Arrow reads it, which is much the quickest way."""
    try:
        text[:10].cast(kind)  # To fail on all of a long column takes longer than to read it.
        return text.cast(kind)
    except pa.ArrowInvalid:
        return None


def _seconds(values: pa.ChunkedArray, zone: tzinfo | None) -> Floats:
    """To the microsecond, so that a time is the same number whatever its unit."""
    counts = values.cast(pa.int64())
    per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e6}[values.type.unit]
    seconds = _floats(pc.divide(counts, 1000) if values.type.unit == "ns" else counts) / per_second
    is_local = zone not in (None, UTC) and pa.types.is_timestamp(values.type) and not values.type.tz
    return in_zone(seconds, zone) if zone and is_local else seconds


def _plainly_spelled(text: pa.ChunkedArray, zone: tzinfo | None, mark: str | None) -> Floats | None:
    if are_numbers(text.drop_null()[:10].to_pylist()):
        counts = None if mark == "," else _cast(text, pa.float64())
        return None if counts is None else _floats(counts)
    for kind in pa.timestamp("ns", "UTC"), pa.timestamp("ns"):
        if (stamps := _cast(text, kind)) is not None:
            return _seconds(stamps, zone)
    return None


def _spelled_seconds(
    cells: list[str], zone: tzinfo | None, mark: str | None, dates: Iterable[str]
) -> Floats:
    # The cells are sorted, which puts the stray ones at the ends.
    middle = len(cells) // 2
    cells = cells[middle:] + cells[:middle]
    if are_numbers(cells):
        return np.roll(numbers(cells, mark)[0], middle)
    clock = TimeColumn(None, mark, dates, in_order=False)
    clock.add(cells)
    seconds = np.roll(clock.seconds(), middle)
    if clock.relative:
        clock = TimeColumn(None, mark, in_order=False)
        clock.add(sorted(cells))
        return clock.seconds()
    seconds = np.where(seconds >= EARLIEST_DATE_S, np.rint(seconds * 1e6) / 1e6, np.nan)
    if zone is None:
        return seconds
    zoneless = np.roll(np.broadcast_to(clock.zoneless, len(cells)), middle)
    return np.where(zoneless, in_zone(seconds, zone), seconds)
