from dataclasses import replace

import numpy as np
import pytest

import trodden
from benchmarks.scorers import networks
from tests.data import DATA, needs_real_data
from tests.mapping.scenes import distances_m, junctions, passes
from trodden.kernels.geo import Plane, along_m
from trodden.simulate.tracks import FOOTHILLS, record, winding_road, with_bulge

EAST = [(-300, 0), (300, 0)]
NORTH = [(0, -300), (0, 300)]


def lengths_m(network):
    return sorted(path.length_m for path in network.paths)


def test_a_path_is_nearer_the_truth_than_its_passes_are(rng):
    trail = winding_road(rng, 600)
    tracks = passes(rng, trail, 7, noise_m=4)
    [path] = trodden.infer_network(tracks, list("aabbccd")).paths
    assert (path.tracks, path.athletes, path.forward_passes, path.backward_passes) == (7, 4, 4, 3)
    assert (path.length_m, path.one_way, path.ele_m) == (pytest.approx(600, abs=25), False, None)
    assert np.hypot(*FOOTHILLS.to_xy(path.lon_lat)[0]) < 15, "it runs the way that most passes go"
    each_m = np.mean([distances_m(track.lon_lat, trail).mean() for track in tracks])
    assert distances_m(path.lon_lat, trail).mean() < 0.6 * each_m


@pytest.mark.parametrize("plane", [FOOTHILLS, Plane(180, -17), Plane(0, 89.9)])
def test_paths_that_cross_meet_at_one_junction(rng, plane):
    turning = [(-300, 0), (0, 0), (0, 300)]
    tracks = [t for places in (EAST, NORTH, turning) for t in passes(rng, places, 4, plane=plane)]
    network = trodden.infer_network(tracks)
    assert junctions(network, plane) == {(0, 0): 4}
    assert sorted(path.tracks for path in network.paths) == [4, 4, 8, 8]


def test_sparse_fixes_that_cut_a_corner_make_no_short_cut(rng):
    ways = [EAST, [(-300, 0), (0, 0), (0, 300)], [(310, 0), (0, 0), (0, 290)]]
    tracks = [t for places in ways for t in passes(rng, places, 2, speed_mps=11, every_s=5)]
    network = trodden.infer_network(tracks, min_tracks=1)
    assert (junctions(network), len(network.paths)) == ({(0, 0): 3}, 3)


@pytest.mark.parametrize(("every_s", "speed_mps"), [(1, 1.4), (4, 9)])
def test_one_track_that_doubles_back_and_laps_draws_each_path_once(rng, every_s, speed_mps):
    block = [(0, 0), (300, 0), (300, 200), (0, 200)]
    places = [*block, (0, 0), (160, 0), (160, -200), (160, 0), *block[1:], (0, 0)]
    tracks = passes(rng, places, 1, every_s=every_s, speed_mps=speed_mps)
    assert trodden.infer_network(tracks).paths == []
    network = trodden.infer_network(tracks, min_tracks=1)
    assert lengths_m(network) == pytest.approx([200, 1000], abs=35)
    assert junctions(network) == {(160, 0): 3}


@pytest.mark.parametrize(("counts", "apart_m"), [((15, 15), 22), ((100, 1), 45), ((1, 1), 30)])
def test_parallel_paths_stay_apart(rng, counts, apart_m):
    beside = np.add(EAST, (0, apart_m))
    tracks = [*passes(rng, EAST, counts[0]), *passes(rng, beside, counts[1])]
    network = trodden.infer_network(tracks, min_tracks=1)
    assert tuple(path.tracks for path in network.paths) == counts


@pytest.mark.parametrize("noise_m", [2, 6, 12])
def test_a_thick_bundle_is_one_path(rng, noise_m):
    [path] = trodden.infer_network(passes(rng, EAST, 60, noise_m=noise_m)).paths
    assert path.tracks == 60
    assert distances_m(path.lon_lat, EAST).mean() < noise_m / 3


def test_passes_that_stray_among_tall_buildings_draw_no_streets(rng):
    street = np.column_stack([np.arange(-400.0, 400, 5), np.zeros(160)])
    tracks = [
        record(rng, with_bulge(street, rng.uniform(200, 300), 300, 12 * rng.standard_t(2.5)))
        for _ in range(150)
    ]
    [path] = trodden.infer_network(tracks).paths
    assert distances_m(path.lon_lat, street).mean() < 2


@pytest.mark.parametrize("timed", [True, False])
def test_a_stop_leaves_no_knot(rng, timed):
    tracks = []
    for _ in range(3):
        legs = [[(-300, 0), (0, 0)], [(0, 0), (1, 0)], [(0, 0), (300, 0)]]
        lon_lat = np.vstack(
            [
                record(rng, np.array(leg, float), speed_mps=speed, noise_m=4).lon_lat
                for leg, speed in zip(legs, (1.4, 1 / 600, 1.4), strict=True)
            ]
        )
        tracks.append(
            trodden.Track(lon_lat, np.arange(len(lon_lat), dtype=float) if timed else None)
        )
    assert lengths_m(trodden.infer_network(tracks, min_tracks=1)) == pytest.approx([600], abs=25)


def test_jitter_with_no_times_is_no_travel(rng):
    tracks = passes(rng, EAST, 2, speed_mps=1.4, noise_m=6, drift_s=0.1)
    network = trodden.infer_network([track.lon_lat for track in tracks], min_tracks=1)
    assert lengths_m(network) == pytest.approx([600], abs=40)


