from collections.abc import Sequence

from trodden.domain.arrays import Floats
from trodden.domain.efforts import MissReason

CORRIDOR_M: float
MAX_SEGMENT_M: float

class Pass:
    start: float
    end: float
    start_index: int
    end_index: int
    start_time_s: float
    end_time_s: float
    progress: float
    jump_quality: float

class Miss:
    reason: MissReason
    progress: float
    along_m: float
    track_index: int
    offset_m: float

class Pace:
    mean_mps: float
    sustained_mps: list[float]
    acceleration_mps2: float

class PreparedTrack:
    def __init__(self, lon_lat: Floats, time_s: Floats | None = None) -> None: ...
    @staticmethod
    def on_plane(xy: Floats, time_s: Floats | None = None) -> PreparedTrack: ...

class Corridor:
    length_m: float
    def __init__(self, lon_lat: Floats, corridor_m: float = ...) -> None: ...
    @staticmethod
    def on_plane(xy: Floats, corridor_m: float = ...) -> Corridor: ...
    def place_at(self, along_m: float) -> tuple[float, float]: ...
    def passes(self, track: PreparedTrack) -> list[Pass]: ...
    def fit(self, track: PreparedTrack, start: float = 0, end: float = ...) -> Pass: ...
    def miss(self, track: PreparedTrack) -> Miss: ...
    def pace(self, track: PreparedTrack, found: Pass, durations_s: Sequence[float], /) -> Pace: ...
