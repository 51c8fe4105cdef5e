"""Steps that smooth a series and keep its length."""

from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from trodden.analysis.shapes.steps import LevelStep, Weight, sums_up_to
from trodden.domain.arrays import Floats


def _odd(window: int) -> int:
    if window % 2 == 0:
        raise ValueError("it must be odd, so that it has a middle")
    return window


Window = Annotated[int, Field(ge=1, le=1001)]


class MovingAverage(LevelStep):
    """The mean within a centred window, which is cut short at the ends. An even window takes half
    of the point at each of its edges."""

    step: Literal["moving_average"] = "moving_average"
    window: Window = 5

    def on_changes(self, changes: Floats) -> Floats:
        points = changes.shape[-1]
        edges = np.arange(points) + 0.5 + np.array([[-0.5], [0.5]]) * self.window
        edges = edges.clip(0, points)
        sums = sums_up_to(changes, edges)
        return np.asarray((sums[..., 1, :] - sums[..., 0, :]) / (edges[1] - edges[0]))


class Exponential(LevelStep):
    """Each point weighs `alpha` against all before it."""

    step: Literal["exponential"] = "exponential"
    alpha: Weight = 0.3

    def on_changes(self, changes: Floats) -> Floats:
        from scipy.signal import lfilter

        return np.asarray(lfilter([self.alpha], [1, self.alpha - 1], changes))


class Holt(LevelStep):
    """Exponential smoothing that also follows a trend, starting from that of the first step."""

    step: Literal["holt"] = "holt"
    alpha: Weight = 0.3
    beta: Weight = 0.1

    @property
    def fewest_points(self) -> int:
        return 2

    def on_changes(self, changes: Floats) -> Floats:
        from scipy.signal import lfilter

        # Holt's two recurrences as one linear filter, which starts at rest about the first trend.
        alpha, both = self.alpha, self.alpha * self.beta
        line = changes[..., 1:2] * np.arange(changes.shape[-1])
        level = lfilter([alpha, both - alpha], [1, alpha + both - 2, 1 - alpha], changes - line)
        return np.asarray(level + line)


class Loess(LevelStep):
    """At each point, a line fitted to the nearest `window` points with tricube weights."""

    step: Literal["loess"] = "loess"
    window: Annotated[Window, Field(ge=5), AfterValidator(_odd)] = 9
    cost_ns = 200

    @property
    def fewest_points(self) -> int:
        return self.window

    def on_changes(self, changes: Floats) -> Floats:
        from scipy.ndimage import correlate1d

        weights, half = self._weights(), self.window // 2
        smooth: Floats = correlate1d(changes, weights[half])
        smooth[..., :half] = changes[..., : self.window] @ weights[:half].T
        smooth[..., -half:] = changes[..., -self.window :] @ weights[-half:].T
        return smooth

    def _weights(self) -> Floats:
        """Row i gives the fit at point i of one window."""
        gaps = np.arange(self.window) - np.arange(self.window)[:, None]
        near = (1 - (np.abs(gaps) / np.abs(gaps).max(axis=1, keepdims=True)) ** 3) ** 3
        s0, s1, s2 = ((near * gaps**power).sum(axis=1, keepdims=True) for power in range(3))
        return np.asarray(near * (s2 - s1 * gaps) / (s0 * s2 - s1**2))


class Spline(LevelStep):
    """The least-squares cubic spline with so many equal pieces."""

    step: Literal["spline"] = "spline"
    pieces: int = Field(6, ge=1, le=500)
    cost_ns = 100

    @property
    def fewest_points(self) -> int:
        return 2 * self.pieces + 2

    def on_changes(self, changes: Floats) -> Floats:
        from scipy.interpolate import make_lsq_spline

        places = np.linspace(0, 1, changes.shape[-1])
        knots = np.pad(np.linspace(0, 1, self.pieces + 1), 3, mode="edge")
        return np.asarray(make_lsq_spline(places, changes, knots, axis=-1)(places))
