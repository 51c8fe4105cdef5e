"""Dynamic time warping, and the Fréchet and Hausdorff distances.

A series has shape (n,) or (n, d), and finite values below 1e150. A reach says which alignments are
tried: `EXACT`, `Reach(window)`, or `COARSE_TO_FINE`, which is linear in time and memory. A warp
path has shape (steps, 2): an index into the reference, then one into the other series. Results
are exact in float64, but for `rough` distances, which are right to 1e-4, relative.
"""

from collections.abc import Sequence

from trodden._core.dtw import (
    COARSE_TO_FINE,
    EXACT,
    Reach,
    TooManyCells,
    dba,
    distance,
    distances,
    frechet,
    hausdorff,
    instruction_sets,
    largest_magnitude,
    likely_medoid,
    medoid,
    use_instruction_set,
    warp_paths,
)
from trodden.domain.arrays import Floats

__all__ = [
    "COARSE_TO_FINE",
    "EXACT",
    "Reach",
    "TooManyCells",
    "dba",
    "distance",
    "distances",
    "frechet",
    "hausdorff",
    "instruction_sets",
    "largest_magnitude",
    "likely_medoid",
    "medoid",
    "reach_at_even_steps",
    "use_instruction_set",
    "warp_paths",
]


def reach_at_even_steps(lines: Sequence[Floats]) -> Reach:
    """Such lines keep pace with each other, so a window will do, and is quicker for short ones."""
    longest = max(map(len, lines))
    return Reach(12 + longest // 20) if longest <= 2000 else COARSE_TO_FINE
