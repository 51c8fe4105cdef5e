"""What each source of evidence and each method adds to the transport modes' macro F1.

Only the supervised forest sees true labels, in four folds of whole runs.
"""

from dataclasses import replace
from functools import cache
from itertools import compress

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from benchmarks.harness import Figure
from benchmarks.scorers import modes as mode_scorer
from tests.data import DATA
from tests.modes import journeys
from trodden.analysis.modes.model import METHODS
from trodden.library import modes

FOLDS = 4
READINGS = ("accuracy_m", "speed_mps", "phone_activity")
# The data, how many of the readings are given, and whether the stops are.
CASES = {
    "mobilitynet, positions alone": ("mobilitynet", 1, False),
    "mobilitynet, + sensed speed": ("mobilitynet", 2, False),
    "mobilitynet, + phone activity": ("mobilitynet", 3, False),
    "mobilitynet, + map": ("mobilitynet", 3, True),
    "goal, positions alone": ("goal", 0, False),
}


def run():
    for case, (name, readings, mapped) in CASES.items() if DATA.is_dir() else ():
        tracks = journeys.tracks(name, READINGS[:readings])
        transit = journeys.bay_area() if mapped else None
        model = modes.train(tracks, transit=transit)
        models = {"untrained": None} | {m: replace(model, method=m) for m in METHODS}
        labels = {m: journeys.labelled(tracks, transit=transit, model=models[m]) for m in models}
        if name == "mobilitynet" and not mapped:
            labels["network, taught by other runs with all evidence"] = _taught(tracks)
        labels["supervised forest"] = _supervised(name, tracks, transit)
        for method, said in labels.items():
            note = f"bus as car: {journeys.macro_f1(name, said, bus_as_car=True):.3f}"
            yield Figure(f"{case}: {method}", journeys.macro_f1(name, said), note=note)


def _folds(name):
    runs = [journey.split("-")[0] for journey in journeys.truth(name)]
    return np.unique(runs, return_inverse=True)[1] % FOLDS


@cache
def _trained_without(fold):
    others = compress(journeys.tracks("mobilitynet"), _folds("mobilitynet") != fold)
    return modes.train(others, transit=journeys.bay_area())


def _taught(tracks):
    return [
        modes.by_fix(track, modes.legs(track, model=_trained_without(fold)))
        for track, fold in zip(tracks, _folds("mobilitynet"), strict=True)
    ]


def _supervised(name, tracks, transit):
    found = [modes.legs(track, transit=transit) for track in tracks]
    folds = np.repeat(_folds(name), list(map(len, found)))
    inputs = np.array([leg.features[:-1] for legs in found for leg in legs])
    journey_legs = zip(journeys.truth(name).values(), found, strict=True)
    seconds = np.array([row for fixes, legs in journey_legs for row in _true_seconds(fixes, legs)])
    best = np.empty(len(inputs), int)
    for fold in range(FOLDS):
        known = (folds != fold) & seconds.any(axis=1)
        forest = RandomForestRegressor(50, min_samples_leaf=2, max_features=0.3, random_state=0)
        forest.fit(inputs[known], seconds[known] / seconds[known].sum(axis=1)[:, None])
        best[folds == fold] = forest.predict(inputs[folds == fold]).argmax(axis=1)
    said = (modes.MODES[index] for index in best)
    return [
        modes.by_fix(track, [replace(leg, mode=next(said)) for leg in legs])
        for track, legs in zip(tracks, found, strict=True)
    ]


def _true_seconds(fixes, legs):
    """For each leg, how long each mode truly lasted in it."""
    is_mode = fixes["label"].to_numpy()[:, None] == np.array(modes.MODES)
    seconds = is_mode * mode_scorer.weights(fixes)[:, None]
    return [seconds[leg.start_index : leg.end_index].sum(axis=0) for leg in legs]
