"""One machine: all its cores, and its disk for what does not fit in memory."""

import math
import os
import time
import weakref
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain, repeat
from tempfile import TemporaryFile
from typing import Any, Self

import loky
import pyarrow as pa
from rich.console import Console
from rich.progress import Progress

from trodden.tables.files import Files
from trodden.tables.groups import Groups, Step, Tables, by_bucket, joined, made, packed, unpacked
from trodden.tables.options import Options
from trodden.tables.paths import Remote
from trodden.tables.rows import Rows

# A table on disk is dealt into buckets of about this size, and one bucket is in memory at a time.
BUCKET_BYTES = 48 * 2**20
# Large enough to hide the cost of a chunk, and small enough to stay in a core's cache.
CHUNK_BYTES = 2**15, 2**21
# A chunk has half of a core's share of what is left, so the cores finish together. The last ones
# have this much of its share of the whole.
LAST_SHARE = 1 / 16
# Processes take a second or two to start, so they get only work that would take longer than this.
WORTH_PROCESSES_S = 5.0


class Spool:
    """Packed tables in a temporary file, each under a number."""

    def __init__(self) -> None:
        self._file = TemporaryFile(buffering=0)  # noqa: SIM115
        self._spans: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self.size = 0
        weakref.finalize(self, self._file.close)

    def add(self, data: bytes, bucket: int = 0) -> None:
        self._spans[bucket].append((self.size, len(data)))
        self.size += len(data)
        rest = memoryview(data)
        while rest:
            rest = rest[self._file.write(rest) :]

    def tables(self, bucket: int = 0) -> Iterator[pa.Table]:
        for offset, size in self._spans[bucket]:
            yield unpacked(os.pread(self._file.fileno(), size, offset))


@dataclass(frozen=True)
class LocalRows(Rows):
    schema: pa.Schema
    # Gives the pieces, with at least the columns of a schema.
    read: Callable[[pa.Schema], Iterable[pa.Table]]
    count: int
    options: Options
    # Whether the pieces come from disk, and may not fit in memory.
    streams: bool = False
    # Of all the pieces, where the number of rows says little about it.
    size: int | None = None

    @classmethod
    def of_files(cls, files: Files, options: Options) -> Self:
        def read(schema: pa.Schema) -> Iterator[pa.Table]:
            return chain.from_iterable(piece.read(schema) for piece in files.pieces)

        return cls(files.schema, read, sum(each.rows for each in files.pieces), options, True)

    def _pieces(self) -> Iterable[pa.Table]:
        return self.read(self.schema)

    def select(self, titles: Sequence[str]) -> Self:
        return replace(self, schema=pa.schema(map(self.schema.field, titles), self.schema.metadata))

    def value(self, function: Callable[..., Any], *args: Any) -> Any:
        return function(*args)

    def union(self, function: Callable[[pa.Table], frozenset[str]]) -> frozenset[str]:
        return frozenset(chain.from_iterable(map(function, self._pieces())))

    def whole(self) -> pa.Table:
        return joined(self.schema, list(self._pieces()))

    def merged(self) -> Self:
        return replace(self, read=lambda _: [self.whole()])

    def map(self, schema: pa.Schema, function: Callable[..., pa.Table], *values: Any) -> Self:
        def read(_: pa.Schema) -> Iterator[pa.Table]:
            return (function(piece, *values) for piece in self._pieces())

        return replace(self, schema=schema, read=read)

    def plus(self, table: pa.Table) -> Self:
        count = self.count + len(table)
        return replace(self, read=lambda _: chain(self._pieces(), [table]), count=count)

    def grouped(self, step: Step, shared: Any, wanted: Collection[str]) -> dict[str, Self]:
        schemas = step.schemas(self.schema)
        kept = {name: _Kept(self.streams) for name in wanted}
        console = Console(stderr=True)
        shown = self.options.get("progress", True) and (console.is_terminal or console.is_jupyter)
        with Progress(console=console, transient=True, disable=not shown) as bar:
            buckets = self._buckets(step.keys, bar)
            task = bar.add_task(step.title, total=self.count)
            cores = _Cores(
                step, shared, self.options.get("workers") or loky.cpu_count(), self.count
            )
            for bucket in buckets:
                for rows, found in cores.run(Groups.of(bucket, step.keys)):
                    for name in wanted:
                        kept[name].add(found[name])
                    bar.advance(task, rows)
        return {
            name: replace(
                self, schema=schemas[name], read=each.read, count=each.count, size=each.size
            )
            for name, each in kept.items()
        }

    def _buckets(self, keys: Sequence[str], bar: Progress) -> Iterable[pa.Table]:
        """Tables of whole groups."""
        count = math.ceil((self.size or 8 * len(self.schema) * self.count) / BUCKET_BYTES)
        if not self.streams or count < 2:
            return [self.whole()]
        spool, task = Spool(), bar.add_task("Reading", total=self.count)
        for piece in self._pieces():
            for bucket, data in by_bucket(piece, keys, count):
                spool.add(data, bucket)
            bar.advance(task, len(piece))
        return (joined(self.schema, list(spool.tables(bucket))) for bucket in range(count))

    def frame(self, finish: Callable[[pa.Table], Any], order: Sequence[str]) -> Any:
        table = self.whole()
        if self.streams and order:
            table = table.sort_by([(title, "ascending") for title in order])
        return finish(table)

    def beside(self, outputs: Sequence[tuple[Self, Remote]]) -> pa.Table:
        for rows, path in outputs:
            path.write(rows.schema, rows._pieces())
        return self.whole()


