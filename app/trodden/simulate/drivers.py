"""Drivers with known styles, and the speeds that their cars report once a second."""

from dataclasses import dataclass

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.track import Track
from trodden.simulate.tracks import MAY_MORNING_S, drift

DAY_S = 86_400.0
# What a family car has to spare for gaining speed.
POWER_W_PER_KG = 40.0
# Within this of the wanted speed, a driver eases off the pedal.
EASING_MPS = 3.0


@dataclass(frozen=True)
class Style:
    cruise_mps: float
    acceleration_mps2: float
    braking_mps2: float
    # The standard deviation of the speed while cruising.
    restlessness_mps: float
    cruise_s: float
    stop_s: float


STYLES = {
    "calm town": Style(12.0, 0.8, 0.9, 0.4, 45, 8),
    "impatient town": Style(17.0, 2.4, 2.7, 1.6, 20, 6),
    "jammed": Style(4.5, 0.9, 1.1, 0.8, 12, 18),
    "steady highway": Style(26.0, 1.1, 1.2, 0.4, 200, 2),
    "racing highway": Style(35.0, 2.0, 2.3, 2.2, 200, 2),
}


def _from_rest(cruise_mps: float, rate_mps2: float, power_w_per_kg: float) -> list[float]:
    speeds = [0.0]
    while (left := cruise_mps - speeds[-1]) > 0.3:
        most = min(rate_mps2, power_w_per_kg / max(speeds[-1], 1))
        speeds.append(speeds[-1] + min(left, most * min(1, 0.3 + left / EASING_MPS)))
    return speeds


def _stop_to_stop(rng: np.random.Generator, style: Style) -> Floats:
    cruise_mps = style.cruise_mps * rng.lognormal(0, 0.08)
    eagerness, lateness = rng.lognormal(0, 0.15, 2)
    count = 8 + int(rng.gamma(3, style.cruise_s / 3))
    rounding = np.hanning(9) / np.hanning(9).sum()
    wander = np.convolve(drift(rng, count + 8, memory=8), rounding, "valid")
    fade = np.minimum(1, np.minimum(np.arange(count), np.arange(count)[::-1]) / 6)
    return np.concatenate(
        [
            _from_rest(cruise_mps, style.acceleration_mps2 * eagerness, POWER_W_PER_KG),
            np.maximum(0, cruise_mps + style.restlessness_mps * wander * fade),
            _from_rest(cruise_mps, style.braking_mps2 * lateness, np.inf)[::-1],
            np.zeros(int(rng.exponential(style.stop_s))),
        ]
    )


def speeds(rng: np.random.Generator, mix: Floats, duration_s: int) -> Floats:
    """A trip that spends about the shares `mix` of its time in each of the STYLES."""
    styles = list(STYLES.values())
    stretch_s = [
        style.cruise_s
        + style.stop_s
        + style.cruise_mps * (1 / style.acceleration_mps2 + 1 / style.braking_mps2)
        for style in styles
    ]
    odds = np.cumsum(mix / stretch_s)
    stretches: list[Floats] = []
    left_s = duration_s
    while left_s > 0:
        stretches.append(_stop_to_stop(rng, styles[np.searchsorted(odds, rng.random() * odds[-1])]))
        left_s -= len(stretches[-1])
    return np.concatenate(stretches)[:duration_s]


def drive(speed_mps: Floats, start_s: float = MAY_MORNING_S, rpm: Floats | None = None) -> Track:
    """The track of a logger that has no positions."""
    channels = {"speed_mps": speed_mps} | ({} if rpm is None else {"rpm": rpm})
    time_s = start_s + np.arange(len(speed_mps), dtype=np.float64)
    return Track(time_s=time_s, channels=channels, sport="drive")


def fleet(
    rng: np.random.Generator, drivers: int, trips: int = 5, trip_s: int = 1200
) -> tuple[Floats, list[list[Track]]]:
    """Each driver's mix of STYLES, most of them led by one or two, and a trip for each day."""
    mixes = rng.dirichlet(np.full(len(STYLES), 0.4), drivers)
    return mixes, [
        [drive(speeds(rng, mix, trip_s), MAY_MORNING_S + day * DAY_S) for day in range(trips)]
        for mix in mixes
    ]
