"""On a real `distributed` cluster of processes, and with a real S3 server."""

import os
from pathlib import Path

import dask
import dask.dataframe as dd
import dask_geopandas
import geopandas
import numpy as np
import pandas as pd
import pytest
import s3fs
from distributed import Client, LocalCluster
from typer.testing import CliRunner

from tests import fleet
from tests.fleet import Watched, assert_same, shuffled
from tests.tables.s3 import serving_s3
from trodden import tables
from trodden.cli import build_app

ORDER = ["trip", "trip_index", "position"]


@pytest.fixture(scope="module", autouse=True)
def options(tmp_path_factory):
    """The server takes no writes for its first 15 seconds, so it starts before the other tests."""
    with serving_s3(tmp_path_factory.mktemp("s3"), "fleet") as options:
        yield options


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    settings["local_directory"] = str(tmp_path_factory.mktemp("dask"))
    with (
        pytest.MonkeyPatch.context() as patch,
        dask.config.set({"distributed.worker.profile.enabled": False}),
    ):
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        with (
            LocalCluster(n_workers=2, scheduler_kwargs={"dashboard": False}, **settings) as cluster,
            Client(cluster) as client,
        ):
            yield client


@pytest.fixture(scope="module")
def expected():
    return tables.match(fleet.fixes(), fleet.roads(), by="trip")


def scattered(frame, partitions):
    return dd.from_pandas(shuffled(frame, partitions), npartitions=partitions)


@pytest.mark.parametrize("partitions", [1, 7])
def test_the_result_is_the_same_however_the_rows_are_partitioned(client, expected, partitions):
    matched = tables.match(scattered(fleet.fixes(), partitions), fleet.roads(), by="trip")
    speeds = tables.speeds(matched.edges, per=["hour", "date"])
    assert isinstance(matched.edges, dask_geopandas.GeoDataFrame)
    edges, fixes, failures, speeds = dask.compute(
        matched.edges, matched.fixes, matched.failures, speeds
    )
    assert_same(edges, expected.edges, ORDER)
    assert_same(fixes, expected.fixes, ["trip", "time"])
    keys = ["way_id", "from_node", "to_node", "hour"]
    assert_same(speeds, tables.speeds(expected.edges, per=["hour", "date"]), keys)
    assert failures.empty


def test_nothing_is_read_until_the_result_is_computed(client):
    def refuse(rows):
        raise RuntimeError("read")

    frame = scattered(fleet.fixes(), 2)
    frame = frame.assign(time=frame.time.astype("string"))
    frame = frame.map_partitions(refuse, meta=frame._meta)
    results = tables.legs(frame, "trip"), tables.repair(fleet.segments(), frame, "trip")
    for result in results:
        with pytest.raises(RuntimeError, match="read"):
            result.compute()


def test_one_partition_can_tell_another_that_the_day_comes_first(client):
    frame = fleet.fixes()
    frame["time"] = frame.time.dt.round("s") + pd.to_timedelta(20 * (frame.trip == 11), "D")
    spelled = frame.assign(time=frame.time.dt.strftime("%d/%m/%Y %T"))
    found = tables.summaries(dd.from_pandas(spelled, npartitions=4), by="trip")
    assert_same(found.compute(), tables.summaries(frame, by="trip"), ["trip"])


def test_points_legs_and_failures_go_through_dask(client):
    frame = fleet.fixes()
    frame.loc[frame.trip == 3, "lat"] = 100.0
    points = geopandas.points_from_xy(frame.lon, frame.lat, crs=4326)
    placed = geopandas.GeoDataFrame(frame.drop(columns=["lon", "lat"]), geometry=points)
    legs = tables.legs(dask_geopandas.from_geopandas(shuffled(placed), 3), by=["van", "trip"])
    with pytest.warns(tables.FailedTracksWarning):
        assert_same(legs.compute(), tables.legs(frame, by=["van", "trip"]), ["trip"])
    assert legs.failures.compute()[["van", "trip"]].to_numpy().tolist() == [["van 0", 3]]


