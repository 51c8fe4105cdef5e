"""What NMEA and IGC share: a line for each fix, degrees with minutes, and times of day in UTC."""

from array import array
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from math import isnan, nan

import numpy as np

from trodden.domain.errors import UnreadableFile
from trodden.formats import limits
from trodden.formats.text import quoted
from trodden.formats.times import HOUR_S, dated
from trodden.formats.tracks.raw import RawTrack


class Log:
    """Collects fixes, and counts the lines that are damaged. `what` is the name of such a line."""

    def __init__(self, columns: Sequence[str], what: str) -> None:
        self._columns = {name: array("d") for name in (*columns, "midnight_s")}
        self._clock_s = array("d")
        self._what = what
        self._good = self._bad = 0
        self._first_bad = ""

    def add(self, clock_s: float | None, readings: Mapping[str, float]) -> None:
        """A new time of day begins a fix. The readings fill what the fix at hand still lacks."""
        self._good += 1
        if clock_s is not None and (not self._clock_s or self._clock_s[-1] != clock_s):
            self._clock_s.append(clock_s)
            limits.check(len(self._clock_s), limits.MAX_ACTIVITY_FIXES, "fixes")
            for column in self._columns.values():
                column.append(nan)
        for name, value in readings.items() if self._clock_s else ():
            if isnan(self._columns[name][-1]):
                self._columns[name][-1] = value

    def skip(self, line: str) -> None:
        self._bad += 1
        self._first_bad = self._first_bad or quoted(line)

    def finish(self) -> RawTrack:
        if self._bad and not self._good:
            raise UnreadableFile(f"Each {self._what} is damaged, such as {self._first_bad}.")
        columns = {name: np.array(values) for name, values in self._columns.items()}
        midnights_s = columns.pop("midnight_s")
        recording = RawTrack(columns | {"time_s": dated(np.array(self._clock_s), midnights_s)})
        if self._bad:
            count = f"{self._bad:,} damaged {self._what}{'s' * (self._bad > 1)}"
            recording.warnings.append(f"Skipped {count}, such as {self._first_bad}.")
        if np.isnan(midnights_s).all():
            recording.relative = True
            recording.warnings.append("The file names no date, so its times have none.")
        return recording


def clock_s(hhmmss: str) -> float:
    hours, minutes, seconds = int(hhmmss[:2]), int(hhmmss[2:4]), float(hhmmss[4:])
    if not (0 <= hours < 24 and 0 <= minutes < 60 and 0 <= seconds < 61):
        raise ValueError(hhmmss)
    return hours * HOUR_S + minutes * 60 + seconds


@lru_cache(maxsize=16)
def midnight_s(date: str) -> float:
    """The start of a day that is written as DDMMYY or DDMMYYYY."""
    layout = "%d%m%Y" if len(date) == 8 else "%d%m%y"
    if len(date) not in (6, 8):
        raise ValueError(date)
    return datetime.strptime(date, layout).replace(tzinfo=UTC).timestamp()


def degrees(dddmm: float, hemisphere: str) -> float:
    """4807.5 is 48 degrees and 7.5 minutes."""
    whole, minutes = divmod(dddmm, 100)
    if not (whole >= 0 and minutes <= 60):
        raise ValueError(dddmm)
    return (whole + minutes / 60) * (-1 if hemisphere in "SW" else 1)
