"""The tables of a step as the caller gets them: as DataFrames, or as files."""

import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import geopandas
import pandas as pd
import pyarrow as pa

from trodden.domain.errors import InvalidInput
from trodden.formats.tables.geoparquet import GEOMETRY, shapes
from trodden.tables.local import LocalRows
from trodden.tables.options import Options
from trodden.tables.rows import Rows
from trodden.tables.sources import outputs_of

FAILURES = "failures"
# A pandas or a Dask DataFrame.
Frame = Any


class FailedTracksWarning(UserWarning):
    """Some tracks are in the result's `failures`."""


def frame_of(table: pa.Table) -> pd.DataFrame:
    if GEOMETRY not in table.column_names:
        plain: pd.DataFrame = table.to_pandas(use_threads=False)
        return plain
    frame = frame_of(table.drop_columns(GEOMETRY))
    frame[GEOMETRY] = geopandas.array.GeometryArray(shapes(table[GEOMETRY]), crs=_WGS84)
    with_shapes: pd.DataFrame = geopandas.GeoDataFrame(frame, copy=False)
    return with_shapes


_WGS84 = geopandas.GeoSeries(crs=4326).crs


def wanted(options: Options, offered: Sequence[str]) -> Collection[str]:
    """The tables that must be kept. The first that is offered is the main one."""
    names = outputs_of(options, offered[0]).keys()
    if names - set(offered):
        raise InvalidInput(f"`output` takes a path, or one for each of {', '.join(offered)}.")
    return [*(names or offered), FAILURES]


@dataclass(frozen=True)
class Results:
    tables: Mapping[str, Rows]
    # The columns that tell the tracks apart.
    keys: Sequence[str]
    options: Options

    def frame(self, name: str, finish: Callable[[pa.Table], Any] = frame_of) -> Frame:
        rows = self.tables[name]
        return rows.frame(finish, [key for key in self.keys if key in rows.schema.names])

    def failures(self) -> Frame:
        """On one machine it also warns of them, so that no track goes missing unnoticed."""
        frame = self.frame(FAILURES)
        if isinstance(self.tables[FAILURES], LocalRows) and len(frame):
            count = "1 track" if len(frame) == 1 else f"{len(frame):,} tracks"
            message = f"{count} failed; see `.failures`. The first: {frame['detail'].iloc[0]}"
            warnings.warn(message, FailedTracksWarning, stacklevel=4)
        return frame

    def write(self, main: str) -> pd.DataFrame:
        """Writes the outputs, in one run, and gives the failures."""
        outputs = outputs_of(self.options, main).items()
        table = self.tables[FAILURES].beside([(self.tables[name], path) for name, path in outputs])
        order = [(key, "ascending") for key in self.keys if key in table.column_names]
        return frame_of(table.sort_by(order) if order else table)

    def delivered(self, main: str, finish: Callable[[pa.Table], Any] = frame_of) -> Frame:
        """The main table with `failures` as an attribute or, given an output, the failures."""
        if self.options.get("output") is not None:
            return self.write(main)
        return with_failures(self.frame(main, finish), self.failures())


def with_failures(frame: Frame, failures: Frame) -> Frame:
    # Pandas would take a plain assignment for an attempt to add a column.
    object.__setattr__(frame, FAILURES, failures)
    return frame
