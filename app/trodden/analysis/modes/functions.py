"""Labelling functions: rules of thumb that each vote for the modes they allow, or abstain.

None needs to be right always. Their thresholds come from how people and vehicles move.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from trodden.domain.errors import InvalidInput
from trodden.domain.modes import Features, Mode

Vote = Mode | Collection[Mode] | None
Rule = Callable[[Features], Vote]

WHEELS: Vote = ("bike", "car", "bus", "train")
MOTOR: Vote = ("car", "bus", "train")
ROAD: Vote = ("bike", "car", "bus")
PRIVATE: Vote = ("bike", "car")
TRANSIT: Vote = ("bus", "train")
SPORTS: dict[str | None, Mode] = {
    **dict.fromkeys(("walk", "hike", "run"), "walk"),
    **dict.fromkeys(("ride", "ebike"), "bike"),
    "drive": "car",
}

WALK_TOP_MPS = 2.5
# Pedelecs and scooters cut out at 25 to 32 km/h, and few people pedal faster in town.
BIKE_TOP_MPS = 9.0
# Buses are limited to 100 km/h, and traffic does not keep up 160 km/h.
BUS_TOP_MPS = 28.0
CAR_TOP_MPS = 45.0
MOTORWAY_MPS = 37.0
# What the best runners and racing cyclists keep up.
ATHLETE_MPS: dict[Mode, float] = {"walk": 6.5, "bike": 15.0}
# In less time a car, too, may never get up to speed.
TELLING_S = 180.0
# Nobody waits for a bus or a train to go less far.
TRANSIT_LEAST_M = 500.0
# Few people park further than five minutes' walk from where they are going.
PARKING_REACH_M = 400.0
# 60 km/h, which a main road allows, and 72 km/h, which no street in a town does.
ARTERIAL_MPS = 17.0
FAST_MPS = 20.0
# Half a platform, and the fix that comes late on the way out of a station.
AT_STATION_M = 250.0
AT_BUS_STOP_M = 100.0
# A receiver that senses less of the speed than this lags, or has missed the fast stretches.
STALE_SHARE = 0.8


@dataclass(frozen=True)
class LabellingFunction:
    """`skill` is the share of its votes that are thought to be more than a guess, until learnt."""

    name: str
    rule: Rule
    skill: float

    def __post_init__(self) -> None:
        if not 0 < self.skill < 1:
            raise InvalidInput(f"The skill of {self.name} must lie between 0 and 1.")


def labelling_function(skill: float = 0.6) -> Callable[[Rule], LabellingFunction]:
    """Decorates a rule that takes a leg's Features and returns a mode, several modes or None."""
    return lambda rule: LabellingFunction(rule.__name__, rule, skill)


def _speed_band(leg: Features, cruise_mps: float, top_mps: float) -> Vote:
    if not leg.riding:
        return "walk" if cruise_mps < WALK_TOP_MPS else None
    if _sport_mode(leg) in ATHLETE_MPS:
        return None
    if cruise_mps > CAR_TOP_MPS and leg.gap_share < 0.5:
        return "train"
    # Jumping fixes raise the top speed, and leave the median alone.
    if top_mps > BUS_TOP_MPS and cruise_mps > BUS_TOP_MPS / 2 and leg.duration_s > TELLING_S:
        return ("car", "train")
    if top_mps > BIKE_TOP_MPS:
        return MOTOR
    return None


def _steady(leg: Features, cruise_mps: float, top_mps: float) -> Vote:
    """A cyclist soon reaches a modest speed and holds it. Slow traffic surges and crawls."""
    steady = 0.6 * top_mps < cruise_mps <= top_mps < BIKE_TOP_MPS and not _sport_mode(leg)
    return "bike" if leg.riding and leg.duration_s > TELLING_S and steady else None


def _unbroken(leg: Features) -> bool:
    """One long run at the speed of a motorway, seen all the way. Trains call more often."""
    seen = leg.gap_share < 0.25 and leg.distance_m > 10_000
    return seen and leg.fast_runs == 1 and leg.top_mps < MOTORWAY_MPS


def _off_bus_routes(leg: Features) -> bool:
    return leg.start_bus_stop_m > 3 * AT_BUS_STOP_M and leg.end_bus_stop_m > 3 * AT_BUS_STOP_M


