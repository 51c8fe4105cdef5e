"""The steps that prepare a series for comparison.

A step works on a block of shape (series, dimensions, points), and its fields are its options.
"""

from abc import abstractmethod
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from trodden.domain.arrays import Floats, Ints
from trodden.kernels.shapes import standardised, unit_changes

Points = Annotated[int, Field(ge=1, le=4096)]
Weight = Annotated[float, Field(gt=0, le=1)]


class PreparationStep(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    step: str
    # The rough time that it takes for each value.
    cost_ns: ClassVar[float] = 20

    @property
    def fewest_points(self) -> int:
        return 1

    def points_after(self, points: int) -> int:
        return points

    @abstractmethod
    def __call__(self, block: Floats) -> Floats: ...


class LevelStep(PreparationStep):
    """It works on the changes from the first point, so that a large offset costs no precision and
    a constant series stays exactly constant."""

    def __call__(self, block: Floats) -> Floats:
        return self.on_changes(block - block[..., :1]) + block[..., :1]

    @abstractmethod
    def on_changes(self, changes: Floats) -> Floats: ...


def interpolated(block: Floats, places: Floats) -> Floats:
    """The values at fractional indices."""
    before = places.astype(np.int64)
    after = np.minimum(before + 1, block.shape[-1] - 1)
    start = block[..., before]
    return start + (block[..., after] - start) * (places - before)


def bridged(values: Floats) -> Floats:
    """With a straight line across each gap, and level ends. With no values at all, as it is."""
    known = np.flatnonzero(~np.isnan(values))
    return np.interp(np.arange(len(values)), known, values[known]) if len(known) else values


def sums_up_to(block: Floats, places: Floats) -> Floats:
    """Of the values before each place, where point i spreads evenly from i to i + 1."""
    return interpolated(np.insert(block.cumsum(axis=-1), 0, 0, axis=-1), places)


class FillGaps(PreparationStep):
    """Bridges missing values with a straight line, and holds the ends level."""

    step: Literal["fill_gaps"] = "fill_gaps"
    cost_ns = 2

    def __call__(self, block: Floats) -> Floats:
        gappy = np.argwhere(np.isnan(block.sum(axis=-1)))
        filled = block.copy() if len(gappy) else block
        for index, dimension in gappy:
            filled[index, dimension] = bridged(block[index, dimension])
        return filled


class Difference(PreparationStep):
    """The change from each point to the next: slopes in place of levels."""

    step: Literal["difference"] = "difference"
    order: int = Field(1, ge=1, le=4)

    @property
    def fewest_points(self) -> int:
        return self.order + 1

    def __call__(self, block: Floats) -> Floats:
        return np.diff(block, self.order)


class Centre(PreparationStep):
    """Takes away the mean, and keeps the unit."""

    step: Literal["centre", "center"] = "centre"

    def __call__(self, block: Floats) -> Floats:
        changes = block - block[..., :1]
        changes -= changes.mean(axis=-1, keepdims=True)
        return changes


class Standardise(PreparationStep):
    """Mean 0 and standard deviation 1. A constant series becomes zeros."""

    step: Literal["standardise", "standardize"] = "standardise"
    cost_ns = 1

    def __call__(self, block: Floats) -> Floats:
        return standardised(block)


class Normalise(PreparationStep):
    """From 0 to 1. A constant series becomes zeros."""

    step: Literal["normalise", "normalize"] = "normalise"

    def __call__(self, block: Floats) -> Floats:
        changes = unit_changes(block)
        changes -= changes.min(axis=-1, keepdims=True)
        changes /= np.maximum(changes.max(axis=-1, keepdims=True), 1)  # at least 1 if it varies
        return changes


class Resample(PreparationStep):
    """Evenly spaced points, with both ends."""

    step: Literal["resample"] = "resample"
    points: Points | None = Field(
        None, description="By default the series' common length, or their longest up to 256."
    )
    cost_ns = 5
    # Enough to show any shape that a person would draw.
    most_by_default: ClassVar[int] = 256

    def for_lengths(self, lengths: Ints) -> "Resample":
        longest = int(lengths.max())
        common = longest if lengths.min() == longest else min(longest, self.most_by_default)
        return self.model_copy(update={"points": self.points or common})

    def points_after(self, points: int) -> int:
        return self.points or points

    def __call__(self, block: Floats) -> Floats:
        points = block.shape[-1]
        if self.points_after(points) == points:
            return block
        return interpolated(block, np.linspace(0, points - 1, self.points_after(points)))


class AddTime(PreparationStep):
    """Adds a dimension from 0 to `span`, so that a series is a curve in a plane."""

    step: Literal["add_time"] = "add_time"
    span: float = Field(1, gt=0, le=1e12)

    def __call__(self, block: Floats) -> Floats:
        time = np.linspace(0, self.span, block.shape[-1])
        return np.concatenate([np.broadcast_to(time, block[:, :1].shape), block], axis=1)