class _Kept:
    """The pieces of a result, which stay on disk if the input came from there."""

    def __init__(self, on_disk: bool) -> None:
        self._spool = Spool() if on_disk else None
        self._tables: list[pa.Table | Callable[[], pa.Table]] = []
        self.count = self.size = 0

    def add(self, table: pa.Table | Callable[[], pa.Table]) -> None:
        if callable(table) and not self._spool:
            self._tables.append(table)
        elif len(table := made(table)):
            self.count += len(table)
            self.size += table.get_total_buffer_size()
            if self._spool:
                self._spool.add(packed(table))
            else:
                self._tables.append(table)

    def read(self, _: pa.Schema) -> Iterable[pa.Table]:
        return self._spool.tables() if self._spool else map(made, self._tables)


@dataclass
class _Cores:
    """Threads, or processes once work that holds the GIL has shown that it will take long."""

    step: Step
    shared: Any
    workers: int
    rows_left: int
    has_processes: bool = False

    def run(self, groups: Groups) -> Iterator[tuple[int, Tables]]:
        """Each chunk's number of rows, and its results."""
        count = len(groups.rows)
        row_bytes = groups.table.get_total_buffer_size() / count if count else 1
        least, most = (each / row_bytes for each in CHUNK_BYTES)
        least = most if self.workers == 1 else max(least, LAST_SHARE * count / self.workers)
        offsets, done = [], 0
        while done < count:
            offsets.append(done)
            done += math.ceil(min(max((count - done) / self.workers / 2, least), most))
        chunks = groups.chunks(offsets)
        return zip([len(each.rows) for each in chunks], self._results(chunks), strict=True)

    def _results(self, chunks: list[Groups]) -> Iterator[Tables]:
        compute = self.step.compute
        if self.workers == 1:
            yield from map(compute, chunks, repeat(self.shared))
        elif self.step.holds_gil:
            yield from self._in_processes(chunks)
        else:
            with ThreadPoolExecutor(self.workers) as pool:
                yield from pool.map(compute, chunks, repeat(self.shared))

    def _in_processes(self, chunks: list[Groups]) -> Iterator[Tables]:
        waiting, seconds_per_row = iter(chunks), []
        while not self.has_processes and (chunk := next(waiting, None)):
            began = time.perf_counter()
            found = self.step.compute(chunk, self.shared)
            seconds_per_row.append((time.perf_counter() - began) / len(chunk.rows))
            self.rows_left -= len(chunk.rows)
            # The first chunk also pays for imports.
            left_s = min(seconds_per_row) * self.rows_left
            self.has_processes = len(seconds_per_row) > 1 and left_s > WORTH_PROCESSES_S
            yield found
        if self.has_processes:
            pool = loky.get_reusable_executor(self.workers)
            yield from pool.map(
                self.step.compute, map(Groups.compact, waiting), repeat(self.shared)
            )
