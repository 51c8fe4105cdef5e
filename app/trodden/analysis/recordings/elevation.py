"""Ascent and descent, without the noise of the readings."""

import numpy as np

from trodden.analysis.recordings.motion import DEFAULTS, Motion, Step
from trodden.domain.arrays import Floats
from trodden.kernels.recordings import Parameters, climb, smoothed_profile


def ascent_descent(
    along_m: Floats, ele_m: Floats, parameters: Parameters = DEFAULTS
) -> tuple[float, float]:
    """Of a line, from the distance along it and the elevation of each point, which may be NaN."""
    return climb(along_m, ele_m, parameters)


def smoothed_elevations(along_m: Floats, ele_m: Floats) -> Floats:
    """For each point of a line, with the noise averaged out. At least one must not be NaN."""
    return np.interp(along_m, *smoothed_profile(along_m, ele_m, DEFAULTS).T)


def travelled_elevations(motion: Motion, ele_m: Floats) -> Floats:
    """The elevation of each real fix, less what changed during stops, pauses and leaps.

    The weather moves a barometer at rest, and a lift carries a recorder that is paused.
    """
    heights_m: Floats = ele_m[motion.kept].astype(np.float64)
    idle = motion.broken | (motion.steps == Step.STILL.value) & (np.diff(motion.along_m) == 0)
    if idle.any():
        heights_m[1:] -= np.nancumsum(np.diff(heights_m) * idle)
    return heights_m
