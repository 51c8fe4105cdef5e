import numpy as np
import pytest
import shapely
from pytest import approx

from tests.journeys import circuit, fine, path, road, with_run_in
from trodden.kernels.efforts import CORRIDOR_M, Corridor, PreparedTrack
from trodden.kernels.geo import along_m
from trodden.simulate.tracks import FOOTHILLS, with_bulge


def plain_passes(along, length_m):
    """From the true distance along the road: each finish, with the last start before it."""
    passes, start = [], None
    for i in range(len(along) - 1):
        before, after = along[i], along[i + 1]
        if before < 0 <= after:
            start = i - before / (after - before)
        if before < length_m <= after and start is not None:
            passes.append((start, i + (length_m - before) / (after - before)))
            start = None
    return passes


def wander(rng, length_m):
    """Distances along a road, of someone who turns round anywhere but right at the lines."""
    zones = np.array([(-150, -5), (60, length_m - 60), (length_m + 5, length_m + 150)])
    turns = rng.uniform(*zones[[0, 2, *rng.integers(3, size=30)]].T)
    travelled = np.concatenate([[0], np.cumsum(np.abs(np.diff(turns)))])
    steps = np.union1d(np.arange(0, travelled[-1], rng.uniform(2, 12)), travelled)
    return np.interp(steps, travelled, turns)


@pytest.mark.parametrize("seed", range(30))
def test_passes_agree_with_a_plain_reference(seed):
    rng = np.random.default_rng(seed)
    length_m = rng.uniform(200, 2000)
    line = road(length_m, seed)
    way = with_run_in(line)
    along = wander(rng, length_m)
    xy = np.column_stack([np.interp(along + 200, along_m(way), axis) for axis in way.T])
    expected = approx(np.array(plain_passes(along, length_m)), abs=0.05)
    for corridor, track in [
        (Corridor.on_plane(line), PreparedTrack.on_plane(xy)),
        (Corridor(FOOTHILLS.to_lon_lat(line)), PreparedTrack(FOOTHILLS.to_lon_lat(xy))),
    ]:
        assert np.array([(found.start, found.end) for found in corridor.passes(track)]) == expected


@pytest.mark.parametrize("height_m", [0, 30, 60, 200])
def test_fit_gives_the_share_of_the_line_that_is_near_the_track(height_m):
    xy = fine(road(2000))
    line = fine(with_bulge(xy, 600, 500, height_m))
    near = shapely.distance(shapely.points(line), shapely.LineString(xy)) <= CORRIDOR_M
    fit = Corridor.on_plane(line).fit(PreparedTrack.on_plane(xy))
    assert fit.progress == approx(near.mean(), abs=0.02)
    assert (fit.jump_quality == 1) == near.all()


def test_fit_measures_only_the_given_stretch():
    line = fine(path((0, 0), (2000, 0)))
    fit = Corridor.on_plane(line).fit(PreparedTrack.on_plane(line), 100, 300)
    assert (fit.start_index, fit.end_index) == (100, 300)
    assert fit.progress == approx(0.5, abs=0.04)


def test_a_wider_corridor_gathers_passes_along_a_bad_line():
    xy = fine(road(2000))
    line, track = with_bulge(xy, 500, 1000, 50), PreparedTrack.on_plane(xy)
    assert not Corridor.on_plane(line).passes(track)
    assert len(Corridor.on_plane(line, 60).passes(track)) == 1


def test_the_search_does_not_skip_a_start_after_a_long_way_round():
    line = path((0, 0), (500, 0))
    xy = fine(path(circuit(200_000)[5:-1], (-100, 0), (600, 0), (600, 3000), (-50, 0), (600, 0)))
    assert len(Corridor.on_plane(line).passes(PreparedTrack.on_plane(xy))) == 2


@pytest.mark.parametrize("seed", range(100))
def test_any_scribble_gives_passes_in_order_or_a_miss(seed):
    rng = np.random.default_rng(seed)
    scale_m = 10 ** rng.uniform(-1, 3)
    line = rng.normal(0, scale_m, (rng.integers(2, 5), 2))
    visits = np.tile(line, (20, 1))[rng.random(20 * len(line)) < 0.9]
    xy = np.repeat(visits + rng.normal(0, scale_m / 10, visits.shape), rng.integers(1, 3), axis=0)
    time_s = np.cumsum(rng.choice([0, 1, 5, 30, 1e6], len(xy)))
    corridor, track = Corridor.on_plane(line), PreparedTrack.on_plane(xy, time_s)
    passes = corridor.passes(track)
    for found in [*passes, corridor.fit(track)]:
        assert 0 <= found.start_index < found.end_index < len(xy)
        assert found.start_time_s <= found.end_time_s
        assert 0 <= found.progress <= 1
        assert 0 < found.jump_quality <= 1
    assert [found.start for found in passes] == sorted(found.start for found in passes)
    if not passes:
        assert 0 <= corridor.miss(track).track_index < len(xy)


LINE = path((0, 0), (100, 0))


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: Corridor.on_plane(LINE[:0]), "two different"),
        (lambda: Corridor.on_plane(LINE * np.nan), "finite"),
        (lambda: Corridor.on_plane(LINE, 0), "corridor"),
        (lambda: PreparedTrack.on_plane(LINE * np.nan), "not finite"),
        (lambda: PreparedTrack.on_plane(LINE, np.ones(3)), "each fix"),
        (lambda: PreparedTrack.on_plane(LINE, np.array([1.0, 0])), "backwards"),
        (lambda: Corridor.on_plane(LINE).passes(PreparedTrack(LINE)), "both"),
        (lambda: Corridor.on_plane(LINE).fit(PreparedTrack.on_plane(LINE[:0])), "no fixes"),
    ],
)
def test_misuse_is_refused(misuse, message):
    with pytest.raises(ValueError, match=message):
        misuse()
