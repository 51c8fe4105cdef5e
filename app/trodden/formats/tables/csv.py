"""CSV from loggers, OBD apps and spreadsheets."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, tzinfo
from itertools import starmap
from typing import IO

import numpy as np
from more_itertools import spy

from trodden.domain.arrays import Floats
from trodden.domain.errors import UnreadableFile
from trodden.domain.track import PHONE_ACTIVITIES, Track
from trodden.formats.output.cells import number_cells, spreadsheet_text, time_cells, titled
from trodden.formats.tables import fleet, headers
from trodden.formats.tables.clocks import cells_of_times, clocks_by_their_look, set_times
from trodden.formats.tables.headers import Column
from trodden.formats.tables.table import Table, find_table
from trodden.formats.text import is_blank, numbers, quoted
from trodden.formats.times import NUMBER, TimeColumn
from trodden.formats.tracks.raw import BadCells, Hints, RawTrack, gathered
from trodden.formats.tracks.sports import phone_activity_named
from trodden.kernels.geo import steps_m

# A mark that cannot be grouping thousands.
DECIMAL_MARK = re.compile(r"([.,])(?:\d{1,2}|\d{4,})$|(?:^-?0|\d{4})([.,])\d+$")
WITH_UNIT = re.compile(r"[-+]?[\d.,]+ ?([^\d.,]+)")
# The positions tell a speed's unit if they agree with it to this share.
UNIT_TOLERANCE = 0.2
# Without positions, a table is nothing if these cannot be read.
NEEDED = ("lon", "lat", "speed_mps")
HEMISPHERES = {"east_west": "lon", "north_south": "lat"}


def read(file: IO[bytes], hints: Hints) -> Iterator[RawTrack]:
    table = find_table(file)
    whole = _recording(table, hints)
    for recording in fleet.split(whole, table, hints.split_by):
        if "rpm" in recording.columns or not recording.placed:
            recording.sport = "drive" if _from_a_car(recording) else None
        yield recording


def _from_a_car(recording: RawTrack) -> bool:
    """Speeds alone are a drive, unless a body's readings show a treadmill or a trainer."""
    return not recording.columns.keys() & {"heart_rate_bpm", "cadence_rpm"}


def _recording(table: Table, hints: Hints) -> RawTrack:
    """All rows. Of the columns that may hold a reading, the most trusted one with values counts."""
    bad: dict[Column, BadCells] = {}
    clocks, readings = _columns(table, hints.zone, bad)
    recording = RawTrack()
    set_times(recording, clocks, table.header)
    columns, chosen, count = recording.columns, {}, 0
    for column, values in readings:
        count = len(values)
        if column.meaning not in chosen and not np.isnan(values).all():
            chosen[column.meaning], columns[column.meaning] = column, values
    for column, cells in bad.items():
        if chosen.get(column.meaning, column) == column:
            needed = column.meaning in (("lon", "lat") if recording.placed else NEEDED)
            recording.warnings += cells.warnings(count, needed)
    for hemisphere, axis in HEMISPHERES.items():
        signs = columns.pop(hemisphere, None)
        if signs is not None and axis in chosen:
            columns[axis] = np.where(signs < 0, -np.abs(columns[axis]), columns[axis])
    if "speed_mps" in chosen and chosen["speed_mps"].unit is None:
        _convert_speeds(recording, chosen["speed_mps"].title, hints.speed_unit_mps)
    if "after_pause" in chosen:
        recording.pauses = np.flatnonzero(columns.pop("after_pause") > 0).tolist()
    return recording


def _columns(
    table: Table, zone: tzinfo | None, bad: dict[Column, BadCells]
) -> tuple[list[tuple[Column, TimeColumn]], Iterator[tuple[Column, Floats]]]:
    """The columns of times, and the others with the most trusted first. Each spans all rows.

    Cells that are no numbers are counted in `bad`.
    """
    first, batches = spy((header, rows) for header, rows in table.batches() if rows)
    mark = _decimal_mark(*first[0], table.separator) if first else None
    unnamed = clocks_by_their_look(*first[0]) if first else []
    clocks: dict[Column, TimeColumn] = {}
    values: dict[Column, list[tuple[int, Floats]]] = {}
    # The column as it last stood with a unit: the first rows may be blank, and a header may change.
    described: dict[Column, Column] = {}
    count = 0
    for header, rows in batches:
        for column, cells in _cells(header, rows, unnamed):
            if column.unit or column not in described:
                described[column] = column
            if column.meaning == "time_s":
                clock = clocks.setdefault(column, TimeColumn(UTC if column.in_utc else zone, mark))
                clock.add([""] * (count - len(clock)) + cells)
            else:
                read, unread = _values(column, cells, mark)
                values.setdefault(column, []).append((count, read))
                bad.setdefault(column, BadCells(f"{quoted(column.title)} value")).add(unread)
        count += len(rows)
    for clock in clocks.values():
        clock.add([""] * (count - len(clock)))
    ranked = sorted(values, key=lambda column: column.rank)
    return (
        [(described[column], clock) for column, clock in clocks.items()],
        ((described[column], gathered(values.pop(column), count)) for column in ranked),
    )


