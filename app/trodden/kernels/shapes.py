"""Exact search under DTW, and matrices of the other elastic measures.

`nearest` gives indices and distances with a row for each query. Where fewer than k series are
within the greatest distance, a row ends in -1 and infinity. `moved_centres` makes passes of DBA
that also move points to where they are needed most.
"""

from trodden._core.shapes import (
    frechet_distances,
    hausdorff_distances,
    lcss_distances,
    moved_centres,
    nearest,
)

__all__ = ["frechet_distances", "hausdorff_distances", "lcss_distances", "moved_centres", "nearest"]
