"""The counts of a heat map, and the periods that they are summed over."""

from calendar import monthrange
from datetime import date, timedelta
from typing import NamedTuple, Self

import numpy as np

from trodden.domain.arrays import Ints

# A period is this, or a year, a month or a day written as 2024, 202405 or 20240501.
ALL_TIME = 0
FIRST_DAY, LAST_DAY = date(1989, 1, 1), date(2100, 12, 31)


class Cells(NamedTuple):
    """In order of their numbers."""

    numbers: Ints
    counts: Ints

    @classmethod
    def each_once(cls, numbers: Ints, sign: int = 1) -> Self:
        return cls(numbers, np.full(len(numbers), sign))


def periods_holding(day: date | None) -> list[int]:
    """The longest first."""
    if day is None:
        return [ALL_TIME]
    month = 100 * day.year + day.month
    return [ALL_TIME, day.year, month, 100 * month + day.day]


def periods_covering(first: date | None, last: date | None) -> list[int]:
    """The fewest that make up these days, both included."""
    if first is None and last is None:
        return [ALL_TIME]
    day, last = max(first or FIRST_DAY, FIRST_DAY), min(last or LAST_DAY, LAST_DAY)
    found = []
    while day <= last:
        _, year, month, itself = periods_holding(day)
        end_of_month = day.replace(day=monthrange(day.year, day.month)[1])
        if (day.month, day.day) == (1, 1) and date(year, 12, 31) <= last:
            period, day = year, date(year, 12, 31)
        elif day.day == 1 and end_of_month <= last:
            period, day = month, end_of_month
        else:
            period = itself
        found.append(period)
        day += timedelta(1)
    return found
