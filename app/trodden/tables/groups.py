"""Rows that share their keys: finding them in a table, and sending them to one place."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from trodden.domain.arrays import Ints
from trodden.kernels.tables import grouped

# A table that is seldom asked for may be given as the function that makes it.
Tables = dict[str, pa.Table | Callable[[], pa.Table]]


def made(table: pa.Table | Callable[[], pa.Table]) -> pa.Table:
    return table() if callable(table) else table


@dataclass(frozen=True)
class Groups:
    """Whole groups, in the order of their keys. Group i has `rows[starts[i] : starts[i + 1]]`."""

    table: pa.Table
    rows: Ints
    starts: Ints

    @classmethod
    def of(cls, table: pa.Table, keys: Sequence[str]) -> Self:
        table = table.combine_chunks()
        if not keys or not len(table):
            return cls(table, np.arange(len(table)), np.unique([0, len(table)]))
        codes, ranks = _coded(table[keys[0]].chunk(0))
        for key in keys[1:]:
            own_codes, own_ranks = _coded(table[key].chunk(0))
            codes, ranks = _coded(pa.array(ranks[codes] * len(own_ranks) + own_ranks[own_codes]))
        return cls(table, *grouped(codes, ranks, len(ranks)))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __iter__(self) -> Iterator[Ints]:
        return (self.rows[start:stop] for start, stop in pairwise(self.starts.tolist()))

    def firsts(self, titles: Sequence[str]) -> dict[str, pa.ChunkedArray]:
        """Some columns, with a value for each group."""
        rows = self.rows[self.starts[:-1]]
        return {title: self.table[title].take(rows) for title in titles}

    def chunks(self, offsets: Sequence[int]) -> list[Self]:
        """Runs of groups, each of which begins after about so many rows. The first offset is 0."""
        cuts = self.starts.searchsorted(np.array(offsets, np.int64))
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
        return {name: made(table).schema for name, table in nothing.items()}


def _coded(values: pa.Array) -> tuple[NDArray[np.int32], Ints]:
    """A code for each row's value, and the rank of each code's value."""
    encoded = values.dictionary_encode(null_encoding="encode")
    return encoded.indices.to_numpy(), np.argsort(pc.sort_indices(encoded.dictionary).to_numpy())


def by_bucket(table: pa.Table, keys: Sequence[str], count: int) -> Iterator[tuple[int, bytes]]:
    """The table's rows for each of `count` buckets. A key has the same bucket in every process."""
    hashes = np.zeros(len(table), np.int64)
    for key in keys:
        encoded = table[key].combine_chunks().dictionary_encode(null_encoding="encode")
        own = [zlib.crc32(repr(each).encode()) for each in encoded.dictionary.to_pylist()]
        hashes = (hashes * 1_000_003 + np.array(own, np.int64)[encoded.indices.to_numpy()]) % 2**32
    rows, starts = grouped((hashes % count).astype(np.int32), np.arange(count), count)
    ordered = table.take(rows)
    for bucket, (start, stop) in enumerate(pairwise(starts.tolist())):
        if stop > start:
            yield bucket, packed(ordered[start:stop])


def packed(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def unpacked(data: bytes) -> pa.Table:
    return pa.ipc.open_stream(data).read_all()


def joined(schema: pa.Schema, tables: Sequence[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables) if tables else schema.empty_table()
