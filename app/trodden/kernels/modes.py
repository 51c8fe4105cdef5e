"""Steps between filtered fixes, stretches of steps, and the measures of a stretch.

Each is an array with one row per item, and the columns of its struct in `modes.hpp`.
"""

import numpy as np

from trodden._core.modes import DEGREES_OF_FREEDOM, Travellers, measure, resample, split
from trodden.domain.arrays import Floats, Ints

__all__ = [
    "DEGREES_OF_FREEDOM",
    "FOOT",
    "RIDE",
    "STAY",
    "Travellers",
    "kept_fixes",
    "measure",
    "resample",
    "split",
]

# The kinds of stretch.
STAY, FOOT, RIDE = range(3)


def kept_fixes(steps: Floats) -> Ints:
    """The index of the fix at which each step starts, and of the one at which the last ends."""
    return np.concatenate([steps[:1, 0], steps[:, 1]]).astype(np.int64)