def _sport_mode(leg: Features) -> Mode | None:
    """The mode that the sport implies, unless it was left recording on the drive home."""
    mode = SPORTS.get(leg.sport)
    return mode if mode and leg.cruise_mps < ATHLETE_MPS.get(mode, CAR_TOP_MPS) else None


@labelling_function(0.95)
def pace(leg: Features) -> Vote:
    return WHEELS if leg.riding and _sport_mode(leg) != "walk" else "walk"


@labelling_function(0.8)
def speed(leg: Features) -> Vote:
    return _speed_band(leg, leg.cruise_mps, leg.top_mps)


@labelling_function(0.7)
def steady_speed(leg: Features) -> Vote:
    return _steady(leg, leg.cruise_mps, leg.top_mps) if leg.gap_share < 0.5 else None


@labelling_function()
def acceleration(leg: Features) -> Vote:
    """Neither a cyclist nor steel wheels on rails change speed so briskly."""
    brisk = leg.acceleration_mps2 > 0.8 and leg.noise_m < 6
    return ("car", "bus") if leg.riding and brisk else None


@labelling_function()
def short_hop(leg: Features) -> Vote:
    return PRIVATE if leg.riding and leg.distance_m < TRANSIT_LEAST_M else None


@labelling_function(0.5)
def stop_and_go(leg: Features) -> Vote:
    """A bus halts every few hundred metres for kilometres on end, and keeps to a direct road."""
    if _off_bus_routes(leg) or leg.corners_per_km > 1:
        return None
    halting = leg.halts_per_km > 0.8 and leg.distance_m > 4000 and leg.straightness > 0.6
    return "bus" if leg.riding and halting and BIKE_TOP_MPS < leg.top_mps < BUS_TOP_MPS else None


@labelling_function(0.7)
def fast_between_halts(leg: Features) -> Vote:
    """A train halts and regains full speed again and again. A motorway has no halts."""
    if not leg.riding or leg.top_mps < FAST_MPS:
        return None
    if leg.fast_runs >= 4 and leg.moving_share > 0.5:
        return "train"
    return ("car", "bus") if _unbroken(leg) else None


@labelling_function(0.4)
def lost_signal(leg: Features) -> Vote:
    """Tunnels and the coated windows of carriages hide the sky. A windscreen does not."""
    lost = leg.gap_share > 0.4 and leg.distance_m > 2000
    return "train" if leg.riding and lost else None


@labelling_function()
def corners(leg: Features) -> Vote:
    return ROAD if leg.riding and leg.corners_per_km > 0.5 and leg.distance_m > 1000 else None


@labelling_function(0.5)
def walks_at_both_ends(leg: Features) -> Vote:
    """People park at the door at one end at least, and walk to and from public transport."""
    walked = min(leg.walk_before_m, leg.walk_after_m) > 100
    return TRANSIT if leg.riding and walked and leg.distance_m > TRANSIT_LEAST_M else None


@labelling_function(0.5)
def long_walk(leg: Features) -> Vote:
    """A driver would have parked closer."""
    walked = max(leg.walk_before_m, leg.walk_after_m) > PARKING_REACH_M
    motor = leg.top_mps > BIKE_TOP_MPS and leg.distance_m > TRANSIT_LEAST_M
    return TRANSIT if leg.riding and walked and motor and not _unbroken(leg) else None


@labelling_function(0.6)
def straight_and_fast(leg: Features) -> Vote:
    """A motorway may be as straight as a railway, but the way to it and from it is not."""
    walked = leg.walk_before_m + leg.walk_after_m > 0
    direct = leg.straightness > 0.95 and leg.distance_m > 2000
    return "train" if leg.riding and walked and direct and leg.top_mps > FAST_MPS else None


@labelling_function(0.5)
def far_and_slow(leg: Features) -> Vote:
    """Over such a distance, a driver would have found a faster road."""
    direct = leg.straightness > 0.6 and leg.distance_m > 10_000
    slow = BIKE_TOP_MPS < leg.top_mps < ARTERIAL_MPS and not _off_bus_routes(leg)
    return TRANSIT if leg.riding and direct and slow else None


