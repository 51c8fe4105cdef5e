"""Each feature through each interface, beside the library, at one size and at ten times that."""

import gc
import io
import json
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import replace
from itertools import count
from pathlib import Path
from urllib.parse import quote

import numpy as np
import polyline

import trodden
from benchmarks.harness import Figure, side_by_side
from benchmarks.service import service
from benchmarks.suggestions import rides, suggest
from tests.service import environment, line_string
from tests.towns import box_area
from trodden.analysis.efforts import find_efforts_along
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
TEN_WAVES = np.sin(np.outer(range(1, 11), np.linspace(0, 3, 128))).tolist()


def command(*args, **settings):
    run = [Path(sys.executable).with_name("trodden"), *args]
    return lambda: subprocess.run(run, check=True, capture_output=True, env=environment(**settings))


def request(api, method, path, body=None):
    """With the client's own work on JSON left out."""
    content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    return lambda: api.raw(method, path, content=content).raise_for_status()


def job(api, path, body=None, **params):
    return api.wait(api.post(path, body, **params))


def upload(api, rng, folder, times):
    gpx = write_tracks([record(rng, winding_road(rng, 25_000 * times))], "gpx")
    return {"library": lambda: trodden.read(gpx), "HTTP": lambda: api.upload(gpx, next(ATHLETES))}


def bulk_import(api, rng, folder, times):
    road, archive = winding_road(rng, 10_000), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for day in range(20 * times):
            track = record(rng, road, start_s=MAY_MORNING_S + day * 86_400)
            files.writestr(f"{day}.gpx", gpx := write_tracks([track], "gpx"))
            (folder / f"{day}.gpx").write_bytes(gpx)
    return {
        "library": lambda: [trodden.read(path) for path in folder.iterdir()],
        "HTTP": lambda: job(api, "/v1/imports", archive.getvalue(), athlete=next(ATHLETES)),
        "command": lambda: command(
            "import", folder, "--athlete", next(ATHLETES), data_dir=api.data_dir
        )(),
    }


def export(api, rng, folder, times):
    track = record(rng, winding_road(rng, 25_000 * times))
    path = f"/v1/activities/{api.upload(track, next(ATHLETES))['id']}/export"
    return {"library": lambda: write_tracks([track], "gpx"), "HTTP": request(api, "GET", path)}


def efforts(api, rng, folder, times):
    case = segment_case(rng, None, passes=60 * times, plane=Plane(30 + times, 50))
    for each in case.recordings:
        api.upload(each.track, each.athlete, visibility="public")
    tracks = [each.track for each in case.recordings]
    return {
        "library": lambda: find_efforts_along(case.line, tracks, "ride"),
        "HTTP": lambda: api.segment(case.line),
    }


def suggestions(api, rng, folder, times):
    athlete, tracks = next(ATHLETES), [track for track, _ in rides(15 * times)]
    for day, track in enumerate(tracks):
        api.upload(replace(track, time_s=track.time_s + day * 86_400), athlete)
    return {
        "library": lambda: suggest([(track, athlete) for track in tracks], 25, shared=False),
        "HTTP": lambda: job(api, "/v1/suggestions", {"athlete": athlete}),
    }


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
        "HTTP": request(api, "POST", path),
        "command": command("repair", *sorted(folder.glob("*.gpx"))),
    }


def average(api, rng, folder, times):
    road = winding_road(rng, 1500 * times)
    lines = [record(rng, road).lon_lat for _ in range(30)]
    body = {"lines": [line_string(line) for line in lines]}
    return {
        "library": lambda: trodden.average(lines),
        "HTTP": request(api, "POST", "/v1/average", body),
    }


def match(api, rng, folder, times):
    (folder / "town.osm").write_bytes(extract := town(rng))
    job(api, "/v1/networks", extract, name="Town")
    roads = trodden.Roads.load(extract)
    route = FOOTHILLS.to_xy(random_route(rng, roads.network, 3000, "car").lon_lat)
    track = record(rng, np.vstack([route, route[::-1]] * times))
    gpx, places = write_tracks([track], "gpx"), polyline.encode(track.lon_lat[:, ::-1].tolist(), 6)
    (folder / "drive.gpx").write_bytes(gpx)
    return {
        "library": lambda: roads.match(trodden.read(gpx)),
        "HTTP": request(api, "POST", "/v1/match?profile=car", gpx),
        "OSRM's API": request(api, "GET", f"/match/v1/driving/polyline6({quote(places)})"),
        "command": command("match", folder / "town.osm", folder / "drive.gpx"),
    }


def coverage(api, rng, folder, times):
    network = trodden.Roads.load(extract := town(rng)).network
    job(api, "/v1/networks", extract, name="Town")
    area, athlete = box_area(api, network.lon_lat()), next(ATHLETES)
    for day in range(10 * times):
        route = FOOTHILLS.to_xy(random_route(rng, network, 2000, "bike").lon_lat)
        api.upload(record(rng, route, start_s=MAY_MORNING_S + day * 86_400), athlete)
    return {"HTTP": request(api, "GET", f"/v1/athletes/{athlete}/coverage/lines?area_id={area}")}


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


def shapes(route, in_library, count, **fields):
    def feature(api, rng, folder, times):
        series = rng.normal(size=(count * times, 128)).cumsum(axis=1).round(3)
        body = {"series": series.tolist(), **fields}
        return {
            "library": lambda: in_library(series=series, **fields),
            "HTTP": request(api, "POST", f"/v1/shapes/{route}", body),
        }

    return feature


FEATURES = {
    "Upload, 3,600 fixes": upload,
    "Import, 20 files": bulk_import,
    "Export, 3,600 fixes": export,
    "A new segment, 60 passes": efforts,
    "Suggestions, 15 rides": suggestions,
    "Repair, 1.5 km and 40 passes": repair,
    "Average, 1.5 km and 30 lines": average,
    "Legs, a day's commute": legs,
    "Driver profile, 30 minutes": driver_profile,
    "Shape search, 200 series": shapes("search", trodden.shapes.search, 200, shape="peak", k=5),
    "Shape distances, 200 series to 10": shapes(
        "distances", trodden.shapes.distances, 200, others=TEN_WAVES, measure="dtw"
    ),
    "Shape clusters, 100 series": shapes("clusters", trodden.shapes.cluster, 100, k=4),
    # Last, as a network gives uploads work in the background.
    "Map match, 6 km": match,
    "Coverage, 10 rides": coverage,
}


def seconds(api, feature, times):
    with tempfile.TemporaryDirectory() as folder:
        works = feature(api, np.random.default_rng(times), Path(folder), times)
        api.settle()
        return dict(zip(works, side_by_side(*works.values()), strict=True))


def described(taken, interface):
    milliseconds = f"{taken[interface] * 1e3:.4g} ms"
    if interface == "library" or "library" not in taken:
        return milliseconds
    return f"{milliseconds} ({taken[interface] / taken['library']:.1f}×)"


def run():
    # Or a long run would pay for walking this process's own modules, and a short one seldom.
    gc.freeze()
    with service() as api:
        for name, feature in FEATURES.items():
            small, large = seconds(api, feature, 1), seconds(api, feature, 10)
            for interface in small:
                note = " / ".join(described(each, interface) for each in (large, small))
                growth = large[interface] / small[interface]
                yield Figure(f"{name}: {interface}", growth, GROWTH, note)
