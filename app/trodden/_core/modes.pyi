from trodden.domain.arrays import Floats, Ints

def resample(
    lon_lat: Floats,
    time_s: Floats,
    error_m: Floats,
    part: Floats,
    staying: Floats,
    ele_m: Floats,
    speed_mps: Floats,
    phone: Floats,
    /,
) -> Floats: ...
def split(steps: Floats, lon_lat: Floats, /) -> Ints: ...
def measure(steps: Floats, lon_lat: Floats, nearby: Floats, stretches: Ints, /) -> Floats: ...

DEGREES_OF_FREEDOM: float

class Travellers:
    def __init__(
        self,
        mean: Floats,
        log_scale: Floats,
        shift: Floats,
        weight: Floats,
        function: Ints,
        share: Floats,
        modes: Floats,
        /,
    ) -> None: ...
    def log_likelihoods(self, inputs: Floats, /) -> Floats: ...
    def lifts(self, inputs: Floats, prior: Floats, stray: float, /) -> Floats: ...
