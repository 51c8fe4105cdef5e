from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from trodden.domain.arrays import Bools, Floats

def even_pass(
    fixes: Floats, step_m: float, cut_first: float, cut_last: float, /
) -> tuple[Floats, Floats, Floats]: ...
def votes(line: Floats, passes: Sequence[tuple[Floats, Floats]], /) -> Floats: ...
def gaps(line: Floats, passes: Sequence[tuple[Floats, Floats]], /) -> NDArray[np.float32]: ...
def faults(
    differences: Floats, kinds: Floats, cost: float, /
) -> tuple[NDArray[np.uint8], float]: ...
def align(first: Floats, second: Floats, /) -> tuple[NDArray[np.int32], Floats, Floats]: ...
def geometric_medians(votes: Floats, shares: Floats, line: Floats, /) -> Floats: ...
def student_means(
    votes: Floats, shares: Floats, line: Floats, degrees_of_freedom: float, /
) -> tuple[Floats, Floats]: ...
def smooth(line: Floats, precision: Floats, stiffness: float, corner_m: float, /) -> Floats: ...
def swings(
    offset_m: Floats,
    at_fix: Bools,
    on_path: Bools,
    weights: Floats,
    correlation: float,
    block: float,
    /,
) -> list[tuple[int, int, float, Floats]]: ...
def two_groups(
    values: Floats,
    counts: Floats,
    variances: Floats,
    degrees_of_freedom: float,
    usual_scale: float,
    usual_count: float,
    least_scale: float,
    upper_mean: float,
    iterations: int,
    /,
) -> tuple[float, float, NDArray[np.uint8]]: ...
