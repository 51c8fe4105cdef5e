"""A leg's motion as numbers that are spread roughly like a bell within one kind of traveller.

Each logarithm has a floor near the noise of its measure, so that a smoothed or a made-up track
is no outlier.
"""

from collections.abc import Sequence
from math import log

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.modes import Features

# How the leg was recorded. These are no evidence, but they move and widen the measures.
CONDITIONS = ("constant", "brevity", "sparseness", "gaps", "noise")
_SPEEDS = ("top", "lull", "crawl")
# Each measure, the labelling function that it is part of, and the earlier measures that it is
# judged against. Those are known whenever it is. `lull` is how far the cruising speed lies below
# the top speed, and `crawl` how far the slow speed lies below that.
MEASURES: dict[str, tuple[str, tuple[str, ...]]] = {
    "top": ("speed", ()),
    "lull": ("speed", ("top",)),
    "crawl": ("speed", ("top", "lull")),
    "halts": ("halts", _SPEEDS),
    "irregularity": ("halts", ()),
    "acceleration": ("acceleration", (*_SPEEDS, "halts")),
    "unsteadiness": ("acceleration", (*_SPEEDS, "halts", "acceleration")),
    "power": ("power", (*_SPEEDS, "acceleration")),
    "climb": ("power", ("top",)),
    "slope_response": ("slope", ()),
    "bend": ("cornering", ("top",)),
    "cornering": ("cornering", ("top", "bend")),
}
INPUTS = (*CONDITIONS, *MEASURES)
MOTION_FUNCTIONS = tuple(dict.fromkeys(function for function, _ in MEASURES.values()))
# The sparseness of a leg whose fixes are too far apart to show any change of speed.
SPARSEST = 2.0


def inputs_of(legs: Sequence[Features]) -> Floats:
    """A row for each leg, in the order of INPUTS, with NaN for what is unknown."""
    return np.array([_row(leg) for leg in legs], np.float64).reshape(len(legs), len(INPUTS))


def _row(leg: Features) -> tuple[float, ...]:
    top, cruise = log(leg.top_mps + 0.3), log(leg.cruise_mps + 0.3)
    calm_mps2 = 0.03 + 0.002 * leg.top_mps
    seen = 1.0 if leg.span_s > 0 else np.nan
    return (
        1.0,
        (1 + leg.duration_s / 60) ** -0.5,
        log(max(leg.span_s / 10, 1)) if leg.span_s > 0 else SPARSEST,
        leg.gap_share,
        log(min(leg.noise_m, 20)),
        top,
        log(top - cruise + 0.1),
        log(cruise - log(leg.slow_mps + 0.3) + 0.15),
        log(leg.halts_per_km + 0.15) * seen,
        leg.halt_irregularity * seen,
        log(leg.acceleration_mps2 + calm_mps2),
        log(leg.unsteadiness + 0.03),
        log(leg.power_w_per_kg + calm_mps2 * (leg.top_mps + 0.3) / 2),
        log(leg.climb_mps + 0.05),
        leg.slope_response,
        log(leg.bend_rad_per_km + 0.5),
        log(leg.cornering_mps2 + 2 * calm_mps2),
    )
