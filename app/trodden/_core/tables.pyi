import numpy as np
from numpy.typing import NDArray

from trodden.domain.arrays import Floats, Ints

def grouped(codes: NDArray[np.int32], group_of: Ints, count: int, /) -> tuple[Ints, Ints]: ...
def in_time_order(
    rows: Ints, starts: Ints, columns: list[Floats], axes: list[int], jump_degrees: float, /
) -> tuple[list[Floats], Ints]: ...
