"""Labelling functions: each votes for the modes that it allows, more or less firmly, or abstains.

Those on motion are fitted, in `travellers.py`. The rules here know the trip, the phone and the map.
None needs to be right always.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from trodden.analysis.modes.inputs import MOTION_FUNCTIONS
from trodden.domain.errors import InvalidInput
from trodden.domain.modes import MODES, Features, Mode

Modes = Mode | Collection[Mode]


class Graded(NamedTuple):
    """A vote that counts for less than a whole one. A `strength` of 0 or NaN abstains."""

    modes: Modes
    strength: float


Vote = Modes | Graded | None
Rule = Callable[[Features], Vote]

MOTOR: Modes = ("car", "bus", "train", "flight", "ferry")
PRIVATE: Modes = ("walk", "bike", "car")
NO_TRAIN: Modes = ("walk", "bike", "car", "bus", "flight", "ferry")
NO_WALK: Modes = ("bike", *MOTOR)
NO_BIKE: Modes = ("walk", *MOTOR)
NO_CAR: Modes = ("walk", "bike", "bus", "train", "flight", "ferry")
NO_BUS: Modes = ("walk", "bike", "car", "train", "flight", "ferry")
SPORTS: dict[str | None, Mode] = {
    **dict.fromkeys(("walk", "hike", "run"), "walk"),
    **dict.fromkeys(("ride", "ebike"), "bike"),
    "drive": "car",
}
# From what good athletes keep up to what nobody does, and the same for a car.
SPORT_LIMITS_MPS: dict[Mode, tuple[float, float]] = {
    "walk": (5.5, 6.5),
    "bike": (13, 16),
    "car": (50, 70),
}
# No traveller keeps up more for half of a leg.
SPEED_LIMITS_MPS: dict[Mode, float] = {
    "walk": 8,
    "bike": 22,
    "ferry": 28,
    "bus": 40,
    "car": 70,
    "train": 125,
}
FASTEST_WALK_MPS = 2.5
# A stop's position is its entrance or its pole, and the first fix after a ride may come late.
AT_STATION_M = (80.0, 400.0)
AT_BUS_STOP_M = (70.0, 300.0)


@dataclass(frozen=True)
class LabellingFunction:
    """`skill` is the share of its votes that are thought to be more than a guess, until learnt.

    A function on motion has no `rule`. One that `teaches` knows something besides the track's
    positions and times, so the end model learns from it.
    """

    name: str
    rule: Rule | None
    skill: float
    teaches: bool = True
    rides_only: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.skill < 1:
            raise InvalidInput(f"The skill of {self.name} must lie between 0 and 1.")
        if self.rule is None and self.name not in MOTION_FUNCTIONS:
            raise InvalidInput(f"The labelling function {self.name} needs a rule.")


def labelling_function(
    skill: float = 0.6, *, teaches: bool = True, rides_only: bool = False
) -> Callable[[Rule], LabellingFunction]:
    """Makes a labelling function of a rule, for `train(functions=...)`.

    The rule takes a leg's `Features`. It returns a mode, several modes that it allows, a `Graded`
    vote, or None to abstain.

    Args:
        skill: The share of its votes that are more than a guess, between 0 and 1.
        teaches: Whether it knows more than positions and times show. Training then weighs its skill
            anew, and carries its votes over to legs that move alike.
        rides_only: Whether it is asked only about legs that get faster than a walk.
    """
    return lambda rule: LabellingFunction(rule.__name__, rule, skill, teaches, rides_only)


def ramp(value: float, none: float, full: float) -> float:
    """A strength that goes evenly from 0 at `none` to 1 at `full`. It is 0 for NaN."""
    share = (value - none) / (full - none)
    return 1.0 if share > 1 else share if share > 0 else 0.0


def _worth_waiting_for(leg: Features) -> float:
    """Nobody waits for a bus or a train to go a few hundred metres."""
    return ramp(leg.distance_m, 400, 900)


def _at_both(start_m: float, end_m: float, reach_m: tuple[float, float]) -> float:
    return min(ramp(start_m, reach_m[1], reach_m[0]), ramp(end_m, reach_m[1], reach_m[0]))


@labelling_function(0.97, teaches=False)
def pace(leg: Features) -> Vote:
    """What never gets faster than a walk is one."""
    return None if leg.riding else "walk"


@labelling_function(0.9999, teaches=False)
def speed_limit(leg: Features) -> Vote:
    """However like one it is in all else, a car cannot fly."""
    if leg.cruise_mps <= SPEED_LIMITS_MPS["walk"]:
        return None
    return [mode for mode in MODES if leg.cruise_mps <= SPEED_LIMITS_MPS.get(mode, inf)]


@labelling_function(0.85, teaches=False, rides_only=True)
def short_hop(leg: Features) -> Vote:
    """Too short to wait for a bus or a train."""
    return Graded(PRIVATE, 1 - _worth_waiting_for(leg))


@labelling_function(0.85, teaches=False, rides_only=True)
def errand(leg: Features) -> Vote:
    """Few of the rides of a kilometre or so are by bicycle, though many of the long ones are."""
    return Graded(NO_BIKE, ramp(leg.distance_m, 2500, 800))


@labelling_function(0.8, teaches=False, rides_only=True)
def one_way(leg: Features) -> Vote:
    """Most runs end where they began. Whoever goes straight to another place is on wheels."""
    return Graded(NO_WALK, ramp(leg.straightness, 0.5, 0.75) * ramp(leg.distance_m, 1500, 3000))


@labelling_function(0.5, teaches=False, rides_only=True)
def lost_signal(leg: Features) -> Vote:
    """Tunnels, coated windows and flight mode hide the sky. A windscreen does not."""
    return Graded(("train", "flight"), ramp(leg.gap_share, 0.2, 0.6) * ramp(leg.reach_m, 1e3, 3e3))


@labelling_function(0.93, teaches=False, rides_only=True)
def walks(leg: Features) -> Vote:
    """People park at the door, and walk to and from public transport."""
    shorter_m, longer_m = sorted((leg.walk_before_m, leg.walk_after_m))
    if (walked_m := longer_m + 2 * shorter_m) < 150:
        # A passenger may have started recording at the stop, or walked where there is no signal.
        return Graded(PRIVATE, 0.75 * ramp(walked_m, 150, 50) * ramp(leg.gap_share, 0.6, 0.2))
    return Graded(NO_CAR, ramp(walked_m, 150, 500) * _worth_waiting_for(leg))


@labelling_function(0.98)
def phone_activity(leg: Features) -> Vote:
    if leg.phone_automotive > max(leg.phone_cycling, leg.phone_on_foot):
        return Graded(MOTOR, ramp(leg.phone_automotive, 0.05, 0.3))
    if leg.phone_cycling > leg.phone_on_foot / 2:
        return Graded("bike", ramp(leg.phone_cycling, 0.05, 0.3))
    if not leg.phone_on_foot:
        return None
    is_running = leg.phone_running > leg.phone_on_foot / 2
    if is_running or not leg.riding:
        return Graded("walk", ramp(leg.phone_on_foot, 0.2, 0.6))
    # On a bicycle or a scooter it often feels steps. In a tunnel it repeats its last word.
    shaken = ramp(leg.phone_on_foot, 0.3, 0.6) * ramp(leg.gap_share, 0.6, 0.2)
    return Graded("bike" if leg.cruise_mps > FASTEST_WALK_MPS else ("walk", "bike"), shaken)


@labelling_function(0.99)
def engine(leg: Features) -> Vote:
    """Whoever can read the running engine is in their own car."""
    return Graded("car", ramp(leg.engine_share, 0.1, 0.6)) if leg.engine_share else None


@labelling_function(0.95, rides_only=True)
def stations(leg: Features) -> Vote:
    if not leg.start_station_m >= 0 <= leg.end_station_m:
        return None
    if near := _at_both(leg.start_station_m, leg.end_station_m, AT_STATION_M):
        return Graded("train", near * _worth_waiting_for(leg))
    return Graded(NO_TRAIN, ramp(max(leg.start_station_m, leg.end_station_m), 400, 700))


@labelling_function(0.7, rides_only=True)
def halts_at_stations(leg: Features) -> Vote:
    if not leg.halts_at_stations >= 0:
        return None
    telling = ramp(leg.distance_m, 1000, 3000)
    if leg.halts_at_stations > 0.4:
        return Graded("train", telling * ramp(leg.halts_at_stations, 0.4, 0.8))
    return Graded(NO_TRAIN, telling * ramp(leg.halts_at_stations, 0.4, 0.1) * (1 - leg.gap_share))


@labelling_function(0.95, rides_only=True)
def passes_stations(leg: Features) -> Vote:
    """Even a train that does not call at them goes through a station every few kilometres."""
    if not leg.route_at_stations >= 0:
        return None
    telling = ramp(leg.distance_m, 5000, 15_000) * ramp(leg.top_mps, 45, 35) * (1 - leg.gap_share)
    return Graded(NO_TRAIN, telling * ramp(leg.route_at_stations, 0.07, 0.03))


@labelling_function(0.8, rides_only=True)
def bus_stops(leg: Features) -> Vote:
    """In a city every door is near a stop, so there must also be a walk to or from one."""
    if not leg.start_bus_stop_m >= 0:
        return None
    ends = _at_both(leg.start_bus_stop_m, leg.end_bus_stop_m, AT_BUS_STOP_M)
    walked = ramp(max(leg.walk_before_m, leg.walk_after_m), 50, 150)
    return Graded(NO_CAR, ends * walked * _worth_waiting_for(leg))


@labelling_function(0.7, rides_only=True)
def bus_route(leg: Features) -> Vote:
    """It halts at stops far more often than chance would have it, or ends far from any."""
    if not leg.route_at_bus_stops >= 0:
        return None
    beyond_chance = ramp(leg.halts_at_bus_stops - 1.2 * leg.route_at_bus_stops, 0, 0.25)
    if halting := beyond_chance * ramp(leg.halts_per_km, 0.2, 0.6):
        return Graded("bus", halting * _worth_waiting_for(leg))
    return Graded(NO_BUS, ramp(min(leg.start_bus_stop_m, leg.end_bus_stop_m), 200, 400))


@labelling_function(0.95, rides_only=True)
def railway(leg: Features) -> Vote:
    if not leg.railway_share >= 0:
        return None
    if leg.railway_share > 0.6:
        return Graded("train", ramp(leg.railway_share, 0.6, 0.95) * _worth_waiting_for(leg))
    return Graded(NO_TRAIN, ramp(leg.railway_share, 0.6, 0.2) * (1 - leg.gap_share))


@labelling_function(0.97, rides_only=True)
def motorway(leg: Features) -> Vote:
    """Only cars and buses may use one. Other ways cross it, or run beside it for a while."""
    if not leg.motorway_share > 0:
        return None
    return Graded(("car", "bus"), ramp(leg.motorway_share, 0.15, 0.5) * _worth_waiting_for(leg))


@labelling_function(0.8, rides_only=True)
def cycleway(leg: Features) -> Vote:
    """Many run beside a road, and runners use them too."""
    if not leg.cycleway_share > 0:
        return None
    return Graded(("walk", "bike"), ramp(leg.cycleway_share, 0.3, 0.8))


@labelling_function(0.97, rides_only=True)
def piers(leg: Features) -> Vote:
    """From one to another. A way along the shore would be far from straight."""
    if not leg.start_pier_m >= 0:
        return None
    ends = _at_both(leg.start_pier_m, leg.end_pier_m, AT_STATION_M)
    return Graded("ferry", ends * ramp(leg.reach_m, 200, 600))


@labelling_function(0.99, rides_only=True)
def ferry_route(leg: Features) -> Vote:
    if not leg.ferry_route_share > 0:
        return None
    return Graded("ferry", ramp(leg.ferry_route_share, 0.6, 0.9) * ramp(leg.reach_m, 300, 900))


@labelling_function(0.9995, rides_only=True)
def sport(leg: Features) -> Vote:
    """The file knows, unless it was left recording on the drive home."""
    if not (mode := SPORTS.get(leg.sport)):
        return None
    usual_mps, most_mps = SPORT_LIMITS_MPS[mode]
    return Graded(mode, ramp(leg.cruise_mps, most_mps, usual_mps))


FUNCTIONS = (
    # A speed can rule a mode out. Any other measure can be an artefact of the device.
    *(
        LabellingFunction(name, None, 0.9999 if name == "speed" else 0.99, teaches=False)
        for name in MOTION_FUNCTIONS
    ),
    pace,
    speed_limit,
    short_hop,
    errand,
    one_way,
    lost_signal,
    walks,
    phone_activity,
    engine,
    stations,
    halts_at_stations,
    passes_stations,
    bus_stops,
    bus_route,
    railway,
    motorway,
    cycleway,
    piers,
    ferry_route,
    sport,
)
