"""Which columns of a table hold its times, and what their numbers count."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.errors import UnreadableFile
from trodden.formats.spellings import TIME_OF_DAY
from trodden.formats.tables.headers import Column
from trodden.formats.text import quoted
from trodden.formats.times import DAY_S, TimeColumn
from trodden.formats.tracks.raw import RawTrack

# Such as 08.30.00, 083000, or 83000 once a spreadsheet has stripped the zero.
RUN_ON_CLOCK = re.compile(r"([0-2]?\d)([.-]?)([0-5]\d)\2([0-5]\d(?:\.\d+)?)")
YEAR = re.compile(r"\b(19|20)\d\d\b")
# Steps this long may as well be milliseconds as seconds.
DOUBTFUL_STEP = 100
# FIT counts from the last day of 1989, and tools that turn it into a table often keep its numbers.
FIT_EPOCH_S = 631_065_600
FIT_TITLES = re.compile(r"semicircles|position_?(lat|long)|^fit.?time", re.I)


def cells_of_times(
    header: list[str], rows: list[list[str]], times: list[Column], dates: list[Column]
) -> Iterator[tuple[Column, list[str]]]:
    """Each column that may hold the time, with the date put before a mere time of day."""
    if not times and not dates:
        dates = _dates_by_their_look(header, rows)
    for column in dates[:1]:
        cells = [row[column.index] for row in rows]
        if not times or any(map(TIME_OF_DAY.search, cells[:1])):
            yield replace(column, meaning="time_s", rank=-1), cells
    for column in dict.fromkeys(times):
        cells = [row[column.index] for row in rows]
        if dates:
            # Loggers write a date and a time in UTC, and both again in local time.
            date = next((each for each in dates if each.in_utc == column.in_utc), dates[0])
            cells = list(map(_dated, (row[date.index] for row in rows), _with_colons(cells)))
        yield column, cells


def set_times(
    recording: RawTrack, clocks: Sequence[tuple[Column, TimeColumn]], header: list[str]
) -> None:
    """Takes the best clock: dates beat seconds, then a known zone, then the more trusted name."""
    options, errors = [], []
    for column, clock in clocks:
        try:
            seconds = _seconds(column, clock, header)
        except UnreadableFile as error:
            errors.append(error)
            continue
        if not np.isnan(seconds).all():
            options.append(((clock.relative, bool(clock.warnings), column.rank), seconds, clock))
    if options:
        _, recording.columns["time_s"], clock = min(options, key=lambda option: option[0])
        recording.relative = clock.relative
        recording.warnings += clock.warnings
    elif errors:
        raise errors[0]


def _dates_by_their_look(header: list[str], rows: list[list[str]]) -> list[Column]:
    """Times go by too many names to list, and a ride without them would pass for a plan."""
    return [
        Column(index, header[index], "date", 0, None)
        for row in rows[:1]
        for index, cell in enumerate(row)
        if TIME_OF_DAY.search(cell) and YEAR.search(cell)
        if len(rows) == 1 or cell != rows[-1][index]
    ]


def _with_colons(times: list[str]) -> list[str]:
    if all(RUN_ON_CLOCK.fullmatch(cell) for cell in times if cell):
        return [RUN_ON_CLOCK.sub(r"\1:\3:\4", cell) for cell in times]
    return times


def _dated(date: str, clock: str) -> str:
    if re.fullmatch(r"\d{6}", date):
        raise UnreadableFile(
            f"The date {quoted(date)} is ambiguous: the year or the day may come first."
            " Write dates as YYYY-MM-DD."
        )
    # A spreadsheet shows a date as its midnight.
    return f"{date.removesuffix(' 00:00:00')} {clock}" if TIME_OF_DAY.match(clock) else clock


def _seconds(column: Column, clock: TimeColumn, header: list[str]) -> Floats:
    seconds = clock.seconds(column.unit)
    if clock.bare_numbers and clock.relative:
        _refuse_doubtful_unit(column, seconds)
    elif clock.bare_numbers and _counts_as_fit_does(seconds, header):
        seconds += FIT_EPOCH_S
    return seconds


def _refuse_doubtful_unit(column: Column, counts: Floats) -> None:
    steps = np.diff(np.unique(counts[np.isfinite(counts)]))
    if len(steps) > 1 and np.median(steps) >= DOUBTFUL_STEP and "sec" not in column.title.lower():
        raise UnreadableFile(
            f"The unit of the column {quoted(column.title)} is ambiguous. Name it, as in `t_s` or"
            " `time (ms)`."
        )


def _counts_as_fit_does(seconds: Floats, header: list[str]) -> bool:
    """Not where that puts them in the future, as a tool may convert times but keep the names."""
    named = any(FIT_TITLES.search(title.strip()) for title in header)
    return named and FIT_EPOCH_S + float(np.nanmedian(seconds)) <= time.time() + DAY_S
