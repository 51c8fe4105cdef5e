"""Whether all the passes go one way where a candidate leaves the original.

One displaced group of passes means an offset to repair. Two groups mean two paths, and the paired
test alone would move the segment onto the busier one, or between the two.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from trodden.analysis.geometry.polylines import counts_in, steps, widened
from trodden.analysis.repair.contest import Contest
from trodden.analysis.repair.passes import STRAY_PASSES
from trodden.analysis.repair.spread import Spread
from trodden.domain.arrays import Bools, Floats, Ints
from trodden.domain.repair import Method
from trodden.kernels.efforts import CORRIDOR_M
from trodden.kernels.repair import Alignment, Votes

# A group is at least this many passes, and this share of all.
GROUP_PASSES = 5
GROUP_SHARE = 0.04
# A crowd and a group must explain the passes better than one crowd does, by this log-likelihood,
# for a short change and for one of the whole line: the more of a line lies beside the crowd, the
# likelier it is to be meant.
GROUP_SUPPORT = 6.0, 3.5
# The noise of a busy road can hide a quiet path. So where there are this many passes, they must
# speak against a path with the second number.
BUSY_PASSES = 80
HIDDEN_PASSES = 18
# The support that such a path may have, likewise.
DOUBT_SUPPORT = 1.0, -3.5
# Noise has the tails of Student's t, or a few stray passes would look like a group.
DEGREES_OF_FREEDOM = 12
MIXTURE_ROUNDS = 10

# GPS cannot tell two paths apart that are closer than this.
SEPARATE_M = 7.0
# Passes follow the original if they lie within these shares of the way there from the candidate.
AT_ORIGINAL = 0.75, 1.5
# A pass says little about a window unless its fixes are where the lines are about this far apart,
# as a share of the window's own distance.
TELLING_SHARE = 0.7
# A long change is also looked at in pieces of this length, as a second path may last for only one.
WINDOW_M = 300.0
# A line that changes this close to a pond may keep the original's way through it.
BESIDE_M = 100.0
# Only votes this close to a real fix count: chords that cut a corner would look like a group.
AT_FIX_M = 2.5


class Window(NamedTuple):
    """How far each pass and the original lie from the candidate, towards the original."""

    towards_m: Floats  # NaN for a pass with no telling fix there
    apart_m: float
    share: float  # of the whole line


@dataclass(frozen=True, eq=False)
class Groups:
    # For each pass, whether it is in a group that stays with the original, if there is one.
    staying: Bools | None = None
    # Why a person should look before the segment moves to the candidate, if at all.
    objection: str | None = None

    @classmethod
    def about(cls, contest: Contest, method: Method) -> Self:
        """Passes that are too few to be split in two are too few for two groups."""
        trial, *others = contest.evidence[method].trials
        stretches = trial.changes.on_candidate
        if others or not len(stretches):
            return cls()
        votes = Votes.on(trial.fit.points, [each.trace for each in contest.passes])
        spread = Spread(votes, AT_FIX_M)
        original_m = Alignment.of(trial.fit.points, trial.original.points).offset_m
        windows = _windows(spread, original_m, stretches)
        if groups := [group for each in windows if (group := _staying(each)) is not None]:
            return cls(staying=np.mean(groups, axis=0) >= 0.5)
        if (stranded := _stranded(windows)) > STRAY_PASSES:
            return cls(objection=f"it is far from where {stranded} passes follow the segment")
        if counts_in(widened(spread.divided(), steps(BESIDE_M)), stretches).any():
            return cls(objection="the passes split or scatter along one stretch of it")
        if len(contest.passes) >= BUSY_PASSES and any(map(_may_hide_a_path, windows)):
            return cls(objection="some passes may follow a second path along the segment")
        return cls()


def _windows(spread: Spread, original_m: Floats, stretches: Ints) -> list[Window]:
    """`original_m` is the original's offset from each point of the candidate."""
    pieces = set()
    for start, stop in stretches.tolist():
        edges = np.linspace(start, stop, 2 + (stop - start) // steps(WINDOW_M), dtype=int)
        pieces |= {(start, stop), *pairwise(edges.tolist())}
    windows = (_window(spread, original_m, slice(*piece)) for piece in sorted(pieces))
    return [each for each in windows if each.apart_m > SEPARATE_M]


def _window(spread: Spread, original_m: Floats, piece: slice) -> Window:
    there_m, counted = original_m[piece], spread.counted[:, piece]
    squares, sizes = there_m**2, np.abs(there_m)
    seen = counted @ squares
    with np.errstate(invalid="ignore"):
        apart_m = squares.sum() / sizes.sum()
        # The slope of each pass's offsets on the original's: 0 on the candidate, 1 on the original.
        slopes = spread.offset_m[:, piece] @ there_m / seen
    telling = seen > TELLING_SHARE * apart_m * (counted @ sizes)
    towards_m = np.where(telling, slopes * apart_m, np.nan)
    return Window(towards_m, apart_m, len(there_m) / len(original_m))


def _staying(window: Window) -> Bools | None:
    """The passes that follow the original, if they are no mere tail of the crowd's noise."""
    support, staying = _support(window, GROUP_PASSES)
    if support < np.interp(window.share, (0, 1), GROUP_SUPPORT) or staying.sum() < GROUP_PASSES:
        return None
    way = np.median(window.towards_m[staying]) / window.apart_m
    return staying if AT_ORIGINAL[0] < way < AT_ORIGINAL[1] else None


def _stranded(windows: list[Window]) -> int:
    """How many passes follow the original where the candidate is too far for them to be timed."""
    far = [each for each in windows if each.apart_m > CORRIDOR_M]
    return int(np.any([each.towards_m > AT_ORIGINAL[0] * each.apart_m for each in far], 0).sum())


def _may_hide_a_path(window: Window) -> bool:
    limit = np.interp(window.share, (0, 1), DOUBT_SUPPORT)
    return bool(_support(window, HIDDEN_PASSES)[0] > limit)


def _support(window: Window, least_passes: int) -> tuple[float, Bools]:
    """The log-likelihood that a group on the original adds to one crowd, and who would be in it."""
    staying = window.towards_m > window.apart_m / 2
    if staying.sum() < GROUP_PASSES:
        return -np.inf, staying
    known = np.isfinite(window.towards_m)
    known_m = window.towards_m[known]
    least_share = min(max(least_passes / len(known_m), GROUP_SHARE), 0.5)
    with_group, chances = _mixture(known_m, window.apart_m, least_share)
    staying[known] = chances > 0.5
    return with_group - _mixture(known_m, window.apart_m, 0)[0], staying


def _mixture(towards_m: Floats, group_m: float, least_share: float) -> tuple[float, Floats]:
    """Fits a crowd anywhere and, unless its share is 0, a group as wide at `group_m`, by EM.

    It gives the log-likelihood, less a constant, and each pass's chance of being in the group.
    """
    freedom, to_group = DEGREES_OF_FREEDOM, (towards_m - group_m) ** 2
    chances = (towards_m > group_m / 2).clip(0.01, 0.99) * (least_share > 0)
    group_weights = crowd_weights = np.ones(len(towards_m))
    for _ in range(MIXTURE_ROUNDS):
        share = max(chances.mean(), least_share)
        in_crowd = (1 - chances) * crowd_weights + 1e-9
        to_crowd = (towards_m - in_crowd @ towards_m / in_crowd.sum()) ** 2
        scale_m2 = max((in_crowd @ to_crowd + chances * group_weights @ to_group) / len(chances), 1)
        group_weights = (freedom + 1) / (freedom + to_group / scale_m2)
        crowd_weights = (freedom + 1) / (freedom + to_crowd / scale_m2)
        of_group = share * group_weights ** ((freedom + 1) / 2)
        densities = of_group + (1 - share) * crowd_weights ** ((freedom + 1) / 2)
        chances = of_group / densities
    return float(np.log(densities / np.sqrt(scale_m2)).sum()), chances
