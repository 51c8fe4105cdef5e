"""Estimates of a driver's full histogram from a ragged one.

Both methods shrink the smoothed histogram toward a prior: the fleet's mean, or what an autoencoder
makes of it. They work on the square roots of shares, where distance is Hellinger's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from trodden.analysis import perceptron
from trodden.analysis.drivers.examples import Examples
from trodden.domain.arrays import Floats

Method = Literal["shrinkage", "autoencoder"]

# Standard deviations of the smoothing in bins, along speed and along acceleration.
BLUR_BINS = (0.6, 0.5)
# The smoothing is half gone with this much driving, which fills the bins by itself.
BLUR_FADES_S = 3600.0

# A driver's own histogram has the weight t^p / (t^p + h^p) after t seconds. The power is below 1
# because minutes on the same roads repeat each other.
WEIGHT_POWER = 0.7
HALF_WEIGHT_CHOICES_S = np.geomspace(60, 12_000, 48)
# A few drivers cannot fix h, so the fit is pooled with a usual value that counts as this many.
# It gives five minutes a fifth of the weight.
USUAL_HALF_WEIGHT_S = 2200.0
USUAL_DRIVERS = 20

HIDDEN_UNITS = (64, 32)
EPOCHS = 30
# Roots of shares are small numbers; Adam's defaults suit values near 1.
ROOT_SCALE = 8.0
WEIGHT_DECAY = 0.05


@cache
def _blur_matrix(bins: int, width: float) -> Floats:
    spread = np.exp(-0.5 * (np.subtract.outer(np.arange(bins), np.arange(bins)) / width) ** 2)
    spread[spread < 1e-3] = 0
    normalised: Floats = spread / spread.sum(axis=0)
    return normalised


def shares(seconds: Floats) -> Floats:
    """Of one histogram, or of each in a stack."""
    normalised: Floats = seconds / seconds.sum(axis=(-2, -1), keepdims=True)
    return normalised


def smoothed(seconds: Floats) -> Floats:
    """The best estimate that needs no fleet, as shares."""
    by_speed, by_acceleration = map(_blur_matrix, seconds.shape[-2:], BLUR_BINS)
    blurred = by_speed @ seconds @ by_acceleration.T
    return shares(blurred + seconds * seconds.sum(axis=(-2, -1), keepdims=True) / BLUR_FADES_S)


def hellinger(first: Floats, second: Floats) -> Floats:
    gap = np.sqrt(shares(first)) - np.sqrt(shares(second))
    distance: Floats = np.sqrt((gap**2).sum(axis=(-2, -1)) / 2)
    return distance


def _roots(histogram_shares: Floats) -> Floats:
    return np.sqrt(histogram_shares).reshape(*histogram_shares.shape[:-2], -1)


def _own_weight(total_s: Floats, half_weight_s: float) -> Floats:
    return 1 / (1 + (half_weight_s / total_s[..., None]) ** WEIGHT_POWER)


def _inputs(own: Floats, total_s: Floats, fleet: Floats) -> Floats:
    """The network is told how far to trust the sample, on a scale that no duration overruns."""
    trust = _own_weight(total_s, BLUR_FADES_S / 4)
    return np.concatenate([ROOT_SCALE * (own - fleet), 4 * trust - 2], axis=-1)


def _prior(own: Floats, total_s: Floats, fleet: Floats, layers: list[Floats]) -> Floats:
    if not layers:
        return fleet
    departure = perceptron.predict(layers, _inputs(own, total_s, fleet))
    return np.maximum(fleet + departure / ROOT_SCALE, 0)


@dataclass(frozen=True, eq=False)
class Denoiser:
    fleet: Floats  # the mean root of each cell's share
    half_weight_s: float
    layers: list[Floats]  # the autoencoder's, if any

    @property
    def method(self) -> Method:
        return "autoencoder" if self.layers else "shrinkage"

    def __call__(self, seconds: Floats) -> Floats:
        """Shares, from one histogram in seconds or a stack of them."""
        own, total_s = _roots(smoothed(seconds)), np.asarray(seconds.sum(axis=(-2, -1)))
        weight = _own_weight(total_s, self.half_weight_s)
        roots = weight * own + (1 - weight) * _prior(own, total_s, self.fleet, self.layers)
        return shares((roots**2).reshape(seconds.shape))


def fit(method: Method, drivers: Sequence[Examples], seed: int) -> Denoiser:
    """From the examples of at least two drivers."""
    samples = np.concatenate([driver.samples for driver in drivers])
    rests = [_roots(shares(driver.rests)) for driver in drivers]
    means = np.array([rest.mean(axis=0) for rest in rests])
    own, total_s = _roots(smoothed(samples)), samples.sum(axis=(1, 2))
    wanted, fleet = np.concatenate(rests), means.mean(axis=0)
    if method == "autoencoder":
        layers = _network(_inputs(own, total_s, fleet), ROOT_SCALE * (wanted - fleet), seed)
        prior = _prior(own, total_s, fleet, layers)
    else:
        # A mean that includes the driver would earn more trust than a newcomer should give it.
        others = (means.sum(axis=0) - means) / (len(means) - 1)
        layers, prior = [], np.repeat(others, [len(rest) for rest in rests], axis=0)
    fitted_s = _best_half_weight_s(own, prior, wanted, total_s)
    trust = len(drivers) / (len(drivers) + USUAL_DRIVERS)
    return Denoiser(fleet, fitted_s**trust * USUAL_HALF_WEIGHT_S ** (1 - trust), layers)


def _best_half_weight_s(own: Floats, prior: Floats, wanted: Floats, total_s: Floats) -> float:
    # The squared error is a parabola in each example's weight.
    bend = ((own - prior) ** 2).sum(axis=1, keepdims=True)
    pull = ((own - prior) * (wanted - prior)).sum(axis=1, keepdims=True)

    def error(half_weight_s: float) -> float:
        weight = _own_weight(total_s, half_weight_s)
        return float((weight**2 * bend - 2 * weight * pull).sum())

    return float(min(HALF_WEIGHT_CHOICES_S, key=error))


def _network(inputs: Floats, outputs: Floats, seed: int) -> list[Floats]:
    return perceptron.fit(
        inputs.astype(np.float32),
        outputs.astype(np.float32),
        hidden_layer_sizes=HIDDEN_UNITS,
        alpha=WEIGHT_DECAY,
        max_iter=EPOCHS,
        batch_size=128,
        random_state=seed,
    )
