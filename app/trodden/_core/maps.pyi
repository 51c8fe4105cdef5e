import numpy as np
from numpy.typing import NDArray

from trodden.domain.arrays import Bools, Floats, Ints

_Indices = NDArray[np.int32]
_Singles = NDArray[np.float32]

def course(xy: Floats, step_m: float, /) -> tuple[Floats, Floats, Floats]: ...
def trace(
    nodes: Floats,
    edges: Ints,
    support: Floats,
    one_way: Bools,
    points: Floats,
    point_support: _Singles,
    starts: Ints,
    costs: tuple[float, float, float, float],
    grow: bool,
    /,
) -> tuple[Floats, _Indices, _Singles, _Indices, _Singles, _Indices, _Indices]: ...
def chains(edges: Ints, node_count: int, /) -> tuple[Ints, Ints]: ...
