"""A trip's cleaned speeds, counted into histograms and events."""

from typing import NamedTuple

import numpy as np

from trodden._core import drivers as core
from trodden.domain.arrays import Floats


def _edges(low: float, high: float, bins: int) -> Floats:
    return np.linspace(low, high, bins + 1)


SPEED_EDGES_MPS = _edges(*core.SPEED_AXIS)
ACCELERATION_EDGES_MPS2 = _edges(*core.ACCELERATION_AXIS)
RPM_EDGES = _edges(*core.RPM_AXIS)
LOG_RATIO_EDGES = _edges(*core.LOG_RATIO_AXIS)
DRIVING_SHAPE = core.SPEED_AXIS[2], core.ACCELERATION_AXIS[2]
ENGINE_SHAPE = core.SPEED_AXIS[2], core.RPM_AXIS[2]
RATIO_BINS = core.LOG_RATIO_AXIS[2]


def middles(edges: Floats) -> Floats:
    return (edges[:-1] + edges[1:]) / 2


class Tally(NamedTuple):
    """See `drivers/tally.hpp`. Readings that needed no cleaning are the very arrays given."""

    time_s: Floats
    speed_mps: Floats
    seconds: Floats  # [speed][acceleration]
    events: Floats  # rows of time_s, duration_s, peak_mps2, from_mps, to_mps
    distance_m: float
    sparse_s: float
    too_fast_s: float
    engine: tuple[Floats, Floats] | None  # seconds [speed][rpm], and the sums by ratio


def tally_speeds(time_s: Floats, speed_mps: Floats, rpm: Floats | None = None) -> Tally:
    return Tally(*core.tally_speeds(time_s, speed_mps, rpm))


def tally_positions(time_s: Floats, lon_lat: Floats) -> Tally:
    return Tally(*core.tally_positions(time_s, lon_lat))