def test_nothing_is_drawn_across_a_pause_or_a_long_gap(rng):
    paused = [t.taken(np.r_[0:70, 120 : len(t)]) for t in passes(rng, EAST, 3, both_ways=False)]
    silent = [replace(t, pauses=t.pauses[:0]).lon_lat[np.r_[0:40, 140:150]] for t in paused]
    assert lengths_m(trodden.infer_network(paused)) == pytest.approx([210, 240], abs=20)
    assert sum(lengths_m(trodden.infer_network(silent))) < 180


@pytest.mark.parametrize(("apart_m", "one_way"), [(4, [False]), (14, [True, True])])
def test_a_dual_carriageway_has_a_path_for_each_direction(rng, apart_m, one_way):
    back = np.add(EAST, (0, apart_m))[::-1]
    tracks = [t for line in (EAST, back) for t in passes(rng, line, 20, False, speed_mps=12)]
    network = trodden.infer_network(tracks)
    assert [path.one_way for path in network.paths] == one_way


def test_a_street_crosses_both_sides_of_a_dual_carriageway(rng):
    ways = [np.add(EAST, (0, -6)), np.add(EAST, (0, 6))[::-1], NORTH, NORTH[::-1]]
    tracks = [t for line in ways for t in passes(rng, line, 20, False, speed_mps=12)]
    network = trodden.infer_network(tracks)
    assert lengths_m(network) == pytest.approx([12, *[300] * 6], abs=12)


def test_heights_are_those_of_the_ground_whatever_each_receiver_adds(rng):
    east, side = np.array(EAST, float), np.array([(-300, 0), (0, 0), (0, 300)], float)
    tracks = [
        replace(track, ele_m=500 + FOOTHILLS.to_xy(track.lon_lat) @ (0.1, 0.05) + offset_m)
        for xy, offsets_m in ((east, (-25, 0, -10)), (side, (30, 20)))
        for track, offset_m in zip(passes(rng, xy, 3), offsets_m, strict=False)
    ]
    for path in trodden.infer_network(tracks).paths:
        ground_m = 500 + FOOTHILLS.to_xy(path.lon_lat) @ (0.1, 0.05)
        assert path.ele_m == pytest.approx(ground_m, abs=2.5)


def test_order_and_copies_change_nothing_and_far_places_share_no_plane(rng):
    home = [*passes(rng, EAST, 3), *passes(rng, NORTH, 3)]
    abroad = passes(rng, EAST, 2, plane=Plane(-174.3, -45.2))
    first, second = map(trodden.infer_network, ([*home, *abroad], [*abroad, *home[::-1], home[0]]))
    assert lengths_m(first) == lengths_m(second) == pytest.approx([*[300] * 4, 600], abs=20)


def test_tracks_are_matched_to_the_network_that_they_drew(rng):
    network = trodden.infer_network([*passes(rng, EAST, 3), *passes(rng, NORTH, 3)])
    [turning] = passes(rng, [(-250, 0), (0, 0), (0, 250)], 1)
    match = trodden.Roads.load(network, "foot").match(turning)
    assert ([part.kind for part in match.parts], len(match.edges)) == (["road"], 2)
    assert along_m(FOOTHILLS.to_xy(match.lon_lat))[-1] == pytest.approx(500, abs=20)


def test_too_little_gives_no_paths_and_bad_input_a_clear_error(rng):
    still = [record(rng, np.array([[0, 0], [2.0, 0]]), speed_mps=0.01) for _ in range(3)]
    for tracks in ([], still, [[(5, 45), (5, 45.00001)]], [trodden.Track()]):
        assert trodden.infer_network(tracks, min_tracks=1).paths == []
    for options, message in [({"min_tracks": 0}, "min_tracks"), ({"athletes": [1]}, "1 athletes")]:
        with pytest.raises(trodden.TroddenError, match=message):
            trodden.infer_network(still, **options)


def test_progress_rises_to_the_end(rng):
    shares = []
    trodden.infer_network(passes(rng, EAST, 2), progress=shares.append)
    assert (shares == sorted(shares), shares[0], shares[-1], len(shares) > 3) == (True, 0, 1, True)


def test_two_trips_that_turn_at_opposite_corners_of_a_crossroads_are_joined(rng):
    bends = [[(-300, 0), (-4, 4), (0, 300)], [(300, 0), (4, -4), (0, -300)]]
    tracks = [t for bend in bends for t in passes(rng, bend, 1, speed_mps=8, every_s=3, noise_m=1)]
    assert junctions(trodden.infer_network(tracks, min_tracks=1)) == {(0, 0): 4}


def test_a_dead_end_reaches_as_far_as_its_tracks_do(rng):
    tracks = passes(rng, [(0, 0), (200, 0), (0, 0)], 4, noise_m=1)
    assert lengths_m(trodden.infer_network(tracks)) == pytest.approx([200], abs=8)


def test_a_quiet_path_beside_a_busy_one_is_no_stray(rng):
    busy = [t for noise_m in [2] * 50 + [5] * 30 for t in passes(rng, EAST, 1, noise_m=noise_m)]
    quiet = passes(rng, [(-100, 0), (-100, 70), (100, 70), (100, 0)], 2)
    assert junctions(trodden.infer_network(busy + quiet)) == {(-100, 0): 3, (100, 0): 3}


@needs_real_data
def test_the_streets_of_chicago_are_found():
    tracks, truth = networks.read_case(DATA / "networks" / "chicago")
    score = networks.network_score([p.lon_lat for p in trodden.infer_network(tracks).paths], truth)
    assert (score.line_f1 > 0.85, score.junction_f1 > 0.65, score.offset_m < 2.5) == (True,) * 3
