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
    """

    duration_s: float
    distance_m: float
    reach_m: float  # the furthest that it gets from its start
    straightness: float  # the beeline over the distance
    slow_mps: float  # exceeded for nine tenths of the moving time
    cruise_mps: float  # for half of it
    top_mps: float  # for a tenth of it
    sensed_cruise_mps: float  # the last two, from the receiver's own speed alone
    sensed_top_mps: float
    acceleration_mps2: float  # exceeded, either way, for a tenth of the moving time
    unsteadiness: float  # the median change of speed from one span to the next, as a share of it
    power_w_per_kg: float  # put into gaining speed; exceeded for a tenth of that time
    climb_mps: float  # the rate of ascent that is exceeded for a tenth of the moving time
    slope_response: float  # the correlation of speed with grade: near -1 if hills slow it
    moving_share: float
    halts_per_km: float
    halt_irregularity: float  # 0 if the halts are evenly spaced, and 1 if they come at random
    fast_runs: float  # how often it goes from a halt to more than 70 km/h
    corners_per_km: float
    bend_rad_per_km: float  # the median curvature of the way
    cornering_mps2: float  # the sideways acceleration, exceeded for a tenth of the moving time
    gap_share: float  # of the time, without a usable fix
    noise_m: float  # the usual error of the distance between two fixes
    span_s: float  # over which changes were measured: 10 s, or more if fixes are sparse
    phone_still: float  # the shares of the time for which the phone guessed so
    phone_on_foot: float  # walking or running
    phone_running: float
    phone_cycling: float
    phone_automotive: float
    start_station_m: float  # from each end to the nearest stop
    end_station_m: float
    start_bus_stop_m: float
    end_bus_stop_m: float
    start_pier_m: float
    end_pier_m: float
    halts_at_stations: float  # shares of the halts
    halts_at_bus_stops: float
    route_at_stations: float  # shares of the distance
    route_at_bus_stops: float
    railway_share: float
    motorway_share: float
    cycleway_share: float
    ferry_route_share: float
    riding: bool  # whether segmentation found the traveller aboard something
    walk_before_m: float  # to it and from it, without any stroll that leads nowhere
    walk_after_m: float
    engine_share: float  # of the fixes, those whose `rpm` shows a running engine
    sport: str | None  # what the track says of itself


# The features that the kernel measures.
MEASURES = Features._fields[: Features._fields.index("riding")]


@dataclass(frozen=True, eq=False)
class Leg:
    """The part of a trip in one mode, from one fix of its track to another."""

    trip: int  # counts from 0 in each track
    mode: Mode
    probability: float
    start_index: int
    end_index: int
    start_s: float
    end_s: float
    distance_m: float
    # The modes that each labelling function allows. Those that abstained are left out.
    votes: Mapping[str, tuple[Mode, ...]]
    # What the model says. It differs from `mode` only where a person has corrected the leg.
    predicted: Mode
    corrected: bool
    # The fixes that passed the filter.
    lon_lat: Floats
    features: Features

    @property
    def __geo_interface__(self) -> Geometry:
        return geometry_of(self.lon_lat)
