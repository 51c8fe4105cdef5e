"""How a line rises and falls."""

from dataclasses import dataclass
from typing import Literal

Category = Literal["HC", "1", "2", "3", "4"]


@dataclass(frozen=True)
class Climb:
    """All is None for a line without elevations. Grades are ratios, and negative downhill."""

    ascent_m: float | None
    descent_m: float | None
    grade: float | None
    max_grade: float | None
    category: Category | None


UNKNOWN = Climb(None, None, None, None, None)
