"""Street coverage. `analysis/coverage/spans.py` says what spans and sets are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from trodden.domain.arrays import Bools, Floats, Ints

State = Literal["done", "missing"]


@dataclass(frozen=True, eq=False)
class Links:
    """Spans of pavement, and the stretch of street that each counts for."""

    pavement: Ints  # a set
    # The two positions that are level with the span's ends. They fall where the street's way runs
    # against the pavement's.
    street: Ints

    @classmethod
    def of_rows(cls, rows: Ints) -> Self:
        return cls(*np.hsplit(rows, 2))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        none = np.empty((0, 4), np.int64)
        return cls.of_rows(np.concatenate([none, *(part.rows() for part in parts)]))

    def rows(self) -> Ints:
        """As they are stored, with four numbers to a link."""
        return np.column_stack([self.pavement, self.street])

    def __len__(self) -> int:
        return len(self.pavement)

    def __getitem__(self, chosen: Ints | Bools) -> Self:
        return type(self)(self.pavement[chosen], self.street[chosen])


@dataclass(frozen=True, eq=False)
class Credit:
    """What one activity earned."""

    activity_id: int
    time_s: int  # when it started or, if it has no dates, when it was uploaded
    is_public: bool
    spans: Ints  # rows of start, end and tile


@dataclass(frozen=True, eq=False)
class Tile:
    """One athlete's coverage of the edges that start in one tile of the map, for one profile."""

    number: int
    covered: Ints  # a set
    public: Ints  # the set that public activities covered
    firsts: Ints  # `covered` in pieces: start, end, and the time and id of the first activity there


class Stretch(NamedTuple):
    state: State
    name: str | None
    way_id: int
    length_m: float
    lon_lat: Floats


@dataclass(frozen=True, eq=False)
class MissingStreet:
    """A street's gaps, as seen from a place."""

    name: str | None
    # To `lon` and `lat`, its nearest missing point.
    distance_m: float
    missing_m: float
    lon: float
    lat: float
    lines: list[Floats]


@dataclass(frozen=True, eq=False)
class SuggestedPath:
    lon_lat: Floats
    length_m: float
    athlete_count: int
