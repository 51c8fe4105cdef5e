from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from trodden.domain.arrays import Floats

class Reach:
    def __init__(self, window: int) -> None: ...

EXACT: Reach
COARSE_TO_FINE: Reach

def distance(a: Floats, b: Floats, reach: Reach, /) -> float: ...
def frechet(a: Floats, b: Floats, /) -> float: ...
def hausdorff(a: Floats, b: Floats, /) -> float: ...
def warp_paths(
    reference: Floats, series: Sequence[Floats] | Floats, reach: Reach, threads: int = 1
) -> list[NDArray[np.int32]]: ...
def distances(
    series: Sequence[Floats] | Floats,
    others: Sequence[Floats] | Floats | None,
    reach: Reach,
    threads: int = 1,
) -> Floats: ...
def medoid(series: Sequence[Floats] | Floats, reach: Reach, threads: int = 1) -> int: ...
def dba(
    series: Sequence[Floats] | Floats,
    initial: Floats,
    iterations: int,
    tolerance: float,
    reach: Reach,
    threads: int = 1,
) -> Floats: ...
def instruction_sets() -> list[str]: ...
def use_instruction_set(name: str, /) -> None: ...
