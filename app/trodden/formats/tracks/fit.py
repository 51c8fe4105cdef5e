"""FIT, from bike computers, watches and trainer apps."""

from dataclasses import replace
from operator import itemgetter
from typing import IO

import numpy as np

from trodden.domain.errors import UnreadableFile
from trodden.domain.track import Sport
from trodden.formats import limits
from trodden.formats.tracks.raw import Hints, NotATrack, RawTrack
from trodden.kernels.fit import FitFile, Session, decode

# Codes of the FIT profile.
ACTIVITY, COURSE, SEGMENT, TRANSITION = 4, 6, 34, 3
NO_SESSION = (0, -1, -1)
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
    **dict.fromkeys([28, 47, 127], "ebike"),
}
# Zwift, TrainerRoad, The Sufferfest, Rouvy, VirtuGO, RGT, icTrainer and MyWhoosh.
TRAINER_APPS = {260, 281, 282, 284, 295, 315, 328, 331}
DAMAGE = {
    "bad_checksum": "The FIT file's checksum is wrong",
    "cut_short": "The FIT file is cut short",
    "broken": "The FIT file is broken part of the way through",
}


class NotAnActivity(NotATrack):
    """Garmin's exports hold thousands of these."""


def read(file: IO[bytes], hints: Hints) -> list[RawTrack]:
    """A recording for each sport."""
    file.seek(0)
    fit = decode(file.read(), limits.MAX_ACTIVITY_FIXES)
    if fit.damage == "too_long":
        raise limits.passed(limits.MAX_ACTIVITY_FIXES, "fixes")
    if "lat" not in fit.readings:
        if fit.type not in (ACTIVITY, COURSE, SEGMENT, -1):
            raise NotAnActivity("The FIT file holds settings or health data, and no activity.")
        if fit.damage in ("cut_short", "broken"):
            raise UnreadableFile(f"{DAMAGE[fit.damage]}, before its first position.")
        return []
    whole = _recording(fit)
    sessions = _legs(fit.sessions) if len(fit.sessions) > 1 else fit.sessions
    if len(sessions) > 1 and fit.type != COURSE and fit.manufacturer not in TRAINER_APPS:
        parts = whole.parts(np.split(np.arange(len(whole)), [first for first, *_ in sessions[1:]]))
        pairs = zip(parts, sessions, strict=True)
        return [replace(part, sport=_sport(fit, session)) for part, session in pairs]
    whole.sport = _sport(fit, sessions[0] if sessions else NO_SESSION)
    return [whole]


def _legs(sessions: list[Session]) -> list[Session]:
    """In order. A triathlon's transition stays with the sport before it."""
    limits.check(len(sessions), limits.MAX_SESSIONS, "sessions in a FIT file")
    sports = [session for session in sessions if session[1] != TRANSITION]
    return (
        sorted((session for session in sports if session[0] >= 0), key=itemgetter(0)) or sports[:1]
    )


def _recording(fit: FitFile) -> RawTrack:
    name = fit.name.decode(errors="replace") if fit.name else None
    recording = RawTrack(fit.readings, fit.pauses, name, barometric=fit.barometer)
    if fit.damage in DAMAGE:
        recording.warnings.append(f"{DAMAGE[fit.damage]}; kept what could be read.")
    if fit.type == COURSE:
        # A course's times are a planner's estimates.
        recording.columns.pop("time_s", None)
    elif "time_s" in fit.readings and not fit.dated:
        recording.relative = True
        recording.warnings.append("The device's clock was not set, so the times have no date.")
    return recording


def _sport(fit: FitFile, session: Session) -> Sport | None:
    _, sport, sub_sport = session
    if fit.manufacturer in TRAINER_APPS:
        return "virtual"
    named = SUB_SPORTS.get(sub_sport) or SPORTS.get(sport, "other")
    return "ebike" if fit.motor and named in ("ride", None) else named
