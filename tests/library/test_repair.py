import json

import numpy as np
import pytest
from typer.testing import CliRunner

from tests.data import needs_real_data
from tests.repairs import (
    REAL_TARGETS_M,
    average_errors,
    bulged,
    errors_m,
    moved_by_detours_m,
    p95_m,
    real_cases,
    repairs_of_real_segments,
)
from trodden.cli import build_app
from trodden.domain.errors import InvalidInput, TooLarge
from trodden.domain.repair import AVERAGE_METHODS
from trodden.domain.track import Track
from trodden.formats.write import write_tracks
from trodden.kernels.geo import Plane, resample
from trodden.library.read import read
from trodden.library.repair import average, repair
from trodden.simulate.fleets import segment_case
from trodden.simulate.tracks import FOOTHILLS, record, winding_road, with_bulge


def passes(rng, road, count, **receiver):
    return [record(rng, road, **receiver).lon_lat for _ in range(count)]


@pytest.mark.parametrize("method", AVERAGE_METHODS)
def test_an_average_across_the_antimeridian_beats_a_pass_in_any_order(rng, method):
    road, plane = winding_road(rng, 800), Plane(179.997, 80)
    lines, truth = passes(rng, road, 20, plane=plane), plane.to_lon_lat(road)
    line = average(lines, method)
    assert p95_m(line, truth) < 0.7 * np.mean([p95_m(each, truth) for each in lines])
    assert np.array_equal(line, average(lines[::-1], method))


def test_the_average_of_copies_of_a_drawn_line_is_that_line():
    square = FOOTHILLS.to_lon_lat(np.array([[0, 0], [100, 0], [100, 100], [0, 100], [0, 0.0]]))
    for copies in 1, 3:
        assert errors_m(average([square] * copies), square).max() < 0.5


def test_lines_that_run_backwards_are_turned_round(rng):
    road = winding_road(rng, 800)
    line = average(passes(rng, road, 12) + passes(rng, road[::-1], 8))
    assert p95_m(line, FOOTHILLS.to_lon_lat(road)) < 3
    assert FOOTHILLS.to_xy(line)[0] == pytest.approx(road[0], abs=4)


def test_an_average_takes_one_side_of_a_pond(rng):
    road = resample(np.array([[0, 0], [600, 0.0]]), 2)
    sides = [with_bulge(road, 200, 200, height_m) for height_m in (25, -25)]
    line = average([each for side in sides for each in passes(rng, side, 15)])
    assert min(errors_m(line, FOOTHILLS.to_lon_lat(side)).max() for side in sides) < 6


@pytest.mark.parametrize(
    ("lines", "method", "error", "cause"),
    [
        ([], "robust", InvalidInput, "at least one line"),
        ([[[0, 0], [0, 0.01]]], "mean", InvalidInput, "one of medoid"),
        ([[[0, 0], [0, 0.01]], [[0, 0]]], "robust", InvalidInput, "Line 1 needs"),
        ([[[0, 0], [0, np.nan]]], "robust", InvalidInput, "not a finite"),
        ([[[0, 0], [0, 0.01]], [[90, 0], [90, 0.01]]], "robust", InvalidInput, "km apart"),
        ([[[0, 0], [170, 0]]], "robust", TooLarge, "at most 2,000 km"),
        ([[[0, 0], [10, 0]]] * 30, "robust", TooLarge, "too much"),
        ("ride.gpx", "robust", InvalidInput, "as a list"),
    ],
)
def test_what_cannot_be_averaged_is_refused_with_its_cause(lines, method, error, cause):
    with pytest.raises(error, match=cause):
        average(lines, method)


@pytest.fixture
def case(rng):
    return segment_case(rng, "bulge", passes=16)


@pytest.fixture
def files(case, tmp_path):
    """The segment's file, then the tracks'."""
    tracks = [Track(case.line, name="Hill"), *(each.track for each in case.recordings)]
    paths = [tmp_path / f"{number}.gpx" for number in range(len(tracks))]
    for path, track in zip(paths, tracks, strict=True):
        path.write_bytes(write_tracks([track], "gpx"))
    return paths


def test_repair_takes_tracks_paths_bytes_and_arrays(case, files):
    untimed = [write_tracks([Track(each.track.lon_lat)], "gpx") for each in case.recordings[4:8]]
    arrays = [each.track.lon_lat.tolist() for each in case.recordings[8:12]]
    result = repair(files[0], [*files[1:5], *untimed, *arrays, *map(read, files[13:])], range(16))
    assert result.verdict == "accept"
    assert sorted(result.training_activity_ids + result.test_activity_ids) == list(range(16))


def test_athletes_go_with_their_tracks(case):
    tracks = [each.track for each in case.recordings]
    assert repair(case.line, tracks, ["ann"] * 16).verdict == "review"
    with pytest.raises(InvalidInput, match="16 tracks but 1 athletes"):
        repair(case.line, tracks, ["ann"])
    with pytest.raises(InvalidInput, match="as a list"):
        repair(case.line, tracks, "abcdefghijklmnop")


