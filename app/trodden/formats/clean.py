"""From a recording to a Track: ordinary dirt is mended, and each repair is reported."""

import math

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.errors import UnreadableFile
from trodden.domain.track import EARLIEST_DATE_S, Track
from trodden.formats.recording import COORDINATES, Recording
from trodden.formats.sports import in_watopia
from trodden.formats.text import fixes, tidy_name
from trodden.kernels.clean import clean_fixes, clean_readings

# The end of 2040. Later dates come from a receiver whose week counter has rolled over.
LATEST_DATE_S = 2_240_611_200.0
DATES_S = (EARLIEST_DATE_S, LATEST_DATE_S)
DURATIONS_S = (-EARLIEST_DATE_S, EARLIEST_DATE_S)
MAX_DEGREES = {"lon": 180, "lat": 90}
# Phones write -1 for a speed or an accuracy that they do not know, and 0 for such a heart rate.
LOWEST_READINGS = {"speed_mps": 0.0, "accuracy_m": 0.0, "heart_rate_bpm": 1.0}
# A car keeps near the straight line between two positions that are this close in time.
MAX_BRIDGE_S = 10
WARNINGS = {
    "at_zero": "Dropped {fixes} at (0, 0).",
    "no_position": "Dropped {fixes} with no position.",
    "times_missing": "Dropped all times, because {fixes} had no time or an impossible date.",
    "times_estimated": "Estimated times from their neighbours where {fixes} had no time or an"
    " impossible date.",
    "times_alike": "Dropped all times, because most fixes repeat the one before.",
    "times_rounded": "The times are rounded to {amount:g} s; those between were estimated.",
    "reversed": "The fixes ran newest first, and were reversed.",
    "sorted": "The fixes were out of order, and were sorted by time.",
    "not_rising": "Dropped {fixes} whose time repeats or runs backwards.",
}


def clean(recording: Recording) -> Track:
    """The track, which is empty or has no positions if the recording has none.

    The recording gives up its columns one by one, so that a long one is not held twice.
    """
    count, columns, sport = len(recording), recording.columns, recording.sport
    warnings = list(recording.warnings)
    if sport == "drive" and recording.placed and {"speed_mps", "time_s"} <= set(columns):
        _keep_speeds(columns, warnings)
    lon, lat = columns.pop("lon", None), columns.pop("lat", None)
    possible_s = DURATIONS_S if recording.relative else DATES_S
    kept, lon_lat, time_s, pauses, findings = clean_fixes(
        count, lon, lat, columns.pop("time_s", None), recording.pauses, *possible_s
    )
    for dirt, amount in findings.items():
        if dirt in WARNINGS:
            warnings.append(WARNINGS[dirt].format(fixes=fixes(int(amount)), amount=amount))
        elif dirt in COORDINATES and lon is not None and lat is not None:
            raise _out_of_range(dirt, lon if dirt == "lon" else lat, int(amount))
    if "untimed" in findings:
        sport = "planned"
    elif sport != "planned" and lon_lat is not None and in_watopia(lon_lat):
        sport = "virtual"
    channels = {}
    for name in list(columns):
        values = clean_readings(columns.pop(name), kept, LOWEST_READINGS.get(name, -math.inf))
        if values is not None:
            channels[name] = values
    return Track(
        lon_lat,
        time_s,
        channels.pop("ele_m", None),
        channels,
        pauses,
        name=tidy_name(recording.name),
        sport=sport,
        barometric=recording.barometric,
        warnings=tuple(warnings),
        group=recording.group,
    )


def _out_of_range(axis: str, degrees: Floats, row: int) -> UnreadableFile:
    return UnreadableFile(
        f"Fix {row + 1} has the {COORDINATES[axis]} {degrees[row]:.10g}, which is out of range:"
        f" `{axis}` runs from -{MAX_DEGREES[axis]} to {MAX_DEGREES[axis]}."
    )


def _keep_speeds(columns: dict[str, Floats], warnings: list[str]) -> None:
    """A car's logger may read the speed more often than the position, or long without one."""
    time_s, lon, lat = columns["time_s"], columns["lon"], columns["lat"]
    placed = np.abs(lon) + np.abs(lat) > 0
    lost, known = np.flatnonzero(~placed & (columns["speed_mps"] >= 0)), np.flatnonzero(placed)
    if not len(lost) or not len(known):
        return
    place = known.searchsorted(lost)
    before, after = known[(place - 1).clip(0)], known[place.clip(max=len(known) - 1)]
    since_s, span_s = time_s[lost] - time_s[before], time_s[after] - time_s[before]
    near = (since_s > 0) & (since_s < span_s) & (span_s <= MAX_BRIDGE_S)
    near &= np.abs(lon[after] - lon[before]) < 180
    if 2 * np.count_nonzero(~near) >= len(time_s):
        del columns["lon"], columns["lat"]
        warnings.append("Kept the speeds and no positions, because most fixes have none.")
    elif near.any():
        share = since_s[near] / span_s[near]
        for axis in (lon, lat):
            axis[lost[near]] = (1 - share) * axis[before[near]] + share * axis[after[near]]
        warnings.append(f"Estimated the position of {fixes(near.sum())} from their neighbours.")
