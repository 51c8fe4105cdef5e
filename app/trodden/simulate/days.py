"""Days in a made-up town with one railway and one bus line, as people's phones record them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.modes import Mode, Stop, StopKind
from trodden.domain.track import PHONE_ACTIVITIES, Track
from trodden.kernels.geo import Plane
from trodden.simulate.tracks import DRIFT_TIME_S, MAY_MORNING_S, drift

TOWN = Plane(5.68, 45.17)
# Both lines run east: the railway along y = 0, and the buses along y = BUS_LINE_M.
STATION_EVERY_M = 2000.0
BUS_STOP_EVERY_M = 400.0
BUS_LINE_M = 1200.0
TOWN_M = 8000.0

MODES: tuple[Mode, ...] = ("walk", "bike", "car", "bus", "train")

Doing = Mode | Literal["stay"]
Spot = tuple[float, float]


@dataclass(frozen=True)
class Manner:
    speed_mps: float
    acceleration_mps2: float
    halt_every_m: float
    halt_s: int
    phone_activity: str


MANNERS: dict[Doing, Manner] = {
    "stay": Manner(0, 0, np.inf, 0, "still"),
    "walk": Manner(1.35, 1.0, np.inf, 0, "walking"),
    "bike": Manner(5.0, 0.6, 1100, 25, "cycling"),
    "car": Manner(14.0, 1.6, 1700, 45, "automotive"),
    "bus": Manner(11.0, 0.9, BUS_STOP_EVERY_M, 20, "automotive"),
    "train": Manner(25.0, 0.7, STATION_EVERY_M, 45, "automotive"),
    "flight": Manner(220.0, 1.5, np.inf, 0, "automotive"),
    "ferry": Manner(8.0, 0.1, np.inf, 0, "still"),
}


def stops() -> list[Stop]:
    lines: dict[StopKind, Spot] = {
        "rail": (STATION_EVERY_M, 0),
        "bus": (BUS_STOP_EVERY_M, BUS_LINE_M),
    }
    return [
        Stop(lon, lat, kind, f"{kind.title()} stop {number + 1}")
        for kind, (every_m, y) in lines.items()
        for number, (lon, lat) in enumerate(
            TOWN.to_lon_lat(np.array([(x, y) for x in np.arange(0, TOWN_M + 1, every_m)])).tolist()
        )
    ]


def stops_csv() -> bytes:
    return "\n".join(",".join(map(str, row)) for row in [Stop._fields, *stops()]).encode()


class Diary:
    """Where someone truly is, and what they are doing, second by second."""

    def __init__(self, start: Spot = (0, 0)) -> None:
        self.xy: Floats = np.array([start], np.float64)
        self.doing: list[Doing] = ["stay"]

    def stay(self, seconds: int, doing: Doing = "stay") -> "Diary":
        return self._add(np.tile(self.xy[-1], (seconds, 1)), doing)

    def go(self, mode: Mode, to: Spot) -> "Diary":
        """In a straight line, halting as the mode does."""
        manner, start = MANNERS[mode], self.xy[-1]
        length_m = float(np.hypot(*(to - start)))
        hops = max(1, round(length_m / manner.halt_every_m))
        hop_m = length_m / hops
        ramp_s = manner.speed_mps / manner.acceleration_mps2
        second = np.arange(1, int(hop_m / manner.speed_mps + ramp_s) + 2)
        hop = np.minimum(np.minimum(second, second[::-1]), ramp_s)
        speeds = np.tile(np.append(np.zeros(manner.halt_s), hop), hops)[manner.halt_s :]
        return self._add(start + np.outer(speeds.cumsum() / speeds.sum(), to - start), mode)

    def _add(self, xy: Floats, doing: Doing) -> "Diary":
        self.xy = np.vstack([self.xy, xy])
        self.doing += [doing] * len(xy)
        return self

    def record(
        self,
        rng: np.random.Generator,
        *,
        every_s: int = 10,
        noise_m: float = 4.0,
        start_s: float = MAY_MORNING_S,
        sensors: bool = True,
        plane: Plane = TOWN,
    ) -> Track:
        """With `sensors`, the phone adds speed, accuracy, and a guess that is often blank."""
        seconds = np.arange(0, len(self.xy), every_s)
        count = len(seconds)
        error = np.column_stack([drift(rng, count, DRIFT_TIME_S / every_s) for _ in "xy"])
        speeds = np.hypot(*np.gradient(self.xy, axis=0)[seconds].T)
        guesses = [PHONE_ACTIVITIES.index(MANNERS[self.doing[s]].phone_activity) for s in seconds]
        channels = {
            "speed_mps": np.abs(speeds + rng.normal(0, 0.15, count)),
            "accuracy_m": np.full(count, 2.5 * noise_m),
            "phone_activity": np.where(rng.random(count) < 0.2, 0.0, guesses),
        }
        lon_lat = plane.to_lon_lat(self.xy[seconds] + noise_m * error)
        return Track(lon_lat, start_s + seconds.astype(float), channels=channels if sensors else {})


def commute(rng: np.random.Generator, mode: Mode, work_s: int = 3600) -> Diary:
    """To work and home again, mostly by `mode`."""
    line_m = {"train": 0, "bus": BUS_LINE_M}.get(mode, -1500)
    far_m = {"walk": 1500, "bike": 4000}.get(mode, TOWN_M)
    home = (rng.uniform(100, 300), line_m - rng.uniform(250, 400))
    work = (far_m - rng.uniform(100, 300), line_m - rng.uniform(250, 400))
    ends: Sequence[Spot] = [(0, line_m), (far_m, line_m)]
    diary = Diary(home).stay(900)
    for (board, alight), goal, stay_s in ((ends, work, work_s), (ends[::-1], home, 900)):
        if mode in ("bus", "train"):
            diary.go("walk", board).stay(int(rng.integers(60, 240))).go(mode, alight)
            diary.go("walk", goal)
        else:
            diary.go(mode, goal)
        diary.stay(stay_s)
    return diary
