"""Three traits from 0 to 1, read off a histogram with no fleet model, and their persona."""

from dataclasses import dataclass

import numpy as np

from trodden.domain.arrays import Floats
from trodden.kernels.drivers import ACCELERATION_EDGES_MPS2, SPEED_EDGES_MPS, middles

SPEEDS_MPS = middles(SPEED_EDGES_MPS)
ACCELERATIONS_MPS2 = middles(ACCELERATION_EDGES_MPS2)

CITY = (SPEEDS_MPS > 2) & (SPEEDS_MPS < 18)  # 7 to 65 km/h
HIGHWAY = SPEEDS_MPS > 22  # 80 km/h
CRAWLING = SPEEDS_MPS < 6  # 22 km/h
# Less time at a trait's speeds is one or two manoeuvres.
LEAST_TRAIT_S = 60.0

# A speed in whole km/h flickers by about this much at a steady pace.
FLICKER_MPS2 = 0.25
# Each measure scores one half at these values, which lie between the mild test cycles (UDDS,
# HWFET) and the harsh one (US06).
BRISK_MPS2 = 1.5
RESTLESS_MPS2 = 0.4
SPEEDING_MPS = 4.0
# 112 km/h or 70 mph. The limit of the road itself is not known.
FAST_MPS = 31.0


@dataclass(frozen=True)
class Traits:
    """Each runs from 0 to 1, and is None with under a minute at its speeds.

    Attributes:
        city_impatience: How quickly speed is gained and lost in town.
        highway_aggression: How unsteady and how fast the driving is on fast roads.
        local_conditions: The share of the slower driving that is a crawl.
    """

    city_impatience: float | None
    highway_aggression: float | None
    local_conditions: float | None


@dataclass(frozen=True)
class Persona:
    name: str
    advice: str


def moving_s(seconds: Floats) -> float:
    """The time above the lowest speed bin, which holds standing and creeping."""
    return float(seconds[1:].sum())


def traits(seconds: Floats) -> Traits:
    at_speed = seconds.sum(axis=1)

    def enough(speeds: Floats) -> bool:
        return bool(speeds.sum() >= LEAST_TRAIT_S)

    return Traits(
        _impatience(seconds[CITY].sum(axis=0)) if enough(at_speed[CITY]) else None,
        _aggression(seconds[HIGHWAY]) if enough(at_speed[HIGHWAY]) else None,
        float(at_speed[CRAWLING].sum() / at_speed[~HIGHWAY].sum())
        if enough(at_speed[~HIGHWAY])
        else None,
    )


def _score(*measures: float) -> float:
    """0 for nothing, one half where the measures' squares sum to 1, and never quite 1."""
    size = sum(measure**2 for measure in measures)
    return float(size / (1 + size))


def _impatience(by_acceleration: Floats) -> float:
    """How fast speed is gained and lost. How often it must be is up to the traffic, so each
    acceleration weighs by the change of speed that it makes, and not by its time."""
    change_mps = by_acceleration * np.maximum(np.abs(ACCELERATIONS_MPS2) - FLICKER_MPS2, 0)
    if not change_mps.any():
        return 0.0
    return _score(np.average(np.abs(ACCELERATIONS_MPS2), weights=change_mps) / BRISK_MPS2)


def _aggression(seconds: Floats) -> float:
    surging = np.average(ACCELERATIONS_MPS2**2, weights=seconds.sum(axis=0)) ** 0.5
    excess = np.average(np.maximum(SPEEDS_MPS[HIGHWAY] - FAST_MPS, 0), weights=seconds.sum(axis=1))
    return _score(surging / RESTLESS_MPS2, excess / SPEEDING_MPS)


def persona(found: Traits, highway_share: float) -> Persona:
    """The persona of a driver or a factor, by the first of the traits that stands out."""
    on_highway = highway_share >= 0.5
    impatient, aggressive, held_up = (
        (trait or 0) >= 0.5
        for trait in (found.city_impatience, found.highway_aggression, found.local_conditions)
    )
    if aggressive and (on_highway or not impatient):
        return Persona(
            "Fast-lane chaser",
            "A steadier pace and a longer gap on the highway would cost you little time and save"
            " fuel and brakes.",
        )
    if on_highway:
        return Persona(
            "Highway regular",
            "You mostly drive on the highway, where an even pace saves the most fuel.",
        )
    if impatient:
        return Persona(
            "City sprinter",
            "Pull away more gently and lift off earlier: you will often reach the next light just"
            " as it turns green.",
        )
    if held_up:
        return Persona(
            "Traffic sitter",
            "Much of your time goes in queues, which is not your doing; another hour or route may"
            " spare you some of it.",
        )
    return Persona(
        "Local regular",
        "You mostly drive on local roads, where looking well ahead saves the most fuel.",
    )
