"""A small fleet of cars with loggers, and a model trained on it."""

from collections.abc import Callable, Iterator

import numpy as np

from trodden.demo.jobs import wait
from trodden.demo.uploads import Upload, store
from trodden.domain.access import ADMIN
from trodden.domain.activities import Details
from trodden.domain.arrays import Floats
from trodden.services.drivers import driver_models, drivers
from trodden.simulate.cars import EIGHT_SPEED, continuous_rpm, stepped_rpm
from trodden.simulate.drivers import DAY_S, STYLES, drive, speeds
from trodden.simulate.tracks import MAY_MORNING_S
from trodden.store.postgres.database import Database
from trodden.store.postgres.paging import Paging

DRIVERS = 10
TRIPS_EACH = 6
TRIP_S = 1200
DAYS_APART = 16
# How strongly a driver leans to their own style, against 1 for all the others together.
LEANING = 4.0


def populate(db: Database) -> list[str]:
    store(db, drives())
    wait(db, driver_models.queue(db, seed=0).id)
    first = drivers.ranked(db, ADMIN, "fuel_saving_l", Paging(1)).items[0]
    return [
        f"Of {DRIVERS} simulated drivers, {first['athlete']} would save most fuel by driving"
        f" smoothly: {first['fuel_saving_percent']:.0f}%."
    ]


def drives() -> Iterator[Upload]:
    rng = np.random.default_rng(0)
    cars: dict[str, Callable[[np.random.Generator, Floats], Floats]] = {
        "five-speed": stepped_rpm,
        "eight-speed": lambda rng, speed: stepped_rpm(rng, speed, EIGHT_SPEED),
        "cvt": continuous_rpm,
    }
    for number in range(DRIVERS):
        car, engine = list(cars.items())[number % len(cars)]
        details = Details(f"driver-{number + 1}", "drive", vehicle=f"{car}-{number + 1}")
        leaning = 1 / len(STYLES) + LEANING * np.eye(len(STYLES))[number % len(STYLES)]
        for trip, mix in enumerate(rng.dirichlet(leaning, TRIPS_EACH)):
            speed = speeds(rng, mix, TRIP_S)
            start_s = MAY_MORNING_S + trip * DAYS_APART * DAY_S
            track = drive(speed.round(2), start_s, engine(rng, speed))
            yield Upload(track, details, "csv")
