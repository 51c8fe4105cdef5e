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
from trodden.formats.tables.readings import cell_values, choose, interpret, with_sport
from trodden.formats.tables.table import Table, find_table
from trodden.formats.text import is_blank, quoted
from trodden.formats.times import NUMBER, TimeColumn
from trodden.formats.tracks.raw import BadCells, Hints, RawTrack, gathered

# A mark that cannot be grouping thousands.
DECIMAL_MARK = re.compile(r"([.,])(?:\d{1,2}|\d{4,})$|(?:^-?0|\d{4})([.,])\d+$")
WITH_UNIT = re.compile(r"[-+]?[\d.,]+ ?([^\d.,]+)")
# Without positions, a table is nothing if these cannot be read.
NEEDED = ("lon", "lat", "speed_mps")


def read(file: IO[bytes], hints: Hints) -> Iterator[RawTrack]:
    table = find_table(file)
    return map(with_sport, fleet.split(_recording(table, hints), table, hints.split_by))


def _recording(table: Table, hints: Hints) -> RawTrack:
    """All rows."""
    bad: dict[Column, BadCells] = {}
    count, clocks, readings = _columns(table, hints.zone, bad)
    recording = RawTrack()
    set_times(recording, clocks, table.header)
    chosen = choose(recording, readings)
    for column, cells in bad.items():
        if chosen.get(column.meaning, column) == column:
            needed = column.meaning in (("lon", "lat") if recording.placed else NEEDED)
            recording.warnings += cells.warnings(count, needed)
    interpret(recording, chosen, hints)
    return recording


def _columns(
    table: Table, zone: tzinfo | None, bad: dict[Column, BadCells]
) -> tuple[int, list[tuple[Column, TimeColumn]], Iterator[tuple[Column, Floats]]]:
    """The number of rows, the columns of times, and the others with the most trusted first.

    Cells that are no numbers are counted in `bad`.
    """
    first, batches = spy((header, rows) for header, rows in table.batches() if rows)
    mark = decimal_mark(*first[0], table.separator) if first else None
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
                read, unread = cell_values(column, cells, mark)
                values.setdefault(column, []).append((count, read))
                bad.setdefault(column, BadCells(f"{quoted(column.title)} value")).add(unread)
        count += len(rows)
    for clock in clocks.values():
        clock.add([""] * (count - len(clock)))
    ranked = sorted(values, key=lambda column: column.rank)
    return (
        count,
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


def decimal_mark(header: list[str], rows: list[list[str]], separator: str) -> str | None:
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
