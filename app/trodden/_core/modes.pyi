from trodden.domain.arrays import Floats, Ints

def resample(
    lon_lat: Floats,
    time_s: Floats,
    error_m: Floats,
    part: Floats,
    speed_mps: Floats,
    phone: Floats,
    /,
) -> Floats: ...
def split(steps: Floats, lon_lat: Floats, /) -> Ints: ...
def measure(steps: Floats, lon_lat: Floats, nearby: Floats, stretches: Ints, /) -> Floats: ...
