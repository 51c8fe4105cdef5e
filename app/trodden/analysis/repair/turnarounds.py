"""Smoothing and averaging draw a turnaround short, so its tip is taken from the real fixes."""

from collections.abc import Sequence

import numpy as np

from trodden.analysis.geometry.polylines import bends, medians, runs, steps
from trodden.domain.arrays import Floats
from trodden.kernels.repair import Trace, Votes

# A tip stands out beyond the chord that reaches this far to each side by most of that distance.
REACH_M = 40.0
TIP_SHARE = 0.8


def with_full_tips(line: Floats, votes: Votes, traces: Sequence[Trace]) -> Floats:
    """The line, drawn out to where the median pass turns. It has a point for each of `votes`."""
    reach = steps(REACH_M)
    bend = bends(line, reach)
    heights_m = np.hypot(*bend.T)
    sharp = heights_m > TIP_SHARE * REACH_M
    index, full = np.arange(len(line)), line.copy()
    for start, stop in runs(sharp):
        tip = start + int(heights_m[start:stop].argmax())
        outwards = bend[tip] / heights_m[tip]
        around = votes.positions[:, [max(tip - reach, 0), min(tip + reach, len(line) - 1)]]
        turns_m = [_furthest_m(*each, outwards) for each in zip(traces, around, strict=True)]
        short_m = np.clip(medians(np.array(turns_m)) - line[tip] @ outwards, 0, REACH_M)
        full += np.outer((1 - np.abs(index - tip) / reach).clip(min=0), short_m * outwards)
    return full


def _furthest_m(trace: Trace, around: Floats, outwards: Floats) -> float:
    """How far out a pass's fixes go between two of its positions."""
    start, stop = np.searchsorted(trace.fix_positions, around)
    return float((trace.fixes[max(start - 1, 0) : stop + 1] @ outwards).max())
