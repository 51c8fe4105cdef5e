"""From rows of fixes, in any order, to clean tracks; and from what they give back to tables."""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from trodden.domain.arrays import Floats, Ints
from trodden.domain.errors import InvalidInput, NoPositions, TroddenError
from trodden.domain.track import Sport, Track
from trodden.formats.tables import fleet
from trodden.formats.tables.layout import Layout
from trodden.formats.tables.parquet import checked_layout
from trodden.formats.tables.readings import with_sport
from trodden.formats.text import fixes, quoted
from trodden.formats.tracks.clean import clean
from trodden.formats.tracks.raw import Hints
from trodden.tables.groups import Groups, Step, Tables
from trodden.tables.options import Options, hints_of
from trodden.tables.results import FAILURES, Frame, Results, wanted
from trodden.tables.rows import Rows
from trodden.tables.sources import Source, key_type, listed, rows_of, titles_in

T = TypeVar("T")
# A track's rows are looked at for a mixture of vehicles in a run of this many, from its middle.
MIXTURE_SAMPLE = 200

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fixes:
    """How a table holds its tracks. Once `prepared`, it has only their keys, and numbers."""

    layout: Layout
    by: pa.Schema
    hints: Hints
    # The zone in which the results give times.
    zone: str

    @classmethod
    def of(
        cls,
        source: Source,
        by: str | Sequence[str] | None,
        options: Options,
        channels: Collection[str] | None,
        sport: Sport | None = None,
    ) -> tuple[Self, Rows]:
        """With the prepared rows. Only `channels` are read, besides positions and times."""
        hints = hints_of(options)._replace(sport=sport)
        rows = rows_of(source, listed(by), options)
        schema = rows.schema
        titles = titles_in(schema, listed(by))
        checked_layout(schema)
        layout = Layout.of(schema, channels)
        if not layout.clocks:
            raise InvalidInput(
                "The table has no column of times, which put its rows in order. Name it `time`.",
                "no_times",
            )
        if by is None and (likely := next(filter(fleet.is_identifier, schema.names), None)):
            raise InvalidInput(
                f"The table may hold several tracks, one per {quoted(likely)}. Name that column in"
                " `by`, or in the command's --split-by."
            )
        keys = pa.schema((title, key_type(schema.field(title))) for title in titles)
        zone = pa.timestamp("us", hints.zone or layout.zone or "UTC").tz
        self = cls(layout, keys, hints, zone)
        dates: Any = frozenset()
        if layout.spelled:
            dates = rows.select(layout.spelled).union(layout.spelled_dates)
        rows = rows.select(list(dict.fromkeys(titles + layout.titles)))
        return self, rows.map(self._schema, self.prepared, dates)

    @property
    def keys(self) -> list[str]:
        """In the prepared table."""
        return [f"key {place}" for place in range(len(self.by))]

    @property
    def _values(self) -> list[str]:
        return [f"value {place}" for place in range(len(self.layout.columns))]

    @property
    def _schema(self) -> pa.Schema:
        numbers = [(name, pa.float64()) for name in self._values]
        return pa.schema([*zip(self.keys, self.by.types, strict=True), *numbers])

    def prepared(self, table: pa.Table, dates: frozenset[str]) -> pa.Table:
        keys = [table[field.name].cast(field.type) for field in self.by]
        return pa.table([*keys, *self.layout.numbers(table, self.hints.zone, dates)], self._schema)

    def each(self, groups: Groups, work: Callable[[Track], T]) -> tuple[dict[int, T], pa.Table]:
        """What the work gives for each group's track, by the group's index; and the failures."""
        columns = [groups.table[name].to_numpy() for name in self._values]
        keyless = {
            index: title
            for title, key in zip(self.by.names, groups.firsts(self.keys).values(), strict=True)
            if key.null_count
            for index in np.flatnonzero(key.is_null().to_numpy()).tolist()
        }
        found: dict[int, T] = {}
        errors: dict[int, TroddenError] = {}
        for index, rows in enumerate(groups):
            try:
                if index in keyless:
                    raise InvalidInput(f"The rows have no {quoted(keyless[index])}.", "no_track")
                found[index] = work(self._track(columns, rows))
            except TroddenError as error:
                errors[index] = error
            except MemoryError:
                raise
            except Exception as error:
                log.exception("A track met a fault")
                detail = f"The track met a fault: {type(error).__name__}: {error}"
                errors[index] = TroddenError(detail, "internal_error")
        failed = np.array(list(errors), np.int64)
        about = {
            "fixes": np.diff(groups.starts)[failed],
            "code": pa.array([each.code for each in errors.values()], pa.string()),
            "detail": pa.array([each.detail for each in errors.values()], pa.string()),
        }
        return found, self.table(groups, failed, about)

    def _track(self, columns: Sequence[Floats], rows: Ints) -> Track:
        clocks, readings = columns[: len(self.layout.clocks)], columns[len(self.layout.clocks) :]
        candidates = [each.take(rows) for each in clocks]
        clock = self.layout.best_clock(candidates)
        order = candidates[clock].argsort()
        rows, times, warnings = rows.take(order), candidates[clock].take(order), []
        if untimed := len(rows) - int(times.searchsorted(np.inf)):
            if untimed == len(rows):
                raise InvalidInput("No fix of the track has a time.", "no_times")
            rows, times = rows[:-untimed], times[:-untimed]
            warnings.append(f"Dropped {fixes(untimed)} with no time, or an ambiguous one.")
        is_first = times[1:] != times[:-1]
        if has_ties := not is_first.all():
            # Fixes with one time are put in the order of their values, so that no other matters.
            rows = rows[np.lexsort([*(each.take(rows) for each in reversed(readings)), times])]
        recording = self.layout.recording(
            clock, times, (r.take(rows) for r in readings), self.hints
        )
        start = max(0, len(rows) - MIXTURE_SAMPLE) // 2
        sample = {
            name: each[start : start + MIXTURE_SAMPLE] for name, each in recording.columns.items()
        }
        if fleet.is_mixture(sample):
            raise InvalidInput(
                "The fixes leap between places faster than anything travels, as if they came from"
                " several vehicles. Add the column that tells them apart to `by`.",
                "several_tracks",
            )
        if has_ties:
            recording = next(recording.parts([_one_for_each_time(recording.columns, times)]))
            warnings.append(f"Dropped {fixes(len(rows) - len(recording))} whose time repeats.")
        recording.warnings += warnings
        recording = with_sport(recording)
        recording.sport = self.hints.sport or recording.sport
        track = clean(recording)
        if not len(track) or (track.lon_lat is None and "speed_mps" not in track.channels):
            raise NoPositions("The track has no positions.")
        return track

    def table(self, groups: Groups, owners: Ints, columns: Mapping[str, Any]) -> pa.Table:
        """The columns after the keys of each row's group. A key keeps its name in a clash."""
        keys = groups.firsts(self.keys).values()
        named = {title: key.take(owners) for title, key in zip(self.by.names, keys, strict=True)}
        return pa.table(named | {f"{n}_" if n in named else n: each for n, each in columns.items()})

    def times(self, seconds: ArrayLike) -> pa.Array:
        micros = np.rint(np.asarray(seconds, np.float64) * 1e6)
        unknown = np.isnan(micros)
        micros[unknown] = 0
        return pa.array(micros.astype(np.int64), pa.timestamp("us", self.zone), mask=unknown)


