"""From rows of fixes, in any order, to clean tracks; and from what they give back to tables."""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from trodden.domain.arrays import Bools, Floats, Ints
from trodden.domain.errors import InvalidInput, NoPositions, TroddenError
from trodden.domain.geometry import uncollected
from trodden.domain.track import Sport, Track
from trodden.formats.tables import fleet
from trodden.formats.tables.layout import Layout
from trodden.formats.tables.parquet import checked_layout
from trodden.formats.tables.readings import with_sport
from trodden.formats.text import fixes, quoted
from trodden.formats.times import DAY_S, past_midnight
from trodden.formats.tracks.clean import DATES_S, clean
from trodden.formats.tracks.raw import Hints, RawTrack
from trodden.kernels.geo import DEGREE_M
from trodden.kernels.tables import in_time_order
from trodden.tables.groups import Groups, Step, Tables
from trodden.tables.options import Options, hints_of
from trodden.tables.results import FAILURES, Frame, Results, wanted
from trodden.tables.rows import Rows
from trodden.tables.sources import Source, as_key, key_type, listed, rows_of, titles_in

T = TypeVar("T")
U = TypeVar("U")
# A shorter step is no sign of a mixture of vehicles, however little time it takes.
JUMP_DEGREES = fleet.IMPOSSIBLE_MPS * fleet.SAME_TIME_S / DEGREE_M

log = logging.getLogger(__name__)


class Attempts(NamedTuple, Generic[T]):
    """By its index, what has come of each group so far, or why nothing has."""

    found: dict[int, T]
    errors: Mapping[int, TroddenError]

    def then(self, work: Callable[[T], U]) -> "Attempts[U]":
        """No fault in one group, not even trodden's own, stops the rest."""
        found, errors = {}, dict(self.errors)
        for index, given in self.found.items():
            try:
                found[index] = work(given)
            except TroddenError as error:
                errors[index] = error
            except MemoryError:
                raise
            except Exception as error:
                log.exception("A track met a fault")
                detail = f"The track met a fault: {type(error).__name__}: {error}"
                errors[index] = TroddenError(detail, "internal_error")
        return Attempts(found, errors)

    def together(self, work: Callable[[list[T]], Sequence[U]]) -> "Attempts[U]":
        """In one call. After a fault each group goes alone, which shows whose it is."""
        with suppress(Exception):
            found = zip(self.found, work(list(self.found.values())), strict=True)
            return Attempts(dict(found), self.errors)
        return self.then(lambda each: work([each])[0])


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
                " `by`, or in the command's --split-by. `by=[]` says that it is one track."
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
        keys = [as_key(table[field.name], field.type) for field in self.by]
        return pa.table([*keys, *self.layout.numbers(table, self.hints.zone, dates)], self._schema)

    def tracks(self, groups: Groups) -> "Attempts[Track]":
        keyless = {
            index: InvalidInput(f"The rows have no {quoted(title)}.", "no_track")
            for title, key in zip(self.by.names, groups.firsts(self.keys).values(), strict=True)
            if key.null_count
            for index in np.flatnonzero(key.is_null().to_numpy()).tolist()
        }
        rows = dict(enumerate(self._ordered(groups)))
        for index in list(keyless):
            _, (times, *_), *_ = rows.pop(index)
            if not len(times):  # Rows with neither a key nor a time are blanks, rules or units.
                del keyless[index]
        return Attempts(rows, keyless).then(lambda each: self._track(*each))

    def each(self, groups: Groups, work: Callable[[Track], T]) -> tuple[dict[int, T], pa.Table]:
        """What the work gives for each group's track, by the group's index; and the failures."""
        found, errors = self.tracks(groups).then(work)
        return found, self.failures(groups, errors)

    def failures(self, groups: Groups, errors: Mapping[int, TroddenError]) -> pa.Table:
        failed = np.array(sorted(errors), np.int64)
        about = {
            "fixes": np.diff(groups.starts)[failed],
            "code": pa.array([errors[index].code for index in failed], pa.string()),
            "detail": pa.array([errors[index].detail for index in failed], pa.string()),
        }
        return self.table(groups, failed, about)

    def _ordered(self, groups: Groups) -> Iterator[tuple[int, list[Floats], int, int, int]]:
        """For each track: its clock, its times and readings in order, and its `Oddities`."""
        columns = [groups.table[name].to_numpy() for name in self._values]
        clocks, readings = columns[: len(self.layout.clocks)], columns[len(self.layout.clocks) :]
        meanings = ["time_s", *(each.meaning for each in self.layout.readings)]
        axes = (
            [meanings.index("lon"), meanings.index("lat")] if {"lon", "lat"} <= {*meanings} else []
        )
        best = [0] * len(groups)
        if len(clocks) > 1:
            best = [self.layout.best_clock([each[rows] for each in clocks]) for rows in groups]
        by_clock = {
            clock: in_time_order(
                groups.rows, groups.starts, [clocks[clock], *readings], axes, JUMP_DEGREES
            )
            for clock in set(best)
        }
        for index, (start, stop) in enumerate(pairwise(groups.starts.tolist())):
            ordered, oddities = by_clock[best[index]]
            untimed, repeats, jumps = oddities[index].tolist()
            own = [each[start : stop - untimed] for each in ordered]
            yield best[index], own, untimed, repeats, jumps

    def _track(
        self, clock: int, columns: list[Floats], untimed: int, repeats: int, jumps: int
    ) -> Track:
        times, *readings = columns
        if not len(times):
            raise InvalidInput("No fix of the track has a time.", "no_times")
        if times[-1] < DAY_S:
            order = past_midnight(times).argsort(kind="stable")
            times, *readings = (each[order] for each in columns)
        recording = self.layout.recording(clock, times, readings, self.hints)
        if jumps > fleet.MIXED_TANGLE * len(times) and fleet.is_mixture(recording):
            raise InvalidInput(
                "The fixes leap between places faster than anything travels, as if they came from"
                " several vehicles. Add the column that tells them apart to `by`.",
                "several_tracks",
            )
        if untimed:
            recording.warnings.append(
                f"Dropped {fixes(untimed)} with no time, or an ambiguous one."
            )
        if repeats:
            _keep(recording, np.append(True, times[1:] != times[:-1]), "whose time repeats")
        # A file's order would tell where such a fix belongs, but a table's does not.
        time_s, (earliest_s, latest_s) = recording.columns["time_s"], DATES_S
        if not (recording.relative or earliest_s <= time_s[0] <= time_s[-1] <= latest_s):
            possible = (time_s >= earliest_s) & (time_s <= latest_s)
            if possible.any():
                _keep(recording, possible, "with an impossible date")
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