@labelling_function(0.8)
def sensed_speed(leg: Features) -> Vote:
    if leg.sensed_cruise_mps < STALE_SHARE * leg.cruise_mps:
        return None
    return _speed_band(leg, leg.sensed_cruise_mps, leg.sensed_top_mps) or _steady(
        leg, leg.sensed_cruise_mps, leg.sensed_top_mps
    )


@labelling_function(0.9)
def phone_activity(leg: Features) -> Vote:
    if leg.phone_cycling > max(0.2, leg.phone_automotive, leg.phone_on_foot):
        return "bike"
    if leg.phone_automotive > max(0.2, leg.phone_on_foot):
        return MOTOR
    return "walk" if leg.phone_on_foot > 0.5 and leg.cruise_mps < WALK_TOP_MPS else None


@labelling_function(0.8)
def shaken_at_speed(leg: Features) -> Vote:
    """A phone that feels steps at more than a walking pace is on a bicycle or a scooter."""
    shaken = leg.phone_on_foot + leg.phone_cycling > 0.5 and leg.gap_share < 0.5
    return (
        "bike" if leg.riding and shaken and WALK_TOP_MPS < leg.cruise_mps < BIKE_TOP_MPS else None
    )


@labelling_function(0.8)
def stations(leg: Features) -> Vote:
    if not leg.riding:
        return None
    if leg.start_station_m < AT_STATION_M and leg.end_station_m < AT_STATION_M:
        # Town centres have stations, so a drive from one to the next is near two by chance.
        return None if _unbroken(leg) or leg.distance_m < TRANSIT_LEAST_M else "train"
    far = leg.start_station_m > 2 * AT_STATION_M or leg.end_station_m > 2 * AT_STATION_M
    return ROAD if far else None


@labelling_function(0.7)
def halts_at_stations(leg: Features) -> Vote:
    if not leg.riding or leg.distance_m < 2000:
        return None
    if leg.halts_at_stations > 0.6:
        return "train"
    return ROAD if leg.halts_at_stations < 0.2 and leg.gap_share < 0.25 else None


@labelling_function(0.8)
def underground(leg: Features) -> Vote:
    """The signal is lost at one station and found at another."""
    ends = leg.start_station_m < 2 * AT_STATION_M and leg.end_station_m < 2 * AT_STATION_M
    return "train" if leg.riding and ends and leg.gap_share > 0.5 else None


@labelling_function()
def bus_stops(leg: Features) -> Vote:
    """In a city every door is near a stop, so there must also be a walk to or from one."""
    ends = leg.start_bus_stop_m < AT_BUS_STOP_M and leg.end_bus_stop_m < AT_BUS_STOP_M
    walked = max(leg.walk_before_m, leg.walk_after_m) > AT_BUS_STOP_M
    motor = leg.top_mps > BIKE_TOP_MPS or leg.phone_automotive > 0.2
    return TRANSIT if ends and walked and motor and leg.distance_m > TRANSIT_LEAST_M else None


@labelling_function()
def bus_route(leg: Features) -> Vote:
    """It passes stop after stop, or halts at them far more often than chance would have it."""
    if not leg.riding or leg.distance_m < TRANSIT_LEAST_M:
        return None
    halts_there = leg.halts_at_bus_stops > max(0.3, 1.5 * leg.route_at_bus_stops)
    if halts_there and leg.halts_per_km > 0.4:
        return "bus"
    return ("bike", "car", "train") if _off_bus_routes(leg) else None


@labelling_function(0.85)
def railway(leg: Features) -> Vote:
    if not leg.riding or leg.distance_m < TRANSIT_LEAST_M:
        return None
    if leg.railway_share > 0.85:
        return "train"
    return ROAD if leg.railway_share < 0.3 and leg.gap_share < 0.5 else None


@labelling_function(0.995)
def sport(leg: Features) -> Vote:
    """A run looks like a bicycle ride, and a racing bicycle like a car, but the file knows."""
    return _sport_mode(leg) if leg.riding else None


FUNCTIONS = (
    pace,
    speed,
    steady_speed,
    acceleration,
    short_hop,
    stop_and_go,
    fast_between_halts,
    lost_signal,
    corners,
    walks_at_both_ends,
    long_walk,
    straight_and_fast,
    far_and_slow,
    sensed_speed,
    phone_activity,
    shaken_at_speed,
    stations,
    halts_at_stations,
    underground,
    bus_stops,
    bus_route,
    railway,
    sport,
)
