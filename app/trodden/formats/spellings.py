"""Dates as people, spreadsheets and loggers spell them."""

import re
from datetime import datetime

from dateutil import parser

from trodden.domain.errors import UnreadableFile
from trodden.formats.text import quoted

TIME_OF_DAY = re.compile(r"(?<![\d+])(\d\d?):([0-5]\d)(?::([0-6]\d(?:[.,]\d+)?))?(?![\d.,]\d)")
DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d\d+)")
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
# What dateutil does not know, and how it would spell that.
RESPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in [
        (r"^(\d{4})[:年] ?(\d\d?)[:月] ?(\d\d?)日?", r"\1-\2-\3 "),
        (r"^([^:]*\d)[ T_]+(\d\d?)([._-])(\d\d)\3(\d\d)(?=Z?$|[.,]\d+$)", r"\1 \2:\4:\5"),
        (r"^(\d{8})[ T_](\d\d)(\d\d)(\d\d)", r"\1 \2:\3:\4"),
        (r"^([\d-]{8,10})_", r"\1 "),
        (r"(:\d\d:\d\d):(\d{3})", r"\1.\2"),
    ]
]
# In German, French, Spanish, Italian, Portuguese and Dutch, where they differ from English.
MONTHS = (
    "januar janv janvier ene enero gen gennaio janeiro januari",
    "februar févr février febrero febbraio fev fevereiro februari",
    "mär märz mrz mars marzo março mrt maart",
    "avr avril abr abril aprile",
    "mai mayo mag maggio maio mei",
    "juni juin junio giu giugno junho",
    "juli juil juillet julio lug luglio julho",
    "août ago agosto augustus",
    "septembre septiembre set settembre setembro",
    "okt oktober octobre octubre ott ottobre out outubro",
    "novembre noviembre novembro",
    "dez dezember déc décembre dic diciembre dicembre dezembro",
)


class _Words(parser.parserinfo):
    MONTHS = [  # noqa: RUF012 - dateutil's own way to add names
        (*english, *others.split())  # type: ignore[misc]
        for english, others in zip(parser.parserinfo.MONTHS, MONTHS, strict=True)
    ]


PARSER = parser.parser(_Words())


def with_plain_clock(text: str) -> str:
    """With colons between hours, minutes and seconds, and nowhere else."""
    for pattern, plain in RESPELLINGS:
        text = pattern.sub(plain, text)
    return text.strip()


def parse(text: str, day_first: bool) -> datetime | None:
    """None for what is no date, or only part of one."""
    # dateutil reads GMT+1 as POSIX does, an hour west; loggers mean an hour east.
    text = re.sub(r"(GMT|UTC)(?=[-+])|\[.*\]|\(.*\)", "", text.upper())
    try:
        moment = PARSER.parse(
            text,
            default=datetime.min,
            dayfirst=day_first and bool(DAY_AND_MONTH.search(text)),
            tzinfos=lambda name, offset: ZONE_HOURS[name] * 3600 if name in ZONE_HOURS else offset,
        )
        moment.utcoffset()
    except (ValueError, ArithmeticError):
        return None
    return moment if moment.year > 1 else None


def day_comes_first(hours: list[str]) -> bool:
    dates = [date for hour in hours if (date := DAY_AND_MONTH.search(hour))]
    pairs = {(int(date[1]), int(date[3])) for date in dates}
    if _year_may_come_first(dates):
        raise _ambiguous(dates[0], "the year or the day")
    if any(second > 12 for _, second in pairs) or all(first == second for first, second in pairs):
        return False
    if any(first > 12 for first, _ in pairs) or dates[0][2] == ".":
        return True
    # A recording runs on into the next day, not into the next month.
    firsts, seconds = (len(set(numbers)) for numbers in zip(*pairs, strict=True))
    if min(firsts, seconds) == 1 < max(firsts, seconds):
        return firsts > seconds
    raise _ambiguous(dates[0], "the day or the month")


def _year_may_come_first(dates: list[re.Match[str]]) -> bool:
    """24-05-20 is written both ways round, and 24/05/20 seldom, but a year does not run on."""
    firsts, middles, lasts = ({int(date[part]) for date in dates} for part in (1, 3, 4))
    if len(firsts) != 1 or min(firsts) <= 12 or max(middles) > 12 or max(lasts) > 31:
        return False
    return dates[0][2] == "-" or len(lasts) > 1


def _ambiguous(date: re.Match[str], parts: str) -> UnreadableFile:
    return UnreadableFile(
        f"The date {quoted(date[0])} is ambiguous: {parts} may come first."
        " Write dates as YYYY-MM-DD."
    )
