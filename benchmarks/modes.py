"""Transport modes: accuracy, what training adds, calibration, and speed beside trackintel.

The shipped model was fitted to `elsewhere`, so for that set it is fitted again without the
recordings that it is scored on.
"""

import time
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.harness import Figure, ratio
from scripts import fit_modes
from tests.data import DATA
from tests.modes import journeys
from trodden.library import modes
from trodden.simulate import days

DAY_S = 86_400
FOLDS = 3
GAIN, NO_HARM = (">=", 0.03), (">=", -0.005)
# Who in `elsewhere` is given another pace, the factor on their speed, and what training must add.
# Bicycles at 0.75 times their speed lose too little to leave room for a gain.
PACES = [
    ("bicycles", 0.6, GAIN),
    ("bicycles", 0.75, NO_HARM),
    ("bicycles", 1.3, GAIN),
    ("everybody", 0.7, GAIN),
    ("everybody", 1.3, GAIN),
]


def run():
    if DATA.is_dir():
        yield from _elsewhere()
        yield from _accuracy("mobilitynet", journeys.bay_area(), (">=", 0.9))
        yield from _accuracy("mobilitynet", None, None)
        yield from _accuracy("goal", None, (">=", 0.88))
        yield _speed("mobilitynet", journeys.bay_area())
        yield _speed("goal", None)
        yield _speed("elsewhere", None)
    yield from _town()
    yield _scaling()


def _elsewhere():
    tracks, examples = journeys.tracks("elsewhere"), fit_modes.examples()
    numbers = np.arange(len(tracks))

    def without(held_out):
        return replace(modes.ModeModel.untrained(), travellers=fit_modes.fit(examples, held_out))

    def found(tracks, models):
        return [modes.legs(track, model=models[n % len(models)]) for n, track in enumerate(tracks)]

    def score(legs):
        return journeys.macro_f1("elsewhere", map(modes.by_fix, tracks, legs), bus_as_car=True)

    def gain(title, tracks, target):
        """Each fold is trained on the other folds' fixes, and sees no label of its own."""
        before, trained = found(tracks, folds), []
        for fold, model in enumerate(folds):
            others = (legs for n, legs in enumerate(before) if n % FOLDS != fold)
            trained.append(model.trained([leg.features for legs in others for leg in legs]))
        return _gain(title, score(before), score(found(tracks, trained)), target)

    folds = [without(numbers[fold::FOLDS]) for fold in range(FOLDS)]
    title = "Macro F1 on elsewhere, bus as car"
    yield Figure(f"{title}, recordings held out", score(found(tracks, folds)), (">=", 0.88))
    yield Figure(f"{title}, fitted to simulations alone", score(found(tracks, [without(numbers)])))
    yield gain("elsewhere", tracks, NO_HARM)
    for who, pace, target in PACES:
        paced = [
            replace(track, time_s=track.time_s / pace)
            if who == "everybody" or name.startswith("bike")
            else track
            for name, track in zip(journeys.truth("elsewhere"), tracks, strict=True)
        ]
        yield gain(f"elsewhere, {who} at {pace} times their speed", paced, target)


def _gain(title, before, after, target):
    return Figure(
        f"Training adds, on {title}", after - before, target, f"{before:.3f} to {after:.3f}"
    )


def _town():
    rng = np.random.default_rng(0)
    for bike_mps, target in ((3.5, GAIN), (5, NO_HARM)):
        model = modes.train(journeys.town(rng, bike_mps, 100)[0])
        others = journeys.town(rng, bike_mps, 100)
        scores = journeys.town_f1(*others), journeys.town_f1(*others, model=model)
        yield _gain(f"a simulated town whose riders go at {bike_mps} m/s", *scores, target)


def _accuracy(name, transit, target):
    tracks, title = journeys.tracks(name), name + (" with stops" if transit else "")
    legs = [modes.legs(track, transit=transit) for track in tracks]
    labels = list(map(modes.by_fix, tracks, legs))
    shipped, merged = (journeys.macro_f1(name, labels, bus_as_car=b) for b in (False, True))
    yield Figure(f"Macro F1 on {title}", shipped, target, f"bus as car: {merged:.3f}")
    trained = journeys.labelled(tracks, transit=transit, model=modes.train(tracks, transit=transit))
    yield _gain(title, shipped, journeys.macro_f1(name, trained), NO_HARM)
    yield _calibration(name, legs, title)


def _calibration(name, found, title):
    """The mean gap between the stated probability and the share that is right, in ten bins."""
    rows = []
    for fixes, legs in zip(journeys.truth(name).values(), found, strict=True):
        for leg in legs:
            labels = fixes["label"][leg.start_index : leg.end_index]
            if (labels != "").any():
                truth = labels[labels != ""].mode()[0]
                rows.append(
                    (
                        leg.probability,
                        truth == leg.mode,
                        leg.end_s - leg.start_s,
                    )
                )
    stated, right, seconds = np.array(rows).T
    gaps = np.bincount((stated * 9.999).astype(int), seconds * (stated - right)) / seconds.sum()
    means = np.average([stated, right], axis=1, weights=seconds)
    note = "stated {:.2f}, right {:.2f}".format(*means)
    return Figure(f"Calibration error on {title}", np.abs(gaps).sum(), note=note)


def _speed(name, transit):
    """trackintel gets all journeys in one table, which is its fastest way."""
    import geopandas
    import trackintel

    table = pd.concat(journeys.truth(name).values(), ignore_index=True)
    frame = geopandas.GeoDataFrame(
        {"user_id": pd.factorize(table["journey"])[0], "tracked_at": table["time"]},
        geometry=geopandas.points_from_xy(table["lon"], table["lat"]),
        crs=4326,
    )

    def peer():
        with warnings.catch_warnings(action="ignore"):
            fixes, stays = trackintel.Positionfixes(frame).generate_staypoints()
            fixes.generate_triplegs(stays)[1].predict_transport_mode()

    tracks = journeys.tracks(name)

    def ours():
        """On copies, since a track remembers which of its fixes are real."""
        return [modes.legs(replace(track), transit=transit) for track in tracks]

    title = f"Fixes to labelled legs on {name}, times as fast as trackintel"
    return ratio(title, peer, ours, (">=", 10), clock=time.process_time, rounds=3)


def _scaling():
    rng = np.random.default_rng(0)
    week = [days.commute(rng, mode, 8 * 3600).record(rng) for mode in days.MODES]
    transit, model = modes.TransitMap(days.stops()), modes.train(week * 10)

    def history(count):
        chosen = [week[day % len(week)] for day in range(count)]
        track = replace(
            week[0],
            lon_lat=np.vstack([day.lon_lat for day in chosen]),
            time_s=np.concatenate([day.time_s + n * DAY_S for n, day in enumerate(chosen)]),
            channels={c: np.concatenate([d.channels[c] for d in chosen]) for c in week[0].channels},
        )
        return lambda: modes.legs(replace(track), transit=transit, model=model)

    title = "A year of history as one track, times as long as a tenth of it"
    return ratio(title, history(370), history(37), ("<=", 12), clock=time.process_time, rounds=3)
