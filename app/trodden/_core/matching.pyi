import numpy as np
from numpy.typing import NDArray

from trodden.domain.arrays import Floats
from trodden.domain.networks import Network
from trodden.domain.profiles import Pace

_Bytes = NDArray[np.uint8]

class TooMuchWork(Exception): ...

def survey(
    points: NDArray[np.int32], edge_starts: NDArray[np.uint32], /
) -> tuple[NDArray[np.float32], _Bytes, NDArray[np.uint64]]: ...
def match(
    network: Network,
    tolls: NDArray[np.float32],
    banned_turns: NDArray[np.uint64],
    pace: Pace,
    lon_lat: Floats,
    time_s: Floats,
    accuracy_m: Floats,
    /,
) -> tuple[Floats, _Bytes, _Bytes, _Bytes, float]: ...
