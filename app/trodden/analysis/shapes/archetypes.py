"""Named shapes, and the one that each series is nearest to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from trodden.analysis.shapes.budget import Budget
from trodden.analysis.shapes.collection import Collection
from trodden.analysis.shapes.method import Method
from trodden.analysis.shapes.steps import FillGaps, Resample
from trodden.domain.arrays import Floats
from trodden.domain.errors import InvalidInput

_TIME = np.linspace(0, 1, 65)

STANDARD: Mapping[str, Floats] = {
    "flat": 0 * _TIME,
    "rise": _TIME,
    "fall": 1 - _TIME,
    "u": (2 * _TIME - 1) ** 2,
    "peak": 1 - (2 * _TIME - 1) ** 2,
    "flat_then_rise": np.maximum(2 * _TIME - 1, 0),
    "rise_then_flat": np.minimum(2 * _TIME, 1),
    "flat_then_fall": np.minimum(2 - 2 * _TIME, 1),
    "fall_then_flat": np.maximum(1 - 2 * _TIME, 0),
    "step_up": np.clip(8 * _TIME - 3.5, 0, 1),
    "step_down": np.clip(4.5 - 8 * _TIME, 0, 1),
    "rolling": np.sin(3 * np.pi * _TIME) ** 2,
}


@dataclass(frozen=True)
class Shape:
    """What is sought: an archetype, which has no length of its own, or a series of numbers."""

    drawn: Collection
    is_archetype: bool

    @classmethod
    def of(cls, shape: str | ArrayLike, known: Mapping[str, ArrayLike]) -> Self:
        if not isinstance(shape, str):
            return cls(Collection.one(shape, "shape"), is_archetype=False)
        if shape not in known:
            raise InvalidInput(
                f"There is no archetype {shape!r}. The standard ones are {', '.join(STANDARD)}.",
                "unknown_archetype",
            )
        return cls(Collection.one(known[shape], f"archetype {shape!r}"), is_archetype=True)

    @property
    def is_level(self) -> bool:
        values = self.drawn.many[0]
        return bool((np.fmax.reduce(values) == np.fmin.reduce(values)).all())

    def with_points(self, points: int) -> Collection:
        self.drawn.check_values(gaps=True)
        return self.drawn.mapped(FillGaps()).mapped(Resample.model_construct(points=points))

    def beside(self, series: Collection) -> Collection:
        """As it is compared with whole series: an archetype takes their usual length."""
        if not self.is_archetype:
            return self.drawn
        return self.with_points(Resample().for_lengths(series.lengths).points_after(1))


def together(shapes: Sequence[Shape], series: Collection, budget: Budget) -> Collection:
    budget.hold(len(shapes) * int(series.lengths.max()), "The shapes")
    drawn = [shape.beside(series).many[0] for shape in shapes]
    return Collection.named(drawn, lambda index: shapes[index].drawn.name(0))


@dataclass(frozen=True)
class Features:
    """`distances` has a row for each series and a column for each of `archetypes`."""

    archetypes: list[str]
    distances: Floats

    @property
    def nearest(self) -> list[str]:
        return [self.archetypes[column] for column in self.distances.argmin(axis=1)]


def features(method: Method, series: Collection, archetypes: Mapping[str, Shape]) -> Features:
    """It leaves out archetypes that the measure is undefined for, such as `flat` for pearson."""
    if not (names := list(archetypes)):
        raise InvalidInput("Give at least one archetype.")
    shapes = together(list(archetypes.values()), series, method.budget)
    series, shapes = method.prepared(series, shapes)
    metric = method.metric_for(series, shapes)
    usable = np.flatnonzero(~metric.undefined(shapes))
    distances = metric.matrix(series, shapes.take(usable) if len(usable) else shapes)
    return Features([names[index] for index in usable], distances)
