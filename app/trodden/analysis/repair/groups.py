"""Whether a group of passes stays with the original where a candidate leaves it.

One displaced group of passes means an offset to repair. Two groups mean two paths, and the paired
test alone would move the segment onto the busier one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from trodden.analysis.repair.changes import Changes
from trodden.analysis.repair.passes import STRAY_PASSES, Pass
from trodden.analysis.repair.polylines import even, steps, sums_over
from trodden.domain.arrays import Bools, Floats, Ints
from trodden.kernels.efforts import CORRIDOR_M
from trodden.kernels.repair import Alignment, Gaps

# A group is at least this many passes, and this share of all.
GROUP_PASSES = 5
GROUP_SHARE = 0.04
# The crowd's own noise must be this unlikely to throw so many passes so far. Among tall buildings
# it does so in one window or another, so a group that does not follow the original everywhere must
# be unlikelier still, or lie many of the crowd's standard deviations away.
GROUP_P = 0.005
LOCAL_GROUP_P = 2e-5
LOCAL_GROUP_DEVIATIONS = 5.0
# That noise has the heavy tails of Student's t, with this scale for each standard deviation.
TAIL_DEGREES_OF_FREEDOM = 3
TAIL_SCALE = 0.72
# A pass within this many deviations of the crowd's centre is never counted as outside it.
INSIDE_DEVIATIONS = 1.2
# With few passes, the crowd's noise is easily underrated. So a group must also fit the passes
# better than one wider crowd does, by this log-likelihood.
GROUP_SUPPORT = 2.0
# Over this share of the line, noise has averaged out to normal, and the likelihood alone can tell.
LONG_SHARE = 0.4
SURE_SUPPORT = 5.0
# The noise of a busy road can hide a quiet path. So with this many passes, such a change needs a
# review unless they speak against a group.
BUSY_PASSES = 80
DOUBT_SUPPORT = -1.0
MIXTURE_ROUNDS = 8

# GPS cannot tell two paths apart that are closer than this.
SEPARATE_M = 7.0
# Passes follow the original if they lie within these shares of the way there from the candidate.
AT_ORIGINAL = 0.75, 1.5
NEARER_ORIGINAL = 0.6

# A long change is also looked at in pieces of this length, as a second path may last for only one.
WINDOW_M = 300.0


class Window(NamedTuple):
    """How far each pass and the original lie from the candidate, towards the original."""

    towards_m: Floats  # NaN for a pass with no fix there
    apart_m: float
    share: float  # of the whole line


@dataclass(frozen=True, eq=False)
class Stayers:
    # The passes that are in most of the second groups, or None if there is no such group.
    group: Bools | None
    # How many follow the original where the candidate is too far away for them to be timed.
    stranded: int
    # Whether noise may hide a group, where most of the line would move.
    doubtful: bool

    @property
    def objection(self) -> str | None:
        """Why a person should look before the segment moves to the candidate, if at all."""
        if self.stranded > STRAY_PASSES:
            return f"it is far from where {self.stranded} passes follow the segment"
        return "some passes may follow a second path along the segment" if self.doubtful else None

    @classmethod
    def among(
        cls, passes: Sequence[Pass], original: Floats, candidate: Floats, tolerance_m: Floats
    ) -> Self:
        windows = list(_offsets(passes, even(original), even(candidate), tolerance_m))
        groups = [group for window in windows if (group := _group(window, windows)) is not None]
        stranded = [
            towards_m > AT_ORIGINAL[0] * apart_m
            for towards_m, apart_m, _ in windows
            if apart_m > CORRIDOR_M
        ]
        in_most = np.mean(groups, axis=0) >= 0.5 if groups else None
        doubtful = len(passes) >= BUSY_PASSES and any(
            each.share > LONG_SHARE and _support(each) > DOUBT_SUPPORT for each in windows
        )
        return cls(in_most, int(np.any(stranded, axis=0).sum()), doubtful)


def _offsets(
    passes: Sequence[Pass], original: Floats, candidate: Floats, tolerance_m: Floats
) -> Iterator[Window]:
    windows = _windows(Changes.between(original, candidate, tolerance_m).on_candidate)
    if not len(windows):
        return
    original_m = Alignment.of(candidate, original).offset_m
    gaps = Gaps.between(candidate, [each.trace for each in passes])
    products = sums_over(gaps.offset_m * original_m, windows)
    with np.errstate(invalid="ignore"):
        apart_m = sums_over(original_m**2, windows) / sums_over(np.abs(original_m), windows)
        # The slope of each pass's offsets on the original's: 0 on the candidate, 1 on the original.
        slopes = products / sums_over(gaps.count * original_m**2, windows)
    for slope, apart, (start, stop) in zip(slopes.T, apart_m, windows, strict=True):
        if apart > SEPARATE_M:
            yield Window(slope * apart, apart, (stop - start) / len(candidate))


def _windows(stretches: Ints) -> Ints:
    windows = set()
    for start, stop in stretches.tolist():
        edges = np.linspace(start, stop, 2 + (stop - start) // steps(WINDOW_M), dtype=int)
        windows |= {(start, stop), *pairwise(edges.tolist())}
    return np.array(sorted(windows))


def _group(window: Window, everywhere: Sequence[Window]) -> Bools | None:
    """The passes near the original, if they are too many to be the tail of the crowd's noise."""
    from scipy.special import pdtrc, stdtr

    if (support := _support(window)) < GROUP_SUPPORT:
        return None
    towards_m, apart_m, share = window
    count = np.isfinite(towards_m).sum()
    centre_m, deviation_m = _crowd(window)
    least_m = max(apart_m / 2, centre_m + INSIDE_DEVIATIONS * deviation_m)
    for deviations in (2, 1):
        edge_m = max(apart_m - deviations * deviation_m, least_m)
        staying = towards_m > edge_m
        if staying.sum() < max(GROUP_PASSES, GROUP_SHARE * count):
            continue
        tail = stdtr(TAIL_DEGREES_OF_FREEDOM, (centre_m - edge_m) / (TAIL_SCALE * deviation_m))
        p_value = pdtrc(staying.sum() - 1, count * tail)
        if p_value > GROUP_P or not AT_ORIGINAL[0] < _way(staying, window) < AT_ORIGINAL[1]:
            continue
        if (
            p_value < LOCAL_GROUP_P
            or apart_m > LOCAL_GROUP_DEVIATIONS * deviation_m
            or all(_way(staying, other) > NEARER_ORIGINAL for other in everywhere)
        ):
            return towards_m > max(least_m, min(edge_m, centre_m + 3 * deviation_m))
    sure = share > LONG_SHARE and support > SURE_SUPPORT
    return towards_m > AT_ORIGINAL[0] * apart_m if sure else None


