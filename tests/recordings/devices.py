"""Real FIT and TCX recordings, with the totals that their devices wrote into them."""

import gzip
import warnings
import zipfile
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import fitdecode
import numpy as np
from lxml import etree

import trodden
from tests.data import DATA
from tests.real_efforts import tracks_in

# A smaller ascent is a matter of rounding.
LEAST_ASCENT_M = 20


class Totals(NamedTuple):
    distance_m: float
    moving_s: float
    ascent_m: float | None = None
    descent_m: float | None = None


def _files():
    folder = DATA / "files"
    for path in sorted([*folder.glob("fit/*"), *folder.glob("tcx/*")]):
        yield path.name, path.read_bytes()
    for path in sorted(folder.glob("archive/*.zip")):
        with zipfile.ZipFile(path) as archive:
            yield from ((name, archive.read(name)) for name in archive.namelist())


def _fit_totals(data):
    """For each sport. A triathlon's transition goes with the sport before it, as in the reader."""
    found = []
    with warnings.catch_warnings(action="ignore"):
        for frame in fitdecode.FitReader(data, check_crc=fitdecode.CrcCheck.DISABLED):
            if not isinstance(frame, fitdecode.FitDataMessage) or frame.name != "session":
                continue
            names = ("distance", "timer_time", "ascent", "descent")
            totals = [frame.get_value(f"total_{name}", fallback=None) for name in names]
            if frame.get_value("sport", fallback=None) == "transition":
                totals = map(sum, zip(found.pop(), totals, strict=True))
            found.append(Totals(*totals))
    return found


def _tcx_totals(data):
    laps = etree.fromstring(data.strip()).findall(".//{*}Activity/{*}Lap")
    names = ("{*}DistanceMeters", "{*}TotalTimeSeconds")
    return [Totals(*(sum(float(lap.findtext(n)) for lap in laps) for n in names))] if laps else []


@cache
def recordings():
    """Rows of a name, a track and its totals. A copy of a recording counts once."""
    found = {}
    for name, data in _files():
        plain = name.removesuffix(".gz")
        if not plain.endswith((".fit", ".tcx")):
            continue
        content = data if plain == name else gzip.decompress(data)
        try:
            tracks = trodden.read_many(content)
            totals = (_fit_totals if plain.endswith(".fit") else _tcx_totals)(content)
        except (trodden.TroddenError, fitdecode.FitError):
            continue
        for track, each in zip(tracks, totals, strict=False):
            found[each] = (name, track, each)
    return list(found.values())


def woodland_walks():
    """For each walk, the distance by its jittery receiver, and the median by the other three."""
    distances_m = {
        name: trodden.summarize(track).distance_m
        for name, track in tracks_in(DATA / "efforts" / "ign").items()
    }
    others = ("garmin", "polar", "telephone")
    return [
        (distances_m[f"{walk}-ublox"], np.median([distances_m[f"{walk}-{by}"] for by in others]))
        for walk in ("dc", "fc", "mc")
    ]


def without_odometer(track):
    withheld = ("distance_m", "unplaced_m")
    channels = {name: values for name, values in track.channels.items() if name not in withheld}
    return replace(track, channels=channels)


def differences():
    """Rows of a title, the target for the median, and each recording's difference in percent."""

    def percents(figure, change=lambda track: track, chosen=lambda track, totals: True):
        return [
            100
            * abs(getattr(trodden.summarize(change(track)), figure) / getattr(totals, figure) - 1)
            for _, track, totals in recordings()
            if chosen(track, totals)
        ]

    def climbs(barometric):
        return lambda track, totals: (
            track.barometric == barometric
            and track.sport != "virtual"
            and min(totals.ascent_m or 0, totals.descent_m or 0) >= LEAST_ASCENT_M
        )

    return [
        ("distance", 1, percents("distance_m")),
        ("distance, odometer withheld", 1, percents("distance_m", without_odometer)),
        ("moving time", 3, percents("moving_s")),
        ("moving time, odometer withheld", 3, percents("moving_s", without_odometer)),
        ("barometric ascent", 10, percents("ascent_m", chosen=climbs(True))),
        ("barometric descent", 10, percents("descent_m", chosen=climbs(True))),
        ("ascent, no barometer named", None, percents("ascent_m", chosen=climbs(False))),
    ]
