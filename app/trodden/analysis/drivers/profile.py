"""A profile of any amount of driving, from its totals and perhaps a fleet's model."""

from dataclasses import dataclass

import numpy as np

from trodden.analysis.drivers.denoise import shares, smoothed
from trodden.analysis.drivers.factors import weights
from trodden.analysis.drivers.fuel import fuel_l, saving_l
from trodden.analysis.drivers.model import Model
from trodden.analysis.drivers.traits import (
    HIGHWAY,
    LEAST_TRAIT_S,
    SPEEDS_MPS,
    Persona,
    Traits,
    moving_s,
    persona,
    traits,
)
from trodden.domain.arrays import Floats
from trodden.domain.drivers import Driving
from trodden.domain.errors import InvalidInput

LEAST_MOVING_S = 60.0
# A factor has a trait if this share of its time is at the trait's speeds.
FACTOR_TRAIT_SHARE = 0.1
# The harshest test cycle has 1% of its moving time in the outermost acceleration bins, and only a
# road with no limit has most of it in the top speed bin. Gentle driving in mph does one or both.
DOUBTFUL_HARD_SHARE = 0.05
DOUBTFUL_FAST_SHARE = 0.5


@dataclass(frozen=True)
class Habits:
    """What needs no model. All but `local_conditions` are None if the readings are sparse."""

    traits: Traits
    fuel_saving_percent: float | None
    fuel_saving_l: float | None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Profile:
    """How somebody drives.

    Attributes:
        raw: The shares of time in each bin of speed and acceleration.
        denoised: The model's estimate of the same in the long run. Without one, `raw` smoothed.
        factors: The share of the time that each of the model's factors accounts for.
        persona: A `name` for these traits, with `advice`. None without a model.
    """

    driving: Driving
    raw: Floats
    denoised: Floats
    habits: Habits
    factors: Floats | None = None
    dominant_factor: int | None = None
    persona: Persona | None = None


def is_enough(driving: Driving) -> bool:
    return moving_s(driving.seconds) >= LEAST_MOVING_S


def profile(driving: Driving, model: Model | None = None) -> Profile:
    """Raises InvalidInput if there is too little driving."""
    seconds = driving.seconds
    if not is_enough(driving):
        raise InvalidInput(
            f"A profile needs {LEAST_MOVING_S:.0f} s of driving with readings at most 30 s apart,"
            f" and there are {moving_s(seconds):.0f} s.",
            "too_little_driving",
        )
    if model is None:
        return Profile(driving, shares(seconds), smoothed(seconds), habits(driving))
    mix, named = weights(driving.seconds, model.factors.histograms), persona_of(driving)
    denoised, dominant = model.denoiser(seconds), int(mix.argmax())
    return Profile(driving, shares(seconds), denoised, habits(driving), mix, dominant, named)


def persona_of(driving: Driving) -> Persona:
    """By the driver's own traits. A factor is shared with other drivers, and may belie them."""
    return persona(habits(driving).traits, float(shares(driving.seconds)[HIGHWAY].sum()))


def habits(driving: Driving) -> Habits:
    """From the raw histogram, so that no model moves a driver's scores."""
    found = traits(driving.seconds)
    if 2 * driving.sparse_s > driving.seconds.sum():
        warning = "Most readings are over 6 s apart, which hides how hard the pedals were pressed."
        return Habits(Traits(None, None, found.local_conditions), None, None, (warning,))
    if not is_enough(driving):
        return Habits(found, None, None)
    saved_l = saving_l(driving.seconds)
    return Habits(found, 100 * saved_l / fuel_l(driving.seconds), saved_l, _doubts(driving.seconds))


def _doubts(seconds: Floats) -> tuple[str, ...]:
    hard_s, fast_s, total_s = seconds[1:, [0, -1]].sum(), seconds[-1].sum(), moving_s(seconds)
    if hard_s > DOUBTFUL_HARD_SHARE * total_s or fast_s > DOUBTFUL_FAST_SHARE * total_s:
        return ("Hardly anyone drives so hard. Check that the speeds are m/s, not mph or km/h.",)
    return ()


def character(factor: Floats) -> tuple[Traits, Persona]:
    found = traits(factor * LEAST_TRAIT_S / FACTOR_TRAIT_SHARE)
    return found, persona(found, float(factor[HIGHWAY].sum()))


def factor_name(number: int, persona_name: str, factor: Floats) -> str:
    """Several factors may have one persona, so each is also named by its mean speed."""
    return f"{number}. {persona_name} at {3.6 * np.sum(factor, axis=1) @ SPEEDS_MPS:.0f} km/h"
