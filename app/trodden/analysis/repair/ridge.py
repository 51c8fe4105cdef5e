"""Sliding a line sideways onto the ridge of the density of the real fixes, by mean shift."""

from collections.abc import Sequence

import numpy as np

from trodden.analysis.geometry.polylines import blurred, lefts, medians, steps
from trodden.analysis.repair.forks import is_muted
from trodden.domain.arrays import Floats, Ints
from trodden.kernels.repair import Trace, Votes

# The density is blurred over this distance along the line, and across it by this many times the
# fixes' median distance from it.
ALONG_M = 20.0
ACROSS = 4.5
ROUNDS = 4


def onto_ridge(line: Floats, votes: Votes, traces: Sequence[Trace], shares: Floats) -> Floats:
    """The line has a point for each of `votes`."""
    left = lefts(line)
    stations, fixes, weights = _placed_fixes(votes, traces, shares)
    offsets = np.vecdot(fixes - line.take(stations, axis=0), left.take(stations, axis=0))
    across_m = max(ACROSS * float(medians(np.abs(offsets))), 1.0)
    shift = np.zeros(len(line))
    for _ in range(ROUNDS):
        pull = weights * np.exp(-0.5 * ((offsets - shift[stations]) / across_m) ** 2)
        moment, mass = (
            blurred(np.bincount(stations, values, len(line)).astype(float), steps(ALONG_M))
            for values in (pull * offsets, pull)
        )
        shift = moment / (mass + 1)  # The 1 holds the line still where fixes are scarce.
    slid: Floats = line + shift[:, None] * left
    return slid


def _placed_fixes(
    votes: Votes, traces: Sequence[Trace], shares: Floats
) -> tuple[Ints, Floats, Floats]:
    """Each fix's point on the line, its place, and a weight that is low at a stop."""
    index = np.arange(len(votes.line), dtype=np.float64)
    places = [
        np.interp(trace.fix_positions, positions, index)
        for trace, positions in zip(traces, votes.positions, strict=True)
    ]
    stations = np.concatenate(places).round().astype(np.int64)
    counts = [len(trace.fixes) for trace in traces]
    passes = np.arange(len(traces)).repeat(counts)
    spacing = np.diff(np.concatenate([trace.fix_positions for trace in traces]), prepend=0)
    weights = shares[passes] * spacing.clip(0, 1) * ~is_muted(votes.slack_m[passes, stations])
    # A pass's first fix has no spacing, and like its last it may lie beyond the line's end.
    weights[np.cumsum(counts) - 1] = 0
    return stations, np.concatenate([trace.fixes for trace in traces]), weights
