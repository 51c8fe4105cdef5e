"""Tables on disk: reading them in any shape, spilling them, and writing GeoParquet."""

import gzip
from pathlib import Path

import duckdb
import geopandas
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import trodden
from tests import fleet
from tests.fleet import assert_same, shuffled
from trodden import tables
from trodden.cli import build_app
from trodden.formats.tables import large_csv
from trodden.tables import files, local
from trodden.tables.groups import Groups, by_bucket, unpacked

ORDER = ["trip", "trip_index", "position"]


@pytest.fixture(scope="module")
def expected():
    return tables.match(fleet.fixes(), fleet.roads(), by="trip")


@pytest.fixture(autouse=True)
def tiny_memory(tmp_path, monkeypatch):
    """Tracks then straddle the batches and blocks, and are dealt into about ten buckets."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(files, "BATCH_ROWS", 300)
    monkeypatch.setattr(local, "BUCKET_BYTES", 5000)
    monkeypatch.setattr(large_csv, "BLOCK_CHARS", 10_000)
    monkeypatch.setattr(large_csv, "BLOCKS_IN_A_TABLE", 2)


def _several(frame):
    frame[:700].astype({"trip": "int8"}).to_parquet("a.parquet")
    frame[700:].assign(extra=1).iloc[:, ::-1].to_parquet("b.parquet")
    return "*.parquet"


def _folders(frame):
    frame.to_parquet("fixes", partition_cols=["trip"])
    Path("fixes/_SUCCESS").touch()
    return Path("fixes")


def _points(frame):
    points = geopandas.points_from_xy(frame.lon, frame.lat, crs=4326)
    return geopandas.GeoDataFrame(frame.drop(columns=["lon", "lat"]), geometry=points)


def _untidy(frame):
    header, *rows = frame.assign(note='a "b"\nc').to_csv(index=False, lineterminator="|").split("|")
    rows[5] = rows[5].rpartition(',"a')[0]
    lines = ["Fleet report", "", header, *rows[:99], header, "# restart", *rows[99:], "Total,1,,,,"]
    Path("f").write_text("\r\n".join(lines), "utf-16")


WRITERS = {
    "parquet": lambda f: f.to_parquet("f"),
    "several files": _several,
    "a folder for each key": _folders,
    "GeoParquet": lambda f: _points(f).to_parquet("f"),
    "GeoArrow": lambda f: _points(f).to_parquet("f", geometry_encoding="geoarrow"),
    "csv": lambda f: f.to_csv("f"),
    "gzip": lambda f: Path("f.csv.gz").write_bytes(gzip.compress(f.to_csv().encode())) and "*.gz",
    "decimal commas": lambda f: f.to_csv("f", sep=";", decimal=",", encoding="utf-8-sig"),
    "an untidy report": _untidy,
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_files_give_what_the_frame_gives(expected, write):
    found = tables.match(write(shuffled(fleet.fixes())) or "f", fleet.roads(), by="trip")
    assert found.failures.empty
    assert_same(found.edges, expected.edges)
    assert_same(found.fixes, expected.fixes)


def _swapped_after_a_restart(lines):
    swapped = (",".join(np.array(line.split(","))[[0, 1, 3, 2, 4]]) for line in lines[250:])
    return [*lines[:250], "van,time,lat,lon,note", *swapped]


UNTIDY_LINES = {
    "a stray quote": lambda lines: [*lines[:99], lines[99].replace("ok", '"oops'), *lines[100:]],
    "columns that change places": _swapped_after_a_restart,
    "a key that is the title": lambda lines: [line.replace("van 1", "Van") for line in lines],
    "a key that is a word for totals": lambda lines: [
        *(line.replace("van 1", "Sum") for line in lines),
        "Sum,,12.5,99.1,",
    ],
    "a wide row": lambda lines: [*lines[:99], lines[99] + ",more", *lines[100:]],
    "a cut last row": lambda lines: [*lines[:-1], lines[-1][:-9]],
}


@pytest.mark.parametrize("spoil", UNTIDY_LINES.values(), ids=UNTIDY_LINES)
def test_an_untidy_csv_gives_the_tracks_that_the_reader_of_files_finds(spoil):
    frame = fleet.fixes().query("trip < 3")
    frame = frame.assign(van="van " + frame.trip.astype(str), note="ok")
    lines = frame[["van", "time", "lon", "lat", "note"]].to_csv(index=False).splitlines()
    Path("f.csv").write_text("\n".join(spoil(lines)))
    expected = {each.group["van"]: each for each in trodden.read_many("f.csv", ["van"])}
    found = tables.summaries("f.csv", "van")
    assert dict(zip(found.van, zip(found.fixes, found.distance_m, strict=True), strict=True)) == {
        van: (len(track), pytest.approx(trodden.summarize(track).distance_m))
        for van, track in expected.items()
    }
    assert len(found) == 3 and found.fixes.sum() >= len(frame) - 1


def test_an_output_that_ends_in_a_slash_is_a_folder():
    tables.summaries(fleet.fixes(), "trip", output="out/")
    assert [each.name for each in Path("out").iterdir()] == ["part-00000.parquet"]


def test_keys_of_a_csv_stay_text_unless_all_are_plain_integers():
    frame = fleet.fixes().query("trip < 2")
    frame.assign(trip=np.where(frame.trip, "7", "007")).to_csv("f.csv")
    assert tables.summaries("f.csv", "trip").trip.tolist() == ["007", "7"]


def test_the_command_writes_what_geopandas_and_duckdb_read(expected):
    fleet.roads().save("town.network")
    frame = fleet.fixes()
    shuffled(pd.concat([frame, frame[:30].assign(trip=99, lat=95.0)])).to_parquet("fixes.parquet")
    command = "match town.network fixes.parquet --split-by trip --profile car"
    result = CliRunner().invoke(build_app(), f"{command} -o out.parquet --fixes placed.parquet")
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: 99: Fix 1 has the latitude 95")
    assert_same(geopandas.read_parquet("out.parquet"), expected.edges, ORDER)
    assert_same(geopandas.read_parquet("placed.parquet"), expected.fixes, ["trip", "time"])
    assert_same(tables.speeds("out.parquet", "hour"), tables.speeds(expected.edges, "hour"))

    with duckdb.connect(config={"autoinstall_known_extensions": False}) as db:
        query = "SELECT way_id, ST_AsWKB(geometry) FROM 'out.parquet' ORDER BY trip, position"
        ways, lines = zip(*db.sql(query).fetchall(), strict=True)
    assert list(ways) == expected.edges.way_id.tolist()
    assert shapely.from_wkb(lines).tolist() == expected.edges.geometry.tolist()


def test_an_input_is_never_overwritten_and_bad_files_are_named():
    fleet.fixes().to_parquet("fixes.parquet")
    Path("cut.parquet").write_bytes(Path("fixes.parquet").read_bytes()[:-100])
    Path("wide.csv").write_text("trip,time,lon,lat\n1,0,1,5,2,5\n")
    for source, output, message in [
        ("fixes.parquet", "./fixes.parquet", "one of the inputs"),
        ("*.parquet", "out", "cut.parquet: "),
        ("wide.csv", "out", "wide.csv: Line 2 has 6 cells"),
        ("none/*.csv", "out", "no file at"),
    ]:
        with pytest.raises(trodden.TroddenError, match=message):
            tables.legs(source, "trip", output=output)
    assert not Path("out").exists()


@given(
    st.lists(st.tuples(st.sampled_from(["b", "a", "", None]), st.integers(-2, 2))),
    st.integers(1, 9),
)
def test_groups_and_buckets_keep_each_keys_rows_together(keys, size):
    schema = pa.schema({"a": pa.string(), "b": pa.int64()})
    table = pa.Table.from_pylist([{"a": a, "b": b} for a, b in keys], schema)
    ordered = sorted(set(keys), key=lambda key: (key[0] is None, key[0] or "", key[1]))
    chunks = Groups.of(table, "ab").chunks(range(0, len(table), size))
    found = [rows.tolist() for chunk in chunks for rows in chunk]
    assert found == [[i for i, each in enumerate(keys) if each == key] for key in ordered]
    buckets = [unpacked(data) for _, data in by_bucket(table, "ab", size)]
    assert sum(map(len, buckets)) == len(keys)
    assert sum(len(Groups.of(each, "ab")) for each in buckets) == len(ordered)


def test_an_output_that_is_a_folder_gets_a_part_in_place_of_the_earlier_ones(tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    (folder / "part-00007.parquet").write_bytes(b"stale")
    tables.summaries(fleet.fixes(), "trip", output=folder)
    assert len(geopandas.read_parquet(folder)) == fleet.TRIPS


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("edges.csv", "written as Parquet"),
        (".", "already holds something else"),
        ({"edges": "a.parquet", "fixes": "a.parquet"}, "of its own"),
    ],
)
def test_an_output_that_would_mislead_or_be_lost_is_refused(output, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").touch()
    with pytest.raises(trodden.TroddenError, match=message):
        tables.match(fleet.fixes(), fleet.roads(), "trip", output=output)


def test_files_that_name_a_column_differently_are_refused(tmp_path):
    fleet.fixes()[::2].to_csv(tmp_path / "a.csv")
    fleet.fixes()[1::2].rename(columns={"lon": "lng"}).to_csv(tmp_path / "b.csv")
    with pytest.raises(trodden.TroddenError, match=r"a.csv has the column 'lon' where .* 'lng'"):
        tables.summaries(tmp_path, "trip")


def test_keys_that_have_lost_a_letter_are_refused(tmp_path):
    named = fleet.fixes().replace({"van": {"van 0": "Müller", "van 1": "Möller"}})
    named.to_csv(tmp_path / "a.csv", encoding="cp1252")
    with pytest.raises(trodden.TroddenError, match="Save the table as UTF-8"):
        tables.summaries(tmp_path, "van")


def test_a_row_of_units_is_no_failed_track(tmp_path):
    header, rest = fleet.fixes().to_csv(index=False).split("\n", 1)
    (tmp_path / "a.csv").write_text(f"{header}\n,,UTC,-,-\n{rest}")
    found = tables.summaries(tmp_path / "a.csv", "trip")
    assert (found.fixes.sum(), len(found.failures)) == (len(fleet.fixes()), 0)
