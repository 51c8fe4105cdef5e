"""The segment matcher: accuracy on the real cases, speed, and how its time grows."""

import time
from statistics import median

import numpy as np

from benchmarks.harness import Figure, ratio, side_by_side
from tests.data import DATA
from tests.journeys import circuit, fine, journey, path, road, times_s, with_run_in
from tests.real_efforts import SPORTS, efforts_in, matched_share, score
from trodden.analysis.efforts import find_efforts, find_efforts_along
from trodden.domain.track import Track
from trodden.kernels.efforts import Corridor, PreparedTrack
from trodden.simulate.tracks import FOOTHILLS, with_bulge

TIMING = {"rounds": 15, "clock": time.process_time}


def accuracy():
    strava, ign = score("strava"), score("ign")
    yield Figure("`strava` efforts found, of 51", len(strava.errors_s), (">=", 51))
    yield Figure("`strava` median time difference, s", median(strava.errors_of(False)), ("<=", 2))
    ordinary, noisy = ign.errors_of(noisy=False), ign.errors_of(noisy=True)
    yield Figure("`ign` efforts found, ordinary receivers, of 90", len(ordinary), (">=", 90))
    yield Figure("`ign` efforts found, very noisy receivers, of 30", len(noisy), (">=", 27))
    yield Figure("`ign` median time difference, ordinary receivers, s", median(ordinary))
    yield Figure("False efforts", len(strava.false + ign.false), ("<=", 0))
    aside = sum(len(efforts_in(name, aside_m=side)) for name in SPORTS for side in (60, -60))
    yield Figure("Efforts on segments moved 60 m to either side", aside, ("<=", 0))
    flagged = sum(effort.flag is not None for name in SPORTS for *_, effort in efforts_in(name))
    yield Figure("Honest efforts flagged", flagged, ("<=", 0))
    sparse = sum(len(score(name, every_s=30).errors_s) for name in SPORTS)
    yield Figure("Efforts found with a fix every 30 s, of 171", sparse)
    for name in "chicago", "mobilitynet", "ign":
        yield Figure(f"`{name}` repair passes that match the truth, %", 100 * matched_share(name))


def rests():
    line = path((0, 0), (400, 0))
    for rest_s in 300, 20:
        for short_m in 0, 5, 10, 20:
            rest = {"stops": [(600 - short_m, rest_s)], "noise_m": 4}
            found = [times_s(line, journey(with_run_in(line), seed=n, **rest)) for n in range(500)]
            wrong = np.abs(np.array(found) - 50 - rest_s * (short_m > 10)) > 10
            name = f"Rests of {rest_s} s, {short_m} m before the finish, mistimed in 4 m drift, %"
            yield Figure(name, 100 * wrong.mean())


def variants():
    """A lap, and its variant that runs 30 m outside it for a third of the way."""
    line, way = circuit(1500), fine(circuit(1500, 1.2, -0.1))
    line_at = [FOOTHILLS.to_lon_lat(line)]
    for corridor_m in 35, 15:
        for name, xy in ("the lap", way), ("a variant 30 m off", with_bulge(way, 600, 500, -30)):
            tracks = (journey(xy, noise_m=4, seed=seed) for seed in range(200))
            found = sum(
                len(find_efforts(line_at, each, "ride", [corridor_m])[0]) for each in tracks
            )
            yield Figure(f"Rides of {name} timed in a corridor of {corridor_m} m, of 200", found)


def anew(track):
    """A copy, of which nothing has been worked out yet."""
    return Track(track.lon_lat, track.time_s)


def milliseconds(name, work):
    return Figure(f"{name}, ms", 1e3 * side_by_side(work, **TIMING)[0])


def speed():
    ride = road(80_000)
    track = journey(ride)
    firsts = np.linspace(50, len(ride) - 450, 100).astype(int)
    lines = [FOOTHILLS.to_lon_lat(ride[first : first + 400 : 2]) for first in firsts]
    assert all(find_efforts(lines, track, "ride"))
    name = "10,000 fixes against 100 segments of 2 km that all match"
    yield milliseconds(name, lambda: find_efforts(lines, anew(track), "ride"))
    name = "The same in an upload, which has worked out the recording's motion"
    yield milliseconds(name, lambda: find_efforts(lines, track, "ride"))
    name = "10,000 fixes against one such segment"
    yield milliseconds(name, lambda: find_efforts(lines[50:51], anew(track), "ride"))
    name = "A new segment against 20 rides of 10,000 fixes"
    yield milliseconds(name, lambda: find_efforts_along(lines[50], map(anew, [track] * 20), "ride"))

    line = road(2000)
    corridor = Corridor(FOOTHILLS.to_lon_lat(line))
    tracks = [journey(with_run_in(line), seed=seed) for seed in range(60)]
    prepared = [PreparedTrack(track.lon_lat, track.time_s) for track in tracks]
    name = "60 prepared tracks against a line of 2 km"
    yield milliseconds(name, lambda: [corridor.passes(track) for track in prepared])


def long_segment(size):
    line = road(30_000 * size)
    return line, journey(with_run_in(line))


def laps(size):
    return circuit(400), journey(circuit(400, 50 * size))


def laps_without_the_exit(size):
    return path(circuit(400), (300, -100)), journey(circuit(400, 50 * size))


def wait_at_the_start(size):
    line = road(1000)
    return line, journey(with_run_in(line), stops=[(200, 3600 * size)])


def scaling():
    def matching(xy, track):
        lines = [FOOTHILLS.to_lon_lat(xy)]
        return lambda: find_efforts(lines, anew(track), "ride")

    for name, case in {
        "a segment of 300 km over one of 30 km": long_segment,
        "500 laps over 50": laps,
        "500 laps that never take the segment's exit, over 50": laps_without_the_exit,
        "10 hours at the start line over 1": wait_at_the_start,
    }.items():
        yield ratio(
            f"Time of {name}", matching(*case(10)), matching(*case(1)), ("<=", 15), **TIMING
        )


def run():
    if DATA.is_dir():
        yield from accuracy()
    yield from rests()
    yield from variants()
    yield from speed()
    yield from scaling()
