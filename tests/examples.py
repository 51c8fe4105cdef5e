"""The files and the variables that the manual's examples take for granted."""

import gzip
import zipfile
from dataclasses import replace

import numpy as np

import trodden
from tests.formats.samples import as_fit
from tests.rides import BULGED, DAY_S, ROAD, STRETCH, ride
from trodden.formats.write import write_tracks
from trodden.kernels.geo import Plane
from trodden.simulate import days
from trodden.simulate.cars import stepped_rpm
from trodden.simulate.drivers import STYLES, drive, speeds
from trodden.simulate.streets import town
from trodden.simulate.tracks import MAY_MORNING_S


def write_files(folder):
    """Content tells a format, so a file need not be what its name says."""
    rng = np.random.default_rng(0)
    rides = [write_tracks([ride(day)], "gpx") for day in range(12)]
    header, *rows = write_tracks([ride(0)], "csv").decode().splitlines()
    fleet = [f"{header},vehicle,van,trip", *(f"{row},1,1,1" for row in rows)]
    level = ride(0, ele_m=np.zeros(len(ROAD)))
    fit = as_fit(
        replace(
            level,
            channels=dict.fromkeys(["heart_rate_bpm", "cadence_rpm"], np.full(len(level), 90.0)),
        )
    )
    files = {
        "ride.gpx": rides[0],
        "ride.fit": fit,
        "ride.fit.gz": gzip.compress(fit),
        "Records.json": rides[0],
        "segment.gpx": write_tracks([trodden.Track(BULGED)], "gpx"),
        "fleet.csv": "\n".join(fleet).encode(),
        "trip.csv": write_tracks([_drive(rng)], "csv"),
        "day.csv": write_tracks([_day(rng)], "csv"),
        "gtfs.zip": days.stops_csv(),
        **dict.fromkeys(["city.osm.pbf", "porto.osm.pbf"], town(rng)),
        **{
            f"{name}/{n}.gpx": gpx
            for name in ("rides", "more-rides")
            for n, gpx in enumerate(rides)
        },
        **{f"athletes/{n % 6}/{n}.gpx": gpx for n, gpx in enumerate(rides)},
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    for name in ("export_12345.zip", "runs.zip"):
        with zipfile.ZipFile(folder / name, "w") as archive:
            archive.writestr("ride.gpx", rides[1])


def variables():
    import geopandas
    import shapely

    rng = np.random.default_rng(0)
    tracks, day, car = [ride(day) for day in range(12)], _day(rng), _drive(rng)
    fleet = [[trodden.drivers.summarise(_drive(rng, n)) for n in range(4)] for _ in range(3)]
    series = list(rng.normal(size=(20, 30)).cumsum(axis=1))
    return {
        "trodden": trodden,
        "geopandas": geopandas,
        "shapely": shapely,
        "line": BULGED,
        "segment": BULGED,
        "track": tracks[0],
        "tracks": tracks,
        "lines": [ride(day, STRETCH).lon_lat for day in range(5)],
        "a": series[0],
        "b": series[1],
        "series": series,
        "speed_mps": car.channels["speed_mps"],
        "rpm": car.channels["rpm"],
        "trips": fleet[0],
        **dict(zip(["trips_of_ana", "trips_of_bo", "trips_of_cy"], fleet, strict=True)),
        "histograms": rng.random((12, 20, 25)),
        "lon_lat": day.lon_lat[: len(car)],
        "time_s": car.time_s,
        "speeds": None,
        "guesses": None,
    }


def give_suggestions_something_to_find(api):
    for number, plane in enumerate([Plane(6, 46), Plane(7, 46)] * 3):
        api.upload(ride(number, plane=plane), f"regular-{number}", visibility="public")


def _drive(rng, day=0):
    speed = speeds(rng, np.ones(len(STYLES)) / len(STYLES), 1200)
    return drive(speed.round(2), MAY_MORNING_S + day * DAY_S, stepped_rpm(rng, speed))


def _day(rng):
    return days.commute(rng, "bus").record(rng, every_s=1)
