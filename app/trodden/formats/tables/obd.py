"""OBD logs with one reading a row, as Car Scanner writes them: SECONDS, PID, VALUE and UNITS."""

from collections.abc import Iterator

from trodden.formats.tables import headers

Batches = Iterator[tuple[list[str], list[list[str]]]]
TITLES = ("pid", "value", "units")


def is_one_reading_a_row(header: list[str]) -> bool:
    return set(map(headers.plain, header)).issuperset(TITLES)


def side_by_side(batches: Batches) -> Batches:
    """A row for each reading of the car's speed, with the engine speed that came before it."""
    rpm = ""
    for header, rows in batches:
        if not is_one_reading_a_row(header):
            continue
        pid, value, units = map(list(map(headers.plain, header)).index, TITLES)
        wide = []
        for row in rows:
            reading = row[pid].strip().lower()
            if reading == "engine rpm":
                rpm = row[value]
            elif reading == "vehicle speed":
                wide.append([*row, f"{row[value]} {row[units]}", rpm])
        yield [*header, "speed", "rpm"], wide
