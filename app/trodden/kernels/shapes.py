"""Exact search and k-means under DTW, and matrices of the other elastic measures.

`nearest` gives indices and distances with a row for each query. Where fewer than k series are
within the greatest distance, a row ends in -1 and infinity. `kmeans` gives labels, centres and
inertia, and first reports each piece of its work as a number of distances between two series.

`unit_changes` gives the changes from the first point, scaled to at most 1. It and `standardised`
work along an array's last axis, and give zeros for a series that varies only by rounding.
`stretch_bounds` gives, for each stretch once standardised, a lower bound on its DTW distance.
"""

from trodden._core.shapes import (
    frechet_distances,
    hausdorff_distances,
    kmeans,
    lcss_distances,
    nearest,
    seeded_labels,
    standardised,
    stretch_bounds,
    unit_changes,
)

__all__ = [
    "frechet_distances",
    "hausdorff_distances",
    "kmeans",
    "lcss_distances",
    "nearest",
    "seeded_labels",
    "standardised",
    "stretch_bounds",
    "unit_changes",
]
