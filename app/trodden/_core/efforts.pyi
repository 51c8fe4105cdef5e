from collections.abc import Mapping, Sequence

from trodden.domain.arrays import Floats, Ints, Octets
from trodden.domain.efforts import MissReason

CORRIDOR_M: float
MAX_SEGMENT_M: float
PARAMETERS: Mapping[str, float]

class Pass:
    start: float
    end: float
    start_index: int
    end_index: int
    start_time_s: float
    end_time_s: float
    progress: float
    jump_quality: float
    cost_m: float

class Miss:
    reason: MissReason
    progress: float
    along_m: float
    track_index: int
    offset_m: float

class Demand:
    per_climb: float
    def __init__(
        self, per_speed: float, per_speed_cubed: float, per_climb: float, steepest: float
    ) -> None: ...
    def of(self, speed_mps: float, climb_mps: float, /) -> float: ...

class Pace:
    mean_mps: float
    rise_m: float
    sustained_demand: list[float]
    sustained_mps: list[float]
    acceleration_mps2: float

class PreparedTrack:
    def __init__(self, lon_lat: Floats, time_s: Floats | None = None) -> None: ...
    @staticmethod
    def of_motion(
        lon_lat: Floats, time_s: Floats | None, kept: Ints, smoothed: Floats, steps: Octets
    ) -> PreparedTrack: ...
    @staticmethod
    def on_plane(xy: Floats, time_s: Floats | None = None) -> PreparedTrack: ...

class Corridor:
    length_m: float
    def __init__(self, lon_lat: Floats, corridor_m: float = ..., **parameters: float) -> None: ...
    @staticmethod
    def on_plane(xy: Floats, corridor_m: float = ..., **parameters: float) -> Corridor: ...
    def place_at(self, along_m: float) -> tuple[float, float]: ...
    def passes(self, track: PreparedTrack) -> list[Pass]: ...
    def fit(self, track: PreparedTrack, start: float = 0, end: float = ...) -> Pass: ...
    def miss(self, track: PreparedTrack) -> Miss: ...
    def pace(
        self,
        track: PreparedTrack,
        found: Pass,
        ele_m: Floats | None,
        demand: Demand,
        durations_s: Sequence[float],
        /,
    ) -> Pace: ...
