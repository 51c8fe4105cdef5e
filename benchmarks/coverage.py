"""How true coverage is, as the service reports it, and how its speed holds with many activities."""

import io
import time
import zipfile
from functools import partial

import numpy as np
import shapely

from benchmarks.harness import Figure, ratio, side_by_side
from benchmarks.matching import PORTO, network
from benchmarks.scorers import routes as route_scorer
from benchmarks.service import service
from tests.data import DATA
from tests.towns import ALTONA_WALK_M, backwards, box_area, import_network
from trodden.domain.track import Track
from trodden.formats.write import write_tracks
from trodden.kernels.geo import Plane, resample
from trodden.library.read import read
from trodden.simulate.tracks import MAY_MORNING_S, along_m, record

CENTRE = Plane(-8.61, 41.155)
# Lines nearer than this are the same street.
SAME_M = 2.0
HALVED_STREETS = 20


def coverage(api, athlete, area, part=""):
    return api.get(f"/v1/athletes/{athlete}/coverage{part}", area_id=area)


def area_around(api, lon_lat):
    return box_area(api, np.vstack([lon_lat - 0.002, lon_lat + 0.002]))


def real_walk(api):
    import_network(api, (DATA / "coverage" / "altona.osm.pbf").read_bytes())
    walk = read(DATA / "coverage" / "walk.gpx")
    area, metres = area_around(api, walk.lon_lat), []
    for track in (walk, backwards(walk)):
        api.upload(track, "real", "walk", expect=201)
        api.settle()
        metres.append(coverage(api, "real", area)["covered_m"])
    error, note = abs(metres[0] / ALTONA_WALK_M - 1), f"{metres[0]:.0f} m / {ALTONA_WALK_M} m"
    yield Figure("The real walk: error in the covered length, %", 100 * error, ("<=", 5), note)
    yield Figure("Its reverse adds, %", 100 * (metres[1] / metres[0] - 1), ("<", 1))


def on(points, lines):
    """Which points lie on any of the lines."""
    found = shapely.STRtree(lines).query(shapely.points(points), "dwithin", SAME_M)[0]
    return np.isin(np.arange(len(points)), found)


def simulated_walks(api):
    cases = route_scorer.read_set(DATA / "matching" / "porto-foot-5m-1s")
    for number, case in enumerate(cases):
        api.upload(Track(case.track, case.times), f"walker-{number}", "walk")
    api.settle()
    walked = on_streets = credited = done_m = wrong_m = 0
    for number, case in enumerate(cases):
        lines = {"done": [], "missing": []}
        area = area_around(api, case.truth)
        for each in coverage(api, f"walker-{number}", area, "/lines")["features"]:
            xy = CENTRE.to_xy(np.array(each["geometry"]["coordinates"]))
            lines[each["properties"]["state"]].append(shapely.LineString(xy))
        truth = CENTRE.to_xy(case.truth)
        metres = resample(truth, 1.0)
        walked += len(metres)
        on_streets += on(metres, lines["done"] + lines["missing"]).sum()
        credited += on(metres, lines["done"]).sum()
        corridor = shapely.LineString(truth).buffer(SAME_M)
        done_m += shapely.length(lines["done"]).sum()
        wrong_m += shapely.length(shapely.difference(lines["done"], corridor)).sum()
    name = "Porto, 5 m of noise:"
    yield Figure(f"{name} metres of street credited, %", 100 * credited / on_streets, (">=", 98))
    note = "with driveways, car parks and pavements"
    yield Figure(f"{name} of all metres walked, %", 100 * credited / walked, (">=", 98), note)
    yield Figure(f"{name} credited but not walked, %", 100 * wrong_m / done_m, ("<=", 2))


