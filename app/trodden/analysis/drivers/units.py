"""Refuses speeds that are km/h or mph where m/s are due."""

from collections.abc import Iterator

import numpy as np

from trodden.analysis.drivers.gears import LEAST_STEADY_S, LOG_RATIOS
from trodden.analysis.drivers.traits import ACCELERATIONS_MPS2, SPEEDS_MPS, moving_s
from trodden.domain.arrays import Floats
from trodden.domain.errors import InvalidInput
from trodden.kernels.drivers import Tally
from trodden.kernels.geo import steps_m

# A stuck sensor or a burst of noise takes less of the moving time than this; km/h takes more.
MOST_TOO_FAST_SHARE = 0.1
MOST_TOO_STRONG_SHARE = 0.02
# One sprint from rest at full throttle proves nothing.
LEAST_IMPOSSIBLE_S = 10.0

# Knots, the nearest other unit, read 1.94 times as much as m/s.
MOST_SPEED_OVER_GROUND = 1.6
# Stretches over which speeds and positions are compared: long enough to span a late fix, too
# short to span a bend.
COMPARED_S = 5.0
COMPARED_STRETCHES = 64
COMPARED_ABOVE_MPS = 3.0

# Someone may drive fast, and hard, and round their speeds. So this many signs count only together
# with something that a car cannot do: to outrun its top gear, or its full throttle.
REFUSED_SIGNS = 3
FULL_THROTTLE_W_PER_KG = 100.0
# Over fewer steps between readings, rounding and noise add too much to the power.
SUSTAINED_STEPS = 3
# Shares of the moving time. The harshest test cycle, US06, is never that fast or that strong.
FAST_SHARE = 0.05
STRONG_SHARE = 0.005
HARD_SHARE = 0.015
# Less is one manoeuvre.
LEAST_SIGN_S = 4.0
FAMILY_CAR_W_PER_KG = 60.0
_STRONG = np.outer(SPEEDS_MPS, ACCELERATIONS_MPS2) > FAMILY_CAR_W_PER_KG
# 80 km/h at 1,000 rpm. Only coasting takes a car further, and not for this share of the time.
BEYOND_TOP_GEAR = np.exp(LOG_RATIOS) < 45
COASTING_SHARE = 0.25

# Cars report whole km/h, so a logger that converts to mph gives steps of this size.
KMH_IN_MPH = 1 / 1.609344
# Readings lie this close to a step once they are rounded to one decimal.
STEP_TOLERANCE = 0.051
# Fewer different readings may lie on the steps by chance.
LEAST_STEPS = 15
SAMPLED_READINGS = 1000


def check_against_ground(time_s: Floats, speed_mps: Floats, lon_lat: Floats) -> bool:
    """Tells whether the positions bear the speeds out, and raises if they show another unit."""
    starts = np.arange(0, len(time_s), max(1, len(time_s) // COMPARED_STRETCHES))
    ends = np.searchsorted(time_s, time_s[starts] + COMPARED_S)
    starts, ends = starts[ends < len(time_s)], ends[ends < len(time_s)]
    if len(starts) == 0:
        return False
    chords_m = steps_m(lon_lat[np.column_stack([starts, ends]).ravel()])[::2]
    ground_mps = chords_m / (time_s[ends] - time_s[starts])
    claimed_mps = np.minimum(speed_mps[starts], speed_mps[ends])
    moving = (ground_mps > COMPARED_ABOVE_MPS) & np.isfinite(claimed_mps)
    if moving.sum() < COMPARED_STRETCHES // 8:
        return False
    ratio = np.median(claimed_mps[moving] / ground_mps[moving])
    if ratio > MOST_SPEED_OVER_GROUND:
        raise _not_mps(f"they are {ratio:.1f} times what the positions show")
    return True


def check_possible(tally: Tally) -> None:
    total_s = moving_s(tally.seconds) + tally.too_fast_s
    if tally.too_fast_s > max(LEAST_IMPOSSIBLE_S, MOST_TOO_FAST_SHARE * total_s):
        raise _not_mps(f"{tally.too_fast_s / total_s:.0%} of the moving time is above 70")
    if tally.too_strong_s > max(LEAST_IMPOSSIBLE_S, MOST_TOO_STRONG_SHARE * total_s):
        share = tally.too_strong_s / total_s
        raise _not_mps(f"for {share:.0%} of the moving time they rise faster than an engine allows")


def check_plausible(speed_mps: Floats, tally: Tally) -> None:
    """For measured speeds that no positions bear out."""
    sample = speed_mps[:: 1 + len(speed_mps) // SAMPLED_READINGS]
    readings = sample[np.isfinite(sample)]
    if _in_steps(readings, KMH_IN_MPH):
        raise _not_mps("they come in steps of 0.62, as whole km/h do in mph")
    signs = list(_signs_in_driving(tally))
    if _in_steps(readings, 1):
        signs.append("they are whole numbers")
    if beyond_gears := _beyond_gears(tally):
        signs.append("they are higher than any gear gives at that rpm")
    if len(signs) >= REFUSED_SIGNS and (beyond_gears or _beyond_full_throttle(tally)):
        raise _not_mps("; ".join(signs))


def _signs_in_driving(tally: Tally) -> Iterator[str]:
    seconds = tally.seconds
    total_s = moving_s(seconds) + tally.too_fast_s
    for sign_s, least_share, sign in (
        (seconds[-1].sum() + tally.too_fast_s, FAST_SHARE, "are above 38"),
        (seconds[_STRONG].sum(), STRONG_SHARE, "rise faster than a family car's can"),
        (seconds[1:, [0, -1]].sum(), HARD_SHARE, "change by 3 or more in a second"),
    ):
        if sign_s >= max(LEAST_SIGN_S, least_share * total_s):
            yield f"for {sign_s / total_s:.0%} of the moving time they {sign}"


def _beyond_gears(tally: Tally) -> bool:
    if tally.engine is None:
        return False
    steady_s = tally.engine[1][0]
    beyond_s = steady_s[BEYOND_TOP_GEAR].sum()
    return bool(beyond_s >= COASTING_SHARE * max(steady_s.sum(), LEAST_STEADY_S))


def _beyond_full_throttle(tally: Tally) -> bool:
    energy, time_s, steps = tally.speed_mps**2 / 2, tally.time_s, SUSTAINED_STEPS
    power = (energy[steps:] - energy[:-steps]) / (time_s[steps:] - time_s[:-steps])
    # The readings still hold their spikes, which the tally leaves out.
    return tally.too_strong_s > 0 and bool((power > FULL_THROTTLE_W_PER_KG).any())


def _in_steps(readings: Floats, step: float) -> bool:
    nearest = step * np.rint(readings / step)
    on_steps = (np.abs(readings - nearest) <= STEP_TOLERANCE).all()
    return bool(on_steps) and len(np.unique(nearest)) >= LEAST_STEPS


def _not_mps(evidence: str) -> InvalidInput:
    return InvalidInput(
        f"The speeds cannot be a car's in m/s: {evidence}. Divide km/h by 3.6, or mph by 2.237.",
        "implausible_speeds",
    )
