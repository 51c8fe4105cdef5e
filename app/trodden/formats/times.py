"""Times as people and devices spell them, to seconds since 1970."""

import math
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import filterfalse, islice
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from trodden.domain.arrays import Bools, Floats, Ints
from trodden.domain.errors import InvalidInput, UnreadableFile
from trodden.domain.track import EARLIEST_DATE_S
from trodden.formats import limits
from trodden.formats.spellings import TIME_OF_DAY, day_comes_first, parse, with_plain_clock
from trodden.formats.text import Cells, is_blank, numbers, quoted
from trodden.kernels.times import rfc3339_seconds

HOUR_S = 3600
DAY_S = 86_400
# Nanoseconds, microseconds, milliseconds and seconds. Recent dates tell them apart by their size.
EPOCH_UNITS_PER_S = (1e9, 1e6, 1e3, 1.0)
# The days from a spreadsheet's day 0 to 1970.
SPREADSHEET_EPOCH_DAYS = 25_569
# Each different hour costs a call of the slow parser. This is over twenty years of them.
MAX_HOURS = 200_000
# No spelling of a time is longer.
MAX_CHARS = 100
NO_ZONE = (
    "The times name no zone and were taken as UTC. If they are local, give their time zone with"
    " the file (`timezone`)."
)

NUMBER = re.compile(r"\s*[-+]?[\d.,]+([eE][-+]?\d+)?\s*")
RUN_ON = re.compile(r"(199|20[0-4])\d{11}")  # Such as 20240501083000.
CLOCK_HOUR = re.compile(r"\s*(\d\d?):00:00\s*(?:([AP])\.?M\.?|Z)?\s*", re.I)
STOPWATCH = re.compile(r"\s*(\d{1,4}):([0-5]\d(?:[.,]\d+)?)\s*")


def zone_named(name: str | None) -> tzinfo | None:
    """The zone for an IANA name or an offset such as +02:00."""
    if name is None:
        return None
    try:
        return datetime.strptime(name, "%z").tzinfo if name[:1] in "+-" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InvalidInput(
            f"The timezone {quoted(name)} is neither a name such as Europe/Paris nor an offset"
            " such as +02:00.",
            "invalid_timezone",
        ) from None


def dated(clock_s: Floats, midnight_s: Floats) -> Floats:
    """Times of day as seconds since 1970, given the start of the day for some of them.

    The others follow on from the last that has it, past midnight too. With none, they stay undated.
    """
    running_s: Floats = np.unwrap(clock_s, period=DAY_S)
    known = np.flatnonzero(np.isfinite(midnight_s))
    if not len(known):
        running_s -= DAY_S * math.floor(running_s.min(initial=0) / DAY_S)
        return running_s
    anchors: Ints = known[(known.searchsorted(np.arange(len(clock_s)), "right") - 1).clip(0)]
    return running_s + (midnight_s + clock_s - running_s)[anchors]


