"""A list of steps, as a caller writes it and as it is run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from typing import Annotated, Any, Self, TypeAlias

from pydantic import BeforeValidator, Field

from trodden.analysis.shapes import bases, smoothing, steps
from trodden.analysis.shapes.budget import Budget
from trodden.analysis.shapes.collection import Collection
from trodden.analysis.shapes.steps import PreparationStep
from trodden.domain.errors import InvalidInput


def or_its_name(field: str, schema: Any) -> BeforeValidator:
    """Lets a bare name stand for the model with that name in `field`, and its default options."""
    return BeforeValidator(
        lambda given: {field: given} if isinstance(given, str) else given,
        json_schema_input_type=schema,
    )


StepLike: TypeAlias = str | Mapping[str, Any] | PreparationStep

_Options: TypeAlias = Annotated[
    steps.FillGaps
    | smoothing.MovingAverage
    | smoothing.Exponential
    | smoothing.Holt
    | smoothing.Loess
    | smoothing.Spline
    | steps.Difference
    | steps.Centre
    | steps.Standardise
    | steps.Normalise
    | steps.Resample
    | steps.AddTime
    | bases.Fourier
    | bases.Wavelet
    | bases.Polynomial
    | bases.Pca
    | bases.Paa
    | bases.Sax,
    Field(discriminator="step"),
]
AnyStep: TypeAlias = Annotated[_Options, or_its_name("step", str | _Options)]
Steps: TypeAlias = Annotated[Sequence[AnyStep], Field(max_length=16)]

# Leaves nothing but the shape: no level, no size and no length.
SHAPE_ONLY = (steps.FillGaps(), steps.Resample(), steps.Standardise())


@dataclass(frozen=True)
class Preparation:
    """Steps that know what they need of a collection, and treat any other series the same way."""

    steps: Sequence[PreparationStep]
    budget: Budget

    @classmethod
    def fit(
        cls, given: Sequence[PreparationStep], series: Collection, budget: Budget
    ) -> tuple[Self, Collection]:
        """Also gives the prepared series."""
        fitted: list[PreparationStep] = []
        series.check_values(gaps=fills_gaps(given))
        for step in given:
            if isinstance(step, steps.Resample):
                step = step.for_lengths(series.lengths)
            elif isinstance(step, bases.Pca):
                block = series.block("pca").mT
                budget.spend(block.size * min(len(block), block[0].size) * 1e-9)
                step = step.learnt_from(block)
            fitted.append(step)
            series = _run(step, series, budget)
        return cls(fitted, budget), series

    def __call__(self, series: Collection) -> Collection:
        series.check_values(gaps=fills_gaps(self.steps))
        for step in self.steps:
            series = _run(step, series, self.budget)
        return series

    def for_whole(self, points: int) -> "Preparation":
        """Without the first steps, where they do nothing to so many points with no gaps."""

        def is_idle(step: PreparationStep) -> bool:
            resamples = isinstance(step, steps.Resample) and step.points == points
            return resamples or isinstance(step, steps.FillGaps)

        return Preparation(list(dropwhile(is_idle, self.steps)), self.budget)


def fills_gaps(given: Sequence[PreparationStep]) -> bool:
    return bool(given) and isinstance(given[0], steps.FillGaps)


def _run(step: PreparationStep, series: Collection, budget: Budget) -> Collection:
    lengths = series.lengths
    if lengths.min() < step.fewest_points:
        raise InvalidInput(
            f"{series.name(int(lengths.argmin()))} has {lengths.min()} points, and {step.step} "
            f"needs at least {step.fewest_points}."
        )
    values = series.dims * max(series.points, len(series) * step.points_after(1))
    budget.hold(values, f"After {step.step}, the series")
    budget.spend(values * step.cost_ns * 1e-9)
    return series.mapped(step)
