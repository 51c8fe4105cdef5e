"""IGC, from the flight recorders of gliders and paragliders."""

import re
from math import nan
from typing import IO

import numpy as np

from trodden.formats.text import as_text, lines
from trodden.formats.tracks.logs import Log, clock_s, degrees, midnight_s
from trodden.formats.tracks.raw import Hints, RawTrack

# The time, latitude, longitude, validity, pressure altitude and GNSS altitude of a B record.
FIX = re.compile(r"B(\d{6})(\d{7})([NS])(\d{8})([EW])([AV])([-\d]\d{4})([-\d]\d{4})")
DATE = re.compile(r"H[FOP]DTE\D*(\d{6})")
# An I record gives the first and last byte of each further field of the B records.
EXTENSION = re.compile(r"(\d\d)(\d\d)([A-Z][A-Z\d]{2})")
SIGNATURE = re.compile(rf"(?:^|[\r\n])\s*(?:{DATE.pattern}|{FIX.pattern})")
COLUMNS = ("lon", "lat", "ele_m", "pressure_altitude_m", "accuracy_m")


def read(file: IO[bytes], hints: Hints) -> list[RawTrack]:
    log = Log(COLUMNS, "IGC record")
    extensions: dict[str, slice] = {}
    # The header's date is that of the first fix.
    date: dict[str, float] = {}
    for line in map(str.strip, lines(as_text(file))):
        try:
            if line.startswith("B"):
                time_s, readings = _fix(line, extensions)
                log.add(time_s, readings | date)
                date = {}
            elif line.startswith("I"):
                fields = EXTENSION.findall(line[3:])
                extensions = {code: slice(int(start) - 1, int(end)) for start, end, code in fields}
            elif found := DATE.match(line):
                date = {"midnight_s": midnight_s(found[1])}
        except ValueError:
            log.skip(line)
    recording = log.finish()
    # A flight must not be taken for a ride or a drive by its speed.
    recording.sport = "other"
    _use_barometer(recording)
    return [recording]


def _fix(line: str, extensions: dict[str, slice]) -> tuple[float, dict[str, float]]:
    if not (found := FIX.match(line)):
        raise ValueError(line)
    time, lat, north, lon, east, validity, pressure_altitude, altitude = found.groups()
    more = {code: line[span] for code, span in extensions.items() if line[span].isdecimal()}
    # LAD, LOD and TDS hold further decimals. A recorder writes 0 for an altitude that it lacks.
    return clock_s(f"{time}.{more.get('TDS', 0)}"), {
        "lon": degrees(float(f"{lon[:5]}.{lon[5:]}{more.get('LOD', '')}"), east),
        "lat": degrees(float(f"{lat[:4]}.{lat[4:]}{more.get('LAD', '')}"), north),
        "ele_m": (int(altitude) or nan) if validity == "A" else nan,
        "pressure_altitude_m": int(pressure_altitude),
        "accuracy_m": float(more.get("FXA", nan)),
    }


def _use_barometer(recording: RawTrack) -> None:
    """Pressure altitude is the smoother, but the day's weather shifts it. GNSS gives its level."""
    pressure_m = recording.columns.pop("pressure_altitude_m")
    if pressure_m.any():
        shifts_m = recording.columns["ele_m"] - pressure_m
        shift_m = np.nanmedian(shifts_m) if np.isfinite(shifts_m).any() else 0.0
        recording.columns["ele_m"], recording.barometric = pressure_m + shift_m, True
