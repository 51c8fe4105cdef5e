"""Times as people and devices spell them, to seconds since 1970."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import islice
from operator import attrgetter
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from dateutil import parser

from trodden.domain.arrays import Floats, Ints
from trodden.domain.errors import InvalidInput, UnreadableFile
from trodden.domain.track import EARLIEST_DATE_S
from trodden.formats import limits
from trodden.formats.text import is_blank, numbers, quoted

HOUR_S = 3600
DAY_S = 86_400
# The days from a spreadsheet's day 0 to 1970.
SPREADSHEET_EPOCH_DAYS = 25_569
# Each different hour costs a call of the slow parser. This is over twenty years of them.
MAX_HOURS = 200_000
# No spelling of a time is longer.
MAX_CHARS = 100
NO_ZONE = "The times name no zone and were taken as UTC; pass `timezone` if they are local."

NUMBER = re.compile(r"\s*[-+]?[\d.,]+([eE][-+]?\d+)?\s*")
RUN_ON = re.compile(r"(199|20[0-4])\d{11}")  # Such as 20240501083000.
TIME_OF_DAY = re.compile(r"(?<![\d+])(\d\d?):([0-5]\d)(?::([0-6]\d(?:[.,]\d+)?))?(?![\d.,]\d)")
DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?\d\d")
# Only abbreviations with one meaning: CST and IST have three each.
ZONE_HOURS = {
    "WET": 0,
    "WEST": 1,
    "CET": 1,
    "CEST": 2,
    "MEZ": 1,
    "MESZ": 2,
    "EET": 2,
    "EEST": 3,
    "EST": -5,
    "EDT": -4,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "JST": 9,
    "AEST": 10,
    "AEDT": 11,
    "NZST": 12,
    "NZDT": 13,
}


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


class TimeColumn:
    """Takes the cells of a column in batches, and gives their seconds once it has seen them all.

    Only the whole column can tell the day from the month, or the unit of a number. Spellings other
    than RFC 3339 go through dateutil, once for each hour that they name.
    """

    def __init__(self, zone: tzinfo | None, decimal_mark: str | None = None) -> None:
        self.warnings: list[str] = []
        # Whether the seconds count from the start of the recording.
        self.relative = False
        self._zone = zone
        self._decimal_mark = decimal_mark
        self._numeric = False
        self._count = 0
        self._hours: dict[str, int] = {}
        # Seconds, and the index of the hour that they count from, if any.
        self._batches: list[tuple[Floats, Ints | None]] = []

    def __len__(self) -> int:
        return self._count

    def add(self, cells: Sequence[Any]) -> None:
        self._count += len(cells)
        first = next((cell for cell in cells if not is_blank(cell)), None)
        if first is None or (NUMBER.fullmatch(str(first)) and not RUN_ON.fullmatch(str(first))):
            self._numeric |= first is not None
            self._batches.append((numbers(cells, "time", self._decimal_mark), None))
        elif (seconds := _rfc3339(cells)) is not None:
            self._batches.append((seconds, None))
        else:
            within, hours = zip(*map(self._split, cells), strict=True)
            limits.check(len(self._hours), MAX_HOURS, "different hours in a file")
            self._batches.append((np.array(within), np.array(hours)))

    def seconds(self, unit_s: float | None = None) -> Floats:
        """Ends the column. NaN where blank. `unit_s` is the unit that the file gives numbers."""
        seconds = np.concatenate([seconds for seconds, _ in self._batches])
        batches, self._batches = self._batches, []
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
        if all(TIME_OF_DAY.fullmatch(hour.strip()) for hour in self._hours):
            return self._from_clock(index, within)
        day_first = _day_comes_first(list(self._hours))
        if not any(_parse(hour, day_first) for hour in islice(self._hours, 100)):
            raise UnreadableFile(f"The time {quoted(next(iter(self._hours)))} is not understood.")
        hours = [_parse(hour, day_first) for hour in self._hours]
        if self._zone is None and any(hour and not hour.tzinfo for hour in hours):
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

    def _from_clock(self, index: Ints, within: Floats) -> Floats:
        """Times of day with no date, which may pass midnight."""
        self.relative = True
        hours = np.array([int(hour.split(":")[0]) for hour in self._hours])
        seconds: Floats = hours[index] * HOUR_S + within
        known = ~np.isnan(seconds)
        seconds[known] = np.unwrap(seconds[known], period=DAY_S)
        seconds += DAY_S * math.ceil(max(0, -seconds[known].min()) / DAY_S)
        return seconds

    def _from_numbers(self, values: Floats, unit_s: float | None) -> Floats:
        values = np.clip(values, -1e20, 1e20)
        known = np.sort(values[np.isfinite(values)])
        middle = float(known[len(known) // 2]) if len(known) else 0.0
        for per_second in (1e9, 1e6, 1e3, 1):
            if middle / per_second >= EARLIEST_DATE_S:
                return values / per_second
        days = middle - SPREADSHEET_EPOCH_DAYS
        # A fix every quarter of an hour moves a count of days by 0.01; no logger runs at 100 Hz.
        if unit_s is None and days * DAY_S > EARLIEST_DATE_S and np.ptp(known) < len(known) / 100:
            return self._from_wall_clock(np.round((values - SPREADSHEET_EPOCH_DAYS) * DAY_S, 3))
        self.relative = True
        return values * (unit_s or 1.0)

    def _from_wall_clock(self, wall_s: Floats) -> Floats:
        again = TimeColumn(self._zone)
        start = datetime(1970, 1, 1)
        again.add([str(start + timedelta(seconds=s)) if 0 < s < 1e10 else "" for s in wall_s])
        seconds = again.seconds()
        self.warnings += again.warnings
        return seconds


def _rfc3339(cells: Sequence[Any]) -> Floats | None:
    try:
        moments = list(map(datetime.fromisoformat, cells))
    except (TypeError, ValueError):
        return None
    if not all(map(attrgetter("tzinfo"), moments)):
        return None
    return np.fromiter(map(datetime.timestamp, moments), np.float64, len(moments))


def _parse(text: str, day_first: bool) -> datetime | None:
    """None for what is no date, or only part of one."""
    # dateutil reads GMT+1 as POSIX does, an hour west; loggers mean an hour east.
    text = re.sub(r"(GMT|UTC)(?=[-+])|\[.*\]", "", text.upper())
    try:
        moment = parser.parse(
            text,
            default=datetime.min,
            dayfirst=day_first and bool(DAY_AND_MONTH.search(text)),
            tzinfos=lambda name, offset: (
                ZONE_HOURS[name] * HOUR_S if name in ZONE_HOURS else offset
            ),
        )
        moment.utcoffset()
    except (ValueError, ArithmeticError):
        return None
    return moment if moment.year > 1 else None


def _day_comes_first(hours: list[str]) -> bool:
    dates = [date for hour in hours if (date := DAY_AND_MONTH.search(hour))]
    pairs = {(int(date[1]), int(date[3])) for date in dates}
    if any(second > 12 for _, second in pairs) or all(first == second for first, second in pairs):
        return False
    if any(first > 12 for first, _ in pairs) or dates[0][2] == ".":
        return True
    # A recording runs on into the next day, not into the next month.
    firsts, seconds = (len(set(numbers)) for numbers in zip(*pairs, strict=True))
    if min(firsts, seconds) == 1 < max(firsts, seconds):
        return firsts > seconds
    raise UnreadableFile(
        f"The date in {quoted(dates[0].string)} is ambiguous: the day or the month may come first."
        " Write dates as YYYY-MM-DD."
    )
