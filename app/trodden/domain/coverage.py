"""Street coverage. `analysis/coverage/spans.py` says what spans and sets are."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from trodden.domain.arrays import Floats, Ints

State = Literal["done", "missing"]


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
