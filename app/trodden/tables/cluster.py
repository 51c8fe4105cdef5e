"""Dask. Every task is a pure function of its inputs, so the scheduler can run a lost one again.

Between the caller's frames, each partition is an envelope: a frame whose one cell holds Arrow data.
"""

from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import dask
import dask.dataframe as dd
import dask_geopandas  # noqa: F401 (with it, partitions that are GeoDataFrames make one of its own)
import numpy as np
import pandas as pd
import pyarrow as pa
from distributed import Client

from trodden.formats.tables import dataframes
from trodden.tables.files import Files
from trodden.tables.groups import Groups, Step, Tables, by_bucket, joined, made, unpacked
from trodden.tables.paths import Remote
from trodden.tables.rows import Rows

CHUNK_ROWS = 2**16
_BLOBS = pd.ArrowDtype(pa.large_binary())


def _sealed(content: Any) -> pd.DataFrame:
    cells = np.empty(1, object)
    cells[0] = content
    return pd.DataFrame({"content": cells})


@dataclass(frozen=True)
class DaskRows(Rows):
    schema: pa.Schema
    # Gives the envelopes, with at least the columns of a schema.
    read: Callable[[pa.Schema], Any]
    # The address of the scheduler, if not Dask's current one.
    scheduler: str | None = None

    @classmethod
    def of_frame(cls, frame: Any, scheduler: str | None) -> Self:
        def read(schema: pa.Schema) -> Any:
            columns = [title for title in frame.columns if str(title) in schema.names]
            return _mapped(frame[columns], _from_frame, schema.names)

        return cls(dataframes.schema_of(frame._meta), read, scheduler)

    @classmethod
    def of_files(cls, files: Files, scheduler: str | None) -> Self:
        def read(schema: pa.Schema) -> Any:
            pieces = dask.delayed(list)(dask.delayed(files.pieces, traverse=False))
            return _mapped(_numbered(max(1, len(files.pieces))), _from_piece, pieces, schema)

        return cls(files.schema, read, scheduler)

    def _envelopes(self) -> Any:
        return self.read(self.schema)

    def _holding(self, schema: pa.Schema, envelopes: Any) -> Self:
        return replace(self, schema=schema, read=lambda _: envelopes)

    def select(self, titles: Sequence[str]) -> Self:
        return replace(self, schema=pa.schema(map(self.schema.field, titles), self.schema.metadata))

    def value(self, function: Callable[..., Any], *args: Any) -> Any:
        """The scheduler keeps the arguments, so a worker's death loses nothing."""
        return dask.delayed(function)(*args)

    def union(self, function: Callable[[pa.Table], frozenset[str]]) -> Any:
        return dask.delayed(_union)(_mapped(self._envelopes(), _through, function))

    def merged(self) -> Self:
        one = self._envelopes().repartition(npartitions=1)
        return self._holding(self.schema, _mapped(one, _merged, self.schema))

    def map(self, schema: pa.Schema, function: Callable[..., pa.Table], *values: Any) -> Self:
        return self._holding(schema, _mapped(self._envelopes(), _through, function, *values))

    def plus(self, table: Any) -> Self:
        both = [self._envelopes(), _mapped(_numbered(1), _given, table)]
        return self._holding(self.schema, dd.concat(both, ignore_unknown_divisions=True))

    def grouped(self, step: Step, shared: Any, wanted: Collection[str]) -> dict[str, Self]:
        envelopes, schemas = self._envelopes(), step.schemas(self.schema)
        count = envelopes.npartitions
        dealt = _mapped(envelopes, _dealt, list(step.keys), count, meta=_blobs([]))
        buckets = dealt.set_index("bucket", divisions=[*range(count), count])
        kept = {name: schemas[name] for name in wanted}
        found = _mapped(buckets, _computed, _Job(step, self.schema, kept), shared)
        return {name: self._holding(kept[name], _mapped(found, _picked, name)) for name in wanted}

    def frame(self, finish: Callable[[pa.Table], Any], order: Sequence[str]) -> Any:
        meta = finish(self.schema.empty_table())
        return _mapped(self._envelopes(), _opened, finish, meta=meta)

    def beside(self, outputs: Sequence[tuple[Self, Remote]]) -> pa.Table:
        """Each path becomes a folder of parts, which replace earlier ones once all are written."""
        for _, path in outputs:
            path.parts()
        with Client(self.scheduler) if self.scheduler else nullcontext():
            writing = [_mapped(rows._envelopes(), _drafted, path) for rows, path in outputs]
            own, *written = dask.compute(self._envelopes(), *writing)
        for (_, path), drafts in zip(outputs, written, strict=True):
            path.replace_parts(list(drafts["content"]))
        return joined(self.schema, list(own["content"]))


