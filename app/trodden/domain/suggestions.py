"""A suggestion: a line that is travelled often and has no segment yet."""

from dataclasses import dataclass
from typing import Literal

from trodden.domain.arrays import Floats

Kind = Literal["stretch", "climb"]
State = Literal["proposed", "dismissed"]


@dataclass(frozen=True, eq=False)
class Suggestion:
    kind: Kind
    # Rows of longitude, latitude and, where the passes have it, elevation.
    line: Floats
    length_m: float
    # From the start to the finish.
    rise_m: float | None
    # How many of each follow the whole line.
    activities: int
    athletes: int
    # The ids of some of those activities, spread over the athletes.
    source_ids: list[int]
