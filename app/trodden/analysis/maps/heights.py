"""The height of each node of a network, from receivers that each read too high or too low."""

import numpy as np

from trodden.analysis.maps.courses import Courses
from trodden.analysis.maps.tracing import Tracing
from trodden.domain.arrays import Floats
from trodden.kernels.repair import smooth

# Of the smoother. A lone pass is averaged over some 20 m to each side, and many passes over less.
STIFFNESS = 30.0
# A reading that is further than this from the others' counts for less.
WILD_M = 5.0
ROUNDS = 15


def node_heights_m(tracing: Tracing, courses: Courses) -> Floats:
    """NaN where no pass has elevations. A course's own offset is found where it meets others."""
    graph = tracing.graph
    read_m = np.full(len(courses.xy), np.nan)
    for piece, start, stop in zip(courses.pieces, courses.starts, courses.starts[1:], strict=False):
        if piece.ele_m is not None:
            fixes = np.arange(len(piece.ele_m))
            read_m[start:stop] = np.interp(courses.fixes[start:stop], fixes, piece.ele_m)
    used = np.isfinite(read_m) & (tracing.arcs >= 0)
    if not used.any():
        return np.full(len(graph.nodes), np.nan)
    read_m, edges, course = read_m[used], tracing.arcs[used] >> 1, courses.course_of[used]

    weights, offsets_m = np.ones(len(read_m)), np.zeros(len(courses))
    for _ in range(ROUNDS):
        level_m = read_m - offsets_m[course]
        totals = np.bincount(edges, weights, len(graph))
        sums_m = np.bincount(edges, weights * level_m, len(graph))
        residual_m = level_m - sums_m[edges] / totals[edges]
        # Only the others' share of an edge says anything about a course's offset.
        others = weights * (1 - weights / totals[edges])
        pulls_m = np.bincount(course, weights * residual_m, len(courses))
        offsets_m += pulls_m / (np.bincount(course, others, len(courses)) + 1) / 2
        weights = 1 / (1 + (residual_m / WILD_M) ** 2)
    sums_m += totals * np.median(offsets_m[np.unique(course)])

    known = np.zeros(len(graph))
    for chain in graph.chains:
        along = chain >> 1
        if (totals[along] > 0).mean() >= 0.5:
            means_m = sums_m[along] / np.maximum(totals[along], 1e-9)
            profile = np.column_stack([np.zeros(len(along)), means_m])
            sums_m[along] = smooth(profile, totals[along] + 1e-9, STIFFNESS, WILD_M)[:, 1]
            known[along] = 1
    ends, size = graph.edges.ravel(), len(graph.nodes)
    with np.errstate(invalid="ignore"):
        at_ends_m = np.bincount(ends, (sums_m * known).repeat(2), size)
        return at_ends_m / np.bincount(ends, known.repeat(2), size)
