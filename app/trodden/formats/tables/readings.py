"""From a table's columns to a recording's readings, whatever kind of file or frame it is."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.errors import UnreadableFile
from trodden.formats.tables import headers
from trodden.formats.tables.headers import Column
from trodden.formats.text import is_blank, numbers, quoted
from trodden.formats.tracks.raw import Hints, RawTrack
from trodden.formats.tracks.sports import phone_activity_named
from trodden.kernels.geo import steps_m

# The positions tell a speed's unit if they agree with it to this share.
UNIT_TOLERANCE = 0.2
HEMISPHERES = {"east_west": "lon", "north_south": "lat"}


def cell_values(column: Column, cells: Sequence[str], mark: str | None) -> tuple[Floats, list[str]]:
    """The readings, and the cells that could not be read."""
    if column.meaning == "phone_activity":
        codes = {c: np.nan if is_blank(c) else phone_activity_named(c) for c in set(cells)}
        return np.array([codes[cell] for cell in cells], np.float64), []
    if column.meaning in HEMISPHERES:
        return np.array([-1.0 if c.strip().upper() in ("S", "W") else 1.0 for c in cells]), []
    degrees = column.meaning in ("lon", "lat") and column.unit is None
    values, unread = numbers(cells, None if degrees else mark)
    return values * (column.unit or 1.0), unread


def choose(recording: RawTrack, readings: Iterable[tuple[Column, Floats]]) -> dict[str, Column]:
    """Gives the recording, for each meaning, the first of the columns that has any values."""
    chosen: dict[str, Column] = {}
    for column, values in readings:
        if column.meaning not in chosen and has_values(values):
            chosen[column.meaning], recording.columns[column.meaning] = column, values
    return chosen


def has_values(values: Floats) -> bool:
    """The first value mostly tells, which counts where tracks are many and short."""
    return len(values) > 0 and not (math.isnan(values[0]) and np.isnan(values).all())


def interpret(recording: RawTrack, chosen: Mapping[str, Column], hints: Hints) -> None:
    """Turns hemispheres into signs, bare speeds into m/s, and marked rows into pauses."""
    columns = recording.columns
    for hemisphere, axis in HEMISPHERES.items():
        signs = columns.pop(hemisphere, None)
        if signs is not None and axis in chosen:
            columns[axis] = np.where(signs < 0, -np.abs(columns[axis]), columns[axis])
    if "speed_mps" in chosen and chosen["speed_mps"].unit is None:
        _convert_speeds(recording, chosen["speed_mps"].title, hints.speed_unit_mps)
    if "after_pause" in chosen:
        recording.pauses = np.flatnonzero(columns.pop("after_pause") > 0).tolist()


def with_sport(recording: RawTrack) -> RawTrack:
    """Speeds alone are a drive, unless a body's readings show a treadmill or a trainer."""
    if "rpm" in recording.columns or not recording.placed:
        of_a_body = recording.columns.keys() & {"heart_rate_bpm", "cadence_rpm"}
        recording.sport = None if of_a_body else "drive"
    return recording


def _convert_speeds(recording: RawTrack, title: str, given_unit: float | None) -> None:
    """Apps write a bare "speed" in m/s, km/h, mph or knots. The caller or the positions tell."""
    if given_unit:
        recording.columns["speed_mps"] = recording.columns["speed_mps"] * given_unit
        return
    speeds = recording.columns.pop("speed_mps")
    ask = "Name it in the header, as in `speed (km/h)`, or send it with the file (`speed_unit`)."
    if not recording.placed:
        raise UnreadableFile(f"The unit of the column {quoted(title)} is ambiguous. {ask}")
    unit = _measured_unit(recording.columns, speeds)
    nearest = min(headers.SPEEDS.values(), key=lambda size: abs(unit / size - 1))
    if abs(unit / nearest - 1) < UNIT_TOLERANCE:
        recording.columns["speed_mps"] = speeds * nearest
    else:
        recording.warnings.append(f"Ignored the column {quoted(title)}: its unit is unknown. {ask}")


def _measured_unit(columns: dict[str, Floats], speeds: Floats) -> float:
    """The metres a second that one unit of `speeds` stands for, over the faster steps."""
    if not columns.keys() >= {"lon", "lat", "time_s"}:
        return 0.0
    rows = np.column_stack([columns["lon"], columns["lat"], columns["time_s"], speeds])
    rows = rows[np.isfinite(rows).all(axis=1) & (np.abs(rows[:, :2]) <= (180, 90)).all(axis=1)]
    covered = np.abs(np.diff(rows[:, 2])) * (rows[1:, 3] + rows[:-1, 3]) / 2
    if not (covered > 0).any():
        return 0.0
    fast = (covered > 0) & (rows[1:, 3] >= np.median(rows[1:, 3][covered > 0]))
    return float(np.median(steps_m(rows[:, :2])[fast] / covered[fast]))
