"""CSV from loggers, OBD apps and spreadsheets."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import IO

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.errors import UnreadableFile
from trodden.domain.track import PHONE_ACTIVITIES, Track
from trodden.formats import fleet, headers
from trodden.formats.cells import number_cells, spreadsheet_text, time_cells
from trodden.formats.headers import Column
from trodden.formats.recording import Hints, Recording, gathered
from trodden.formats.table import Table, find_table
from trodden.formats.text import is_blank, numbers, quoted
from trodden.formats.times import NUMBER, TIME_OF_DAY, TimeColumn
from trodden.kernels.geo import steps_m

ACTIVITY_CODES = {name: float(code) for code, name in enumerate(PHONE_ACTIVITIES)}
# A mark that cannot be grouping thousands.
DECIMAL_MARK = re.compile(r"([.,])(?:\d{1,2}|\d{4,})$|(?:^-?0|\d{4})([.,])\d+$")
# The positions tell a speed's unit if they agree with it to this share.
UNIT_TOLERANCE = 0.2


def read(file: IO[bytes], hints: Hints) -> Iterator[Recording]:
    table = find_table(file)
    whole = _recording(table, hints)
    for recording in fleet.split(whole, table, hints.split_by):
        if "rpm" in recording.columns or not _has_positions(recording):
            recording.sport = "drive" if _from_a_car(recording) else None
        yield recording


def _has_positions(recording: Recording) -> bool:
    return bool(np.any(np.abs(recording.columns.get("lat", 0.0)) > 0))


def _from_a_car(recording: Recording) -> bool:
    """Speeds alone are a drive, unless a body's readings show a treadmill or a trainer."""
    return not recording.columns.keys() & {"heart_rate_bpm", "cadence_rpm"}


def _recording(table: Table, hints: Hints) -> Recording:
    """All rows. Of the columns that may hold a reading, the most trusted one with values counts."""
    mark = _decimal_mark(table)
    clocks: dict[str, TimeColumn] = {}
    values: dict[str, list[tuple[int, Floats]]] = {}
    columns: dict[str, Column] = {}
    count = 0
    for header, rows in table.batches():
        for column, cells in _cells(header, rows):
            columns[column.title] = column
            if column.meaning == "time_s":
                clock = clocks.setdefault(column.title, TimeColumn(hints.zone, mark))
                clock.add([""] * (count - len(clock)) + list(cells))
            else:
                values.setdefault(column.title, []).append((count, _values(column, cells, mark)))
        count += len(rows)
    recording = Recording()
    chosen: dict[str, Column] = {}
    for column in sorted(columns.values(), key=lambda column: column.rank):
        if column.meaning not in chosen and column.meaning != "time_s":
            array = gathered(values.pop(column.title), count)
            if not np.isnan(array).all():
                chosen[column.meaning] = column
                recording.columns[column.meaning] = array * (column.unit or 1.0)
    _set_times(recording, [(columns[title], clock) for title, clock in clocks.items()], count)
    if "speed_mps" in chosen and chosen["speed_mps"].unit is None:
        _infer_speed_unit(recording, chosen["speed_mps"].title)
    recording.pauses = np.flatnonzero(
        recording.columns.pop("after_pause", np.zeros(0)) > 0
    ).tolist()
    return recording


def _cells(header: list[str], rows: list[list[str]]) -> Iterator[tuple[Column, Sequence[str]]]:
    meanings = headers.recognise(header)
    dates = meanings.pop("date", [])[:1]
    if dates and "time_s" not in meanings:
        meanings["time_s"], dates = [replace(dates[0], meaning="time_s")], []
    for columns in meanings.values():
        for column in {column.title: column for column in reversed(columns)}.values():
            cells = [row[column.index] for row in rows]
            if column.meaning == "time_s" and dates:
                cells = [
                    f"{row[dates[0].index]} {cell}" if TIME_OF_DAY.match(cell) else cell
                    for row, cell in zip(rows, cells, strict=True)
                ]
            yield column, cells


def _values(column: Column, cells: Sequence[str], mark: str | None) -> Floats:
    if column.meaning == "phone_activity":
        codes = {
            c: np.nan if is_blank(c) else ACTIVITY_CODES.get(c.strip().lower(), 0)
            for c in set(cells)
        }
        return np.array([codes[cell] for cell in cells], np.float64)
    degrees = column.meaning in ("lon", "lat") and column.unit is None
    return numbers(cells, f"column {quoted(column.title)} value", None if degrees else mark)


def _decimal_mark(table: Table) -> str | None:
    """The mark that the first rows' numbers show, or None if it does not matter."""
    header, rows = next(((header, rows) for header, rows in table.batches() if rows), ([], []))
    doubtful = None
    for column, cells in _cells(header, rows[:500]):
        for cell in filter(NUMBER.fullmatch, cells):
            if found := DECIMAL_MARK.search(cell.strip()):
                return found[1] or found[2]
            if column.meaning in ("lon", "lat") and (found := re.search("[.,]", cell)):
                return found[0]
            if "," in cell:
                doubtful = cell
    if doubtful and table.separator != ";":
        raise UnreadableFile(
            f"The number {quoted(doubtful)} is ambiguous: its comma may mark decimals or thousands."
            " Write numbers with a decimal point."
        )
    return "," if doubtful else None


def _set_times(recording: Recording, clocks: list[tuple[Column, TimeColumn]], count: int) -> None:
    """Takes the best clock: dates beat seconds, then a known zone, then the more trusted name."""
    options, errors = [], []
    for column, clock in clocks:
        clock.add([""] * (count - len(clock)))
        try:
            seconds = clock.seconds(column.unit)
        except UnreadableFile as error:
            errors.append(error)
            continue
        if not np.isnan(seconds).all():
            options.append(((clock.relative, bool(clock.warnings), column.rank), seconds, clock))
    if options:
        _, recording.columns["time_s"], clock = min(options, key=lambda option: option[0])
        recording.relative = clock.relative
        recording.warnings += clock.warnings
    elif errors:
        raise errors[0]


def _infer_speed_unit(recording: Recording, title: str) -> None:
    """Apps write a bare "speed" in m/s, km/h, mph or knots. The positions tell which."""
    speeds, ask = (
        recording.columns.pop("speed_mps"),
        "Name it, as in `speed_mps` or `speed (km/h)`.",
    )
    if not _has_positions(recording):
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
    rows = rows[np.isfinite(rows).all(axis=1)]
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
    table |= {name: number_cells(values, 4) for name, values in track.channels.items()}
    if "phone_activity" in table:
        table["phone_activity"] = [c and PHONE_ACTIVITIES[int(c)] for c in table["phone_activity"]]
    if len(track.pauses):
        table["after_pause"] = np.where(np.isin(range(len(track)), track.pauses), "1", "").tolist()
    return table