def _support(window: Window) -> float:
    """The log-likelihood by which a crowd and a group on the original beat one normal crowd."""
    known_m = window.towards_m[np.isfinite(window.towards_m)]
    if (known_m > window.apart_m / 2).sum() < GROUP_PASSES:
        return -np.inf
    least = min(max(GROUP_PASSES / len(known_m), GROUP_SHARE), 0.5)
    staying = (known_m > window.apart_m / 2).clip(0.01, 0.99)
    for _ in range(MIXTURE_ROUNDS):
        share = max(staying.mean(), least)
        centre_m = np.average(known_m, weights=1 - staying + 1e-9)
        to_group, to_crowd = (known_m - window.apart_m) ** 2, (known_m - centre_m) ** 2
        variance = max((staying * to_group + (1 - staying) * to_crowd).mean(), 1.0)
        in_group = np.log(share) - to_group / (2 * variance)
        in_either = np.logaddexp(in_group, np.log(1 - share + 1e-9) - to_crowd / (2 * variance))
        staying = np.exp(in_group - in_either)
    return float(
        in_either.sum() + len(known_m) / 2 * (1 + np.log(max(known_m.var(), 1) / variance))
    )


def _way(group: Bools, window: Window) -> float:
    """The share of the way to the original at which a group lies, or 1 if it has no fix there."""
    known_m = window.towards_m[group & np.isfinite(window.towards_m)]
    return float(np.median(known_m)) / window.apart_m if len(known_m) else 1.0


def _crowd(window: Window) -> tuple[float, float]:
    """The centre and the standard deviation of the passes about the candidate."""
    towards_m, apart_m, _ = window
    edge_m, centre_m, deviation_m = 0.6 * apart_m, 0.0, 1.0
    for _ in range(3):
        crowd = np.sort(towards_m[towards_m < edge_m])
        if len(crowd) == 0:
            break
        centre_m = crowd[len(crowd) // 2]
        deviation_m = max(1.25 * np.minimum(np.abs(crowd - centre_m), apart_m).mean(), 1.0)
        edge_m = max(edge_m, centre_m + 2.5 * deviation_m)
    return centre_m, deviation_m