def test_a_repair_is_the_same_on_a_cluster(client, monkeypatch):
    monkeypatch.setattr("trodden.tables.repairs.SEGMENTS_PER_PLACE", 1)
    arguments = {"by": "trip", "athlete": "user"}
    alone = tables.repair(fleet.segments(), fleet.rides(), **arguments)
    found = tables.repair(fleet.segments(), scattered(fleet.rides(), 3), **arguments).compute()
    assert_same(found, alone)
    assert found.verdict.tolist()[:2] == ["accept", "keep"]


def test_a_network_reaches_each_worker_once(client, tmp_path):
    frame = pd.concat(fleet.fixes().assign(day=day) for day in range(4))
    roads = Watched(fleet.roads().network, tmp_path, kills=False)
    tables.match(scattered(frame, 16), roads, by=["day", "trip"]).edges.compute()
    for pid in client.run(os.getpid).values():
        used = (tmp_path / f"matched-{pid}").exists()
        assert used <= len(list(tmp_path.glob(f"reached-{pid}-*"))) <= 1
    assert list(tmp_path.glob("matched-*"))


def test_the_command_runs_on_a_cluster_and_replaces_its_earlier_output(
    client, expected, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("trodden.tables.files.PIECE_ROWS", 500)
    fleet.roads().save("town.network")
    shuffled(fleet.fixes()).to_parquet("fixes.parquet", row_group_size=250)
    Path("out.parquet").mkdir()
    Path("out.parquet/part-00099.parquet").write_bytes(b"stale")
    command = "match town.network fixes.parquet --split-by trip --profile car -o out.parquet"
    result = CliRunner().invoke(build_app(), f"{command} --scheduler {client.scheduler.address}")
    assert result.exit_code == 0, result.exception
    assert len(list(Path("out.parquet").iterdir())) > 1
    assert_same(geopandas.read_parquet("out.parquet"), expected.edges, ORDER)

    Path("out.parquet/notes.txt").write_text("mine")
    result = CliRunner().invoke(build_app(), f"{command} --scheduler {client.scheduler.address}")
    assert "already holds something else" in str(result.exception)


def test_a_run_that_fails_leaves_the_earlier_output_whole(client, tmp_path):
    def refuse(rows):
        raise RuntimeError("read")

    frame, folder = scattered(fleet.fixes(), 3), tmp_path / "out"
    tables.summaries(frame, "trip", output=folder)
    earlier = geopandas.read_parquet(folder)
    with pytest.raises(RuntimeError, match="read"):
        tables.summaries(frame.map_partitions(refuse, meta=frame._meta), "trip", output=folder)
    assert_same(geopandas.read_parquet(folder), earlier, ["trip"])
    assert len(earlier) == fleet.TRIPS


def test_tables_and_a_network_come_from_s3_and_go_there(client, expected, options):
    store = s3fs.S3FileSystem(**options)
    store.pipe("fleet/town.osm", fleet.osm())
    for number, rows in shuffled(fleet.fixes()).groupby(np.arange(len(fleet.fixes())) % 3):
        store.pipe(f"fleet/fixes/{number}.parquet", rows.to_parquet())
    given = {"by": "trip", "profile": "car", "storage_options": options}
    for name, scheduler in ("one", None), ("many", client.scheduler.address):
        output = f"s3://fleet/{name}.parquet"
        sources = "s3://fleet/fixes/*.parquet", "s3://fleet/town.osm"
        assert tables.match(*sources, output=output, scheduler=scheduler, **given).empty
        store.invalidate_cache()
        written = geopandas.read_parquet(f"fleet/{name}.parquet", filesystem=store)
        assert_same(written, expected.edges, ORDER)


def test_a_killed_worker_loses_nothing(client, expected, tmp_path):
    roads = Watched(fleet.roads().network, tmp_path, kills=True)
    edges = tables.match(scattered(fleet.fixes(), 8), roads, by="trip").edges.compute()
    assert (tmp_path / "killed").exists()
    assert_same(edges, expected.edges, ORDER)
