from collections.abc import Sequence

from trodden.domain.arrays import Floats, Ints, Octets

class Timeline:
    def __init__(
        self,
        lon_lat: Floats,
        time_s: Floats,
        accuracy_m: Floats,
        ele_m: Floats,
        speed_mps: Floats,
        phone: Floats,
        rpm: Floats,
        kept: Ints,
        smoothed: Floats,
        error_m: Floats,
        steps: Octets,
        staying: Octets,
        /,
    ) -> None: ...
    def rows(self) -> Ints: ...
    def lon_lat(self) -> Floats: ...
    def split(self) -> Ints: ...
    def measure(self, nearby: Floats, stretches: Sequence[tuple[int, int, int]], /) -> Floats: ...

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
