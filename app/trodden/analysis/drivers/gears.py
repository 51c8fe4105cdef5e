"""A vehicle's gears: the sharp peaks in the time that it spends at each steady rpm per m/s."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from trodden.domain.arrays import Bools, Floats
from trodden.domain.drivers import Engine
from trodden.kernels.drivers import LOG_RATIO_EDGES, middles

Transmission = Literal["stepped", "continuous", "unknown"]

LOG_RATIOS = middles(LOG_RATIO_EDGES)
# A gear explains the readings within this of its ratio; its surroundings reach twice as far.
GEAR_WIDTH = 0.045
# Gears are further apart than this, even in a ten-speed gearbox.
LEAST_GEAR_STEP = 0.10
# A gear holds this many times the use of its surroundings. First gear is the broadest: whole
# km/h and a slipping clutch blur it.
LEAST_CONTRAST = 2.0
LEAST_GEAR_S = 10.0
LEAST_GEAR_USE = 0.008
CENTRING_STEPS = 8
# With half a second between the two readings, this moves first gear's ratio by a gear's width.
HALF_WEIGHT_MPS2 = 0.3

# With less, the ratios seen say more about the trip than about the transmission.
LEAST_STEADY_S = 120.0
LEAST_SWEEP_MPS = 10.0
# A CVT rests on one ratio while the speed does, and on its longest as if in top gear. Only in a
# stepped gearbox does most of the other change of speed happen on the peaks too.
STEPPED_SWEEP_SHARE = 0.75
CONTINUOUS_SWEEP_SHARE = 0.6
# One or two shifts may be anything.
LEAST_SHIFTS = 3


@dataclass(frozen=True)
class ShiftPoint:
    """The mean of the last readings in a gear before leaving it."""

    rpm: float
    speed_mps: float
    count: int


@dataclass(frozen=True)
class Gear:
    """One fixed ratio of engine to wheels.

    Attributes:
        share: Of the steady moving time.
        upshift: The mean `rpm` and `speed_mps` at which it is left for a higher gear, and the
            `count` of such shifts. `downshift` is the same for a lower gear.
    """

    rpm_per_mps: float
    share: float
    upshift: ShiftPoint | None
    downshift: ShiftPoint | None


@dataclass(frozen=True)
class Gearbox:
    """`gears` start with the lowest. `explained` is their share of the steady moving time."""

    transmission: Transmission
    gears: list[Gear]
    explained: float
    steady_s: float
    reason: str


def gearbox(engine: Engine | None) -> Gearbox:
    if engine is None:
        return Gearbox("unknown", [], 0.0, 0.0, "No drive has both measured speeds and rpm.")
    steady_s, sweep_mps = engine.by_ratio[:2]
    total_s = float(steady_s.sum())
    if total_s < LEAST_STEADY_S or sweep_mps.sum() < LEAST_SWEEP_MPS:
        reason = f"It takes {LEAST_STEADY_S:.0f} s of driving in gear, at varied speeds, to tell."
        return Gearbox("unknown", [], 0.0, total_s, reason)
    gears = [_gear(engine, peak) for peak in sorted(_peaks(steady_s, sweep_mps), reverse=True)]
    transmission, reason = _transmission(sweep_mps, gears)
    if transmission == "continuous":
        gears = []
    if gears:
        # Rpm also falls when the clutch is pressed, and rises when it slips, with no gear to go to.
        gears[-1] = replace(gears[-1], upshift=None)
        gears[0] = replace(gears[0], downshift=None)
    return Gearbox(transmission, gears, sum(gear.share for gear in gears), total_s, reason)


def _transmission(sweep_mps: Floats, gears: list[Gear]) -> tuple[Transmission, str]:
    on_gears = [sweep_mps[_near(np.log(gear.rpm_per_mps))].sum() for gear in gears]
    below_top_mps = sweep_mps.sum() - sum(on_gears[-1:])
    if below_top_mps < LEAST_SWEEP_MPS:
        return "unknown", "Nearly all of the driving is on one ratio."
    share = sum(on_gears[:-1]) / below_top_mps
    reason = f"Below the longest ratio, {share:.0%} of the change of speed is on fixed ratios"
    if share >= STEPPED_SWEEP_SHARE:
        return "stepped", f"{reason}."
    if share <= CONTINUOUS_SWEEP_SHARE:
        return "continuous", f"{reason}."
    return "unknown", f"{reason}, which fits neither kind of transmission."


def _near(log_ratio: float, width: float = GEAR_WIDTH) -> Bools:
    return np.abs(LOG_RATIOS - log_ratio) <= width


def _peaks(steady_s: Floats, sweep_mps: Floats) -> list[float]:
    """Logarithms of ratios. Time is mostly spent in high gears and speed mostly gained in low
    ones, so both count as use."""
    use = (steady_s / steady_s.sum() + sweep_mps / sweep_mps.sum()) / 2
    height = np.convolve(use, np.bartlett(11), "same")
    peaks: list[float] = []
    while height.max() >= LEAST_GEAR_USE / 2:
        top = LOG_RATIOS[height.argmax()]
        height[_near(top, LEAST_GEAR_STEP)] = 0
        inside = _near(top)
        around = use[_near(top, 2 * GEAR_WIDTH) & ~inside].sum()
        stands_out = use[inside].sum() >= max(LEAST_GEAR_USE, LEAST_CONTRAST * around)
        if stands_out and steady_s[inside].sum() >= LEAST_GEAR_S:
            peaks.append(_centre(steady_s, sweep_mps, top))
    return peaks


def _centre(steady_s: Floats, sweep_mps: Floats, log_ratio: float) -> float:
    """Mean shift. Rpm is read a moment from speed, so time at a changing speed counts for less."""
    change_mps2 = np.divide(sweep_mps, steady_s, out=np.zeros_like(steady_s), where=steady_s > 0)
    weight = steady_s / (1 + (change_mps2 / HALF_WEIGHT_MPS2) ** 2)
    for _ in range(CENTRING_STEPS):
        inside = _near(log_ratio)
        log_ratio = float(np.average(LOG_RATIOS[inside], weights=weight[inside]))
    return log_ratio


def _gear(engine: Engine, log_ratio: float) -> Gear:
    steady_s, _, ups, up_rpm, downs, down_rpm = engine.by_ratio[:, _near(log_ratio)].sum(axis=1)
    ratio = float(np.exp(log_ratio))

    def shift(count: float, rpm_sum: float) -> ShiftPoint | None:
        if count < LEAST_SHIFTS:
            return None
        return ShiftPoint(float(rpm_sum / count), float(rpm_sum / count / ratio), round(count))

    share = float(steady_s / engine.by_ratio[0].sum())
    return Gear(ratio, share, shift(ups, up_rpm), shift(downs, down_rpm))
