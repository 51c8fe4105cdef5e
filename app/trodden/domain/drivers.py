"""What is kept of a drive. Totals add up, so a profile costs the same for any number of trips."""

from dataclasses import dataclass, fields
from typing import Literal, Self

from trodden.domain.arrays import Floats

EventKind = Literal["hard_brake", "hard_acceleration"]


@dataclass(frozen=True, eq=False)
class _Additive:
    def __add__(self, other: Self) -> Self:
        return type(self)(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))


@dataclass(frozen=True, eq=False)
class Driving(_Additive):
    """The totals of one trip or many. Two of them add up with `+`.

    Attributes:
        seconds: The time in each bin of speed (rows) and acceleration (columns).
        sparse_s: Time between readings too far apart to show how hard the pedals were pressed.
    """

    seconds: Floats
    trips: int
    distance_m: float
    sparse_s: float
    hard_brakes: int
    hard_accelerations: int


@dataclass(frozen=True, eq=False)
class Engine(_Additive):
    seconds: Floats  # [speed][rpm]
    by_ratio: Floats  # the rows of `RatioRow` in `drivers/tally.hpp`


@dataclass(frozen=True)
class Event:
    """A hard brake or acceleration.

    Attributes:
        offset_s: Since the track's first fix.
        index: The event's first fix.
    """

    kind: EventKind
    offset_s: float
    index: int
    duration_s: float
    peak_mps2: float
    from_mps: float
    to_mps: float
    lon: float | None
    lat: float | None


@dataclass(frozen=True, eq=False)
class Trip:
    """One drive. `time_s` and `speed_mps` have at most one reading a second.

    Attributes:
        engine: What `gears` needs. None without rpm.
    """

    time_s: Floats
    speed_mps: Floats
    driving: Driving
    engine: Engine | None
    events: list[Event]
