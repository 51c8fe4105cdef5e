"""How fast each edge is travelled, from a table of passes."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trodden.domain.errors import InvalidInput
from trodden.formats.tables import geoparquet
from trodden.formats.tables.geoparquet import GEOMETRY
from trodden.tables.groups import Groups, Step, Tables
from trodden.tables.matching import Matched
from trodden.tables.options import Options, hints_of
from trodden.tables.results import FAILURES, Frame, Results, wanted
from trodden.tables.sources import Source, Titles, as_key, key_type, listed, rows_of, titles_in

EDGE = {
    **dict.fromkeys(("way_id", "from_node", "to_node"), pa.int64()),
    "forward": pa.bool_(),
    "profile": pa.string(),
}
ABOUT = {"name": pa.string(), "highway": pa.string(), "maxspeed_mps": pa.float64()}
MEASURES = dict.fromkeys(("length_m", "speed_mps"), pa.float64())
# Of the time at which a pass begins. Monday is weekday 0.
PERIODS = {"weekday": "day_of_week"} | {name: name for name in ("hour", "date", "month", "year")}
# The passes that count, as in the service's `edge-traffic`.
MIN_CONFIDENCE = 0.4
DOUBTS = ("guessed", "at_stay")


def speeds(edges: Source, per: Titles = None, **options: Unpack[Options]) -> Frame:
    """A row for each edge, direction and profile of `match(...).edges`, and each `per`.

    `per` takes "hour", "weekday", "date", "month" and "year", in `timezone` or else in the zone of
    the edges' times, and any column of the table. A pass that is doubtful or is a guess, or that
    begins or ends at a stay, does not count. Monday is weekday 0.

    The figures are `passes`, `median_speed_mps`, `p85_speed_mps` and `mean_speed_mps`. The mean is
    the whole distance over the whole time, which is the one to predict travel times with. The line
    and `length_m` are those of the longest pass.
    """
    zone = hints_of(options).zone
    rows = rows_of(edges.edges if isinstance(edges, Matched) else edges, [], options)
    schema = rows.schema
    periods = [each for each in listed(per) if each in PERIODS and each not in schema.names]
    columns = titles_in(schema, [each for each in listed(per) if each not in periods])
    if clash := set(columns) & {*EDGE, *ABOUT, *MEASURES, GEOMETRY}:
        raise InvalidInput(f"`per` cannot have {min(clash)}, which each row has anyway.")
    needed = [*EDGE, *ABOUT, *MEASURES, "enter_time", "confidence", *DOUBTS, GEOMETRY]
    # Where a key has taken a column's name, `match` gave that column an underscore.
    own = titles_in(schema, [f"{each}_" if f"{each}_" in schema.names else each for each in needed])
    rows = rows.select(list(dict.fromkeys(own + columns)))
    keys = {
        title: (pa.date32() if title == "date" else pa.int64())
        if title in periods
        else key_type(schema.field(title))
        for title in (
            each if each in periods else titles_in(schema, [each])[0] for each in listed(per)
        )
    }
    passes = _Passes(
        pa.schema({**EDGE, **keys, **ABOUT, **MEASURES, GEOMETRY: pa.binary()}),
        list(keys),
        periods,
        zone,
        dict(zip(needed + columns, own + columns, strict=True)),
        geoparquet.geometry_in(schema)[1],
    )
    step = Step("Speeds", list(EDGE), passes.totals)
    tables = rows.map(passes.schema, passes.counting).grouped(
        step, None, wanted(options, ["speeds"])
    )
    return Results(tables, list(EDGE), options).delivered("speeds")


@dataclass(frozen=True)
class _Passes:
    schema: pa.Schema
    per: list[str]
    periods: list[str]
    zone: Any
    # The table's title for each column, and the reference system of its lines.
    titles: dict[str, str]
    crs: Any

    def counting(self, edges: pa.Table) -> pa.Table:
        edges = pa.table({name: edges[title] for name, title in self.titles.items()})
        counts = pc.and_(
            pc.greater_equal(edges["confidence"], MIN_CONFIDENCE), pc.greater(edges["speed_mps"], 0)
        )
        for doubt in DOUBTS:
            counts = pc.and_not(counts, edges[doubt])
        edges = edges.filter(counts)
        columns = {name: edges[name] for name in edges.column_names}
        columns[GEOMETRY] = geoparquet.wkb(edges[GEOMETRY])
        if self.periods:
            times = pd.DatetimeIndex(edges["enter_time"].to_pandas())
            times = times.tz_convert(self.zone) if self.zone and times.tz else times
            columns |= {
                name: pa.array(np.asarray(getattr(times, PERIODS[name]))) for name in self.periods
            }
        return pa.table(
            [as_key(columns[each.name], each.type) for each in self.schema], self.schema
        )

    def totals(self, edges: Groups, _: None) -> Tables:
        """Sorting first makes the sums and the choice of a line the same for any order of rows."""
        table = edges.table.take(edges.rows)
        edge = np.arange(len(edges)).repeat(np.diff(edges.starts))
        table = table.append_column("#", pa.array(edge))
        by_length = pc.sort_indices(table, _rising("#", "length_m", GEOMETRY)).to_numpy()
        longest = table.take(by_length[edges.starts[1:] - 1])
        numbers = table.select(["#", *self.per, *MEASURES]).sort_by(
            _rising("speed_mps", "length_m")
        )
        groups = Groups.of(numbers, ["#", *self.per])
        length_m, speed_mps = (groups.table[name].to_numpy()[groups.rows] for name in MEASURES)
        starts, passes = groups.starts[:-1], np.diff(groups.starts)

        def quantile(share: float) -> Any:
            low, rest = np.divmod((passes - 1) * share, 1)
            below = starts + low.astype(np.int64)
            return speed_mps[below] + rest * (speed_mps[below + (rest > 0)] - speed_mps[below])

        mean_mps = np.add.reduceat(length_m, starts) / np.add.reduceat(length_m / speed_mps, starts)
        firsts = groups.firsts(["#", *self.per])
        about = longest.take(firsts.pop("#"))
        columns = {
            **{name: about[name] for name in EDGE},
            **firsts,
            "passes": passes,
            "median_speed_mps": quantile(0.5).round(3),
            "p85_speed_mps": quantile(0.85).round(3),
            "mean_speed_mps": mean_mps.round(3),
            **{name: about[name] for name in (*ABOUT, "length_m")},
            GEOMETRY: geoparquet.in_degrees(about[GEOMETRY], self.crs),
        }
        none = pa.schema({"code": pa.string(), "detail": pa.string()}).empty_table()
        return {"speeds": pa.table(columns), FAILURES: none}


def _rising(*titles: str) -> list[tuple[str, str]]:
    return [(title, "ascending") for title in titles]
