"""From a recording to a Track: ordinary faults are mended, and each repair is reported."""

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.errors import UnreadableFile
from trodden.domain.track import EARLIEST_DATE_S, Track
from trodden.formats.text import fixes, tidy_name
from trodden.formats.tracks.raw import COORDINATES, RawTrack
from trodden.formats.tracks.sports import in_watopia
from trodden.kernels.clean import cleaned

# The end of 2040. Later dates come from a receiver whose week counter has rolled over.
LATEST_DATE_S = 2_240_611_200.0
DATES_S = (EARLIEST_DATE_S, LATEST_DATE_S)
DURATIONS_S = (-EARLIEST_DATE_S, EARLIEST_DATE_S)
# A car keeps near the straight line between two positions that are this close in time.
MAX_BRIDGE_S = 10
# Less than this is a few strides, and more is no day's travel but a faulty reading.
MIN_UNPLACED_M, MAX_UNPLACED_M = 10, 1e6
WARNINGS = {
    "at_zero": "Dropped {fixes} at (0, 0).",
    "off_earth": "Dropped {fixes} whose position is out of range.",
    "no_position": "Dropped {fixes} with no position.",
    "times_missing": "Dropped all times, because {fixes} had no time or an impossible date.",
    "times_estimated": "Estimated times from their neighbours where {fixes} had no time or an"
    " impossible date.",
    "times_alike": "Dropped all times, because most fixes repeat the one before.",
    "times_rounded": "The times are rounded to {amount:g} s; those between were estimated.",
    "clock_stepped": "The clock was set back during the recording, so the times of {fixes} were"
    " shifted to run on.",
    "reversed": "The fixes ran newest first, and were reversed.",
    "sorted": "The fixes were out of order, and were sorted by time.",
    "not_rising": "Dropped {fixes} whose time repeats or runs backwards.",
}


def clean(recording: RawTrack) -> Track:
    """The track, which is empty or has no positions if the recording has none.

    The recording gives up its columns.
    """
    columns, sport, warnings = recording.columns, recording.sport, list(recording.warnings)
    if sport == "drive" and recording.placed and {"speed_mps", "time_s"} <= set(columns):
        _keep_speeds(columns, warnings)
    odometer_m = columns.get("distance_m")
    possible_s = DURATIONS_S if recording.relative else DATES_S
    lon_lat, time_s, channels, pauses, findings = cleaned(columns, recording.pauses, *possible_s)
    if "out_of_range" in findings:
        raise _out_of_range(findings)
    for fault, amount in findings.items():
        if fault in WARNINGS:
            warnings.append(WARNINGS[fault].format(fixes=fixes(int(amount)), amount=amount))
    if odometer_m is not None and "no_position" in findings and "distance_m" in channels:
        _keep_unplaced_distance(odometer_m, channels, warnings)
    if "untimed" in findings:
        sport = "planned"
    elif sport != "planned" and lon_lat is not None and in_watopia(lon_lat):
        sport = "virtual"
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


def _out_of_range(findings: dict[str, float]) -> UnreadableFile:
    axis, limit = ("lon", 180) if "lon" in findings else ("lat", 90)
    return UnreadableFile(
        f"Fix {findings['out_of_range'] + 1:.0f} has the {COORDINATES[axis]} {findings[axis]:.10g},"
        f" which is out of range: `{axis}` runs from -{limit} to {limit}."
    )


def _keep_unplaced_distance(
    odometer_m: Floats, channels: dict[str, Floats], warnings: list[str]
) -> None:
    """A wheel or a foot pod counts before the receiver finds its place, and after it loses it.

    The first and the last fix carry those lengths, so that a crop takes them away.
    """
    sent_m, kept_m = (each[np.isfinite(each)] for each in (odometer_m, channels["distance_m"]))
    ends_m = np.array([kept_m[0] - sent_m[0], sent_m[-1] - kept_m[-1]]).clip(0)
    if MIN_UNPLACED_M < ends_m.sum() < MAX_UNPLACED_M:
        channels["unplaced_m"] = np.zeros(len(channels["distance_m"]))
        np.add.at(channels["unplaced_m"], [0, -1], ends_m)
        warnings.append(
            f"The distance includes {ends_m.sum():,.0f} m that the device counted before its first"
            " position or after its last."
        )


def _keep_speeds(columns: dict[str, Floats], warnings: list[str]) -> None:
    """A car's logger may read the speed more often than the position, or long without one."""
    time_s, lon, lat = columns["time_s"], columns["lon"], columns["lat"]
    placed = (np.abs(lon) + np.abs(lat) > 0) & (np.abs(lon) <= 180) & (np.abs(lat) <= 90)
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
