"""The real fixes of a recording, its motion and its ascent, as `recordings.hpp` describes them."""

from trodden._core.recordings import Parameters, climb, motion, real_fixes, smoothed_profile

__all__ = ["Parameters", "climb", "motion", "real_fixes", "smoothed_profile"]
