"""Where no pass has a fix, as in a tunnel, the original knows the shape better than a chord."""

import numpy as np

from trodden.analysis.geometry.polylines import runs, simplified, smoothed, steps
from trodden.domain.arrays import Floats, Ints
from trodden.kernels.repair import TRUSTED_SLACK_M, Alignment, Votes

# Over a shorter hole, a chord is close to any path.
HOLE_M = 28.0

# Where the original turns more than this, wiggles aside, it is zigzags. They are blurred over this
# distance, which leaves the way that they run: a chord may be much further from it.
MAX_TURNING_RAD = 1.25 * np.pi
WIGGLE_M = 3.0
BLUR_M = 24.0


def holes(votes: Votes) -> Ints:
    """The (start, stop) ranges of the voted line that no pass has a fix near, its ends aside."""
    unseen = votes.slack_m.min(axis=0) > TRUSTED_SLACK_M
    unseen[[0, -1]] = False
    found = runs(unseen)
    long: Ints = found[np.diff(found)[:, 0] >= steps(HOLE_M)]
    return long


def bridged(line: Floats, holes: Ints, original: Floats) -> Floats:
    """The line with each hole in the shape of the even original, moved to meet the hole's edges."""
    if not len(holes):
        return line
    path = Alignment.of(line, original).path
    pieces, resume = [], 0
    for start, stop in holes:
        first, last = path[np.searchsorted(path[:, 0], [start - 1, stop]), 1]
        shape = original[first : last + 1]
        if len(shape) > 2:
            if _turning_rad(shape) > MAX_TURNING_RAD:
                shape = _without_zigzags(original, first, last)
            shifts = np.linspace(line[start - 1] - shape[0], line[stop] - shape[-1], len(shape))
            pieces += [line[resume:start], (shape + shifts)[1:-1]]
            resume = stop
    return np.vstack([*pieces, line[resume:]])


def _without_zigzags(line: Floats, first: int, last: int) -> Floats:
    start = max(first - 3 * steps(BLUR_M), 0)
    around = line[start : last + 3 * steps(BLUR_M)]
    blurred = np.column_stack([smoothed(axis, steps(BLUR_M)) for axis in around.T])
    return blurred[first - start : last - start + 1]


def _turning_rad(line: Floats) -> float:
    dx, dy = np.diff(simplified(line, WIGGLE_M), axis=0).T
    return float(np.abs(np.diff(np.unwrap(np.arctan2(dy, dx)))).sum())
