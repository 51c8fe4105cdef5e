"""What a reader finds in a file, before it is cleaned into a Track."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from itertools import zip_longest
from typing import Any, NamedTuple, Self

import numpy as np
from more_itertools import chunked

from trodden.domain.arrays import Floats, Ints
from trodden.domain.errors import UnreadableFile
from trodden.domain.track import Sport
from trodden.formats import limits
from trodden.formats.tables.headers import speed_unit_named
from trodden.formats.text import Cells, fixes, numbers, quoted
from trodden.formats.times import TimeColumn, zone_named

# Cells are turned into arrays this often, which bounds the memory that their strings take.
BATCH_ROWS = 4096
COORDINATES = {"lon": "longitude", "lat": "latitude"}


class NotATrack(UnreadableFile):
    """A file of another kind, such as a photo. In an archive it is passed over."""


class Hints(NamedTuple):
    """What the caller knows about a file."""

    zone: tzinfo | None = None
    sport: Sport | None = None
    split_by: tuple[str, ...] = ()
    # The size in m/s of the unit of a speed column that names none.
    speed_unit_mps: float | None = None

    @classmethod
    def of(
        cls,
        timezone: str | None,
        sport: Sport | None = None,
        split_by: str | Sequence[str] = (),
        speed_unit: str | None = None,
    ) -> Self:
        titles = split_by.split(",") if isinstance(split_by, str) else split_by
        columns = tuple(filter(None, map(str.strip, titles)))
        return cls(zone_named(timezone), sport, columns, speed_unit_named(speed_unit))


@dataclass
class RawTrack:
    """`columns` has `lon`, `lat`, `time_s`, `ele_m` and channels, each optional and with gaps."""

    columns: dict[str, Floats] = field(default_factory=dict)
    pauses: list[int] = field(default_factory=list)
    name: str | None = None
    sport: Sport | None = None
    barometric: bool = False
    warnings: list[str] = field(default_factory=list)
    group: Mapping[str, str] = field(default_factory=dict)
    # Whether the times count from the start of the recording.
    relative: bool = False

    def __len__(self) -> int:
        return max(map(len, self.columns.values()), default=0)

    @property
    def placed(self) -> bool:
        """Whether any fix has a position."""
        lat = self.columns.get("lat") if "lon" in self.columns else None
        if lat is None or not len(lat):
            return False
        return bool(abs(lat[0]) > 0 or np.any(np.abs(lat) > 0))

    def parts(self, rows_of_each: Iterable[Ints]) -> Iterator[Self]:
        paused = np.isin(np.arange(len(self)), self.pauses)
        for rows in rows_of_each:
            columns = {name: values[rows] for name, values in self.columns.items()}
            yield replace(self, columns=columns, pauses=np.flatnonzero(paused[rows]).tolist())


def gathered(batches: list[tuple[int, Floats]], count: int) -> Floats:
    """A column of `count` rows from batches that each name their first row, and NaN between."""
    if len(batches) == 1 and len(batches[0][1]) == count:
        return batches[0][1]
    column = np.full(count, np.nan)
    for start, values in batches:
        column[start : start + len(values)] = values
    return column


@dataclass
class BadCells:
    """The cells of one column that are no numbers. They count as missing readings."""

    what: str
    count: int = 0
    first: str = ""

    def add(self, cells: Sequence[Any]) -> None:
        if cells:
            self.first = self.first or quoted(cells[0])
            self.count += len(cells)

    def warnings(self, rows: int, needed: bool) -> list[str]:
        """A column that the track cannot do without is refused if most of it is unreadable."""
        if needed and self.count > max(1, rows / 2):
            raise UnreadableFile(f"The {self.what} {self.first} is not a number.")
        if not self.count:
            return []
        return [f"Ignored the {self.what} of {fixes(self.count)}: {self.first} is not a number."]


class Rows:
    """Collects fixes, by row or by column, from cells as the file spells them."""

    def __init__(self, zone: tzinfo | None, limit: int, earlier: int = 0) -> None:
        self.recording = RawTrack()
        self._limit = limit
        self._earlier = earlier
        self._rows: list[dict[str, Any]] = []
        self._converted = 0
        self._columns: dict[str, list[tuple[int, Floats]]] = {}
        self._times = TimeColumn(zone)
        self._bad: dict[str, BadCells] = {}

    def __len__(self) -> int:
        return self._converted + len(self._rows)

    def add(self, row: dict[str, Any]) -> dict[str, Any]:
        """The row, which may be filled further until the next is added."""
        if len(self._rows) == BATCH_ROWS:
            self.convert()
        self._rows.append(row)
        return row

    def add_line(
        self,
        axes: Sequence[str],
        points: Iterable[Sequence[Any]],
        readings: Mapping[str, list[Any]],
    ) -> None:
        """Points with a cell for each of the first `axes`, and readings with one for each point."""
        for number, batch in enumerate(chunked(points, BATCH_ROWS)):
            rows = slice(number * BATCH_ROWS, (number + 1) * BATCH_ROWS)
            placed = dict(zip(axes, zip_longest(*batch), strict=False))
            self.extend({**placed, **{name: cells[rows] for name, cells in readings.items()}})

    def pause(self) -> None:
        if self.recording.pauses[-1:] != [len(self)]:
            self.recording.pauses.append(len(self))
            limits.check(len(self.recording.pauses), limits.MAX_TRACKS, "lists of points")

    def finish(self) -> RawTrack:
        self.convert()
        recording = self.recording
        for name in list(self._columns):
            recording.columns[name] = gathered(self._columns.pop(name), len(self))
        if len(self):
            recording.columns["time_s"] = self._times.seconds()
            recording.relative = self._times.relative
            recording.warnings += self._times.warnings
        while self._bad:
            name, bad = self._bad.popitem()
            recording.warnings += bad.warnings(len(self), needed=name in COORDINATES)
        return recording

    def extend(self, columns: Mapping[str, Cells]) -> None:
        """Adds many fixes at once. An array of times holds seconds since 1970."""
        self.convert()
        count = max(map(len, columns.values()), default=0)
        limits.check(self._earlier + len(self) + count, self._limit, "fixes")
        self._times.add(columns["time_s"] if "time_s" in columns else np.full(count, np.nan))
        for name in sorted(columns.keys() - {"time_s"}):
            values, bad = numbers(columns[name])
            self._columns.setdefault(name, []).append((self._converted, values))
            if bad:
                self._bad.setdefault(name, BadCells(COORDINATES.get(name, f"`{name}`"))).add(bad)
        self._converted += count

    def convert(self) -> None:
        rows, self._rows = self._rows, []
        if rows:
            self.extend({name: [row.get(name) for row in rows] for name in {"time_s"}.union(*rows)})


class Tracks:
    """The rows of each track of a file. They share one limit."""

    def __init__(self, zone: tzinfo | None) -> None:
        self._zone = zone
        self._all: list[Rows] = []
        self._fixes = 0
        self._pauses = 0

    def begin(self) -> Rows:
        if self._all and not len(self._all[-1]):
            self._all.pop()
        elif self._all:
            self._all[-1].convert()
            self._fixes += len(self._all[-1])
            self._pauses += len(self._all[-1].recording.pauses)
            limits.check(self._pauses, limits.MAX_TRACKS, "lists of points")
        self._all.append(Rows(self._zone, limits.MAX_ACTIVITY_FIXES, self._fixes))
        limits.check(len(self._all), limits.MAX_TRACKS, "tracks in a file")
        return self._all[-1]

    def finish(self) -> list[RawTrack]:
        return [rows.finish() for rows in self._all if len(rows)]
