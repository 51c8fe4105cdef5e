"""Transport modes, legs and public transport stops."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from trodden.domain.arrays import Floats
from trodden.domain.geometry import Geometry, geometry_of

Mode = Literal["walk", "bike", "car", "bus", "train", "flight", "ferry", "unknown"]
MODES: tuple[Mode, ...] = get_args(Mode)

StopKind = Literal["rail", "bus", "ferry"]


class Stop(NamedTuple):
    """Where public transport calls. Its `kind` is `rail`, `bus` or `ferry`."""

    lon: float
    lat: float
    kind: StopKind
    name: str = ""


class Correction(NamedTuple):
    """A person's word on how they travelled between two times, in seconds since 1970."""

    start_s: float
    end_s: float
    mode: Mode


class Features(NamedTuple):
    """What labelling functions and end models know about a leg.

    A measure that the recording or the map cannot give is NaN, which fails every comparison.

    Attributes:
        duration_s: With its halts.
        distance_m: Without the jitter of its halts.
        reach_m: The furthest that it gets from its start.
        straightness: The beeline over the distance.
        slow_mps: The speed that is exceeded for nine tenths of the moving time.
        cruise_mps: The same for half of it.
        top_mps: The same for a tenth of it.
        sensed_cruise_mps: With `sensed_top_mps`, those speeds by the receiver's own readings.
        acceleration_mps2: Exceeded, either way, for a tenth of the moving time.
        unsteadiness: The median change of speed from one span to the next, as a share of it.
        power_w_per_kg: Put into gaining speed, and exceeded for a tenth of that time.
        climb_mps: The rate of ascent that is exceeded for a tenth of the moving time.
        slope_response: The correlation of speed with grade: near -1 if hills slow it.
        moving_share: Of the time.
        halts_per_km: The dips to under a quarter of the top speed.
        halt_irregularity: 0 if the halts are evenly spaced, and 1 if they come at random.
        fast_runs: How often it goes from a halt to more than 70 km/h.
        corners_per_km: The turns of more than 40 degrees from one span to the next.
        bend_rad_per_km: The median curvature of the way.
        cornering_mps2: The sideways acceleration that is exceeded for a tenth of the moving time.
        gap_share: Of the time, without a usable fix.
        noise_m: The usual error of the distance between two fixes.
        span_s: Over which changes were measured: 10 s, or more if fixes are sparse.
        phone_still: The share of the time for which the phone guessed so. Likewise
            `phone_on_foot`, `phone_running`, `phone_cycling` and `phone_automotive`.
        start_station_m: From its start to the nearest station. Likewise `end_station_m`,
            `start_bus_stop_m`, `end_bus_stop_m`, `start_pier_m` and `end_pier_m`.
        halts_at_stations: A share of the halts, as is `halts_at_bus_stops`.
        route_at_stations: A share of the distance, as are `route_at_bus_stops`, `railway_share`,
            `motorway_share`, `cycleway_share` and `ferry_route_share`.
        riding: Whether it gets faster than a walk.
        walk_before_m: The walk to it, without any stroll that leads nowhere.
        walk_after_m: The same from it.
        engine_share: Of the fixes, those whose `rpm` shows a running engine.
        sport: What the track says of itself.
    """

    duration_s: float
    distance_m: float
    reach_m: float
    straightness: float
    slow_mps: float
    cruise_mps: float
    top_mps: float
    sensed_cruise_mps: float
    sensed_top_mps: float
    acceleration_mps2: float
    unsteadiness: float
    power_w_per_kg: float
    climb_mps: float
    slope_response: float
    moving_share: float
    halts_per_km: float
    halt_irregularity: float
    fast_runs: float
    corners_per_km: float
    bend_rad_per_km: float
    cornering_mps2: float
    gap_share: float
    noise_m: float
    span_s: float
    phone_still: float
    phone_on_foot: float
    phone_running: float
    phone_cycling: float
    phone_automotive: float
    start_station_m: float
    end_station_m: float
    start_bus_stop_m: float
    end_bus_stop_m: float
    start_pier_m: float
    end_pier_m: float
    halts_at_stations: float
    halts_at_bus_stops: float
    route_at_stations: float
    route_at_bus_stops: float
    railway_share: float
    motorway_share: float
    cycleway_share: float
    ferry_route_share: float
    riding: bool
    walk_before_m: float
    walk_after_m: float
    engine_share: float
    sport: str | None


@dataclass(frozen=True, eq=False)
class Leg:
    """The part of a trip in one mode, from one fix of its track to another.

    Attributes:
        trip: Counts from 0 in each track. A stay ends a trip.
        mode: One of `MODES`. A run is `walk`, and what nothing explains is `unknown`.
        probability: That the mode is right; 1 where a person has corrected the leg.
        start_index: Of its first fix in the track.
        end_index: Of its last fix, which is the first of what follows.
        start_s: The time of the first fix, on the track's own clock.
        end_s: That of the last.
        distance_m: Without spikes and jitter.
        votes: The modes that each labelling function allows. Those that abstained are left out.
        predicted: What the model says. It differs from `mode` only in a corrected leg.
        corrected: Whether a person gave the mode.
        lon_lat: Its line: the real fixes, thinned.
        features: What the labelling functions were told of it.
    """

    trip: int
    mode: Mode
    probability: float
    start_index: int
    end_index: int
    start_s: float
    end_s: float
    distance_m: float
    votes: Mapping[str, tuple[Mode, ...]]
    predicted: Mode
    corrected: bool
    lon_lat: Floats
    features: Features

    @property
    def __geo_interface__(self) -> Geometry:
        return geometry_of(self.lon_lat)