def _one_for_each_time(columns: Mapping[str, Floats], times: Floats) -> Ints:
    """The first row at each time that has a position or, if none has, the first."""
    lon, lat = (np.abs(columns.get(axis, np.zeros(len(times)))) for axis in ("lon", "lat"))
    order: Ints = np.lexsort([~((lon + lat > 0) & (lon <= 180) & (lat <= 90)), times])
    return order.compress(np.append(True, times[1:] != times[:-1]))


# For each title, what makes an array of its values.
Columns = Mapping[str, Callable[[Fixes, Sequence[Any]], Any]]


@dataclass(frozen=True)
class ByTrack:
    """Work that gives each track some rows, as tuples with a value for each of `columns`.

    A timestamp is given in seconds, and a line as an array.
    """

    fixes: Fixes
    name: str
    columns: Columns
    rows: Callable[[Track], Iterator[Sequence[Any]]]

    def __call__(self, groups: Groups, _: None) -> Tables:
        found, failures = self.fixes.each(groups, lambda track: list(self.rows(track)))
        owners = np.array(list(found), np.int64).repeat([len(each) for each in found.values()])
        cells = list(zip(*(row for each in found.values() for row in each), strict=True))
        made = zip(self.columns.items(), cells or [()] * len(self.columns), strict=True)
        columns = {title: make(self.fixes, values) for (title, make), values in made}
        return {self.name: self.fixes.table(groups, owners, columns), FAILURES: failures}

    def run(self, rows: Rows, options: Options) -> Frame:
        step = Step(self.name.capitalize().replace("_", " "), self.fixes.keys, self, holds_gil=True)
        tables = rows.grouped(step, None, wanted(options, [self.name]))
        return Results(tables, self.fixes.by.names, options).delivered(self.name)
