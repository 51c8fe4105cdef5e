"""NMEA 0183, as receivers, loggers, dash cams and chart plotters write it."""

import re
from collections.abc import Iterator
from functools import reduce
from math import hypot, nan
from operator import xor
from typing import IO

from trodden.formats.text import as_text, lines
from trodden.formats.tracks.join import between_breaks
from trodden.formats.tracks.logs import Log, clock_s, degrees, midnight_s
from trodden.formats.tracks.raw import Hints, RawTrack

# Any constellation's talker. Loggers put their own time or tag before or after a sentence.
SENTENCE = re.compile(r"\$([A-OQ-Z][A-Z](RMC|GGA|GNS|GLL|ZDA|GST|VTG),[^$*\r\n]*)(?:\*(\w{0,2}))?")
SIGNATURE = re.compile(r"\$[A-Z]{2}(RMC|GGA|GNS|GLL|GSV|GSA),")
KNOT_MPS = 1852 / 3600
COLUMNS = ("lon", "lat", "ele_m", "speed_mps", "accuracy_m")

Readings = dict[str, float]


def read(file: IO[bytes], hints: Hints) -> Iterator[RawTrack]:
    """The sentences that bear one time are one fix. A long break begins another recording."""
    log = Log(COLUMNS, "NMEA sentence")
    for line in lines(as_text(file)):
        for body, kind, checksum in SENTENCE.findall(line):
            try:
                if checksum and int(checksum, 16) != reduce(xor, body.encode()):
                    raise ValueError(checksum)
                time, readings = _parsed(kind, [field.strip() for field in body.split(",")])
                log.add(clock_s(time) if time else None, readings)
            except (ValueError, IndexError):
                log.skip(line)
    whole = log.finish()
    yield from whole.parts(between_breaks(whole.columns["time_s"]))


def _parsed(kind: str, fields: list[str]) -> tuple[str | None, Readings]:
    """The sentence's time, if it has one, and its readings. One that is cut short raises."""
    match kind, fields[1:]:
        case "RMC", [time, status, lat, north, lon, east, knots, _, date, *_]:
            if status != "A":
                return time, {}
            motion = {"speed_mps": _number(knots) * KNOT_MPS}
            if date:
                motion["midnight_s"] = midnight_s(date)
            return time, _position(lat, north, lon, east) | motion
        case "GGA", [time, lat, north, lon, east, quality, _, _, altitude, _, *_]:
            fixed = quality not in ("0", "")
            return time, _position(lat, north, lon, east, altitude) if fixed else {}
        case "GNS", [time, lat, north, lon, east, modes, _, _, altitude, _, *_]:
            return time, _position(lat, north, lon, east, altitude) if modes.strip("N") else {}
        case "GLL", [lat, north, lon, east, time, status, *_]:
            return time, _position(lat, north, lon, east) if status == "A" else {}
        case "GLL", [_, "N" | "S", _, "E" | "W"]:
            # Before version 2 it had no time, and only repeats the fix at hand.
            return None, {}
        case "ZDA", [time, day, month, year, *_]:
            return time, {"midnight_s": midnight_s(f"{day:0>2}{month:0>2}{year}")} if year else {}
        case "GST", [time, _, _, _, _, lat_error, lon_error, *_]:
            return time, {"accuracy_m": hypot(_number(lat_error), _number(lon_error))}
        case "VTG", [_, _, _, _, knots, _, *_]:
            return None, {"speed_mps": _number(knots) * KNOT_MPS}
        case "VTG", [_, _, knots, _]:
            return None, {"speed_mps": _number(knots) * KNOT_MPS}
    raise ValueError(kind)


def _position(lat: str, north: str, lon: str, east: str, altitude: str = "") -> Readings:
    if not lat and not lon:
        return {}
    if north not in ("N", "S") or east not in ("E", "W"):
        raise ValueError(north, east)
    place = {"lon": degrees(float(lon), east), "lat": degrees(float(lat), north)}
    return place | {"ele_m": _number(altitude)}


def _number(field: str) -> float:
    return float(field) if field else nan
