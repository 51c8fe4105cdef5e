"""`trodden.tables`: what it adds to matching, its unit costs, and its speed beside its peers."""

import contextlib
import io
import time
import warnings
from datetime import timedelta
from functools import partial

import geopandas
import numpy as np
import pandas as pd
import shapely

import trodden
from benchmarks.harness import Figure, ratio, side_by_side
from tests.data import DATA
from tests.fleet import frame_of, shuffled
from trodden import tables
from trodden.simulate.fleets import fleet
from trodden.simulate.tracks import FOOTHILLS, winding_road, with_bulge

# Each set is repeated up to about this many fixes.
SETS = {"porto-car-15m-1s": 400_000, "porto-foot-5m-1s": 400_000, "porto-car-15m-30s": 15_000}
CPU = {"clock": time.process_time, "rounds": 5}


def run():
    if DATA.is_dir():
        for name in SETS:
            yield from matching(name)
        for name in ("mobilitynet", "goal"):
            yield from stays_and_legs(name)
        yield from unit_costs()
    yield repair_cost()


def porto(name, count):
    files = sorted((DATA / "matching" / name).glob("*/track.csv"))
    tracks = list(map(trodden.read, files))
    tracks *= round(count / sum(map(len, tracks)))
    roads = trodden.Roads.load(DATA / "osm/porto.osm.pbf", name.split("-")[1])
    return tracks, shuffled(frame_of(tracks)), roads


def edges(frame, roads, workers):
    return tables.match(frame, roads, by="trip", workers=workers, progress=False).edges


def matching(name):
    tracks, frame, roads = porto(name, SETS[name])

    def bare():
        return [roads.match(each.lon_lat, each.time_s) for each in tracks]

    one = partial(edges, frame, roads, 1)
    yield ratio(f"{name}: frame to edges over a bare loop", one, bare, ("<=", 1.5), **CPU)
    matches = bare()
    frames = partial(trodden.to_dataframe, matches)
    yield ratio(f"{name}: to_dataframe of the matches over matching", frames, bare, **CPU)


def journeys(name):
    frame = pd.read_csv(DATA / f"modes/{name}.csv.gz", usecols=["journey", "time", "lon", "lat"])
    return frame.assign(time=pd.to_datetime(frame.time), journey=pd.factorize(frame.journey)[0])


def stays_and_legs(name):
    """Each starts from the same plain DataFrame, and ends with its stays and its legs as frames."""
    frame = journeys(name)

    both = partial(tables.stays_and_legs, frame, "journey", workers=1)

    def apart():
        return tables.stays(frame, "journey", workers=1), tables.legs(frame, "journey", workers=1)

    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
        # It is by far the slower peer, so once is enough.
        began = time.process_time()
        _movingpandas(frame)
        slow_s = time.process_time() - began
        peer_s, own_s, apart_s = side_by_side(partial(_trackintel, frame), both, apart, **CPU)
    note = f"trackintel {peer_s:.2f} s, MovingPandas {slow_s:.2f} s, trodden {own_s:.3f} s"
    title = f"Stays and legs on {name}, times as fast as the faster peer"
    yield Figure(title, min(peer_s, slow_s) / own_s, (">=", 20), note)
    yield Figure(f"{title}, by two calls", min(peer_s, slow_s) / apart_s)


def _trackintel(frame):
    import trackintel

    points = geopandas.points_from_xy(frame.lon, frame.lat, crs=4326)
    columns = {"user_id": frame.journey, "tracked_at": frame.time}
    fixes = trackintel.Positionfixes(geopandas.GeoDataFrame(columns, geometry=points))
    fixes, stays = fixes.generate_staypoints()
    return stays, fixes.generate_triplegs(stays)[1].predict_transport_mode()


def _movingpandas(frame):
    import movingpandas

    tracks = movingpandas.TrajectoryCollection(frame, "journey", t="time", x="lon", y="lat")
    stop = {"max_diameter": 100, "min_duration": timedelta(minutes=5)}
    stays = movingpandas.TrajectoryStopDetector(tracks).get_stop_points(**stop)
    return stays, movingpandas.StopSplitter(tracks).split(**stop).to_traj_gdf()


def unit_costs():
    _, frame, roads = porto("porto-car-15m-1s", 300_000)
    edges = tables.match(frame, roads, by="trip").edges
    works = {
        "match": lambda: tables.match(frame, roads, "trip", workers=1).edges,
        "speeds": lambda: tables.speeds(edges, ["weekday", "hour"], workers=1),
        **{
            name: partial(getattr(tables, name), frame, "trip", workers=1)
            for name in ("summaries", "stays", "legs", "driver_profiles")
        },
    }
    for name, seconds in zip(works, side_by_side(*works.values(), **CPU), strict=True):
        yield Figure(f"CPU seconds for a million fixes: {name}", seconds / len(frame) * 1e6)


def repair_cost(count=32, passes=30):
    """Segments of 1 km, a quarter of them with a bulge."""
    rng = np.random.default_rng(0)
    lines, tracks, athletes = [], [], []
    for number in range(count):
        road = np.add(winding_road(rng, 1400), (0, 3000 * number))
        line = with_bulge(road, 500, 200, 0 if number % 4 else 20)[40:241]
        lines.append(shapely.LineString(FOOTHILLS.to_lon_lat(line)))
        for each in fleet(rng, road, passes):
            tracks.append(each.track)
            athletes.append(each.athlete)
    segments = geopandas.GeoSeries(lines, crs=4326)
    frame = shuffled(frame_of(tracks, user=athletes))
    work = partial(tables.repair, segments, frame, "trip", "user", workers=1)
    [seconds] = side_by_side(work, rounds=1, clock=time.process_time)
    note = f"{passes} passes each; {len(frame):,} fixes; {work().verdict.value_counts().to_dict()}"
    return Figure("CPU seconds for a thousand segments", seconds / count * 1000, note=note)
