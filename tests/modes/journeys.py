"""Real and simulated journeys as tracks, and their score."""

from dataclasses import replace
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.scorers import modes as mode_scorer
from tests.data import DATA
from trodden.library import modes
from trodden.simulate import days


@cache
def truth(name):
    return mode_scorer.read_journeys(DATA / "modes" / f"{name}.csv.gz")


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
    return mode_scorer.macro_f1(truth(name), predicted, bus_as_car)


def town(rng, bike_mps, count):
    """Simulated commuters' days, with positions alone, and the true mode of each fix."""
    tracks, truths = [], []
    for number in range(count):
        rider = replace(days.MANNERS["bike"], speed_mps=bike_mps * rng.lognormal(0, 0.08))
        with patch.dict(days.MANNERS, bike=rider):
            diary = days.commute(rng, days.MODES[number % len(days.MODES)], 900)
        tracks.append(diary.record(rng, every_s=10, sensors=False))
        truths.append(diary.doing[::10])
    return tracks, np.concatenate(truths)


def town_f1(tracks, truth, **options):
    said = np.concatenate(labelled(tracks, **options))[truth != "stay"]
    pairs = ((said == mode, truth[truth != "stay"] == mode) for mode in days.MODES)
    return np.mean([2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in pairs])


def labelled(journeys, **options):
    return [modes.by_fix(track, modes.legs(track, **options)) for track in journeys]
