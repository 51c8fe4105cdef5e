"""Transport modes: accuracy with no labels, and speed beside trackintel."""

import time
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.harness import Figure, ratio
from tests.data import DATA
from tests.modes import journeys
from trodden.library import modes
from trodden.simulate import days

DAY_S = 86_400


def run():
    if DATA.is_dir():
        for name, transit in (("mobilitynet", journeys.bay_area()), ("goal", None)):
            tracks = journeys.tracks(name)
            yield from _accuracy(name, tracks, transit)
            yield _speed(name, tracks, transit)
    yield _scaling()


def _accuracy(name, tracks, transit):
    for state, model in (("untrained", None), ("trained", modes.train(tracks, transit=transit))):
        labels = journeys.labelled(tracks, transit=transit, model=model)
        score = journeys.macro_f1(name, labels)
        yield Figure(f"Macro F1 on {name}, {state}", score, (">=", 0.88 if name == "goal" else 0.8))
        if name != "goal":
            score = journeys.macro_f1(name, labels, bus_as_car=True)
            yield Figure(f"Macro F1 on {name}, {state}, bus as car", score, (">=", 0.87))


def _speed(name, tracks, transit):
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

    model = modes.train(tracks, transit=transit)

    def ours():
        return [modes.legs(track, transit=transit, model=model) for track in tracks]

    title = f"Fixes to labelled legs on {name}, times as fast as trackintel"
    return ratio(title, peer, ours, (">=", 10), clock=time.process_time)


def _scaling():
    rng = np.random.default_rng(0)
    week = [days.commute(rng, mode, 8 * 3600).record(rng) for mode in modes.MODES]
    transit, model = modes.TransitMap(days.stops()), modes.train(week * 10)

    def history(count):
        chosen = [week[day % len(week)] for day in range(count)]
        track = replace(
            week[0],
            lon_lat=np.vstack([day.lon_lat for day in chosen]),
            time_s=np.concatenate([day.time_s + n * DAY_S for n, day in enumerate(chosen)]),
            channels={c: np.concatenate([d.channels[c] for d in chosen]) for c in week[0].channels},
        )
        return lambda: modes.legs(track, transit=transit, model=model)

    title = "A year of history as one track, times as long as a tenth of it"
    return ratio(title, history(370), history(37), ("<=", 12), clock=time.process_time)
