"""What all measures share: their options, their checks, and matrices and searches in chunks."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from trodden.analysis.series import WIDEST_WINDOW, Many
from trodden.analysis.shapes.bases import Alphabet
from trodden.analysis.shapes.budget import Budget
from trodden.analysis.shapes.collection import LARGEST_VALUE, Collection
from trodden.analysis.shapes.steps import Points
from trodden.domain.arrays import Bools, Floats, Ints
from trodden.domain.errors import InvalidInput

MeasureName = Literal[
    "euclidean",
    "cosine",
    "mahalanobis",
    "pearson",
    "spearman",
    "kendall",
    "dtw",
    "frechet",
    "hausdorff",
    "lcss",
    "sax",
]
# Tuning gives it back in JSON, which is written with integers of 64 bits.
Radius = Annotated[int, Field(ge=0), AfterValidator(lambda points: min(points, WIDEST_WINDOW))]

# Distances that a search holds at once, while it picks the least.
MOST_AT_ONCE = 4_000_000
# The rough time that a pair takes, however short its series.
PAIR_NS = 30


class Measure(BaseModel):
    """A measure with its options. It ignores those that are for another."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    measure: MeasureName = "dtw"
    window: Radius | None = Field(
        None, description="The Sakoe-Chiba radius in points, for dtw, frechet and lcss."
    )
    epsilon: float = Field(1, ge=0, le=LARGEST_VALUE, description="For lcss: how near is equal.")
    pieces: Points = Field(16, description="For sax: symbols in a word, at most one a point.")
    alphabet: Alphabet = Field(8, description="For sax.")


@dataclass
class Metric(ABC):
    """A measure at work."""

    options: Measure
    budget: Budget

    needs_equal_lengths: ClassVar[bool] = True
    # What the series are that `undefined` picks out.
    undefined_for: ClassVar[str] = ""
    # The rough time for each number of a pair, or for each cell where the measure is elastic.
    cost_ns: ClassVar[float] = 1

    def learn(self, *pool: Collection) -> None:
        """Checks that the series can be compared with each other, and learns what it needs."""
        if self.needs_equal_lengths:
            for series in pool:
                series.block(self.options.measure, like=pool[0])

    def undefined(self, series: Collection) -> Bools:
        return np.zeros(len(series), bool)

    def embed(self, series: Collection) -> Many:
        """The form in which `between` takes the series."""
        return series.many

    @abstractmethod
    def between(self, rows: Many, columns: Many) -> Floats: ...

    def among(self, rows: Many) -> Floats:
        return self.between(rows, rows)

    def least(self, rows: Many, columns: Many, k: int, within: float) -> tuple[Ints, Floats]:
        """Each row's k nearest columns. Those beyond `within` may be given as infinitely far."""
        size = max(1, MOST_AT_ONCE // len(columns))
        indices, distances = [], []
        for first in range(0, len(rows), size):
            matrix = self.between(rows[first : first + size], columns)
            if k == 1:
                indices.append(matrix.argmin(axis=1, keepdims=True))
            else:
                indices.append(matrix.argsort(axis=1, kind="stable")[:, :k].copy())
            distances.append(np.take_along_axis(matrix, indices[-1], axis=1))
        return np.vstack(indices), np.vstack(distances)

    def stretch_bounds(self, shape: Floats, series: Floats) -> Floats:
        """For each stretch of the series, once standardised, a distance that it cannot be below."""
        return np.zeros(len(series) - len(shape) + 1)

    def cells(self, points: float, other_points: float) -> float:
        """What `cost_ns` is multiplied by for one pair."""
        return points

    def pair_seconds(self, rows: Collection, columns: Collection) -> float:
        cells = self.cells(rows.points / len(rows), columns.points / len(columns)) * rows.dims
        return (PAIR_NS + cells * self.cost_ns) * 1e-9

    def seconds(self, rows: Collection, columns: Collection) -> float:
        return len(rows) * len(columns) * self.pair_seconds(rows, columns)

    def matrix(self, rows: Collection, columns: Collection | None = None) -> Floats:
        self.budget.hold(len(rows) * len(columns or rows), "The matrix of distances")
        if columns is None:
            return self._square(rows)
        left, right = self._embedded(rows, columns)
        parts = self.budget.chunks(len(rows), self.seconds(rows, columns))
        return np.vstack([self.between(left[part], right) for part in parts])

    def _square(self, series: Collection) -> Floats:
        (many,) = self._embedded(series)
        matrix = np.empty((len(series), len(series)))
        for part in self.budget.chunks(len(series), self.seconds(series, series) / 2):
            matrix[part, part] = self.among(many[part])
            if part.start:
                matrix[part, : part.start] = self.between(many[part], many[: part.start])
                matrix[: part.start, part] = matrix[part, : part.start].T
        return matrix

    def nearest(
        self, queries: Collection, series: Collection, k: int, within: float = np.inf
    ) -> tuple[Ints, Floats]:
        """The indices and distances of each query's k nearest series, the earliest among equals."""
        k = min(k, len(series))
        self.budget.hold(len(queries) * k, "The list of neighbours")
        left, right = self._embedded(queries, series)
        parts = self.budget.chunks(len(queries), self.seconds(queries, series))
        found = [self.least(left[part], right, k, within) for part in parts]
        return np.vstack([part[0] for part in found]), np.vstack([part[1] for part in found])

    def check(self, *pool: Collection) -> None:
        for series in pool:
            if len(faulty := np.flatnonzero(self.undefined(series))):
                raise InvalidInput(
                    f"{series.name(faulty[0])} is {self.undefined_for}, so its "
                    f"{self.options.measure} distance is undefined."
                )
        if 0 < max(series.largest for series in pool) < 1 / LARGEST_VALUE:
            raise InvalidInput(
                f"All values are below {1 / LARGEST_VALUE:g}: scale or standardise them."
            )

    def _embedded(self, *pool: Collection) -> list[Many]:
        self.check(*pool)
        return [self.embed(series) for series in pool]
