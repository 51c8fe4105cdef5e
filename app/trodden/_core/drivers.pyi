from typing import TypeAlias

from trodden.domain.arrays import Floats

SPEED_AXIS: tuple[float, float, int]
ACCELERATION_AXIS: tuple[float, float, int]
RPM_AXIS: tuple[float, float, int]
LOG_RATIO_AXIS: tuple[float, float, int]

_Tally: TypeAlias = tuple[
    Floats, Floats, Floats, Floats, float, float, float, tuple[Floats, Floats] | None
]

def tally_speeds(time_s: Floats, speed_mps: Floats, rpm: Floats | None, /) -> _Tally: ...
def tally_positions(time_s: Floats, lon_lat: Floats, /) -> _Tally: ...
