"""The real journeys as tracks, and their score."""

from functools import cache

import pandas as pd

from tests.data import DATA, scorer
from trodden.library import modes


@cache
def truth(name):
    return scorer("modes").read_journeys(DATA / "modes" / f"{name}.csv.gz")


def tracks(name, readings=("accuracy_m", "speed_mps", "phone_activity")):
    """With only these readings, and never the label."""
    return [
        modes.track(
            fixes[["lon", "lat"]],
            (fixes["time"] - pd.Timestamp(0, tz="UTC")).dt.total_seconds(),
            **{reading: fixes[reading] for reading in readings},
        )
        for fixes in truth(name).values()
    ]


@cache
def bay_area():
    return modes.TransitMap(modes.read_stops(DATA / "modes" / "bay-area-stops.csv"))


def macro_f1(name, labels, *, bus_as_car=False):
    """`labels` has the modes of each journey's fixes. A fix in no leg is read as a walk."""
    said = [[mode or "walk" for mode in journey.tolist()] for journey in labels]
    predicted = dict(zip(truth(name), said, strict=True))
    return scorer("modes").macro_f1(truth(name), predicted, bus_as_car)


def labelled(journeys, **options):
    return [modes.by_fix(track, modes.legs(track, **options)) for track in journeys]
