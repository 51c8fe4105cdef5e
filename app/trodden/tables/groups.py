"""Rows that share their keys: finding them in a table, and sending them to one place."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trodden.domain.arrays import Ints

Tables = dict[str, pa.Table]


@dataclass(frozen=True)
class Groups:
    """Whole groups, in the order of their keys. Group i has `rows[starts[i] : starts[i + 1]]`."""

    table: pa.Table
    rows: Ints
    starts: Ints

    @classmethod
    def of(cls, table: pa.Table, keys: Sequence[str]) -> Self:
        table = table.combine_chunks()
        codes, count = _codes(table, keys)
        starts = np.append(0, np.bincount(codes, minlength=count).cumsum())
        return cls(table, _order(codes, count), starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __iter__(self) -> Iterator[Ints]:
        return (self.rows[start:stop] for start, stop in pairwise(self.starts.tolist()))

    def firsts(self, titles: Sequence[str]) -> dict[str, pa.ChunkedArray]:
        """Some columns, with a value for each group."""
        rows = self.rows[self.starts[:-1]]
        return {title: self.table[title].take(rows) for title in titles}

    def chunks(self, size: int) -> list[Self]:
        """Runs of groups with about `size` rows in each."""
        cuts = self.starts.searchsorted(np.arange(0, len(self.rows), size))
        return [
            replace(self, rows=self.rows[starts[0] : starts[-1]], starts=starts - starts[0])
            for first, last in pairwise(np.unique(np.append(cuts, len(self))).tolist())
            for starts in [self.starts[first : last + 1]]
        ]

    def compact(self) -> Self:
        """With no other rows in its table, for another process."""
        return replace(self, table=self.table.take(self.rows), rows=np.arange(len(self.rows)))


@dataclass(frozen=True)
class Step:
    """Work on groups, each of which it treats alone. It gives tables by name, for no groups too."""

    title: str
    keys: Sequence[str]
    # Takes the groups, and something large that they share, such as a network.
    compute: Callable[[Groups, Any], Tables]
    # Whether it spends most of its time in Python, so that threads would not help.
    holds_gil: bool = False

    def schemas(self, given: pa.Schema) -> dict[str, pa.Schema]:
        nothing = self.compute(Groups.of(given.empty_table(), self.keys), None)
        return {name: table.schema for name, table in nothing.items()}


def _codes(table: pa.Table, keys: Sequence[str]) -> tuple[Ints, int]:
    """Each row's rank among the different keys, and their number."""
    codes, count = np.zeros(len(table), np.int64), min(1, len(table))
    for place, key in enumerate(keys if len(table) else ()):
        own, size = _ranks(table[key].chunk(0))
        codes, count = _ranks(pa.array(codes * size + own)) if place else (own, size)
    return codes, count


def _ranks(values: pa.Array) -> tuple[Ints, int]:
    encoded = values.dictionary_encode(null_encoding="encode")
    ranks = np.argsort(pc.sort_indices(encoded.dictionary).to_numpy())
    return ranks.take(encoded.indices.to_numpy()), len(ranks)


def _order(codes: Ints, count: int) -> Ints:
    """NumPy sorts 16 bits in linear time, so this is a radix sort."""
    order = np.argsort(codes.astype(np.uint16), kind="stable")
    if count > 2**16:
        return order[np.argsort((codes >> 16).astype(np.uint16)[order], kind="stable")]
    return order


def by_bucket(table: pa.Table, keys: Sequence[str], count: int) -> Iterator[tuple[int, bytes]]:
    """The table's rows for each of `count` buckets. A key has the same bucket in every process."""
    hashes = np.zeros(len(table), np.int64)
    for key in keys:
        encoded = table[key].combine_chunks().dictionary_encode(null_encoding="encode")
        own = [zlib.crc32(repr(each).encode()) for each in encoded.dictionary.to_pylist()]
        hashes = (hashes * 1_000_003 + np.array(own, np.int64)[encoded.indices.to_numpy()]) % 2**32
    buckets = hashes % count
    ordered, start = table.take(_order(buckets, count)), 0
    for bucket, size in enumerate(np.bincount(buckets).tolist()):
        if size:
            yield bucket, packed(ordered.slice(start, size))
        start += size


def packed(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def unpacked(data: bytes) -> pa.Table:
    return pa.ipc.open_stream(data).read_all()


def joined(schema: pa.Schema, tables: Sequence[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables) if tables else schema.empty_table()