def _mapped(frame: Any, function: Callable[..., Any], *args: Any, meta: Any = None) -> Any:
    meta = _sealed(None).iloc[:0] if meta is None else meta
    return frame.map_partitions(
        function, *args, meta=meta, enforce_metadata=False, clear_divisions=True
    )


def _numbered(count: int) -> Any:
    return dd.from_pandas(pd.DataFrame({"number": range(count)}), npartitions=count)


def _opened(envelope: pd.DataFrame, function: Callable[..., Any], *values: Any) -> Any:
    return function(envelope["content"].iloc[0], *values)


def _through(envelope: pd.DataFrame, function: Callable[..., Any], *values: Any) -> pd.DataFrame:
    return _sealed(_opened(envelope, function, *values))


def _picked(envelope: pd.DataFrame, name: str) -> pd.DataFrame:
    return _sealed(envelope["content"].iloc[0][name])


def _given(_: pd.DataFrame, table: pa.Table) -> pd.DataFrame:
    return _sealed(table)


def _from_frame(frame: pd.DataFrame, titles: list[str]) -> pd.DataFrame:
    return _sealed(dataframes.table_of(frame, titles))


def _from_piece(numbers: pd.DataFrame, pieces: list[Any], schema: pa.Schema) -> pd.DataFrame:
    own = pieces[numbers["number"].iloc[0] :][:1]
    return _sealed(joined(schema, [table for piece in own for table in piece.read(schema)]))


def _union(envelopes: pd.DataFrame) -> frozenset[str]:
    return frozenset(chain.from_iterable(envelopes["content"]))


def _merged(envelopes: pd.DataFrame, schema: pa.Schema) -> pd.DataFrame:
    return _sealed(joined(schema, list(envelopes["content"])))


def _blobs(buckets: Sequence[tuple[int, bytes]]) -> pd.DataFrame:
    numbers = pd.array([number for number, _ in buckets], "int64")
    return pd.DataFrame(
        {"bucket": numbers, "rows": pd.Series([data for _, data in buckets], dtype=_BLOBS)}
    )


def _dealt(envelope: pd.DataFrame, keys: list[str], count: int) -> pd.DataFrame:
    return _blobs(list(_opened(envelope, by_bucket, keys, count)))


@dataclass(frozen=True)
class _Job:
    step: Step
    given: pa.Schema
    kept: dict[str, pa.Schema]


def _computed(blobs: pd.DataFrame, job: _Job, shared: Any) -> pd.DataFrame:
    groups = Groups.of(joined(job.given, list(map(unpacked, blobs["rows"]))), job.step.keys)
    found: list[Tables] = []
    for chunk in groups.chunks(range(0, len(groups.rows), CHUNK_ROWS)):
        tables = job.step.compute(chunk, shared)
        found.append({name: made(tables[name]) for name in job.kept})
    return _sealed(
        {name: joined(job.kept[name], [each[name] for each in found]) for name in job.kept}
    )


def _drafted(envelope: pd.DataFrame, folder: Remote, partition_info: Any = None) -> pd.DataFrame:
    table = envelope["content"].iloc[0]
    return _sealed(folder.part(partition_info["number"]).drafted(table.schema, [table]))
