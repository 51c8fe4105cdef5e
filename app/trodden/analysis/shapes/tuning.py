"""Which preparation and measure agree most with an expert's choices of best match."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, TypeAlias

import numpy as np

from trodden.analysis.shapes import bases, smoothing, steps
from trodden.analysis.shapes.archetypes import Shape, together
from trodden.analysis.shapes.budget import Budget
from trodden.analysis.shapes.collection import Collection
from trodden.analysis.shapes.method import METRICS, Method
from trodden.analysis.shapes.metric import Measure, MeasureName
from trodden.analysis.shapes.preparation import or_its_name
from trodden.analysis.shapes.steps import PreparationStep
from trodden.domain.arrays import Floats
from trodden.domain.errors import InvalidInput

AnyMeasure: TypeAlias = Annotated[Measure, or_its_name("measure", MeasureName | Measure)]

_EVEN = (steps.FillGaps(), steps.Resample(points=64))
# The plainest come first, and win a tie.
PREPARATIONS: Sequence[Sequence[PreparationStep]] = [
    (*_EVEN, steps.Standardise()),
    (*_EVEN, steps.Normalise()),
    (*_EVEN, steps.Centre()),
    _EVEN,
    (*_EVEN, smoothing.Loess(window=15), steps.Standardise()),
    (*_EVEN, smoothing.Loess(window=15), steps.Difference(), steps.Standardise()),
    (*_EVEN, steps.Standardise(), bases.Fourier()),
    (*_EVEN, steps.Standardise(), bases.Polynomial()),
    (*_EVEN, steps.Standardise(), bases.Paa(pieces=8)),
]
MEASURES = [*(Measure(measure=name) for name in METRICS), Measure(measure="dtw", window=6)]


@dataclass(frozen=True)
class Choice:
    """The index of the series that fits a shape best: of those `among`, or else of all."""

    shape: Shape
    best: int
    among: Sequence[int] | None = None


@dataclass(frozen=True)
class Score:
    """How well one preparation and measure agree with an expert.

    Attributes:
        agreement: The share of choices that come first. A tie of n counts as 1/n, as if settled by
            lot.
        reciprocal_rank: The mean of 1 / the chosen series' rank, which also credits a near miss.
        error: Why the method cannot compare the series, if so. Both scores are then 0.
    """

    prepare: Sequence[PreparationStep]
    measure: Measure
    agreement: float
    reciprocal_rank: float
    error: str | None = None


def tune(
    series: Collection,
    choices: Sequence[Choice],
    preparations: Sequence[Sequence[PreparationStep]],
    measures: Sequence[Measure],
    budget: Budget,
) -> list[Score]:
    """Scores each preparation with each measure, the best first. Empty lists mean the usual."""
    if not choices:
        raise InvalidInput("Give at least one choice.")
    for number, choice in enumerate(choices):
        for index in (choice.best, *(choice.among or ())):
            if not 0 <= index < len(series):
                raise InvalidInput(f"choices[{number}] names series {index}, which is not there.")
    shapes = together([choice.shape for choice in choices], series, budget)
    scores = [
        _score(Method(prepare, measure, budget), series, shapes, choices)
        for prepare in preparations or PREPARATIONS
        for measure in measures or MEASURES
    ]
    if all(score.error for score in scores):
        raise InvalidInput(scores[0].error or "")
    return sorted(scores, key=lambda score: (-score.agreement, -score.reciprocal_rank))


def _score(
    method: Method, series: Collection, shapes: Collection, choices: Sequence[Choice]
) -> Score:
    try:
        series, shapes = method.prepared(series, shapes)
        matrix = method.metric_for(series, shapes).matrix(shapes, series)
    except InvalidInput as error:
        return Score(method.steps, method.measure, 0, 0, error.detail)
    agreement, reciprocal_rank = np.mean(list(map(_credit, matrix, choices)), axis=0).tolist()
    return Score(method.steps, method.measure, agreement, reciprocal_rank)


def _credit(distances: Floats, choice: Choice) -> tuple[float, float]:
    """The agreement and the reciprocal rank, as means over the ranks that the choice ties for."""
    rivals = distances if choice.among is None else distances[list({choice.best, *choice.among})]
    chosen = distances[choice.best]
    ranks = (rivals < chosen).sum() + 1 + np.arange((rivals == chosen).sum())
    return float((ranks == 1).mean()), float((1 / ranks).mean())
