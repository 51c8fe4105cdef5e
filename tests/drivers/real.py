"""The real drives as trips, and the figures that tests and benchmarks both take from them."""

from functools import cache

import numpy as np

from benchmarks.scorers import drivers as driver_scorer
from tests.data import DATA
from trodden.library import drivers

# The peaks that the data's own notes give, in km/h per 1,000 rpm.
MEASURED_GEARS = {
    "car1": (7.2, 13.3, 20.0, 25.9),
    "car2": (6.3, 12.1, 19.2, 25.4, 32.0),
    "car3": (8.0, 13.8, 22.5, 32.3, 43.2),
    "car4": (6.3, 12.0, 19.6, 27.5, 34.6),
}


def path(name):
    return DATA / "driving" / f"{name}.csv.gz"


@cache
def frames(name):
    return driver_scorer.read_trips(path(name))


def as_trip(frame):
    return drivers.trip(frame["speed_mps"], frame["t_s"], rpm=frame["rpm"])


@cache
def trips(name):
    return {driver: [as_trip(frame) for frame in own] for driver, own in frames(name).items()}


def cycle_traits(cycle):
    return drivers.profile(trips("cycles")[cycle]).habits.traits


def gearbox(car):
    own = [trip for name, found in trips("polidriving").items() if car in name for trip in found]
    return drivers.gears(own)


def worst_gear_error(car):
    """Infinite unless the gears found are the measured ones, with or without first."""
    found = np.array([3600 / gear.rpm_per_mps for gear in gearbox(car).gears])
    measured = MEASURED_GEARS[car]
    if len(found) not in (len(measured), len(measured) - 1):
        return np.inf
    return np.abs(found / measured[-len(found) :] - 1).max()


def denoised_distance(denoisers, seeds):
    """The mean from five minutes on cmap, given a denoiser for each driver."""
    return np.mean(
        [
            driver_scorer.hellinger(denoisers[driver](as_trip(sample).driving.seconds), others)
            for seed in seeds
            for driver, sample, others in driver_scorer.short_samples(path("cmap"), 5, seed)
        ]
    )
