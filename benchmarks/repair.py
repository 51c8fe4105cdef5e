"""Repair through the library: accuracy on real and simulated passes, speed and memory."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import cycle, islice
from multiprocessing import get_context
from typing import get_args

import numpy as np
from dtaidistance import dtw_barycenter

from benchmarks.harness import Figure, ratio
from tests.data import DATA, scorer
from tests.repairs import average_errors, bulged, errors_m, moved_by_detours_m, p95_m, real_cases
from trodden.analysis.repair import control_false_discoveries, repair
from trodden.kernels import dtw
from trodden.kernels.geo import Plane
from trodden.library import repair as library
from trodden.simulate.fleets import (
    Case,
    Fault,
    fleet,
    pond_cases,
    quiet_path_case,
    rough_case,
    segment_case,
)
from trodden.simulate.tracks import FOOTHILLS, winding_road, with_bulge

SEGMENTS = 200
TRIES = 20
MEASURES = {
    "p95": lambda errors: np.percentile(errors, 95),
    "RMS": lambda errors: np.sqrt(np.square(errors).mean()),
    "mean": np.mean,
    "largest": np.max,
}


def peer_dba(lines):
    """From the medoid."""
    start = lines[dtw.medoid(lines, dtw.EXACT)]
    return dtw_barycenter.dba_loop(lines, start, 10, thr=None, use_c=True)


def peer_errors(name):
    for tracks, truth in real_cases(name):
        plane = Plane.around(truth)
        line = plane.to_lon_lat(np.array(peer_dba([plane.to_xy(each) for each in tracks])))
        yield scorer("lines").line_error(line, truth)


def averages():
    for name, target_m in ("chicago", 2.1), ("mobilitynet", 2.7):
        ours, peers = (
            np.mean([error.mean_m for error in errors(name)])
            for errors in (average_errors, peer_errors)
        )
        note = f"dtaidistance's DBA: {peers:.2f}"
        yield Figure(f"average on {name}: m from the truth", ours, ("<=", target_m), note)
    ours, peers = (
        100 * max(abs(error.length_ratio - 1) for error in errors("ign"))
        for errors in (average_errors, peer_errors)
    )
    note = f"dtaidistance's DBA: {peers:.0f}"
    yield Figure("average on ign: worst error in length, %", ours, ("<=", 3), note)
    moved_m = max(moved_by_detours_m(tracks) for tracks, _ in real_cases("chicago"))
    yield Figure("a 40 m detour in 6 of 30 passes: worst move at p95, m", moved_m, ("<=", 2))


def real_repairs():
    falls, accepted, settled, same = [], 0, 0, 0
    for tracks, truth in real_cases("chicago"):
        line = bulged(tracks[0], 20)
        result = library.repair(line, tracks)
        falls.append(100 * (1 - p95_m(result.line, truth) / p95_m(line, truth)))
        accepted += result.verdict == "accept"
        settled += library.repair(result.line, tracks).verdict == "keep"
        same += np.array_equal(library.repair(line, tracks[::-1]).line, result.line)
    every = (">=", len(falls))
    yield Figure("chicago, a track with a 20 m bulge: cases accepted", accepted, every)
    yield Figure("... least fall in p95 error, %", min(falls), (">=", 20))
    yield Figure("... cases kept by a second repair", settled, every)
    yield Figure("... cases with the same line in another order", same, every)


def usual_case(rng, fault):
    return segment_case(rng, fault, passes=int(rng.integers(20, 61)))


def trials_of_right_and_bad_segments(rng, make_case):
    """Each segment's repair, and its errors before and after. The right ones come first."""
    for fault in [None] * SEGMENTS + list(islice(cycle(get_args(Fault)), SEGMENTS)):
        case = make_case(rng, fault)
        result = repair(case.line, case.recordings)
        before, after = (
            errors_m(each, case.truth) if fault else 0 for each in (case.line, result.line)
        )
        yield result, before, after


