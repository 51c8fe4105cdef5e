"""Steps that sum a series up in a few numbers, as many whatever its length."""

from abc import abstractmethod
from statistics import NormalDist
from typing import Annotated, Literal

import numpy as np
from numpy.polynomial import legendre
from pydantic import Field, PrivateAttr

from trodden.analysis.shapes.steps import (
    LevelStep,
    Points,
    PreparationStep,
    Standardise,
    sums_up_to,
)
from trodden.domain.arrays import Floats
from trodden.domain.errors import InvalidInput

Alphabet = Annotated[int, Field(ge=2, le=256)]


class Paa(LevelStep):
    """Piecewise aggregate approximation: the means of equal pieces, which may share a point."""

    step: Literal["paa"] = "paa"
    pieces: Points = 16

    def points_after(self, points: int) -> int:
        return self.pieces

    def on_changes(self, changes: Floats) -> Floats:
        points = changes.shape[-1]
        at_edges = sums_up_to(changes, np.linspace(0, points, self.pieces + 1))
        return np.asarray(np.diff(at_edges) * (self.pieces / points))


class Sax(PreparationStep):
    """Symbolic aggregate approximation: standardise, PAA, then a symbol from 0 for each mean."""

    step: Literal["sax"] = "sax"
    pieces: Points = 16
    alphabet: Alphabet = 8

    @property
    def breakpoints(self) -> Floats:
        """They make all symbols equally likely for normal values."""
        return np.array([NormalDist().inv_cdf(k / self.alphabet) for k in range(1, self.alphabet)])

    def points_after(self, points: int) -> int:
        return self.pieces

    def __call__(self, block: Floats) -> Floats:
        means = Paa(pieces=self.pieces)(Standardise()(block))
        return np.searchsorted(self.breakpoints, means, side="right").astype(np.float64)


class Basis(PreparationStep):
    """Its first coefficient is the series' level, and the others do not depend on that."""

    def __call__(self, block: Floats) -> Floats:
        coefficients = self.coefficients(block - block[..., :1])
        coefficients[..., 0] += block[..., 0]
        return coefficients

    @abstractmethod
    def coefficients(self, changes: Floats) -> Floats: ...


class Fourier(Basis):
    """The mean, then the real and imaginary parts of the lowest frequencies."""

    step: Literal["fourier"] = "fourier"
    frequencies: int = Field(4, ge=1, le=2048)

    @property
    def fewest_points(self) -> int:
        return 2 * self.frequencies

    def coefficients(self, changes: Floats) -> Floats:
        waves = np.fft.rfft(changes, norm="forward")[..., : self.frequencies + 1]
        waves[..., 1:] *= np.sqrt(2)  # each also stands for its negative frequency
        return np.delete(np.ascontiguousarray(waves).view(np.float64), 1, axis=-1)


class Wavelet(Basis):
    """The mean, then the coarsest levels of Haar details: 2 ** levels numbers in all."""

    step: Literal["wavelet"] = "wavelet"
    levels: int = Field(4, ge=1, le=12)

    def points_after(self, points: int) -> int:
        return 1 << self.levels

    def coefficients(self, changes: Floats) -> Floats:
        means = Paa(pieces=1 << self.levels).on_changes(changes)
        details = []
        while (count := means.shape[-1] // 2) > 0:
            left, right = means[..., ::2], means[..., 1::2]
            details.append((left - right) / (2 * np.sqrt(count)))
            means = (left + right) / 2
        return np.concatenate([means, *reversed(details)], axis=-1)


class Polynomial(Basis):
    """The least-squares Legendre coefficients, scaled to be orthonormal: level, slope, bend..."""

    step: Literal["polynomial"] = "polynomial"
    degree: int = Field(3, ge=1, le=12)
    cost_ns = 200

    @property
    def fewest_points(self) -> int:
        return self.degree + 1

    def coefficients(self, changes: Floats) -> Floats:
        terms = legendre.legvander(np.linspace(-1, 1, changes.shape[-1]), self.degree)
        return changes @ np.linalg.pinv(terms * np.sqrt(2 * np.arange(self.degree + 1) + 1)).T


def principal_axes(rows: Floats) -> tuple[Floats, Floats, Floats]:
    """The rows' mean, the axes along which they vary, and the standard deviation along each."""
    changes = rows - rows[0]
    middle = changes.mean(axis=0)
    _, spreads, axes = np.linalg.svd(changes - middle, full_matrices=False)
    real = spreads > spreads[0] * max(rows.shape) * np.finfo(np.float64).eps
    return rows[0] + middle, axes[real], spreads[real] / np.sqrt(max(len(rows) - 1, 1))


class Pca(PreparationStep):
    """The scores on the series' first principal components. They must be of one length."""

    step: Literal["pca"] = "pca"
    components: Points = 4
    _mean: Floats = PrivateAttr()
    _axes: Floats = PrivateAttr()

    def learnt_from(self, block: Floats) -> "Pca":
        learnt = self.model_copy()
        learnt._mean, axes, _ = principal_axes(block.reshape(len(block), -1))
        if not len(axes):
            raise InvalidInput("pca needs series that differ from each other.")
        axes = axes[: self.components]
        # An axis could as well point the other way, so its largest entry is made positive.
        learnt._axes = axes.T * np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])
        return learnt

    def __call__(self, block: Floats) -> Floats:
        rows = block.reshape(len(block), 1, -1)
        if rows.shape[-1] != len(self._mean):
            raise InvalidInput("pca needs series of one length: put resample before it.")
        return (rows - self._mean) @ self._axes
