"""Where passes take two routes, such as both sides of a pond, only the busier one may vote."""

from dataclasses import replace

import numpy as np

from trodden.analysis.geometry.polylines import runs
from trodden.analysis.repair.spread import Spread, over_passes
from trodden.domain.arrays import Bools, Floats
from trodden.kernels.repair import TRUSTED_SLACK_M, Trace, Votes

# Two groups are two routes if they are this far apart, both in metres and in standard deviations:
# their own, or the passes' usual one if that is more. One normal group, cut in two, gives 2.7.
FORK_M = 14.0
FORK_DEVIATIONS = 3.5
# With fewer passes than this, any scatter looks like two groups unless they are further apart.
ENOUGH_PASSES = 8
FEW_PASSES_FACTOR = 1.5
# A fork lasts until its routes are this close again.
REJOINED_M = 5.0

# The slack that leaves a vote no weight to speak of.
MUTED_M = 1e4


def on_quieter_route(votes: Votes, shares: Floats) -> Bools:
    """For each vote on a real pass, whether it comes from the quieter side of a fork."""
    spread = Spread(votes, TRUSTED_SLACK_M)
    offsets, deviation_m = spread.block_offset_m, spread.usual_deviation_m
    cuts, widths_m = _forks(offsets, deviation_m)
    quieter = np.zeros(offsets.shape, dtype=bool)
    # A fork's sides are settled once, where it is widest, or a tie could change sides midway.
    while widths_m.any():
        peak = widths_m.argmax()
        quiet, busy = offsets[:, peak] > cuts[peak], offsets[:, peak] <= cuts[peak]
        say = shares * ~quieter[:, peak]
        if say[quiet].sum() > say[busy].sum():
            quiet, busy = busy, quiet
        rejoined = np.abs(over_passes(offsets[quiet]) - over_passes(offsets[busy])) < REJOINED_M
        at_peak = np.arange(len(cuts)) == peak
        [(start, stop)] = runs(~rejoined | at_peak, at_peak, pad=1)
        quieter[quiet, start:stop] = True
        # Where the others still fork, that is another fork: a stray pass may run beside a pond.
        others = np.where(quieter[:, start:stop], np.nan, offsets[:, start:stop])
        widths_m[start:stop] *= _forks(others, deviation_m)[1] > 0
        widths_m[peak] = 0
    return spread.at_points(quieter)


def muted(trace: Trace, positions: Floats, quieter: Bools) -> Trace:
    """The trace with no say on the `quieter` points of a line, which it passes at `positions`."""
    if not quieter.any():
        return trace
    slack_m = trace.slack_m.copy()
    for start, stop in runs(quieter):
        slack_m[int(positions[start]) : int(positions[stop - 1]) + 1] = MUTED_M
    return replace(trace, slack_m=slack_m)


def is_muted(slack_m: Floats) -> Bools:
    return slack_m > MUTED_M / 2


def _forks(offsets: Floats, usual_deviation_m: float) -> tuple[Floats, Floats]:
    """Otsu's cut of each block's offsets, and how far apart a fork's routes are, or 0."""
    ranked = np.sort(offsets, axis=0)
    seen = np.isfinite(ranked)
    known, count = np.where(seen, ranked, 0), seen.sum(axis=0)
    below = np.arange(1, len(ranked) + 1)[:, None]
    above = np.maximum(count - below, 0)
    sums = np.cumsum(known, axis=0)
    apart = (sums[-1] - sums) / np.maximum(above, 1) - sums / below
    between = apart**2 * below * above / np.maximum(count, 1)
    best = np.argmax(between, axis=0), np.arange(ranked.shape[1])
    total = (known**2).sum(axis=0) - sums[-1] ** 2 / np.maximum(count, 1)
    within = np.sqrt(np.maximum(total - between[best], 0) / np.maximum(count - 2, 1))
    needed = (FORK_DEVIATIONS * np.maximum(within, usual_deviation_m)).clip(min=FORK_M)
    needed[count < ENOUGH_PASSES] *= FEW_PASSES_FACTOR
    return ranked[best], np.where((apart[best] > needed) & (above[best] > 0), apart[best], 0)
