"""Stretches of edges as intervals on one number line.

A position is an edge's index in the high 32 bits, and decimetres along it in the low ones. Spans
are rows of (start, end), each within one edge. A *set* of them is sorted, and none overlap.
"""

import numpy as np
from numpy.typing import ArrayLike

from trodden.domain.arrays import Floats, Ints, ranges

UNITS_PER_M = 10
EDGE_SHIFT = 32
NONE: Ints = np.empty((0, 2), np.int64)
# Among this many spans, working out which came first takes at most 50 MB.
SPANS_PER_ROUND = 2000


def position(edges: ArrayLike, along_m: ArrayLike) -> Ints:
    units = np.rint(np.asarray(along_m, np.float64) * UNITS_PER_M).astype(np.int64)
    return (np.asarray(edges, np.int64) << EDGE_SHIFT) + units


def between(edges: ArrayLike, from_m: ArrayLike, to_m: ArrayLike) -> Ints:
    return np.sort(np.column_stack([position(edges, from_m), position(edges, to_m)]), axis=1)


def starts(spans: Ints) -> Ints:
    return spans[:, 0]


def edges_of(spans: Ints) -> Ints:
    return starts(spans) >> EDGE_SHIFT


def metres(spans: Ints) -> Floats:
    return (spans[:, 1] - spans[:, 0]) / UNITS_PER_M


def union(spans: Ints, bridge_m: float = 0) -> Ints:
    """The set that covers these spans, and the gaps of up to `bridge_m` between them."""
    spans = spans[spans[:, 1] > spans[:, 0]]
    if not len(spans):
        return NONE
    lows, highs = np.sort(spans, axis=0, kind="stable").T
    apart = lows[1:] - highs[:-1] > bridge_m * UNITS_PER_M
    return np.column_stack([lows[np.append(True, apart)], highs[np.append(apart, True)]])


def overlap(spans: Ints, other_set: Ints) -> tuple[Ints, Ints, Ints]:
    """The pieces that lie in both, with the index of each in `spans` and in `other_set`."""
    firsts = np.searchsorted(other_set[:, 1], spans[:, 0], side="right")
    theirs, ours = ranges(firsts, (np.searchsorted(other_set[:, 0], spans[:, 1]) - firsts).clip(0))
    lows = np.maximum(spans[ours, 0], other_set[theirs, 0])
    return np.column_stack([lows, np.minimum(spans[ours, 1], other_set[theirs, 1])]), ours, theirs


def without(spans: Ints, other_set: Ints) -> tuple[Ints, Ints]:
    """The pieces of `spans` outside `other_set`, with the index of each in `spans`."""
    gaps = np.concatenate([[-1], other_set.ravel(), [np.iinfo(np.int64).max]]).reshape(-1, 2)
    return overlap(spans, gaps)[:2]


def firsts(spans: Ints) -> tuple[Ints, Ints]:
    """The set in which each place belongs to the earliest span over it, and the index of that."""
    covered, found, owners = NONE, [NONE], [np.empty(0, np.int64)]
    for start in range(0, len(spans), SPANS_PER_ROUND):
        fresh, sources = without(spans[start : start + SPANS_PER_ROUND], covered)
        cuts = np.unique(fresh)
        low, high = np.searchsorted(cuts, fresh).T
        cells, holders = ranges(low, high - low)
        cells, earliest = np.unique(cells, return_index=True)
        found.append(np.column_stack([cuts[cells], cuts[cells + 1]]))
        owners.append(start + sources[holders[earliest]])
        covered = union(np.concatenate([covered, fresh]))
    pieces, indices = np.concatenate(found), np.concatenate(owners)
    order = np.argsort(pieces[:, 0], kind="stable")
    return _joined(pieces[order], indices[order])


def _joined(pieces: Ints, owners: Ints) -> tuple[Ints, Ints]:
    opens = np.ones(len(pieces), bool)
    opens[1:] = (pieces[1:, 0] > pieces[:-1, 1]) | (owners[1:] != owners[:-1])
    return np.column_stack([pieces[opens, 0], pieces[np.roll(opens, -1), 1]]), owners[opens]
