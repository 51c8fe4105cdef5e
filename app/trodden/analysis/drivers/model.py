"""A fleet's model: the denoiser that wins on held-out drivers, and the latent factors."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from trodden.analysis.drivers import denoise
from trodden.analysis.drivers.denoise import Denoiser, Method, hellinger
from trodden.analysis.drivers.examples import FILLED_FLEET, Examples, examples
from trodden.analysis.drivers.factors import agreement, factorise
from trodden.analysis.drivers.traits import moving_s
from trodden.domain.arrays import Floats
from trodden.domain.drivers import Trip
from trodden.domain.errors import InvalidInput

# Each third of the drivers is held out in turn, until this many have been tested.
FOLDS = 3
ENOUGH_TESTED = 100
# The autoencoder must lead by this many standard errors, so that luck does not choose it.
WINNING_LEAD = 2.0

# More factors than this are hard to tell apart, and each needs a few histograms behind it.
MOST_FACTORS = 5
HISTOGRAMS_PER_FACTOR = 2
# A further factor must explain this share of all that differs between histograms. One that
# explains less only splits a style in two.
LEAST_GAIN = 0.05
# Factors that another seed does not find again this closely are not in the data.
STABLE_COSINE = 0.98
# A small fleet's factors are found in its trips, which differ more than its drivers do.
FEW_DRIVERS = 50


@dataclass(frozen=True)
class Scores:
    """Mean Hellinger distances from an estimate to the rest of a held-out driver's driving."""

    raw: float
    fleet_mean: float
    shrinkage: float
    autoencoder: float
    held_out_drivers: int


@dataclass(frozen=True, eq=False)
class Factors:
    histograms: Floats
    # The lowest cosine with the factors from another seed.
    agreement: float


@dataclass(frozen=True, eq=False)
class Model:
    """What `train` learns from a fleet, and `profile` takes.

    Attributes:
        factors: The histograms whose mixtures make up the fleet's.
        vehicle_factors: The same by speed and rpm, where vehicles were given.
        scores: How well each denoiser predicts held-out drivers.
        drivers: How many it has learned from.
    """

    denoiser: Denoiser
    factors: Factors
    vehicle_factors: Factors | None
    scores: Scores
    drivers: int


@dataclass(frozen=True, eq=False)
class _Driver:
    recorded: Examples
    training: Examples
    histograms: Floats  # in all, they sum to 1


def train(
    drivers: Iterable[Sequence[Trip]], count: int, vehicles: Iterable[Floats] = (), seed: int = 0
) -> Model:
    """`drivers` yields about `count` lists of trips, and only one is held at a time. `vehicles`
    are speed × rpm histograms, and are read after the last driver."""
    rng = np.random.default_rng(seed)
    fleet = [found for trips in drivers if (found := _studied(rng, trips, count))]
    if len(fleet) < FOLDS:
        raise InvalidInput(
            f"A model needs {FOLDS} drivers with about ten minutes of driving each, and there are"
            f" {len(fleet)}.",
            "too_little_driving",
        )
    engines = [denoise.shares(seconds) for seconds in vehicles if moving_s(seconds) > 0]
    # The matrices are small. More threads gain little, and on a busy host hold each other up.
    with threadpool_limits(1, "blas"):
        scores, winner = _compare([fleet[i] for i in rng.permutation(len(fleet))], seed)
        return Model(
            denoise.fit(winner, [driver.training for driver in fleet], seed),
            _stable_factors(np.concatenate([driver.histograms for driver in fleet]), seed),
            _stable_factors(np.array(engines), seed) if len(engines) >= FOLDS else None,
            scores,
            len(fleet),
        )


def _studied(rng: np.random.Generator, trips: Sequence[Trip], fleet_size: int) -> _Driver | None:
    driven = [trip for trip in trips if moving_s(trip.driving.seconds) > 0]
    if not driven or (recorded := examples(rng, driven)) is None:
        return None
    copies = FILLED_FLEET // fleet_size
    varied = examples(rng, driven, copies) if copies > 1 else None
    seconds = np.array([trip.driving.seconds for trip in driven])
    if fleet_size > FEW_DRIVERS:
        seconds = seconds.sum(axis=0, keepdims=True)
    return _Driver(recorded, varied or recorded, seconds / seconds.sum())


def _compare(fleet: Sequence[_Driver], seed: int) -> tuple[Scores, Method]:
    distances: list[list[float]] = []
    for fold in range(FOLDS):
        training = [driver.training for i, driver in enumerate(fleet) if i % FOLDS != fold]
        shrinkage = denoise.fit("shrinkage", training, seed)
        autoencoder = denoise.fit("autoencoder", training, seed)
        fleet_mean = shrinkage.fleet.reshape(training[0].samples.shape[1:]) ** 2
        for driver in fleet[fold::FOLDS]:
            raw, rests = driver.recorded.samples, driver.recorded.rests
            estimates = raw, fleet_mean, shrinkage(raw), autoencoder(raw)
            distances.append([hellinger(estimate, rests).mean() for estimate in estimates])
        if len(distances) >= ENOUGH_TESTED:
            break
    table = np.array(distances)
    lead = table[:, 2] - table[:, 3]
    wins = lead.mean() > WINNING_LEAD * lead.std(ddof=1) / np.sqrt(len(lead))
    raw_mean, fleet_distance, shrunk, encoded = table.mean(axis=0).tolist()
    scores = Scores(raw_mean, fleet_distance, shrunk, encoded, len(table))
    return scores, "autoencoder" if wins else "shrinkage"


def _stable_factors(histograms: Floats, seed: int) -> Factors:
    """As many factors as each explain enough, and as two seeds agree on."""
    most = int(np.clip(len(histograms) // HISTOGRAMS_PER_FACTOR, 2, MOST_FACTORS))
    fits = [factorise(histograms, 1, seed)]
    while len(fits) < most:
        more = factorise(histograms, len(fits) + 1, seed)
        if fits[-1].divergence - more.divergence <= LEAST_GAIN * fits[0].divergence:
            break
        fits.append(more)
    for found, _ in reversed(fits):
        cosine = agreement(found, factorise(histograms, len(found), seed + 1).factors)
        if cosine >= STABLE_COSINE:
            break
    return Factors(found, cosine)
