"""Journeys that follow from physics: a power or a speed limit, hills, bends, halts and traffic.

The shipped mode model is fitted to these, so each range is meant to be as wide as the world's.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.modes import Mode
from trodden.domain.track import Track
from trodden.kernels.geo import Plane
from trodden.simulate.tracks import FOOTHILLS, MAY_MORNING_S, drift

GRAVITY_MPS2 = 9.81
# A rider and bicycle, for each kilogram: rolling resistance, and drag over the squared speed.
ROLLING_MPS2 = 0.06
DRAG_PER_M = 0.003
# Of the journeys in a town, those on a grid of straight streets and evenly spaced lights.
GRID_SHARE = 0.15
GRID_REGULARITY = 8
GRID_MPS = 18.0
# Those on a clear, flat way, at the limit of the road or of a motor.
STEADY_SHARE = 0.15
TOWN_MPS = (8.0, 14.0)
TOWN_HALT_EVERY_M = (300.0, 1500.0)

Range = tuple[float, float]


@dataclass(frozen=True)
class Traveller:
    """Each journey draws one value from each range, evenly on a logarithmic scale."""

    mode: Mode
    # On a clear, level way.
    speed_mps: Range
    # How far effort or traffic moves that speed, as a share.
    wavering: Range
    acceleration_mps2: Range
    halt_every_m: Range
    corner_every_m: Range
    # Of the bends between corners.
    radius_m: Range
    halt_s: Range = (8, 40)
    grade: Range = (0.004, 0.06)
    # The shape of the gamma distribution of distances between halts: 1 is at random.
    regularity: float = 1.3
    sideways_mps2: float = 2.0
    # Whether it may spend part of its way in a town, as slowly as the town's traffic.
    enters_towns: bool = False
    may_be_steady: bool = True
    drive: Literal["feet", "pedals", "engine"] = "engine"


NEVER = (1e8, 1e8)
_FEET = Traveller(
    mode="walk",
    speed_mps=(2.4, 4.6),
    wavering=(0.02, 0.1),
    acceleration_mps2=(0.6, 1.2),
    halt_every_m=(700, 20_000),
    corner_every_m=(150, 1500),
    radius_m=(60, 800),
    drive="feet",
)
_PEDALS = Traveller(
    mode="bike",
    speed_mps=(3.8, 7.5),
    wavering=(0.04, 0.2),
    acceleration_mps2=(0.3, 0.8),
    halt_every_m=(350, 6000),
    corner_every_m=(200, 2500),
    radius_m=(150, 4000),
    grade=(0.003, 0.03),
    drive="pedals",
)
_CAR = Traveller(
    mode="car",
    speed_mps=(7, 18),
    wavering=(0.1, 0.35),
    acceleration_mps2=(0.7, 2.0),
    halt_every_m=(250, 2000),
    corner_every_m=(200, 4000),
    radius_m=(200, 10_000),
)
_BUS = Traveller(
    mode="bus",
    speed_mps=(8, 17),
    wavering=(0.1, 0.25),
    acceleration_mps2=(0.55, 1.2),
    halt_every_m=(220, 900),
    corner_every_m=(700, 5000),
    radius_m=(300, 10_000),
    regularity=2.5,
    sideways_mps2=1.3,
)
_RAILS = Traveller(
    mode="train",
    speed_mps=(18, 30),
    wavering=(0.05, 0.25),
    acceleration_mps2=(0.6, 1.2),
    halt_every_m=(900, 3500),
    halt_s=(20, 50),
    corner_every_m=(3000, 60_000),
    radius_m=(600, 6000),
    grade=(0.002, 0.015),
    regularity=5,
    sideways_mps2=0.9,
)
_SHIP = Traveller(
    mode="ferry",
    speed_mps=(4, 16),
    wavering=(0.01, 0.04),
    acceleration_mps2=(0.04, 0.15),
    halt_every_m=NEVER,
    corner_every_m=NEVER,
    radius_m=(1500, 15_000),
    grade=(1e-5, 1e-5),
)
TRAVELLERS = {
    "walker": replace(
        _FEET,
        speed_mps=(1.1, 2.0),
        halt_every_m=(200, 3000),
        radius_m=(30, 500),
        corner_every_m=(60, 600),
    ),
    "jogger": replace(
        _FEET,
        speed_mps=(1.8, 3.2),
        wavering=(0.1, 0.35),
        may_be_steady=False,
        halt_every_m=(300, 3000),
        radius_m=(40, 300),
        grade=(0.01, 0.12),
    ),
    "runner": _FEET,
    "commuter": _PEDALS,
    "hill rider": replace(_PEDALS, speed_mps=(4.5, 10), radius_m=(50, 600), grade=(0.025, 0.07)),
    "racer": replace(
        _PEDALS, speed_mps=(6.5, 11), halt_every_m=(1500, 40_000), corner_every_m=(600, 8000)
    ),
    "crawling car": replace(
        _CAR,
        speed_mps=(4, 10),
        wavering=(0.2, 0.45),
        may_be_steady=False,
        acceleration_mps2=(0.5, 1.5),
        halt_every_m=(80, 500),
        corner_every_m=(80, 1000),
    ),
    "town car": _CAR,
    "country car": replace(
        _CAR,
        speed_mps=(13, 26),
        wavering=(0.06, 0.3),
        acceleration_mps2=(0.7, 1.6),
        halt_every_m=(1500, 20_000),
        corner_every_m=(1000, 15_000),
        enters_towns=True,
    ),
    "motorway car": replace(
        _CAR,
        speed_mps=(22, 38),
        wavering=(0.02, 0.18),
        acceleration_mps2=(0.7, 1.5),
        halt_every_m=(8000, 200_000),
        corner_every_m=(8000, 200_000),
        radius_m=(1000, 10_000),
        grade=(0.003, 0.025),
        enters_towns=True,
    ),
    "town bus": _BUS,
    "coach": replace(
        _BUS,
        speed_mps=(15, 27),
        halt_every_m=(900, 12_000),
        corner_every_m=(1500, 12_000),
        enters_towns=True,
    ),
    "tram": replace(
        _RAILS, speed_mps=(10, 19), halt_every_m=(350, 900), corner_every_m=(1500, 20_000)
    ),
    "metro": _RAILS,
    "local train": replace(
        _RAILS,
        speed_mps=(22, 40),
        wavering=(0.1, 0.4),
        acceleration_mps2=(0.4, 1.0),
        halt_every_m=(1800, 7000),
        halt_s=(30, 90),
        corner_every_m=NEVER,
        radius_m=(1500, 10_000),
        regularity=2,
    ),
    "railway": replace(
        _RAILS,
        speed_mps=(24, 80),
        acceleration_mps2=(0.3, 0.8),
        halt_every_m=(2500, 40_000),
        halt_s=(35, 100),
        corner_every_m=NEVER,
        radius_m=(2000, 12_000),
        regularity=3,
    ),
    "aircraft": replace(
        _SHIP,
        mode="flight",
        speed_mps=(110, 260),
        wavering=(0.01, 0.12),
        acceleration_mps2=(0.5, 2.0),
        radius_m=(20_000, 500_000),
        grade=(0.005, 0.05),
    ),
    "ship": _SHIP,
}


def _draw(rng: np.random.Generator, between: Range) -> float:
    return float(np.exp(rng.uniform(*np.log(between))))


def _smooth(rng: np.random.Generator, count: int, memory: float) -> Floats:
    """Standard normal values that change gradually, over about `memory` steps."""
    knots = drift(rng, int(3 * count / memory) + 2, 3.0)
    return np.interp(3 * np.arange(count) / memory, np.arange(len(knots)), knots)


def _places(rng: np.random.Generator, count: int, every: float, shape: float) -> list[int]:
    gaps = rng.gamma(shape, every / shape, int(2 * count / every) + 3)
    return [int(place) for place in gaps.cumsum() if place < count]


def _on_slopes(drive: str, level_mps: Floats, grade: Floats) -> Floats:
    """Where the power that gives `level_mps` on the flat is used up."""
    if drive == "engine":
        return level_mps
    if drive == "feet":
        slowed: Floats = level_mps / (1 + 4 * grade.clip(0) + 12 * grade**2)
        return slowed
    # Riders push harder uphill, and ease off downhill.
    effort = (1 + 10 * grade).clip(0.1, 1.4)
    power = effort * level_mps * (ROLLING_MPS2 + DRAG_PER_M * level_mps**2)
    pull, speed = ROLLING_MPS2 + GRAVITY_MPS2 * grade, np.full(len(grade), 30.0)
    for _ in range(10):
        speed -= (speed * (pull + DRAG_PER_M * speed**2) - power) / (
            pull + 3 * DRAG_PER_M * speed**2
        )
    return speed.clip(1.5, 1.8 * level_mps)


def journey(rng: np.random.Generator, who: Traveller, duration_s: float) -> Floats:
    """Metres east, north and up at each second, from rest to rest. It lasts about that long."""
    level_mps = _draw(rng, who.speed_mps)
    step_m, count = level_mps / 2, int(1.6 * duration_s) + 8
    grade = _draw(rng, who.grade) * _smooth(rng, count, _draw(rng, (200, 2000)) / step_m)
    wavering = _draw(rng, who.wavering) * (
        0.8 * _smooth(rng, count, _draw(rng, (100, 600))) + 0.6 * _smooth(rng, count, 30)
    )
    is_steady = who.may_be_steady and rng.random() < STEADY_SHARE
    if is_steady:
        grade, wavering = grade / 10, wavering / 10
    wanted = _on_slopes(who.drive, level_mps * np.exp(wavering.clip(max=0.25)), grade)

    on_grid = (
        who.mode in ("bike", "car", "bus") and level_mps < GRID_MPS and rng.random() < GRID_SHARE
    )
    bends = _smooth(rng, count, 25) / _draw(rng, who.radius_m) * (not on_grid)
    for place in _places(rng, count, _draw(rng, who.corner_every_m) / step_m, 1):
        radius_m = rng.uniform(6, 25)
        steps = round(1.5 * radius_m / step_m) + 1
        bends[place : place + steps] = rng.choice([-1, 1]) * rng.uniform(0.8, 1.7) / steps / step_m
        wanted[place] = min(wanted[place], (who.sideways_mps2 * radius_m) ** 0.5)
    wanted = np.minimum(wanted, np.sqrt(who.sideways_mps2 / np.abs(bends).clip(1e-9)))

    every = _draw(rng, who.halt_every_m) / step_m
    halts = _places(rng, count, every, GRID_REGULARITY if on_grid else who.regularity)
    # Junctions and traffic slow it about as often as they stop it.
    slowed = _places(rng, count, every * who.regularity / 1.3, 1)
    if who.enters_towns:
        in_town = np.abs(np.linspace(-1, 1, count)) > rng.uniform(0.3, 1.4)
        wanted[in_town] *= _draw(rng, TOWN_MPS) / level_mps
        wanted[in_town] *= np.exp(0.25 * _smooth(rng, count, 15)[in_town].clip(max=1))
        lights = _places(rng, count, _draw(rng, TOWN_HALT_EVERY_M) / step_m, 1)
        halts += [place for place in lights if in_town[place]]
    wanted[slowed] *= 1 if is_steady else rng.uniform(0.25, 0.8, len(slowed))
    wanted[[0, *halts, -1]] = 0
    speed = _within_reach(wanted, _draw(rng, who.acceleration_mps2), step_m)

    taken_s = 2 * step_m / (speed[1:] + speed[:-1]).clip(0.2)
    waits_s = np.zeros(count)
    waits_s[halts] = _draw(rng, who.halt_s) * rng.gamma(3, 1 / 3, len(halts))
    leaving_s = np.append(0, taken_s.cumsum()) + waits_s.cumsum()
    heading = rng.uniform(0, 2 * np.pi) + (bends * step_m).cumsum()
    way = step_m * np.column_stack([np.cos(heading), np.sin(heading), grade]).cumsum(axis=0)
    times_s = np.column_stack([leaving_s - waits_s, leaving_s]).ravel()
    seconds = np.arange(times_s[-1])
    return np.column_stack([np.interp(seconds, times_s, axis.repeat(2)) for axis in way.T])


def _within_reach(wanted_mps: Floats, acceleration_mps2: float, step_m: float) -> Floats:
    """The fastest speeds that keep below the wanted ones. Brakes are stronger than engines."""
    gain = 2 * acceleration_mps2 * step_m * np.arange(len(wanted_mps))
    squared = np.minimum.accumulate(wanted_mps**2 - gain) + gain
    squared = np.minimum.accumulate(squared[::-1] - 1.3 * gain) + 1.3 * gain
    reached: Floats = np.sqrt(squared[::-1].clip(0))
    return reached


def recorded(
    rng: np.random.Generator,
    way: Floats,
    *,
    every_s: int = 1,
    noise_m: float = 3.0,
    ele_noise_m: float | None = None,
    swell: float = 0.0,
    plane: Plane = FOOTHILLS,
) -> Track:
    """What a receiver makes of a `journey`: error that wanders, and a little that jitters.

    Trees and buildings make it grow and shrink; `swell` is the spread of its logarithm.
    """
    seen = way[::every_s]
    memory = max(_draw(rng, (15, 120)) / every_s, 0.1)
    error = np.column_stack([drift(rng, len(seen), memory) for _ in "xyz"])
    error += rng.uniform(0, 0.3) * rng.normal(size=error.shape)
    error *= np.exp(swell * _smooth(rng, len(way), 60)[::every_s, None])
    ele_m = None if ele_noise_m is None else seen[:, 2] + ele_noise_m * error[:, 2]
    time_s = MAY_MORNING_S + every_s * np.arange(len(seen), dtype=np.float64)
    return Track(plane.to_lon_lat(seen[:, :2] + noise_m * error[:, :2]), time_s, ele_m)
