"""How the passes spread to the sides of a line, block by block along it."""

from functools import cached_property

import numpy as np

from trodden.analysis.geometry.polylines import lefts, steps
from trodden.domain.arrays import Bools, Floats, Ints
from trodden.kernels.repair import Votes

# Offsets are averaged over blocks of this many points, which a route variant outlasts. The blocks
# to either side count a little too, so that a pass with sparse fixes is seen in each.
BLOCK = steps(24.0)
NEIGHBOUR_WEIGHT = 0.25

# Nobody goes where under this share of the passes come this near, as in the middle of a pond.
# It takes a few passes to tell.
DESERTED_SHARE = 0.15
DESERTED_M = 8.0
LEAST_SEEN = 4

# Four passes in five are within this many standard deviations of a line that they all follow. In
# quiet places, tall buildings still scatter them by this distance now and then.
NEAR_DEVIATIONS = 1.25
USUAL_SHARE = 0.8
NEAR_M = 10.0
# They are divided where under this share are near, and that is this many standard errors too few.
DIVIDED_SHARE = 0.55
DIVIDED_STANDARD_ERRORS = 3.8


class Spread:
    """Tables have a row for each pass. Only votes with at most `slack_m` count."""

    def __init__(self, votes: Votes, slack_m: float) -> None:
        left = lefts(votes.line, BLOCK // 2)
        away = votes.xy[..., 0] - votes.line[:, 0], votes.xy[..., 1] - votes.line[:, 1]
        self.counted = (votes.slack_m <= slack_m).astype(float)
        # At each point, to the left, and 0 where the vote does not count.
        self.offset_m = (away[0] * left[:, 0] + away[1] * left[:, 1]) * self.counted
        with np.errstate(invalid="ignore"):
            # In each block, and NaN where no vote counts.
            self.block_offset_m = _block_sums(self.offset_m) / _block_sums(self.counted)

    @cached_property
    def usual_deviation_m(self) -> float:
        """The passes' standard deviation in the quieter blocks, with little heed to outliers."""
        mean_m = over_passes(np.abs(self.block_offset_m - over_passes(self.block_offset_m)))
        return float(np.sqrt(np.pi / 2) * np.sort(np.nan_to_num(mean_m))[len(mean_m) // 4])

    def deserted(self) -> Bools:
        """The points that many passes go by and hardly any go near."""
        near, seen = self._near_and_seen(DESERTED_M)
        return self.at_points((seen >= LEAST_SEEN) & (near < DESERTED_SHARE * seen))

    def divided(self) -> Bools:
        """The points that clearly fewer passes go near than is usual."""
        near, seen = self._near_and_seen(max(NEAR_M, NEAR_DEVIATIONS * self.usual_deviation_m))
        standard_error = np.sqrt(USUAL_SHARE * (1 - USUAL_SHARE) * seen)
        unusual = near < USUAL_SHARE * seen - DIVIDED_STANDARD_ERRORS * standard_error
        return self.at_points(unusual & (near < DIVIDED_SHARE * seen))

    def at_points(self, of_blocks: Bools) -> Bools:
        return of_blocks.repeat(BLOCK, axis=-1)[..., : self.offset_m.shape[1]]

    def _near_and_seen(self, near_m: float) -> tuple[Ints, Ints]:
        distance_m = np.abs(self.block_offset_m)
        return (distance_m < near_m).sum(axis=0), np.isfinite(distance_m).sum(axis=0)


def over_passes(table: Floats) -> Floats:
    """The mean of each column without its NaNs. `np.nanmean` would warn where it has only those."""
    seen = np.isfinite(table)
    with np.errstate(invalid="ignore"):
        means: Floats = np.where(seen, table, 0).sum(axis=0) / seen.sum(axis=0)
    return means


def _block_sums(table: Floats) -> Floats:
    own = np.add.reduceat(table, np.arange(0, table.shape[1], BLOCK), axis=1)
    sums = own.copy()
    sums[:, 1:] += NEIGHBOUR_WEIGHT * own[:, :-1]
    sums[:, :-1] += NEIGHBOUR_WEIGHT * own[:, 1:]
    return sums
