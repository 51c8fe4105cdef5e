"""Reading files, beside gpxpy (which parses through lxml) and fitdecode."""

import gzip
import io
import subprocess
import sys
import tempfile
import time
import warnings
import zipfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import fitdecode
import gpxpy

from benchmarks.harness import Figure, ratio
from tests.formats.real_files import FILES
from tests.formats.samples import as_fit, as_tcx, fleet_csv, ride
from trodden.formats.write import write_tracks
from trodden.library.read import read, read_many

MB = 2**20
CAPPED_READ = """
import resource, sys, time
from trodden.domain.errors import TooLarge
from trodden.library.read import read
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
start = time.perf_counter()
try:
    outcome = len(read(sys.argv[1]))
except TooLarge:
    outcome = "refused"
peak_kb = next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]
print(outcome, time.perf_counter() - start, int(peak_kb) / 1024)
"""


def by_fitdecode(data):
    with warnings.catch_warnings(action="ignore"):
        return list(fitdecode.FitReader(io.BytesIO(data)))


GPX_TARGET, FIT_TARGET = (">=", 40), (">=", 100)
REAL_FILES = [
    ("gpx/gpsmap64s_two_segments.gpx", gpxpy.parse, GPX_TARGET),
    ("gpx/expertgps_many_segments.gpx", gpxpy.parse, GPX_TARGET),
    ("gpx/tomtom_run.gpx", gpxpy.parse, GPX_TARGET),
    ("gpx/ns2_prefix.gpx", gpxpy.parse, GPX_TARGET),
    ("gpx/bom_garmin_connect.gpx", gpxpy.parse, GPX_TARGET),
    ("gpx/opentracks_offset.gpx", gpxpy.parse, GPX_TARGET),
    ("gpx/zero_fixes.gpx", gpxpy.parse, GPX_TARGET),
    ("fit/edge500_ride.fit", by_fitdecode, FIT_TARGET),
    ("fit/coros_misaligned.fit", by_fitdecode, FIT_TARGET),
    ("fit/forerunner110_run.fit", by_fitdecode, FIT_TARGET),
    # Two minutes of riding. A hundredth of fitdecode's time is less than any read on cold caches.
    ("fit/wahoo_bolt.fit", by_fitdecode, None),
]


def speed_up(name, peer, data, target):
    """Each read is a single one, on the caches that the peer left."""
    return ratio(name, partial(peer, data), partial(read, data), target, clock=time.process_time)


def speeds():
    for fixes in 500, 3600, 10_000:
        track, size = ride(fixes=fixes), f"{fixes:,} fixes"
        full, bare = (write_tracks([t], "gpx") for t in (track, replace(track, channels={})))
        yield speed_up(f"GPX with extensions, {size}, × gpxpy", gpxpy.parse, full, GPX_TARGET)
        yield speed_up(f"GPX without, {size}, × gpxpy", gpxpy.parse, bare, GPX_TARGET)
        yield speed_up(f"FIT, {size}, × fitdecode", by_fitdecode, as_fit(track), FIT_TARGET)
    for name, peer, target in REAL_FILES if FILES.is_dir() else ():
        against = "gpxpy" if peer is gpxpy.parse else "fitdecode"
        yield speed_up(f"{name}, × {against}", peer, (FILES / name).read_bytes(), target)


def fleet():
    data = fleet_csv(vehicles=200, trips=5, fixes=1000)
    start = time.perf_counter()
    tracks = read_many(data, split_by="vehicle,trip")
    note = f"in {time.perf_counter() - start:.1f} s"
    whole = sum(len(track) == 1000 and not track.warnings for track in tracks)
    yield Figure("Whole trips of 1,000 from a million shuffled rows", whole, (">=", 1000), note)


def zip_bomb():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(20):
            archive.writestr(f"{number}.txt", b"x" * 30 * MB)
    return packed.getvalue()


def capped(data):
    """The outcome, seconds and peak megabytes of a read in a process that may take 1 GB."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "file")).write_bytes(data)
        command = [sys.executable, "-c", CAPPED_READ, path]
        outcome, seconds, peak_mb = subprocess.check_output(command, text=True).split()
    return outcome, float(seconds), float(peak_mb)


def limits():
    hostile = {
        "a gzip of 10 GB": gzip.compress(b" " * 10 * MB) * 1024,
        "a zip of many bombs": zip_bomb(),
        "XML nested a million deep": b"<gpx>" + b"<a>" * 10**6,
        "JSON nested a million deep": b'{"features":' + b"[" * 10**6 + b"]" * 10**6 + b"}",
        "three million GPX points": b"<gpx><trk>" + b'<trkpt lat="1" lon="1"/>' * 3_000_000,
    }
    for name, data in hostile.items():
        outcome, seconds, peak_mb = capped(data)
        seconds = seconds if outcome == "refused" else float("inf")
        yield Figure(f"Seconds to refuse {name}", seconds, ("<", 10), f"{peak_mb:.0f} MB")
    long_ride = ride(fixes=48 * 3600)
    for format in "gpx", "geojson", "tcx":
        data = as_tcx(long_ride) if format == "tcx" else write_tracks([long_ride], format)
        outcome, seconds, peak_mb = capped(data)
        note = f"{outcome} fixes in {seconds:.1f} s"
        yield Figure(f"Megabytes to read 48 hours of {format}", peak_mb, ("<", 500), note)


def run():
    yield from speeds()
    yield from fleet()
    yield from limits()