def batch(rng, make_case=usual_case, noise="4 m", judged_by="p95"):
    results, before, after = zip(*trials_of_right_and_bad_segments(rng, make_case), strict=True)
    verdicts = control_false_discoveries([r.verdict for r in results], [r.p_value for r in results])
    changed = np.array(verdicts) == "accept"
    name = f"{noise} of noise: of {SEGMENTS} right segments, changed"
    yield Figure(name, changed[:SEGMENTS].sum(), ("<=", 1))
    accepted = SEGMENTS + np.flatnonzero(changed[SEGMENTS:])
    after_m = np.array([MEASURES["p95"](errors) for errors in after])
    name = f"... of {SEGMENTS} bad ones, accepted and within 5 m at p95"
    note = f"median p95 {np.median(after_m[SEGMENTS:]):.1f} m"
    yield Figure(name, (after_m[accepted] <= 5).sum(), (">=", 190), note)
    worse = {
        name: sum(measure(after[each]) > measure(before[each]) for each in accepted)
        for name, measure in MEASURES.items()
    }
    note = ", ".join(f"by {name} {count}" for name, count in worse.items() if name != judged_by)
    name = f"... further from the truth than before, by {judged_by} error"
    yield Figure(name, worse[judged_by], ("<=", 0), note)


def rough_batch(rng):
    """A fault may be under 5% of these lines. Their p95 is then 0, and any repair can raise it."""
    return batch(rng, rough_case, "mixed devices with 8 m", "RMS")


def two_paths(rng):
    moved = through = 0
    for _ in range(TRIES):
        case = quiet_path_case(rng)
        moved += p95_m(repair(case.line, case.recordings).line, case.truth) > 5
        sides = pond_cases(rng)
        line = repair(sides[0].line, sides[0].recordings).line
        through += min(errors_m(line, side.truth).max() for side in sides) > 10
    yield Figure(f"of {TRIES} quiet paths beside a busy road, moved", moved, ("<=", 0))
    yield Figure(f"of {TRIES} ponds, with a line through", through, ("<=", 0))


def one_athlete(rng):
    better = 0
    for _ in range(TRIES):
        case = segment_case(rng, "bulge", passes=5)
        result = repair(case.line, [replace(each, athlete="ann") for each in case.recordings])
        closer = p95_m(result.line, case.truth) < p95_m(case.line, case.truth)
        better += closer and result.verdict == "review"
    name = f"one athlete with five passes: better lines for review, of {TRIES}"
    yield Figure(name, better, (">=", TRIES))


def long_case(km):
    """A 200 m bulge, 20 m high, in a long segment with 30 passes."""
    rng = np.random.default_rng(km)
    road = winding_road(rng, 1000 * km)
    line = with_bulge(road, 400 * km, 200, 20)
    return Case(FOOTHILLS.to_lon_lat(road), FOOTHILLS.to_lon_lat(line), fleet(rng, road, 30))


def peak_mb(km):
    case = long_case(km)
    repair(case.line, case.recordings)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def long_segments():
    case = long_case(50)
    result = repair(case.line, case.recordings)
    worst_m = errors_m(result.line if result.verdict == "accept" else case.line, case.truth).max()
    yield Figure("a 200 m bulge in 50 km: worst error once accepted, m", worst_m, ("<=", 5))
    long, short = long_case(100), long_case(10)
    yield ratio(
        "repair of 100 km over 10 km, time",
        lambda: repair(long.line, long.recordings),
        lambda: repair(short.line, short.recordings),
        ("<=", 15),
        rounds=3,
        clock=time.process_time,
    )
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        peak = process.submit(peak_mb, 100).result()
    yield Figure("repair of 100 km: peak of the whole process, MB", peak, ("<", 1000))


def speed(rng):
    for fault, name in ("offset", "a bad"), (None, "a right"):
        case = segment_case(rng, fault, length_m=2000, passes=60)
        lines = [FOOTHILLS.to_xy(each.track.lon_lat) for each in case.recordings[:30]]
        yield ratio(
            f"repair of {name} segment (2 km, 60 passes) over ten passes of dtaidistance's DBA",
            lambda case=case: repair(case.line, case.recordings),
            lambda lines=lines: dtw_barycenter.dba_loop(lines, lines[0], 10, thr=None, use_c=True),
            ("<=", 0.25),
            clock=time.process_time,
        )


def run():
    rng = np.random.default_rng(1)
    if DATA.is_dir():
        yield from averages()
        yield from real_repairs()
    for figures in batch, two_paths, one_athlete, speed, rough_batch:
        yield from figures(rng)
    yield from long_segments()
