"""Segments on a made-up hillside, some badly recorded, with the rides that pass them."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import shapely

from trodden.demo.jobs import wait, wait_for_efforts
from trodden.demo.uploads import Upload, store
from trodden.domain.access import ADMIN
from trodden.domain.activities import Details
from trodden.domain.arrays import Floats
from trodden.kernels.geo import Plane, along_m, resample
from trodden.services.networks import networks
from trodden.services.repair import repairs
from trodden.services.segments import leaderboards, segments
from trodden.simulate.fleets import Fault, cornered_road, fleet, spoiled
from trodden.simulate.suburbs import suburb
from trodden.simulate.tracks import drift, with_bulge
from trodden.store.postgres.database import Database
from trodden.store.postgres.paging import Paging
from trodden.store.segments.leaderboards import Filters
from trodden.store.segments.segments import Segment, Version

# A name, what is wrong with its line, and the number of rides.
SEGMENTS: list[tuple[str, Fault | None, int]] = [
    ("Quarry climb", "bulge", 60),
    ("Orchard bend", "cut_corner", 40),
    ("Mill lane", "zigzags", 6),
    ("Reservoir road", "offset", 7),
    ("Ridge sprint", None, 30),
]
LENGTH_M = 1200.0
GRADE = 0.05
SEED = 11


@dataclass(frozen=True)
class Shown:
    """The repair that the demo opens on, and what it prints about it."""

    repair_id: int
    lines: list[str]


@dataclass(frozen=True)
class Ridden:
    """`truth` is the road, in metres on the plane. `line` is the segment as it was drawn."""

    name: str
    plane: Plane
    truth: Floats
    line: Floats
    rides: list[Upload]


def hillside(rng: np.random.Generator) -> Iterator[Ridden]:
    for index, (name, fault, count) in enumerate(SEGMENTS):
        north, east = divmod(index, 3)
        plane = Plane(5.80 + 0.02 * east, 45.25 + 0.014 * north)
        truth = cornered_road(rng, LENGTH_M)
        rides = list(_rides(rng, name, plane, truth, count))
        drawn = _drawn(rng, truth, fault)
        line = np.column_stack([plane.to_lon_lat(drawn), _climb(rng, drawn, truth, scatter_m=5.0)])
        yield Ridden(name, plane, truth, line, rides)


def repair_one(db: Database) -> Shown:
    """Upload all rides, propose a repair of each segment, and accept the first."""
    rng = np.random.default_rng(SEED)
    made = []
    for each in hillside(rng):
        store(db, each.rides)
        segment = segments.create(db, ADMIN, segments.Details(each.name, "ride"), each.line)
        wait_for_efforts(db, segment)
        made.append((segment, repairs.propose(db, segment.id), each.plane, each.truth))
    # Only now, or the `road` candidate would be the true line, which no real map offers.
    roads = {segment.name: plane.to_lon_lat(truth) for segment, _, plane, truth in made}
    wait(db, networks.upload(db, io.BytesIO(suburb(rng, roads)), "Hillside", None).id)
    segment, repair, plane, truth = made[0]
    efforts_before = _effort_count(db, segment)
    repaired = repairs.accept(db, repair.id, None)
    wait_for_efforts(db, repaired)

    def row(title: str, version: Segment | Version, efforts: int) -> str:
        line = resample(plane.to_xy(shapely.get_coordinates(version.line)), 1.0)
        off_m = shapely.distance(shapely.points(line), shapely.LineString(truth))
        errors = f"{off_m.mean():10.1f} m{off_m.max():10.1f} m"
        return f"  {title:8}{errors}{version.length_m:9.0f} m{efforts:9}"

    lines = [
        f"The segment {segment.name} was recorded badly. {SEGMENTS[0][2]} rides have repaired it.",
        repair.reason,
        "",
        f"  {'':8}{'mean error':>12}{'worst error':>12}{'length':>11}{'efforts':>9}",
        row("before", segment, efforts_before),
        row("after", repaired, _effort_count(db, segment)),
        "  The error is the distance from the true road, which only the simulation knows.",
    ]
    return Shown(repair.id, lines)


def _rides(
    rng: np.random.Generator, name: str, plane: Plane, truth: Floats, count: int
) -> Iterator[Upload]:
    for ride in fleet(rng, truth, count, plane=plane):
        # The same athletes ride each segment, on days of their own.
        assert ride.track.time_s is not None
        time_s = ride.track.time_s + 86_400 * rng.integers(0, 200)
        ele_m = _climb(rng, plane.to_xy(ride.track.positions()), truth, scatter_m=1.5)
        track = replace(ride.track, time_s=time_s, ele_m=ele_m)
        yield Upload(track, Details(str(ride.athlete), "ride", f"Ride over {name}", "public"))


def _drawn(rng: np.random.Generator, truth: Floats, fault: Fault | None) -> Floats:
    if fault == "bulge":
        # Wider than most, so that it costs some riders their efforts.
        return with_bulge(truth, start_m=170, length_m=260, height_m=52)
    return truth if fault is None else spoiled(rng, truth, fault)


def _climb(rng: np.random.Generator, xy: Floats, road: Floats, scatter_m: float) -> Floats:
    """Elevations as one device reads them along a road that rises, more steeply in the middle."""
    along = shapely.line_locate_point(shapely.LineString(road), shapely.points(xy))
    length_m = along_m(road)[-1]
    truth = 400 + GRADE * (along - length_m / 10 * np.sin(2 * np.pi * along / length_m))
    heights: Floats = truth + scatter_m * (rng.normal() + drift(rng, len(xy), memory=20))
    return heights


def _effort_count(db: Database, segment: Segment) -> int:
    return len(leaderboards.page(db, ADMIN, Filters(segment.id), Paging(1000)).items)
