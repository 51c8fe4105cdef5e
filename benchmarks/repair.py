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
from benchmarks.scorers import lines as line_scorer
from tests.data import DATA
from tests.repairs import (
    REAL_TARGETS_M,
    average_errors,
    bulged,
    crosses_the_pond,
    errors_m,
    moved_by_detours_m,
    p95_m,
    real_cases,
    repairs_of_real_segments,
    right_stretches_moved_m,
    worst_stretch_m,
)
from trodden.analysis.repair import DEFAULTS, control_false_discoveries, repair
from trodden.kernels import dtw
from trodden.kernels.geo import Plane
from trodden.library import repair as library
from trodden.simulate.fleets import (
    Case,
    Fault,
    beside,
    fleet,
    pond_cases,
    quiet_path_case,
    rough_case,
    segment_case,
)
from trodden.simulate.tracks import FOOTHILLS, winding_road, with_bulge

SEGMENTS = 200
TRIES = 25
SEEDS = 1, 2, 3
MENDED_M = 5


def peer_dba(lines):
    """From the medoid."""
    start = lines[dtw.medoid(lines, dtw.EXACT)]
    return dtw_barycenter.dba_loop(lines, start, 10, thr=None, use_c=True)


def peer_errors(name):
    for tracks, truth in real_cases(name):
        plane = Plane.around(truth)
        line = plane.to_lon_lat(np.array(peer_dba([plane.to_xy(each) for each in tracks])))
        yield line_scorer.line_error(line, truth)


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


def real_segments(p=DEFAULTS):
    for (name, kind), target_m in REAL_TARGETS_M.items():
        results, before_m, after_m = zip(*repairs_of_real_segments(name, kind, p=p), strict=True)
        accepted = np.array([each.verdict == "accept" for each in results])
        note = f"before: {np.mean(before_m):.2f}; accepted: {accepted.sum()} of {len(results)}"
        title = f"{name}, {kind} track as the segment: m from the truth"
        yield Figure(title, np.mean(after_m), ("<=", target_m), note)
        worse_m = np.subtract(after_m, before_m)[accepted].max(initial=-np.inf)
        yield Figure("... worst change of an accepted line, m", worse_m, ("<=", 0.5))


def real_bulges():
    accepted = settled = same = 0
    cases = list(real_cases("chicago"))
    for tracks, _ in cases:
        line, athletes = bulged(tracks[0], 20), range(len(tracks))
        result = library.repair(line, tracks, athletes)
        accepted += result.verdict == "accept"
        settled += library.repair(result.line, tracks, athletes).verdict == "keep"
        same += np.array_equal(library.repair(line, tracks[::-1], athletes).line, result.line)
    every = (">=", len(cases))
    yield Figure("chicago, a track with a 20 m bulge: cases accepted", accepted, every)
    yield Figure("... cases kept by a second repair", settled, every)
    yield Figure("... cases with the same line in another order", same, every)


def usual_case(rng, fault):
    return segment_case(rng, fault, passes=int(rng.integers(20, 61)))


def batch(rng, make_case, p, count):
    """The right segments changed, the bad ones mended and not settled, and the moves."""
    results, mended, unsettled, moved_m = [], [], 0, []
    for fault in [None] * count + list(islice(cycle(get_args(Fault)), count)):
        case = make_case(rng, fault)
        results.append(result := repair(case.line, case.recordings, methods=["robust"], p=p))
        if fault:
            mended.append(worst_stretch_m(result.line, case.truth) <= MENDED_M)
            again = repair(result.line, case.recordings, methods=["robust"], p=p)
            unsettled += again.verdict != "keep"
        if fault in ("bulge", "cut_corner"):
            moved_m.append(right_stretches_moved_m(case, result.line))
    verdicts = control_false_discoveries([r.verdict for r in results], [r.p_value for r in results])
    accepted = np.array(verdicts) == "accept"
    return accepted[:count].sum(), (accepted[count:] & mended).sum(), unsettled, moved_m


def batches(p=DEFAULTS, seeds=SEEDS, count=SEGMENTS):
    for noise, make_case in ("4 m", usual_case), ("8 m and mixed devices", rough_case):
        runs = [batch(np.random.default_rng(seed), make_case, p, count) for seed in seeds]
        changed, mended, unsettled, moved_m = zip(*runs, strict=True)
        for name, counts, target in (
            (f"{noise}: right segments changed, %", changed, ("<=", 0.5)),
            (f"... bad ones accepted, their worst 50 m within {MENDED_M} m, %", mended, (">=", 95)),
            ("... bad ones not kept by a second repair, %", unsettled, ("<=", 0.5)),
        ):
            note = f"{', '.join(map(str, counts))} of {count}"
            yield Figure(name, 100 * np.mean(counts) / count, target, note)
        moved_m = np.concatenate(moved_m)
        name = (
            f"... bulges and cut corners with a right stretch moved over 2.5 m, of {len(moved_m)}"
        )
        yield Figure(name, (moved_m > 2.5).sum(), ("<=", 0), f"furthest: {moved_m.max():.1f} m")


def two_paths(p=DEFAULTS, seeds=SEEDS):
    def repaired(line, recordings):
        return repair(line, recordings, methods=["robust"], p=p)

    def figure(name, is_wrong, most):
        counts = [sum(map(is_wrong, [np.random.default_rng(seed)] * TRIES)) for seed in seeds]
        return Figure(
            f"{name}, of {TRIES}", np.mean(counts), ("<=", most), ", ".join(map(str, counts))
        )

    for noise_m in 4, 8:

        def quiet_path_moved(rng, noise_m=noise_m):
            case = quiet_path_case(rng, noise_m=noise_m)
            return repaired(case.line, case.recordings).verdict == "accept"

        yield figure(
            f"{noise_m} m: a quiet path moved to a busy road 15 m off", quiet_path_moved, 1
        )
        for aside_m, start in (0, "on one side"), (12, "12 m off"):

            def through(rng, noise_m=noise_m, aside_m=aside_m):
                case, _ = pond_cases(rng, width_m=14, noise_m=noise_m)
                line = FOOTHILLS.to_lon_lat(beside(FOOTHILLS.to_xy(case.truth), aside_m))
                result = repaired(line, case.recordings)
                return result.verdict == "accept" and crosses_the_pond(result.line, 14)

            yield figure(f"... accepted through a 14 m pond, from a segment {start}", through, 1)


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
        yield from real_segments()
        yield from real_bulges()
    yield from batches()
    yield from two_paths()
    yield from one_athlete(rng)
    yield from speed(rng)
    yield from long_segments()
