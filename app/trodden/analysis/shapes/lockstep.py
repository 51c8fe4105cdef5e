"""Measures that compare series of one length point by point."""

from typing import cast

import numpy as np

from trodden.analysis.series import Many
from trodden.analysis.shapes.bases import Sax, principal_axes
from trodden.analysis.shapes.collection import Collection
from trodden.analysis.shapes.metric import Metric
from trodden.domain.arrays import Bools, Floats
from trodden.domain.errors import InvalidInput
from trodden.kernels.dtw import Reach
from trodden.kernels.shapes import standardised, stretch_bounds, unit_changes

# Up to this many points, comparing all pairs of them at once beats a call to SciPy for each.
KENDALL_SHORT = 512


def _rows(series: Collection) -> Floats:
    return np.reshape(series.many, (len(series), -1))


def _cdist(rows: Many, columns: Many, name: str) -> Floats:
    from scipy.spatial.distance import cdist

    return cast(Floats, cdist(rows, columns, name))


def _unit_length(rows: Floats) -> Floats:
    scaled: Floats = rows / np.abs(rows).max(axis=1, keepdims=True)
    scaled /= np.linalg.norm(scaled, axis=1, keepdims=True)
    return scaled


def _centred_unit_length(rows: Floats) -> Floats:
    scaled = standardised(rows)
    scaled *= rows.shape[1] ** -0.5
    return scaled


def _ranks(series: Collection) -> Floats:
    from scipy.stats import rankdata

    return cast(Floats, rankdata(_rows(series), axis=1))


class Euclidean(Metric):
    def embed(self, series: Collection) -> Floats:
        return _rows(series)

    def between(self, rows: Many, columns: Many) -> Floats:
        return _cdist(rows, columns, "euclidean")

    def stretch_bounds(self, shape: Floats, series: Floats) -> Floats:
        return stretch_bounds(shape, series, Reach(0))


class Mahalanobis(Euclidean):
    """Under the covariance of all the series, leaving out directions in which they do not vary."""

    stretch_bounds = Metric.stretch_bounds

    def learn(self, *pool: Collection) -> None:
        super().learn(*pool)
        rows = np.vstack([_rows(series) for series in pool])
        self.budget.spend(rows.size * min(rows.shape) * 1e-9)
        self._mean, axes, spreads = principal_axes(rows)
        # Series that span all the directions that they can would all come out equally far apart.
        if len(rows) <= rows.shape[1] and len(axes) == len(rows) - 1:
            raise InvalidInput(
                f"mahalanobis needs more series than points to estimate a covariance, but has "
                f"{len(rows)} of {rows.shape[1]}. Prepare them with paa, pca or another basis."
            )
        self._whitening = axes.T / spreads

    def embed(self, series: Collection) -> Floats:
        return (_rows(series) - self._mean) @ self._whitening


class Cosine(Metric):
    undefined_for = "all zeros, as sent or once prepared"

    def undefined(self, series: Collection) -> Bools:
        return cast(Bools, ~_rows(series).any(axis=1))

    def embed(self, series: Collection) -> Floats:
        return _unit_length(_rows(series))

    def between(self, rows: Many, columns: Many) -> Floats:
        # It equals 1 minus the dot product, which would round small angles to nothing.
        return _cdist(rows, columns, "sqeuclidean") / 2


class Pearson(Cosine):
    undefined_for = "constant"

    def undefined(self, series: Collection) -> Bools:
        return cast(Bools, ~unit_changes(_rows(series)).any(axis=1))

    def embed(self, series: Collection) -> Floats:
        return _centred_unit_length(_rows(series))

    def stretch_bounds(self, shape: Floats, series: Floats) -> Floats:
        if shape.shape[1] > 1:
            return super().stretch_bounds(shape, series)
        return stretch_bounds(shape, series, Reach(0)) ** 2 / (2 * len(shape))


class Spearman(Pearson):
    stretch_bounds = Metric.stretch_bounds

    def embed(self, series: Collection) -> Floats:
        return _centred_unit_length(_ranks(series))


class Kendall(Pearson):
    """1 minus tau-b."""

    stretch_bounds = Metric.stretch_bounds

    def cells(self, points: float, other_points: float) -> float:
        return points**2 / 2 if points <= KENDALL_SHORT else 200_000 + 200 * points

    def embed(self, series: Collection) -> Floats:
        return _rows(series)

    def between(self, rows: Many, columns: Many) -> Floats:
        from scipy.stats import kendalltau

        if len(rows[0]) <= KENDALL_SHORT:
            return 1 - self._cosine_of_signs(np.asarray(rows), np.asarray(columns))
        return np.array([[1 - kendalltau(a, b).statistic for b in columns] for a in rows])

    @staticmethod
    def _cosine_of_signs(rows: Floats, columns: Floats) -> Floats:
        agreed = np.zeros((len(rows), len(columns)))
        untied_rows, untied_columns = np.zeros(len(rows)), np.zeros(len(columns))
        for lag in range(1, rows.shape[1]):
            left, right = (np.sign(each[:, lag:] - each[:, :-lag]) for each in (rows, columns))
            agreed += left @ right.T
            untied_rows += np.vecdot(left, left)
            untied_columns += np.vecdot(right, right)
        return np.asarray(agreed / np.sqrt(np.outer(untied_rows, untied_columns)))


class Mindist(Metric):
    """Lin and Keogh's lower bound on the Euclidean distance, from the series' SAX words."""

    def learn(self, *pool: Collection) -> None:
        super().learn(*pool)
        points = len(pool[0].many[0])
        self._sax = Sax(pieces=min(self.options.pieces, points), alphabet=self.options.alphabet)
        floors = np.append(-np.inf, self._sax.breakpoints)
        ceilings = np.append(self._sax.breakpoints, np.inf)
        gaps = np.maximum(floors[:, None] - ceilings, 0)
        self._costs = (gaps + gaps.T) ** 2 * points / self._sax.pieces

    def embed(self, series: Collection) -> Floats:
        return _rows(series.mapped(self._sax))

    def between(self, rows: Many, columns: Many) -> Floats:
        squares = np.zeros((len(rows), len(columns)))
        for left, right in zip(*(np.asarray(each, int).T for each in (rows, columns)), strict=True):
            squares += self._costs[left[:, None], right]
        return np.sqrt(squares)
