"""Which columns of a table hold its times, and what their numbers count."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.errors import UnreadableFile
from trodden.domain.track import EARLIEST_DATE_S
from trodden.formats.spellings import TIME_OF_DAY
from trodden.formats.tables import headers
from trodden.formats.tables.headers import Column
from trodden.formats.text import is_blank, numbers, quoted
from trodden.formats.times import DAY_S, EPOCH_UNITS_PER_S, HOUR_S, TimeColumn
from trodden.formats.tracks.raw import RawTrack

# Such as 08.30.00, 083000, or 83000 once a spreadsheet has stripped the zero.
RUN_ON_CLOCK = re.compile(r"([0-2]?\d)([.-]?)([0-5]\d)\2([0-5]\d(?:\.\d+)?)")
YEAR = re.compile(r"\b(19|20)\d\d\b")
# Words in a title that hint at a time.
TIMELY = re.compile(
    r"time(?!_?zone)|stamp|epoch|unix|utc|date|clock|millis|zeit|(\b|_)tst?(\b|_)", re.I
)
# Columns that are taken for times by their cells rank after all the usual names.
UNNAMED_RANK = 1000
MAX_UNNAMED = 4
SAMPLE_ROWS = 50
# Steps this long may as well be milliseconds as seconds.
DOUBTFUL_STEP = 100
# FIT counts from the last day of 1989, and tools that turn it into a table often keep its numbers.
FIT_EPOCH_S = 631_065_600
FIT_TITLES = re.compile(r"semicircles|position_?(lat|long)|^fit.?time", re.I)


def cells_of_times(
    rows: list[list[str]], times: list[Column], dates: list[Column]
) -> Iterator[tuple[Column, list[str]]]:
    """Each column that may hold the time, with the date put before a mere time of day."""
    for column in dates[:1]:
        cells = [row[column.index] for row in rows]
        if not times or any(map(TIME_OF_DAY.search, cells[:1])):
            yield replace(column, meaning="time_s", rank=-1), cells
    for column in dict.fromkeys(times):
        cells = [row[column.index] for row in rows]
        if dates:
            # Loggers write a date and a time in UTC, and both again in local time.
            date = next((each for each in dates if each.in_utc == column.in_utc), dates[0])
            days = [row[date.index] for row in rows]
            _refuse_short_dates(days)
            cells = list(map(_dated, days, _with_colons(cells)))
        yield column, cells


def set_times(
    recording: RawTrack, clocks: Sequence[tuple[Column, TimeColumn]], header: list[str]
) -> None:
    """Takes the best clock: dates beat seconds, then a known name, a known zone, a trusted name."""
    options, errors = [], []
    for column, clock in clocks:
        try:
            seconds = seconds_of(column, clock, header)
        except UnreadableFile as error:
            errors.append(error)
            continue
        if not np.isnan(seconds).all():
            doubts = (
                clock.relative,
                column.rank >= UNNAMED_RANK,
                bool(clock.warnings),
                column.rank,
            )
            options.append((doubts, seconds, column, clock))
    if options:
        _, recording.columns["time_s"], column, clock = min(options, key=lambda option: option[0])
        if column.rank >= UNNAMED_RANK and not TIMELY.search(column.title):
            recording.warnings.append(f"Took the column {quoted(column.title)} for the times.")
        recording.relative = clock.relative
        recording.warnings += clock.warnings
    elif errors:
        raise errors[0]
    elif unread := next(filter(TIMELY.search, header), None):
        recording.warnings.append(
            f"Read no times from the column {quoted(unread)}. If it holds them, name it `time`."
        )


def clocks_by_their_look(header: list[str], rows: list[list[str]]) -> list[Column]:
    """Times go by too many names to list, and a ride without them would pass for a plan."""
    meanings = headers.recognise(header)
    known = {column.index for columns in meanings.values() for column in columns}
    named = meanings.get("time_s", []) + meanings.get("date", [])
    for cells in (_sample(rows, column.index) for column in named):
        if _hold_dates(cells) or len(_epoch_seconds(cells)):
            return []
    found = []
    for index, title in enumerate(header):
        cells = [] if index in known else _sample(rows, index)
        # Beside a clock with a usual name, a trip's start must not pass for a better one.
        varies = 2 * len(set(cells)) > len(cells) or (not named and _changes(rows, index))
        if varies and (_hold_dates(cells) or _hold_epoch_counts(title, cells, not named)):
            found.append(Column(index, title, "time_s", UNNAMED_RANK + index, None))
    return found[:MAX_UNNAMED]


def _sample(rows: list[list[str]], index: int) -> list[str]:
    return [row[index] for row in rows[:SAMPLE_ROWS] if not is_blank(row[index])]


def _changes(rows: list[list[str]], index: int) -> bool:
    return rows[0][index] != rows[-1][index]


def _hold_dates(cells: list[str]) -> bool:
    return 2 * sum(bool(TIME_OF_DAY.search(c) and YEAR.search(c)) for c in cells) > len(cells)


def _hold_epoch_counts(title: str, cells: list[str], only_clock: bool) -> bool:
    """Ids can be as large, so the title must hint at time, or the numbers step as time does."""
    seconds = _epoch_seconds(cells)
    steps_s = np.diff(seconds)
    rising = 2 * np.count_nonzero((steps_s >= 0) & (steps_s <= HOUR_S)) > len(steps_s)
    return len(seconds) > 0 and bool(TIMELY.search(title) or (rising and only_clock))


def _epoch_seconds(cells: list[str]) -> Floats:
    """The cells as past dates, if most are such in one of the units that count from 1970."""
    counts = numbers(cells)[0]
    for per_second in EPOCH_UNITS_PER_S:
        seconds = counts / per_second
        seconds = seconds[(seconds >= EARLIEST_DATE_S) & (seconds <= time.time() + DAY_S)]
        if 2 * len(seconds) > len(cells):
            return seconds
    return np.empty(0)


def _with_colons(times: list[str]) -> list[str]:
    if 2 * sum(map(bool, map(RUN_ON_CLOCK.fullmatch, times))) > sum(map(bool, times)):
        return [RUN_ON_CLOCK.sub(r"\1:\3:\4", cell) for cell in times]
    return times


def _refuse_short_dates(dates: list[str]) -> None:
    short = [date for date in dates if len(date) == 6 and date.isdecimal()]
    if 2 * len(short) > len(dates):
        raise UnreadableFile(
            f"The date {quoted(short[0])} is ambiguous: the year or the day may come first."
            " Write dates as YYYY-MM-DD."
        )


def _dated(date: str, clock: str) -> str:
    # A spreadsheet shows a date as its midnight.
    return f"{date.removesuffix(' 00:00:00')} {clock}" if TIME_OF_DAY.match(clock) else clock


def seconds_of(column: Column, clock: TimeColumn, header: list[str]) -> Floats:
    """Ends the clock, in the unit and from the epoch that the header implies."""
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