def half_streets(api, rng):
    """Residential streets of 300 m or more that are one way, with a name of their own."""
    porto, percents = network(PORTO), []
    everywhere = area_around(api, porto.lon_lat())
    api.post("/v1/tokens", {"athlete": "idle"})
    totals = {s["name"]: s["total_m"] for s in coverage(api, "idle", everywhere)["streets"]}
    chosen = {}
    for name_number in rng.permutation(len(porto.names)):
        name, edges = porto.names[name_number], np.flatnonzero(porto.edge_names == name_number)
        is_residential = porto.kinds[porto.edge_kinds[edges[0]]]["highway"] == "residential"
        if totals.get(name, 0) >= 300 and is_residential and np.ptp(porto.edge_ways[edges]) == 0:
            xy = resample(
                CENTRE.to_xy(np.vstack([porto.lon_lat(porto.edge_points(e)) for e in edges])), 1
            )
            half = xy[along_m(xy) <= totals[name] / 2]
            track = record(rng, half, plane=CENTRE, speed_mps=1.4, noise_m=5)
            chosen[name] = api.upload(track, f"half-{len(chosen)}", "walk")["athlete"]
        if len(chosen) == HALVED_STREETS:
            break
    api.settle()
    for name, athlete in chosen.items():
        [street] = [s for s in coverage(api, athlete, everywhere)["streets"] if s["name"] == name]
        percents.append(100 * street["covered_m"] / street["total_m"])
    yield Figure(f"Half of a street: the least of {len(percents)}, %", min(percents), (">=", 45))
    yield Figure(f"Half of a street: the most of {len(percents)}, %", max(percents), ("<=", 55))


def strolls(rng, count):
    """A zip of walks that take a random turn at each of 30 junctions, in central Porto."""
    porto, archive = network(PORTO), io.BytesIO()
    starts = CENTRE.to_xy(porto.lon_lat(porto.edge_starts[:-1]))
    central = np.flatnonzero(np.abs(starts).max(axis=1) < 3000)
    with zipfile.ZipFile(archive, "w") as files:
        for day in range(count):
            arc, lines = 2 * rng.choice(central), []
            for _ in range(30):
                lines.append(porto.lon_lat(porto.edge_points(arc >> 1))[:: 1 - 2 * (arc & 1)])
                junction = porto.arc_junctions[arc ^ 1]
                onward = porto.junction_arcs[slice(*porto.junction_starts[junction : junction + 2])]
                arc = int(rng.choice(onward[onward != arc ^ 1] if len(onward) > 1 else onward))
            pace = {"speed_mps": 1.4, "every_s": 10, "start_s": MAY_MORNING_S - day * 86_400}
            track = record(rng, CENTRE.to_xy(np.vstack(lines)), plane=CENTRE, **pace)
            files.writestr(f"{day}.gpx", write_tracks([track], "gpx"))
    return archive.getvalue()


def many_activities(api, rng):
    for count in (20, 2000):
        archive, start = strolls(rng, count), time.perf_counter()
        job = api.wait(api.post("/v1/imports", archive, athlete=count, sport="walk"))
        api.settle()
        assert job["result"]["imported"] == count
    yield Figure(
        "Short walks imported and matched each second", count / (time.perf_counter() - start)
    )
    for side_m in (1000, 6000):
        area = box_area(api, CENTRE.to_lon_lat(np.array([[-0.5, -0.5], [0.5, 0.5]]) * side_m))

        def ask(athlete, area=area):
            path = f"/v1/athletes/{athlete}/coverage?area_id={area}"
            return lambda: api.raw("GET", path).raise_for_status()

        name = f"An area {side_m // 1000} km wide: the answer's time, 2,000 activities over 20"
        yield ratio(name, ask(2000), ask(20), ("<=", 2), rounds=31)
    area = area_around(api, network(PORTO).lon_lat())
    for format in "geojson", "gpx":
        path = f"/v1/athletes/2000/coverage/lines?area_id={area}&format={format}"
        note = f"{len(api.raw('GET', path).content) / 1e6:.0f} MB"
        [seconds] = side_by_side(partial(api.raw, "GET", path), rounds=3)
        yield Figure(f"Every stretch of greater Porto as {format}, ms", seconds * 1e3, None, note)
    ids = iter(api.all("/v1/activities", athlete=2000))
    [seconds] = side_by_side(lambda: api.delete(f"/v1/activities/{next(ids)['id']}"))
    yield Figure("Deleting one of the 2,000, ms", seconds * 1e3)


def run():
    rng = np.random.default_rng(9)
    with service() as api:
        yield from real_walk(api)
        import_network(api, PORTO.read_bytes())
        yield from simulated_walks(api)
        yield from half_streets(api, rng)
        yield from many_activities(api, rng)
