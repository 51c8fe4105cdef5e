"""FIT, from bike computers, watches and trainer apps."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import IO

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.errors import UnreadableFile
from trodden.domain.track import Sport
from trodden.formats import limits
from trodden.formats.recording import Hints, NotATrack, Recording
from trodden.kernels.fit import FitFile, decode

# Codes of the FIT profile.
ACTIVITY, COURSE, TRANSITION = 4, 6, 3
SPORTS: dict[int, Sport | None] = {
    -1: None,
    0: None,
    1: "run",
    2: "ride",
    11: "walk",
    16: "hike",
    17: "hike",
    21: "ebike",
    22: "drive",
    24: "drive",
}
# Positions from a treadmill or a trainer can only be those of a virtual world.
SUB_SPORTS: dict[int, Sport] = {
    **dict.fromkeys([1, 5, 6, 14, 27, 45, 58], "virtual"),
    **dict.fromkeys([28, 47], "ebike"),
}
# Zwift, TrainerRoad, The Sufferfest, Rouvy, VirtuGO, RGT and MyWhoosh.
TRAINER_APPS = {260, 281, 282, 284, 295, 315, 331}
DAMAGE = {
    "bad_checksum": "The FIT file's checksum is wrong",
    "cut_short": "The FIT file is cut short",
    "broken": "The FIT file is broken part of the way through",
}


class NotAnActivity(NotATrack):
    """Garmin's exports hold thousands of these."""


def read(file: IO[bytes], hints: Hints) -> Iterator[Recording]:
    """A recording for each sport."""
    file.seek(0)
    fit = decode(file.read(), limits.MAX_ACTIVITY_FIXES)
    if fit.damage == "too_long":
        limits.check(limits.MAX_ACTIVITY_FIXES + 1, limits.MAX_ACTIVITY_FIXES, "fixes")
    if "lat" not in fit.readings:
        if fit.type not in (ACTIVITY, COURSE, -1):
            raise NotAnActivity("The FIT file holds settings or health data, and no activity.")
        if fit.damage in ("cut_short", "broken"):
            raise UnreadableFile(f"{DAMAGE[fit.damage]}, before its first position.")
        return
    warnings = [f"{DAMAGE[fit.damage]}; kept what could be read."] if fit.damage in DAMAGE else []
    time_s = fit.readings["time_s"] if "time_s" in fit.readings else fit.readings["lat"] * 0
    if fit.type == COURSE:
        # A course's times are a planner's estimates.
        fit.readings.pop("time_s", None)
    starts_s, sports = _sports(fit)
    cuts = [0, *_rows_at(time_s, starts_s[1:]), len(time_s)]
    pauses = sorted(_rows_at(time_s, fit.timer_starts_s[1:].tolist()))
    for (start, stop), sport in zip(pairwise(cuts), sports, strict=True):
        yield Recording(
            {name: values[start:stop] for name, values in fit.readings.items()},
            [
                row - start
                for row in pauses[bisect_right(pauses, start) : bisect_left(pauses, stop)]
            ],
            name=fit.name.decode(errors="replace"),
            sport="ebike" if fit.motor and sport in ("ride", None) else sport,
            barometric=fit.barometer,
            warnings=warnings,
        )


def _rows_at(time_s: Floats, moments_s: list[float]) -> list[int]:
    if not moments_s:
        return []
    rows: list[int] = np.fmax.accumulate(np.fmax(time_s, 0)).searchsorted(moments_s).tolist()
    return rows


def _sports(fit: FitFile) -> tuple[list[float], list[Sport | None]]:
    """When each sport begins. A triathlon's transition stays with the sport before it."""
    limits.check(len(fit.sessions), limits.MAX_SESSIONS, "sessions in a FIT file")
    if fit.type == COURSE or fit.manufacturer in TRAINER_APPS:
        return [0.0], ["planned" if fit.type == COURSE else "virtual"]
    sessions = [session for session in fit.sessions if session[1] != TRANSITION]
    sessions = sorted(s for s in sessions if s[0] > 0) or sessions[:1] or [(0.0, -1, -1)]
    return (
        [start_s for start_s, _, _ in sessions],
        [SUB_SPORTS.get(sub) or SPORTS.get(sport, "other") for _, sport, sub in sessions],
    )
