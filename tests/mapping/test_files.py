import json
from dataclasses import replace

import numpy as np
import osmium
import pyogrio
import pytest
from typer.testing import CliRunner

import trodden
from tests.mapping.scenes import passes
from tests.maps import draw
from trodden.cli import build_app

MAP = draw("A---B\n\nC---D", ["AB", "CD"], metres_per_char=100)


@pytest.fixture(scope="module")
def tracks():
    rng = np.random.default_rng(1)
    middle = MAP.xy("AB").mean(axis=0)
    across = [MAP.xy("A")[0], middle, middle - (0, 200), MAP.xy("D")[0]]
    found = [*passes(rng, MAP.xy("AB"), 3), *passes(rng, across, 4)]
    return [replace(track, ele_m=np.linspace(100, 101, len(track))) for track in found]


@pytest.fixture(scope="module")
def results(tracks):
    return {
        "paths": trodden.infer_network(tracks),
        "findings": trodden.audit_map(tracks, MAP.osm()),
    }


@pytest.mark.parametrize("suffix", ["geojson", "gpkg"])
def test_gdal_reads_lines_with_their_counts(results, tmp_path, suffix):
    for name, result in results.items():
        trodden.write(result, tmp_path / f"{name}.{suffix}")
    paths, findings = (pyogrio.read_dataframe(tmp_path / f"{name}.{suffix}") for name in results)
    assert (paths.crs.to_epsg() in (4326, 4979), paths.has_z.all()) == (True, True)
    assert paths.tracks.tolist() == [7, 4, 3]
    assert (findings.kind.tolist(), findings.tracks.tolist()) == (["missing"], [4])
    assert findings.get_coordinates().to_numpy() == pytest.approx(results["findings"][0].lon_lat)


@pytest.mark.parametrize("suffix", ["geojson", "gpkg", "osm"])
def test_no_findings_make_a_valid_file(tmp_path, suffix):
    trodden.write([], path := tmp_path / f"none.{suffix}")
    assert len(pyogrio.read_dataframe(path, layer="lines" if suffix == "osm" else None)) == 0


def test_an_osm_file_holds_only_new_objects_and_cannot_be_uploaded(results, tmp_path):
    for name, count in (("paths", 3), ("findings", 1)):
        trodden.write(results[name], path := tmp_path / f"{name}.osm")
        read = [(each.type_str(), each.id, dict(each.tags)) for each in osmium.FileProcessor(path)]
        ways = [tags for kind, _, tags in read if kind == "w"]
        assert [tags["highway"] for tags in ways] == ["road"] * count
        assert max(number for _, number, _ in read) < 0
        assert 'upload="never"' in path.read_text()
        lines = pyogrio.read_dataframe(path, layer="lines", use_custom_indexing="NO")
        assert len(lines) == count
    assert (ways[0]["trodden:kind"], set(ways[0]["trodden:way_ids"].split(";"))) == (
        "missing",
        {"1", "2"},
    )


def test_a_file_is_matched_to_the_network_that_was_drawn(results, tracks, tmp_path):
    trodden.write(tracks[0], path := tmp_path / "run.gpx")
    assert len(trodden.Roads.load(results["paths"], "foot").match(path).edges) == 2


def run(*args):
    return CliRunner().invoke(build_app(), ["map", *map(str, args)])


def test_the_command_takes_no_plan_or_output_for_a_track_and_overwrites_none(tracks, tmp_path):
    for number, track in enumerate(tracks):
        trodden.write(track, tmp_path / f"{number}.geojson")
    trodden.write(trodden.Track(tracks[0].lon_lat + 1e-5), tmp_path / "plan.gpx")
    for name in "first", "second":
        drawn = run(tmp_path, "-o", tmp_path / f"{name}.geojson")
        assert drawn.stdout.startswith("7 tracks:") and "Skipped 1 planned route." in drawn.stderr
    before = (tmp_path / "0.geojson").read_bytes()
    assert run(tmp_path, "-o", tmp_path / "0.geojson").exit_code == 1
    assert (tmp_path / "0.geojson").read_bytes() == before


def test_the_command_draws_a_folder_and_audits_a_map(tracks, tmp_path):
    for number, track in enumerate(tracks):
        (folder := tmp_path / f"athlete {number % 2}").mkdir(exist_ok=True)
        trodden.write(track, folder / f"{number}.gpx")
    (tmp_path / "notes.txt").write_text("No track.")
    out = tmp_path / "out.geojson"
    for _ in range(2):
        drawn = run(tmp_path, "-o", out, "--athlete-by", "folder")
        assert (drawn.stdout, "notes.txt" in drawn.stderr) == ("7 tracks: 3 paths, 0.8 km\n", True)
    assert json.loads(out.read_text())["features"][0]["properties"]["athletes"] == 2
    extract = MAP.write(tmp_path / "map.osm")
    assert run(tmp_path, "--against", extract, "-o", out).stdout == "7 tracks: 1 missing\n"
    none = run(tmp_path, "--against", extract, "--min-tracks", 5, "-o", out)
    assert "no findings. Each needs 5 tracks" in none.stdout

    for args, message in [
        ([tmp_path, "-o", "out.shp"], ".gpkg or .osm"),
        ([tmp_path, "--against", extract, "-o", extract], "one of the inputs"),
        ([tmp_path / "notes.txt", "-o", out], "notes.txt"),
    ]:
        assert message in str(run(*args).exception)