def _keep(recording: RawTrack, kept: Bools, fault: str) -> None:
    recording.columns = {name: each[kept] for name, each in recording.columns.items()}
    pauses = np.unique(kept.cumsum()[recording.pauses] - 1)
    recording.pauses = pauses[pauses > 0].tolist()
    recording.warnings.append(f"Dropped {fixes(np.count_nonzero(~kept))} {fault}.")


# For each title, what makes an array of its values.
Columns = Mapping[str, Callable[[Fixes, Sequence[Any]], Any]]


class Product(NamedTuple):
    """A table in which each track has some rows, as tuples with a value for each of `columns`.

    A timestamp is given in seconds, and a line as an array.
    """

    name: str
    columns: Columns
    rows: Callable[[Any], Iterator[Sequence[Any]]]


@dataclass(frozen=True)
class ByTrack:
    """Work that makes products of each track, or of what `prepare` gives for it."""

    fixes: Fixes
    # The first is the main one.
    products: Sequence[Product]
    prepare: Callable[[list[Track]], Sequence[Any]] = list

    @uncollected()
    def __call__(self, groups: Groups, _: None) -> Tables:
        prepared = self.fixes.tracks(groups).together(self.prepare)
        found, errors = prepared.then(lambda each: [list(p.rows(each)) for p in self.products])
        tables: Tables = {FAILURES: self.fixes.failures(groups, errors)}
        for place, (name, columns, _rows) in enumerate(self.products):
            rows = [each[place] for each in found.values()]
            owners = np.array(list(found), np.int64).repeat(list(map(len, rows)))
            cells = list(zip(*chain.from_iterable(rows), strict=True))
            made = zip(columns.items(), cells or [()] * len(columns), strict=True)
            arrays = {title: make(self.fixes, values) for (title, make), values in made}
            tables[name] = self.fixes.table(groups, owners, arrays)
        return tables

    def results(self, rows: Rows, options: Options) -> Results:
        names = [product.name for product in self.products]
        step = Step(names[0].capitalize().replace("_", " "), self.fixes.keys, self, holds_gil=True)
        tables = rows.grouped(step, None, wanted(options, names))
        return Results(tables, self.fixes.by.names, options)

    def run(self, rows: Rows, options: Options) -> Frame:
        return self.results(rows, options).delivered(self.products[0].name)