class TimeColumn:
    """Takes the cells of a column in batches, and gives their seconds once it has seen them all.

    Only the whole column can tell the day from the month, or the unit of a number. Spellings other
    than RFC 3339 go through dateutil, once for each hour that they name.
    """

    def __init__(
        self,
        zone: tzinfo | None,
        decimal_mark: str | None = None,
        other_dates: Iterable[str] = (),
        *,
        in_order: bool = True,
    ) -> None:
        """`other_dates` are from the rest of the table, where this is only a part of a column.

        Unless the cells are one track's `in_order`, times of day are left for `past_midnight`.
        """
        self.warnings: list[str] = []
        # Whether the seconds count from the start of the recording.
        self.relative = False
        # Whether they are numbers that nothing but habit says are seconds, or count from 1970.
        self.bare_numbers = False
        # Which cells are dates that name no zone, once the column has ended.
        self.zoneless: Bools | bool = False
        self._zone = zone
        self._in_order = in_order
        self._decimal_mark = decimal_mark
        self._other_dates = sorted(other_dates)
        self._numeric = False
        self._stopwatch = False
        self._first: str | None = None
        self._count = 0
        self._hours: dict[str, int] = {}
        # Seconds, and the index of the hour that they count from, if any.
        self._batches: list[tuple[Floats, Ints | None]] = []

    def __len__(self) -> int:
        return self._count

    def add(self, cells: Cells) -> None:
        """An array holds seconds since 1970 already."""
        self._count += len(cells)
        if isinstance(cells, np.ndarray):
            self._batches.append((cells, None))
            return
        typical = _typical(cells)
        if self._first is None and typical is not None:
            self._first = typical
            self._stopwatch = _is_stopwatch(typical)
        if self._stopwatch:
            self._batches.append((np.array(list(map(_stopwatch_s, cells))), None))
        elif typical is None or _is_number(typical):
            self._numeric |= typical is not None
            self._batches.append((numbers(cells, self._decimal_mark)[0], None))
        elif (seconds := rfc3339_seconds(cells)) is not None:
            self._batches.append((seconds, None))
        else:
            if with_plain_clock(typical) != typical.strip():
                cells = [cell and with_plain_clock(str(cell)[:MAX_CHARS]) for cell in cells]
            within, hours = zip(*map(self._split, cells), strict=True)
            limits.check(len(self._hours), MAX_HOURS, "different hours in a file")
            self._batches.append((np.array(within), np.array(hours)))

    def add_numbers(self, values: Floats) -> None:
        """Counts of a unit that has yet to be told."""
        self._numeric = True
        self.add(values)

    def seconds(self, unit_s: float | None = None) -> Floats:
        """Ends the column. NaN where blank. `unit_s` is the unit that the file gives numbers."""
        batches, self._batches = self._batches, []
        seconds = batches[0][0] if len(batches) == 1 else np.concatenate([s for s, _ in batches])
        if self._stopwatch:
            return self._running_on(seconds, HOUR_S)
        if self._hours:
            hours = [np.full(len(s), -1) if index is None else index for s, index in batches]
            return self._from_hours(np.concatenate(hours), seconds)
        return self._from_numbers(seconds, unit_s) if self._numeric else seconds

    def _split(self, cell: Any) -> tuple[float, int]:
        if is_blank(cell):
            return math.nan, -1
        text, within = str(cell)[:MAX_CHARS], 0.0
        if found := TIME_OF_DAY.search(text):
            within = 60 * int(found[2]) + float((found[3] or "0").replace(",", "."))
            text = f"{text[: found.end(1)]}:00:00{text[found.end() :]}"
        return within, self._hours.setdefault(text, len(self._hours))

    def _from_hours(self, index: Ints, within: Floats) -> Floats:
        clocks = list(map(CLOCK_HOUR.fullmatch, self._hours))
        hours_s = HOUR_S * np.array([_hour_of_day(c) if c else np.nan for c in [*clocks, None]])
        if 2 * np.isfinite(hours_s[index]).sum() > (index >= 0).sum():
            of_day_s: Floats = hours_s[index] + within
            self.relative = True
            return self._running_on(of_day_s, DAY_S) if self._in_order else of_day_s
        day_first = day_comes_first([*self._other_dates, *self._hours])
        if not any(parse(hour, day_first) for hour in islice(self._hours, 100)):
            raise UnreadableFile(
                f"The time {quoted(self._first)} is not understood. Write it as"
                " YYYY-MM-DD HH:MM:SS."
            )
        hours = [parse(hour, day_first) for hour in self._hours]
        zoneless = np.array([*(bool(hour and not hour.tzinfo) for hour in hours), False])
        self.zoneless = zoneless[index]
        if self._zone is None and zoneless.any():
            self.warnings.append(NO_ZONE)
        early, late = (
            np.array([*(self._instant(hour, fold) for hour in hours), 0.0])[index] + within
            for fold in (0, 1)
        )
        # When summer time ends, an hour comes twice. The second begins where the clock steps back.
        repeated = late > early
        behind = early < np.fmax.accumulate(early) - HOUR_S / 2
        stepped = np.maximum.accumulate(np.where(repeated & behind, early, -np.inf))
        seconds: Floats = np.where(repeated & (early < stepped + HOUR_S), late, early)
        return seconds

    def _instant(self, hour: datetime | None, fold: int) -> float:
        if hour is None:
            return 0.0  # An impossible date.
        return hour.replace(tzinfo=hour.tzinfo or self._zone or UTC, fold=fold).timestamp()

    def _running_on(self, seconds: Floats, period_s: int) -> Floats:
        """Times with no date, on a clock that may start again, as at midnight."""
        self.relative = True
        known = ~np.isnan(seconds)
        if seconds[known].max() < period_s:
            seconds[known] = np.unwrap(seconds[known], period=period_s)
        seconds += period_s * math.ceil(max(0, -seconds[known].min()) / period_s)
        return seconds

    def _from_numbers(self, values: Floats, unit_s: float | None) -> Floats:
        values = np.clip(values, -1e20, 1e20)
        known = np.sort(values[np.isfinite(values)])
        middle = float(known[len(known) // 2]) if len(known) else 0.0
        for per_second in EPOCH_UNITS_PER_S:
            if middle / per_second >= EARLIEST_DATE_S:
                self.bare_numbers = per_second == 1
                return values / per_second
        days = middle - SPREADSHEET_EPOCH_DAYS
        # A fix every quarter of an hour moves a count of days by 0.01; no logger runs at 100 Hz.
        if unit_s is None and days * DAY_S > EARLIEST_DATE_S and np.ptp(known) < len(known) / 100:
            return self._from_wall_clock(np.round((values - SPREADSHEET_EPOCH_DAYS) * DAY_S, 3))
        if unit_s is None and _is_run_on_clock(known):
            clock_s = values // 10_000 * HOUR_S + values // 100 % 100 * 60 + values % 100
            return self._running_on(clock_s, DAY_S)
        self.relative, self.bare_numbers = True, unit_s is None
        return values * (unit_s or 1.0)

    def _from_wall_clock(self, wall_s: Floats) -> Floats:
        again = TimeColumn(self._zone)
        start = datetime(1970, 1, 1)
        again.add([str(start + timedelta(seconds=s)) if 0 < s < 1e10 else "" for s in wall_s])
        seconds = again.seconds()
        self.warnings += again.warnings
        return seconds


def are_numbers(cells: Sequence[Any]) -> bool:
    """Whether these times are counts, as opposed to dates or times of day."""
    typical = _typical(cells)
    return typical is None or _is_number(typical)


def past_midnight(seconds: Floats) -> Floats:
    """One track's times in any order. Times of day on both sides of midnight run on past it."""
    first_s, last_s = np.nanmin(seconds), np.nanmax(seconds)
    if not (last_s < DAY_S and last_s - first_s > DAY_S - HOUR_S):
        return seconds
    rising = np.unique(seconds[np.isfinite(seconds)])
    gaps_s = np.diff(rising)
    is_next_day = (seconds <= rising[gaps_s.argmax()]) & (gaps_s.max() > DAY_S / 2)
    running_s: Floats = seconds + DAY_S * is_next_day
    return running_s


def in_zone(wall_s: Floats, zone: tzinfo) -> Floats:
    """Local times as seconds since 1970. NaN in the hour that comes twice when summer time ends."""
    hours, index = np.unique(wall_s // HOUR_S, return_inverse=True)
    limits.check(len(hours), MAX_HOURS, "different hours in a file")
    offsets_s = np.zeros(len(hours))
    for place in np.flatnonzero((hours * HOUR_S >= EARLIEST_DATE_S) & (hours * HOUR_S < 1e10)):
        wall = datetime.fromtimestamp(hours[place] * HOUR_S, UTC)
        early, late = (wall.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1))
        offsets_s[place] = np.nan if late > early else wall.timestamp() - early
    return wall_s - offsets_s[index]


def _typical(cells: Sequence[Any]) -> str | None:
    """One of the first few cells that is spelled as most of them are. Any one may be garbage."""
    sample = [str(cell)[:MAX_CHARS] for cell in islice(filterfalse(is_blank, cells), 5)]
    shapes = [re.sub(r"[.,]\d+|\d+", "", cell) for cell in sample]
    return sample[shapes.index(max(shapes, key=shapes.count))] if sample else None


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell)) and not RUN_ON.fullmatch(cell)


def _is_stopwatch(cell: str) -> bool:
    """Minutes and seconds, not hours and minutes. Excel saves precise times as 59:45.0."""
    found = STOPWATCH.fullmatch(cell)
    return found is not None and (len(found[2]) > 2 or not 0 < int(found[1]) < 24)


def _stopwatch_s(cell: Any) -> float:
    """A stopwatch may show hours once it has any."""
    found = re.fullmatch(rf"\s*(?:(\d\d?):)?{STOPWATCH.pattern}", str(cell))
    if found is None:
        return math.nan
    return int(found[1] or 0) * HOUR_S + int(found[2]) * 60 + float(found[3].replace(",", "."))


def _hour_of_day(clock: re.Match[str]) -> int:
    hour = int(clock[1])
    return hour % 12 + 12 * (clock[2].upper() == "P") if clock[2] else hour


def _is_run_on_clock(rising: Floats) -> bool:
    """Numbers such as 125959 and 130000, which pass a minute and never show a 60th second."""
    seconds, minutes = rising % 100, rising // 100
    valid = (seconds < 60) & (minutes % 100 < 60) & (minutes >= 0) & (minutes < 2400)
    return bool(valid.all()) and len(np.unique(seconds)) > 10 and minutes[0] < minutes[-1]
