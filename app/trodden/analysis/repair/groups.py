"""Whether a group of passes stays with the original where a candidate leaves it.

One displaced group of passes means an offset to repair. Two groups mean two paths, and the paired
test alone would move the segment onto the busier one.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from trodden.analysis.repair.changes import Changes
from trodden.analysis.repair.passes import Pass
from trodden.analysis.repair.polylines import TRUSTED_SLACK_M, even, steps, sums_over
from trodden.domain.arrays import Bools, Floats
from trodden.kernels.efforts import CORRIDOR_M
from trodden.kernels.repair import Alignment, Gaps

# A group is at least this many passes, and this share of all.
GROUP_PASSES = 5
GROUP_SHARE = 0.04

# GPS cannot tell two paths apart that are closer than this.
SEPARATE_M = 6.0
# A pass is out of the crowd beyond this many of the crowd's standard deviations.
OUTSIDE_DEVIATIONS = 2.5
# Noise throws passes to both sides of the crowd. A group outnumbers those on the far side by this.
FAR_SIDE_RATIO = 3

# A long change is looked at in pieces of at most this length, as a second path may last for one.
WINDOW_M = 400.0


class Stayers:
    """`group` marks the passes of a second group, and `stranded` counts those that would lose their
    efforts because they follow the original where the candidate is out of reach."""

    def __init__(
        self, original: Floats, candidate: Floats, tolerance_m: Floats, passes: Sequence[Pass]
    ) -> None:
        original, candidate = even(original), even(candidate)
        changes = Changes.between(original, candidate, tolerance_m)
        votes = np.zeros(len(passes))
        windows_with_group = 0
        stranded = np.zeros(len(passes), bool)
        for towards_m, apart_m in _windows(original, candidate, changes, passes):
            staying = _group(towards_m, apart_m)
            votes += staying
            windows_with_group += bool(staying.any())
            if apart_m > CORRIDOR_M:
                stranded |= towards_m > 0.75 * apart_m
        self.group: Bools = votes >= max(windows_with_group / 2, 1)
        self.found = bool(windows_with_group)
        self.stranded = int(stranded.sum())


def _windows(
    original: Floats, candidate: Floats, changes: Changes, passes: Sequence[Pass]
) -> Iterator[tuple[Floats, float]]:
    """For each window, how far each pass lies from the candidate towards the original, and how far
    the original does."""
    windows = np.array(
        [
            (piece[0], piece[-1] + 1)
            for start, stop in changes.on_candidate
            for piece in np.array_split(
                np.arange(start, stop), 1 + (stop - start) // steps(WINDOW_M)
            )
        ]
    ).reshape(-1, 2)
    if not len(windows):
        return
    original_m = Alignment.of(candidate, original).offset_m
    gaps = Gaps.between(candidate, [each.trace for each in passes], TRUSTED_SLACK_M)
    with np.errstate(invalid="ignore"):
        apart_m = sums_over(original_m**2, windows) / sums_over(np.abs(original_m), windows)
        # The slope of each pass's offsets on the original's: 0 on the candidate, 1 on the original.
        slopes = sums_over(gaps.offset_m * original_m, windows) / sums_over(
            gaps.count * original_m**2, windows
        )
    for slope, apart in zip(slopes.T, apart_m, strict=True):
        if apart > SEPARATE_M:
            yield slope * apart, apart


def _group(towards_m: Floats, apart_m: float) -> Bools:
    """The passes near the original, if they are too many to be the tail of the crowd's noise."""
    crowd = towards_m[towards_m < 0.6 * apart_m]
    centre_m = float(np.median(crowd)) if len(crowd) else 0.0
    far_side = centre_m - crowd[crowd <= centre_m]
    deviation_m = 1.48 * float(np.median(far_side)) if len(crowd) else 0.0
    outside_m = max(apart_m / 2 - centre_m, OUTSIDE_DEVIATIONS * deviation_m)
    staying = towards_m > centre_m + outside_m
    needed = max(
        GROUP_PASSES,
        GROUP_SHARE * np.isfinite(towards_m).sum(),
        FAR_SIDE_RATIO * (far_side > outside_m).sum(),
    )
    return staying if staying.sum() >= needed else np.zeros(len(staying), bool)
