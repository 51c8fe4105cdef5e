"""Passes laid alongside a line by DTW, and the line that their votes agree on.

Lines are in metres, with at least two points, evenly spaced a few metres apart. Tables have one row
for each pass and one column for each point of the line. The C++ headers `faults.hpp` and
`forks.hpp` describe the plain functions.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from trodden._core import repair as core
from trodden._core.repair import faults, smooth, swings, two_groups
from trodden.domain.arrays import Floats

__all__ = [
    "Alignment",
    "Gaps",
    "Trace",
    "Votes",
    "faults",
    "smooth",
    "swings",
    "two_groups",
]

# Each candidate keeps a table of gaps, so their size sets the memory of a long repair.
Singles = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Trace:
    """A pass at even steps, with the real fixes that it was drawn through.

    A point's interpolation error says how far the true path may be from it for want of fixes.
    """

    points: Floats
    interpolation_m: Floats
    fix_positions: Floats  # for each fix, a fractional index into `points`
    fixes: Floats

    @classmethod
    def through(
        cls, fixes: Floats, step_m: float, cut_first: float = 0, cut_last: float = 0
    ) -> Self:
        """The cuts are the shares of the first and of the last step that are left out."""
        return cls(*core.even_pass(fixes, step_m, cut_first, cut_last), fixes)


@dataclass(frozen=True, eq=False)
class Votes:
    """Where each pass puts each point of a line."""

    line: Floats
    table: Floats

    @classmethod
    def on(cls, line: Floats, traces: Sequence[Trace]) -> Self:
        return cls(line, core.votes(line, [(each.points, each.interpolation_m) for each in traces]))

    @property
    def xy(self) -> Floats:
        return self.table[..., :2]

    @property
    def interpolation_m(self) -> Floats:
        return self.table[..., 2]

    @property
    def positions(self) -> Floats:
        """Fractional indices into each trace's points."""
        return self.table[..., 3]

    def geometric_medians(self, shares: Floats) -> Floats:
        return core.geometric_medians(self.table, shares, self.line)

    def student_means(self, shares: Floats, start: Floats, freedom: float) -> tuple[Floats, Floats]:
        """The centres under Student's t, searched for from `start`, and their precisions (1/m²)."""
        return core.student_means(self.table, shares, start, freedom)


@dataclass(frozen=True, eq=False)
class Gaps:
    """Distances both ways between a line and each pass, where the pass is near a real fix."""

    table: Singles

    @classmethod
    def between(cls, line: Floats, traces: Sequence[Trace]) -> Self:
        return cls(core.gaps(line, [(each.points, each.interpolation_m) for each in traces]))

    @property
    def offset_m(self) -> Singles:
        """From the point to the pass, positive to the left, and 0 where it does not count."""
        return self.table[..., 0]

    @property
    def count(self) -> Singles:
        """1 where the offset counts, and else 0."""
        return self.table[..., 1]

    @property
    def fix_distances_m(self) -> Singles:
        """The sum of the distances to the line from `fixes`."""
        return self.table[..., 2]

    @property
    def fixes(self) -> Singles:
        """How many of the pass's points at real fixes have this point as their nearest."""
        return self.table[..., 3]

    def mean_m(self) -> Floats:
        """For each pass, the worse of the two directions, or NaN where it has no fix."""
        with np.errstate(invalid="ignore"):
            there = np.abs(self.offset_m).sum(axis=1) / self.count.sum(axis=1)
            back = self.fix_distances_m.sum(axis=1) / self.fixes.sum(axis=1)
        worse: Floats = np.fmax(there, back).astype(float)
        return worse


@dataclass(frozen=True, eq=False)
class Alignment:
    """Two lines side by side."""

    path: NDArray[np.int32]  # steps of an index into the first line and one into the second
    apart_m: Floats  # for each step, the longer of the two ways to the other line
    offset_m: Floats  # from each point of the first line to the second, positive to the left

    @classmethod
    def of(cls, first: Floats, second: Floats) -> Self:
        return cls(*core.align(first, second))

    def onto_first(self, values: Floats) -> Floats:
        """Values at the second line's points, averaged at the first line's."""
        if values.ndim == 2:
            return np.column_stack([self.onto_first(column) for column in values.T])
        first, second = self.path.T
        return np.bincount(first, values[second]) / np.bincount(first)
