"""Where passes take two routes, such as both sides of a pond, only the busier one may vote."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trodden.analysis.repair.polylines import lefts, runs, smoothed, steps
from trodden.domain.arrays import Bools, Floats, Ints
from trodden.kernels.repair import TRUSTED_SLACK_M, Gaps, Trace, Votes

# Offsets are averaged over blocks of this length, which a route variant outlasts.
BLOCK_M = 24.0

# Two groups are two routes if they are this far apart, both in metres and in their own standard
# deviations. One normal group, cut in two, gives 2.7 deviations.
FORK_M = 14.0
FORK_DEVIATIONS = 4.5

# A fork lasts until its routes are this close again.
REJOINED_M = 5.0

# With fewer passes than this, any scatter looks like two groups unless they are further apart.
ENOUGH_PASSES = 8
FEW_PASSES_FACTOR = 1.5

# The slack that leaves a vote no weight to speak of.
MUTED_M = 1e4

# Nobody goes where under this share of the passes come this near, as in the middle of a pond.
DESERTED_SHARE = 0.15
NEAR_M = 8.0
# It takes this many passes at a point to tell. Sparse ones are each seen at only a few points.
DESERTED_PASSES = 1, 4


def on_one_route(traces: Sequence[Trace], shares: Floats, guide: Floats) -> list[Trace]:
    """The traces, muted wherever they take the quieter side of a fork. `guide` is a real pass."""
    votes = Votes.on(guide, traces)
    starts = np.arange(0, len(guide), steps(BLOCK_M))
    offsets = _block_offsets(votes, starts)
    stops = np.append(starts[1:], len(guide))
    slacks = [trace.slack_m.copy() for trace in traces]
    cuts, strengths = _best_cuts(offsets)
    for first, last in runs(strengths > 0, seeds=strengths > 0):
        peak = first + int(np.argmax(strengths[first:last]))
        quiet, busy = offsets[:, peak] > cuts[peak], offsets[:, peak] <= cuts[peak]
        if shares[quiet].sum() > shares[busy].sum():
            quiet, busy = busy, quiet
        apart = np.abs(_mean(offsets[quiet], axis=0) - _mean(offsets[busy], axis=0))
        [(start, stop)] = runs(~(apart < REJOINED_M), np.arange(len(starts)) == peak, pad=1)
        for index in np.flatnonzero(quiet):
            begin, end = votes.positions[index, [starts[start], stops[stop - 1] - 1]]
            slacks[index][int(begin) : int(end) + 1] = MUTED_M
    return [replace(trace, slack_m=slack) for trace, slack in zip(traces, slacks, strict=True)]


def is_muted(slack_m: Floats) -> Bools:
    return slack_m > MUTED_M / 2


def deserted(gaps: Gaps) -> Bools:
    """The points of a line that many passes go by and hardly any go near."""
    near, seen = (
        smoothed(table.sum(axis=0), steps(BLOCK_M / 2))
        for table in (gaps.count * (np.abs(gaps.offset_m) < NEAR_M), gaps.count)
    )
    enough = np.clip(seen.mean() / 2, *DESERTED_PASSES)
    empty: Bools = (seen >= enough) & (near < DESERTED_SHARE * seen)
    return empty


def _block_offsets(votes: Votes, starts: Ints) -> Floats:
    """Each pass's mean offset to the left in each block, or NaN where it has no fix."""
    left = lefts(votes.line, steps(BLOCK_M / 2))
    offsets = sum((votes.xy[..., k] - votes.line[:, k]) * left[:, k] for k in range(2))
    trusted = votes.slack_m <= TRUSTED_SLACK_M
    counts = np.add.reduceat(trusted, starts, axis=1, dtype=np.float64)
    with np.errstate(invalid="ignore"):
        means: Floats = np.add.reduceat(offsets * trusted, starts, axis=1) / counts
    return means


def _best_cuts(offsets: Floats) -> tuple[Floats, Floats]:
    """Otsu's cut of each block's offsets, and how far apart a fork's routes are, or 0."""
    ranked = np.sort(offsets, axis=0)
    known = np.nan_to_num(ranked)
    count = np.isfinite(ranked).sum(axis=0)
    below = np.arange(1, len(ranked) + 1)[:, None]
    above = np.maximum(count - below, 0)
    sums = np.cumsum(known, axis=0)
    apart = (sums[-1] - sums) / np.maximum(above, 1) - sums / below
    between = apart**2 * below * above / np.maximum(count, 1)
    best = np.argmax(between, axis=0), np.arange(ranked.shape[1])
    total = (known**2).sum(axis=0) - sums[-1] ** 2 / np.maximum(count, 1)
    within = np.sqrt(np.maximum(total - between[best], 0) / np.maximum(count - 2, 1))
    needed = np.maximum(FORK_M, FORK_DEVIATIONS * within) * np.where(
        count < ENOUGH_PASSES, FEW_PASSES_FACTOR, 1
    )
    return ranked[best], np.where((apart[best] > needed) & (above[best] > 0), apart[best], 0)


def _mean(values: Floats, axis: int) -> Floats:
    """As `np.nanmean`, which warns where there is no value."""
    with np.errstate(invalid="ignore"):
        mean: Floats = np.nansum(values, axis) / np.isfinite(values).sum(axis)
    return mean
