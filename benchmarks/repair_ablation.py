"""What each guard of the repair is for: the cases that go wrong with it, and without it."""

from dataclasses import replace

import numpy as np

from benchmarks.harness import Figure
from tests.data import DATA
from tests.repairs import (
    KNOT,
    SWITCHBACKS,
    crosses_the_pond,
    errors_m,
    repairs_of_real_segments,
    right_stretches_moved_m,
)
from trodden.analysis.repair import DEFAULTS, repair
from trodden.kernels.geo import along_m, length_m, resample
from trodden.simulate.fleets import (
    beside,
    fleet,
    pond_cases,
    quiet_path_case,
    rough_case,
    segment_case,
)
from trodden.simulate.tracks import FOOTHILLS, with_bulge

ONLY_BY_NAME = True
TRIES = 20
NEVER = 1e9

on_earth = FOOTHILLS.to_lon_lat
STRAIGHT = resample(np.array([[0, 0], [1500, 0.0]]), 2)


def accepted(line, recordings, repaired):
    return repaired(on_earth(line), recordings).verdict == "accept"


def right_stretch_moved(rng, repaired):
    case = rough_case(rng, "bulge")
    return right_stretches_moved_m(case, repaired(case.line, case.recordings).line) > 2.5


def right_corner_moved(rng, repaired):
    case = segment_case(rng, "bulge", every_s=10)
    return right_stretches_moved_m(case, repaired(case.line, case.recordings).line) > 2.5


def line_moved_by_a_hand(rng, repaired):
    return accepted(beside(STRAIGHT, 0.9), fleet(rng, STRAIGHT, 150, noise_m=1), repaired)


def line_through_a_pond(rng, repaired):
    case, _ = pond_cases(rng, width_m=14)
    return crosses_the_pond(repaired(case.truth, case.recordings).line, 14)


def lanes_taken_for_paths(rng, repaired):
    lanes = fleet(rng, STRAIGHT, 20, noise_m=0.7) + fleet(
        rng, beside(STRAIGHT, 5), 20, 20, noise_m=0.7
    )
    return not accepted(beside(STRAIGHT, -12), lanes, repaired)


def strays_taken_for_a_path(rng, repaired):
    passes = fleet(rng, STRAIGHT, 30) + fleet(rng, with_bulge(STRAIGHT, 600, 200, 30), 2, 30)
    return not accepted(beside(STRAIGHT, -12), passes, repaired)


def quiet_path_moved(rng, repaired):
    case = quiet_path_case(rng, noise_m=8)
    return repaired(case.line, case.recordings).verdict == "accept"


def switchbacks_guessed(rng, repaired):
    return accepted(beside(SWITCHBACKS, 15), fleet(rng, SWITCHBACKS, 50, every_s=20), repaired)


def moved_to_another_road(rng, repaired):
    return accepted(beside(STRAIGHT, 38), fleet(rng, STRAIGHT, 40), repaired)


def efforts_lost(rng, repaired):
    whole = with_bulge(STRAIGHT, 700, 100, 60)
    return accepted(whole, fleet(rng, STRAIGHT, 40) + fleet(rng, whole, 3, 40), repaired)


def end_cut_off(rng, repaired):
    hooked = np.array([[100, 45], [100, 0], [1400, 0.0]])
    return accepted(hooked, fleet(rng, STRAIGHT, 30), repaired)


def knot_pulled_in(rng, repaired):
    passes = fleet(rng, KNOT, 20, speed_mps=1.5)
    result = repaired(on_earth(KNOT), passes)
    return result.verdict == "accept" and length_m(result.line) < along_m(KNOT)[-1] / 2


def one_households_bias_accepted(rng, repaired):
    own = [replace(each, athlete=str(each.id % 3)) for each in fleet(rng, beside(STRAIGHT, 8), 30)]
    return accepted(STRAIGHT, own, repaired)


def turnaround_short(rng, repaired):
    road = np.array([[0, 0], [500, 0], [0, 0.0]])
    line = repaired(on_earth(road + np.array([0, 14])), fleet(rng, road, 40, speed_mps=4)).line
    return FOOTHILLS.to_xy(line)[:, 0].max() < 496


def high_bulge_left(rng, repaired):
    line = on_earth(with_bulge(STRAIGHT, 600, 400, 200))
    return errors_m(repaired(line, fleet(rng, STRAIGHT, 24)).line, on_earth(STRAIGHT)).max() > 10


GUARDS = [
    ({"fault_cost": 0}, right_stretch_moved),
    ({"rounding": 0}, right_corner_moved),
    ({"min_gain_m": 0, "shared_m": 0.01}, line_moved_by_a_hand),
    ({"fork_cost": NEVER, "own_path_cost": NEVER}, line_through_a_pond),
    ({"separate_m": 1}, lanes_taken_for_paths),
    ({"path_passes": 1}, strays_taken_for_a_path),
    ({"own_path_cost": NEVER}, quiet_path_moved),
    ({"blind_m": NEVER}, switchbacks_guessed),
    ({"elsewhere_m": NEVER}, moved_to_another_road),
    ({"elsewhere_m": NEVER}, end_cut_off),
    ({"lost_efforts": NEVER}, efforts_lost),
    ({"lost_efforts": NEVER}, knot_pulled_in),
    ({"enough_athletes": 2}, one_households_bias_accepted),
    ({"tip_share": NEVER}, turnaround_short),
    ({"corridors_m": (50,)}, high_bulge_left),
]


def wrong_cases(goes_wrong, p):
    def repaired(line, recordings):
        return repair(line, recordings, methods=["robust"], p=p)

    rng = np.random.default_rng(1)
    return sum(goes_wrong(rng, repaired) for _ in range(TRIES))


def real_error_m(kind, p):
    cases = [(name, kind) for name in ("chicago", "mobilitynet")]
    found = (repairs_of_real_segments(*case, methods=["robust"], p=p) for case in cases)
    return np.mean([after_m for repairs in found for _, _, after_m in repairs])


def run():
    for off, goes_wrong in GUARDS:
        with_it, without = (
            wrong_cases(goes_wrong, p) for p in (DEFAULTS, replace(DEFAULTS, **off))
        )
        name = f"{goes_wrong.__name__.replace('_', ' ')}, of {TRIES}, without {', '.join(off)}"
        yield Figure(name, without, (">=", with_it + 1), f"with it: {with_it}")
    if DATA.is_dir():
        for kind, off in ("typical", {"recording_cost": NEVER}), ("worst", {"faulty_share": 1}):
            with_it, without = (real_error_m(kind, p) for p in (DEFAULTS, replace(DEFAULTS, **off)))
            name = f"{kind} real segments, m from the truth, without {', '.join(off)}"
            yield Figure(name, without, (">=", with_it + 0.01), f"with it: {with_it:.2f}")
