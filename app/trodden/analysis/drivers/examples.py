"""What a denoiser learns from: a sample of someone's driving, and the rest of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from trodden.analysis.drivers.traits import moving_s
from trodden.domain.arrays import Floats
from trodden.domain.drivers import Trip
from trodden.kernels.drivers import tally_speeds

# Lengths of the samples. Past the end of a trip, a sample goes on into another.
SAMPLE_S = (120, 300, 300, 300, 600, 1200, 2400, 7200)
# With less, the rest is as ragged as the sample.
LEAST_REST_S = 240.0

# A small fleet is filled up to this size with copies of its drivers who go a little faster or
# slower, and change speed a little sooner or later. The spreads are those of logarithms.
FILLED_FLEET = 240
SPEED_SPREAD = 0.1
TIME_SPREAD = 0.2
# A driver who is not copied gives two rounds of samples, with time and speed scaled by 1.
AS_RECORDED = np.ones((2, 2))

Trace = tuple[Floats, Floats]


@dataclass(frozen=True)
class Examples:
    """Two stacks of histograms in seconds."""

    samples: Floats
    rests: Floats


def examples(rng: np.random.Generator, trips: Sequence[Trip], copies: int = 0) -> Examples | None:
    """From one driver as recorded, or from varied copies. None if there is too little driving."""
    traces = [(trip.time_s - trip.time_s[0], trip.speed_mps) for trip in trips]
    if len(traces) == 1:
        # The other half stands in for other trips.
        traces = list(zip(*(np.array_split(values, 2) for values in traces[0]), strict=True))
    paces = rng.lognormal(0, (TIME_SPREAD, SPEED_SPREAD), (copies, 2)) if copies else AS_RECORDED
    pairs = [
        pair
        for slower, faster in paces
        for pair in _pairs(rng, [(time * slower, speed * faster) for time, speed in traces])
    ]
    return Examples(*map(np.array, zip(*pairs, strict=True))) if pairs else None


def _pairs(rng: np.random.Generator, traces: Sequence[Trace]) -> Iterator[tuple[Floats, Floats]]:
    """A sample's own trips are left out of its rest, or copying the sample would score well."""
    wholes = np.array([tally_speeds(*trace).seconds for trace in traces])
    durations_s = wholes.sum(axis=(1, 2))
    for wanted_s in SAMPLE_S:
        # Longer trips come first more often, as they hold more of the driving.
        order = np.argsort(rng.exponential(size=len(traces)) / np.maximum(durations_s, 1))
        taken = min(1 + int(np.searchsorted(durations_s[order].cumsum(), wanted_s)), len(order) - 1)
        sample = wholes[order[: taken - 1]].sum(axis=0)
        last = order[taken - 1]
        share = (wanted_s - sample.sum()) / max(durations_s[last], 1)
        sample += _window(rng, traces[last], min(share, 1))
        rest = wholes[order[taken:]].sum(axis=0)
        if moving_s(sample) > 0 and rest.sum() >= LEAST_REST_S:
            yield sample, rest


def _window(rng: np.random.Generator, trace: Trace, share: float) -> Floats:
    time_s, speed_mps = trace
    size = round(share * len(time_s))
    start = rng.integers(len(time_s) - size + 1)
    return tally_speeds(time_s[start : start + size], speed_mps[start : start + size]).seconds