def test_spellings_and_empty_cells_are_not_more_athletes(case):
    names = ["ann", "Ann", "ANN ", " ann", "ben", "Ben", "", np.nan] * 2
    assert repair(case.line, [each.track for each in case.recordings], names).verdict == "review"


def test_a_line_keeps_its_heights_though_one_is_missing(case):
    ele_m = np.linspace(100, 180, len(case.line))
    gappy = Track(case.line, ele_m=np.where(np.arange(len(ele_m)) == 9, np.nan, ele_m))
    result = repair(gappy, [each.track for each in case.recordings])
    assert result.original.line[:, 2] == pytest.approx(ele_m, abs=0.1)
    assert result.line[[0, -1], 2] == pytest.approx([100, 180], abs=1)


def run(*arguments):
    return CliRunner().invoke(build_app(), ["repair", *map(str, arguments)])


def test_the_command_pipes_geojson_and_prints_the_statistics_apart(case, files):
    result = run(*files)
    line = json.loads(result.stdout)["features"][0]["geometry"]["coordinates"]
    assert p95_m(np.array(line), case.truth) < 4
    assert "Verdict: review" in result.stderr
    assert "not known whose" in result.stderr
    assert "* robust" in result.stderr


@pytest.mark.parametrize(("athletes", "verdict"), [(8, "accept"), (2, "review")])
def test_the_command_takes_athletes_from_folders(files, athletes, verdict):
    moved = []
    for number, path in enumerate(files[1:]):
        (folder := path.with_name(f"athlete {number % athletes}")).mkdir(exist_ok=True)
        moved.append(path.rename(folder / path.name))
    assert f"Verdict: {verdict}" in run(files[0], *moved, "--athlete-by", "folder").stderr
    assert "no column 'user'" in str(run(files[0], *moved, "--athlete-by", "user").exception)


@pytest.mark.parametrize(("athletes", "verdict"), [(8, "accept"), (2, "review")])
def test_the_command_takes_athletes_from_a_column(case, files, athletes, verdict):
    rows = [
        f"{each.id},user {each.id % athletes},{lon},{lat}"
        for each in case.recordings
        for lon, lat in each.track.lon_lat
    ]
    (table := files[0].with_name("fleet.csv")).write_text("\n".join(["trip,User,lon,lat", *rows]))
    result = run(files[0], table, "--split-by", "trip", "--athlete-by", "user")
    assert f"Verdict: {verdict}" in result.stderr


def test_the_command_writes_gpx_to_a_file(case, files, tmp_path):
    assert "Verdict: review" in run(*files, "-o", tmp_path / "new.GPX").stdout
    written = read(tmp_path / "new.GPX")
    assert written.name == "Hill"
    assert p95_m(written.lon_lat, case.truth) < 4


def test_the_command_names_a_bad_file_and_overwrites_no_input(files):
    before = files[0].read_bytes()
    assert "one of the inputs" in str(run(*files, "-o", files[0]).exception)
    assert files[0].read_bytes() == before
    files[3].write_text("<gpx")
    assert files[3].name in str(run(*files).exception)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [([], "at least one track"), (["--apply"], "with --all"), (["--all", "a.gpx"], "no files")],
)
def test_the_command_takes_files_or_the_database(arguments, cause):
    assert cause in run(*arguments).stderr


@needs_real_data
def test_averages_of_real_tracks_are_near_the_truth():
    assert np.mean([each.mean_m for each in average_errors("chicago")]) <= 2.1
    assert np.mean([each.mean_m for each in average_errors("mobilitynet")]) <= 2.7
    assert max(abs(each.length_ratio - 1) for each in average_errors("ign")) <= 0.03


@needs_real_data
def test_detours_hardly_move_an_average_of_real_tracks():
    assert max(moved_by_detours_m(tracks) for tracks, _ in real_cases("chicago")) <= 2


@needs_real_data
@pytest.mark.parametrize("number", [0, 1, 29])
def test_a_real_track_with_a_bulge_is_repaired_once(number):
    for tracks, truth in real_cases("chicago"):
        line = bulged(tracks[number], 20)
        result = repair(line, tracks, range(len(tracks)))
        assert (result.verdict, repair(result.line, tracks).verdict) == ("accept", "keep")
        assert p95_m(result.line, truth) <= 0.8 * p95_m(line, truth)


@needs_real_data
@pytest.mark.parametrize(("name", "kind"), REAL_TARGETS_M)
def test_a_real_recording_as_the_segment_ends_near_the_average(name, kind):
    results, before_m, after_m = zip(*repairs_of_real_segments(name, kind), strict=True)
    assert np.mean(after_m) <= REAL_TARGETS_M[name, kind]
    assert (np.subtract(after_m, before_m) <= 0.5).all()
    assert sum(each.verdict == "accept" for each in results) >= len(results) - 2