def _cells(
    header: list[str], rows: list[list[str]], unnamed: Sequence[Column] = ()
) -> Iterator[tuple[Column, list[str]]]:
    meanings = headers.recognise(header)
    times, dates = meanings.pop("time_s", []), meanings.pop("date", [])
    yield from starmap(_without_unit, cells_of_times(rows, times, dates))
    for column in (column for column in unnamed if column.title in header):
        index = header.index(column.title)
        yield column, [row[index] for row in rows]
    for columns in meanings.values():
        for column in dict.fromkeys(columns):
            yield _without_unit(column, [row[column.index] for row in rows])


def _without_unit(column: Column, cells: list[str]) -> tuple[Column, list[str]]:
    """OBD libraries print a unit after each number."""
    found = WITH_UNIT.fullmatch(next((cell for cell in cells if not is_blank(cell)), "").strip())
    size = headers.UNITS.get(column.meaning, {}).get(headers.plain(found[1])) if found else None
    if found is None or size is None:
        return column, cells
    return replace(column, unit=size), [cell.strip().removesuffix(found[1]) for cell in cells]


def _values(column: Column, cells: Sequence[str], mark: str | None) -> tuple[Floats, list[str]]:
    """The readings, and the cells that could not be read."""
    if column.meaning == "phone_activity":
        codes = {c: np.nan if is_blank(c) else phone_activity_named(c) for c in set(cells)}
        return np.array([codes[cell] for cell in cells], np.float64), []
    if column.meaning in HEMISPHERES:
        return np.array([-1.0 if c.strip().upper() in ("S", "W") else 1.0 for c in cells]), []
    degrees = column.meaning in ("lon", "lat") and column.unit is None
    values, unread = numbers(cells, None if degrees else mark)
    return values * (column.unit or 1.0), unread


def _decimal_mark(header: list[str], rows: list[list[str]], separator: str) -> str | None:
    """The mark that the first rows' numbers show, or None if it does not matter."""
    doubtful = None
    for column, cells in _cells(header, rows[:500]):
        for cell in filter(NUMBER.fullmatch, cells):
            if found := DECIMAL_MARK.search(cell.strip()):
                return found[1] or found[2]
            if column.meaning in ("lon", "lat") and (found := re.search("[.,]", cell)):
                return found[0]
            if "," in cell:
                doubtful = cell
    if doubtful and separator != ";":
        raise UnreadableFile(
            f"The number {quoted(doubtful)} is ambiguous: its comma may mark decimals or thousands."
            " Write numbers with a decimal point."
        )
    return "," if doubtful else None


def _convert_speeds(recording: RawTrack, title: str, given_unit: float | None) -> None:
    """Apps write a bare "speed" in m/s, km/h, mph or knots. The caller or the positions tell."""
    if given_unit:
        recording.columns["speed_mps"] *= given_unit
        return
    speeds = recording.columns.pop("speed_mps")
    ask = "Name it in the header, as in `speed (km/h)`, or pass `speed_unit`."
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


def write(tracks: Sequence[Track]) -> bytes:
    """One row for each fix. Several tracks are told apart by the columns `track` and `name`."""
    tables = [_written(track) for track in tracks]
    if len(tracks) > 1:
        for number, track in enumerate(tracks):
            labels = {"track": str(number + 1), "name": spreadsheet_text(track.name or "")}
            tables[number] = {k: [v] * len(track) for k, v in labels.items()} | tables[number]
    titles = list(dict.fromkeys(title for table in tables for title in table))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(titles)
    for track, table in zip(tracks, tables, strict=True):
        writer.writerows(zip(*(table.get(t, [""] * len(track)) for t in titles), strict=True))
    return text.getvalue().encode()


def _written(track: Track) -> dict[str, list[str]]:
    table = {}
    if track.dated:
        table["time"] = time_cells(track)
    elif track.time_s is not None:
        table["t_s"] = number_cells(track.time_s, 3)
    if track.lon_lat is not None:
        table["lon"], table["lat"] = (number_cells(axis, 8) for axis in track.lon_lat.T)
    if track.ele_m is not None:
        table["ele"] = number_cells(track.ele_m, 3)
    table |= {name: number_cells(values, 4) for name, values in titled(track).items()}
    if "phone_activity" in table:
        table["phone_activity"] = [c and PHONE_ACTIVITIES[int(c)] for c in table["phone_activity"]]
    if len(track.pauses):
        table["after_pause"] = np.where(np.isin(range(len(track)), track.pauses), "1", "").tolist()
    return table
