"""Each feature through each interface, beside the library, at one size and at ten times that."""

import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

import numpy as np

import trodden
from benchmarks.harness import Figure, side_by_side
from benchmarks.service import service
from tests.service import line_string
from trodden.formats.write import write_tracks
from trodden.kernels.geo import Plane
from trodden.simulate import days
from trodden.simulate.cars import stepped_rpm
from trodden.simulate.drivers import STYLES, drive, speeds
from trodden.simulate.fleets import segment_case
from trodden.simulate.streets import random_route, town
from trodden.simulate.tracks import FOOTHILLS, MAY_MORNING_S, record, winding_road

# Ten times the work, and a little for caches that no longer hold it.
GROWTH = ("<=", 12)
ATHLETES = map(str, count())


def command(*args):
    run = [Path(sys.executable).with_name("trodden"), *args]
    return lambda: subprocess.run(run, check=True, capture_output=True)


def upload(api, rng, folder, times):
    gpx = write_tracks([record(rng, winding_road(rng, 25_000 * times))], "gpx")
    return {"library": lambda: trodden.read(gpx), "HTTP": lambda: api.upload(gpx, next(ATHLETES))}


def repair(api, rng, folder, times):
    case = segment_case(rng, "bulge", length_m=1500 * times, plane=Plane(10 + times, 50))
    tracks = [each.track for each in case.recordings]
    for number, track in enumerate([trodden.Track(case.line[::3]), *tracks]):
        (folder / f"{number:02}.gpx").write_bytes(write_tracks([track], "gpx"))
    for each in case.recordings:
        api.upload(each.track, each.athlete)
    path = f"/v1/segments/{api.segment(case.line[::3])['id']}/repairs"
    return {
        "library": lambda: trodden.repair(case.line[::3], tracks),
        "HTTP": lambda: api.post(path),
        "command": command("repair", *sorted(folder.glob("*.gpx"))),
    }


def average(api, rng, folder, times):
    road = winding_road(rng, 1500 * times)
    lines = [record(rng, road).lon_lat for _ in range(30)]
    body = {"lines": [line_string(line) for line in lines]}
    return {
        "library": lambda: trodden.average(lines),
        "HTTP": lambda: api.post("/v1/average", body),
    }


def match(api, rng, folder, times):
    (folder / "town.osm").write_bytes(extract := town(rng))
    api.wait(api.post("/v1/networks", extract, name="Town"))
    roads = trodden.Roads.load(extract)
    route = FOOTHILLS.to_xy(random_route(rng, roads.network, 3000, "car").lon_lat)
    gpx = write_tracks([record(rng, np.vstack([route, route[::-1]] * times))], "gpx")
    (folder / "drive.gpx").write_bytes(gpx)
    return {
        "library": lambda: roads.match(trodden.read(gpx)),
        "HTTP": lambda: api.post("/v1/match", gpx, profile="car"),
        "command": command("match", folder / "town.osm", folder / "drive.gpx"),
    }


def uploaded_and_read(api, csv, sport, part):
    return lambda: api.get(f"/v1/activities/{api.upload(csv, next(ATHLETES), sport)['id']}/{part}")


def legs(api, rng, folder, times):
    day = days.commute(rng, "bus")
    tracks = [day.record(rng, every_s=5, start_s=MAY_MORNING_S + n * 86_400) for n in range(times)]
    header, *_ = (tables := [write_tracks([track], "csv") for track in tracks])[0].splitlines(True)
    csv = header + b"".join(table.removeprefix(header) for table in tables)
    return {
        "library": lambda: trodden.modes.legs(trodden.read(csv)),
        "HTTP": uploaded_and_read(api, csv, "other", "legs"),
    }


def driver_profile(api, rng, folder, times):
    speed = speeds(rng, np.ones(len(STYLES)) / len(STYLES), 1800 * times)
    csv = write_tracks([drive(speed.round(2), MAY_MORNING_S, stepped_rpm(rng, speed))], "csv")
    return {
        "library": lambda: trodden.drivers.profile(trodden.drivers.summarise(trodden.read(csv))),
        "HTTP": uploaded_and_read(api, csv, "drive", "driver-profile"),
    }


def shape_search(api, rng, folder, times):
    series = rng.normal(size=(200 * times, 128)).cumsum(axis=1).round(3)
    body = {"shape": "peak", "series": series.tolist(), "k": 5}
    return {
        "library": lambda: trodden.shapes.search("peak", series, k=5),
        "HTTP": lambda: api.post("/v1/shapes/search", body),
    }


FEATURES = {
    "Upload, 3,600 fixes": upload,
    "Repair, 1.5 km and 40 passes": repair,
    "Average, 1.5 km and 30 lines": average,
    "Legs, a day's commute": legs,
    "Driver profile, 30 minutes": driver_profile,
    "Shape search, 200 series": shape_search,
    # Last, as a network gives uploads work in the background.
    "Map match, 6 km": match,
}


def seconds(api, feature, times):
    with tempfile.TemporaryDirectory() as folder:
        works = feature(api, np.random.default_rng(times), Path(folder), times)
        api.settle()
        return dict(zip(works, side_by_side(*works.values(), rounds=3), strict=True))


def run():
    with service() as api:
        for name, feature in FEATURES.items():
            small, large = seconds(api, feature, 1), seconds(api, feature, 10)
            for interface in small:
                note = f"{large[interface] * 1e3:.4g} ms / {small[interface] * 1e3:.4g} ms"
                growth = large[interface] / small[interface]
                yield Figure(f"{name}: {interface}, ten times the size", growth, GROWTH, note)
