import io
import threading

import geopandas
import numpy as np
import pandas
import pytest
import sqlalchemy as sa

from tests.maps import draw
from tests.rides import LINE, ride
from tests.service import eventually
from tests.towns import import_network
from trodden.formats.output import exports as formats
from trodden.services import exports
from trodden.worker import upkeep

TOWN = draw("A-1---B---2-C\n      |\n      D", {"ABC": {}, "BD": {}}, 100)
TABLES = ("fixes", "efforts", "legs", "matched-edges", "edge-traffic")
FORMULA = '=HYPERLINK("x"),é'


@pytest.fixture
def town(api):
    import_network(api, TOWN.osm(), "Town")
    api.segment(TOWN.at("1B"), name=FORMULA)
    for seed, (athlete, places, speed) in enumerate(
        [("a", "A2", 4), ("b", "A2", 6), ("b", "2A", 5)]
    ):
        api.upload(TOWN.travel(places, seed, speed_mps=speed, every_s=1, noise_m=1), athlete)
    api.settle()
    return api


def fetch(client, table, **params):
    response = client.raw("GET", f"/v1/exports/{table}", params=params)
    assert response.status_code == 200, response.text
    return response.content


def rows(client, table, **params):
    return pandas.read_csv(io.BytesIO(fetch(client, table, **params)))


def test_geopandas_reads_the_same_from_both_formats_however_they_are_cut(
    town, tmp_path, monkeypatch
):
    monkeypatch.setattr(exports, "FIXES_PER_CHUNK", 100)
    monkeypatch.setattr(formats, "FIXES_AT_ONCE", 70)
    fixes = sum(each["fix_count"] for each in town.all("/v1/activities"))
    for table, count in zip(TABLES, (fixes, 2, 3, 6, 4), strict=True):
        frames = []
        for format in ("csv", "geojson"):
            (path := tmp_path / f"{table}.{format}").write_bytes(
                fetch(town, table, format=format, raw=True)
            )
            frames.append(geopandas.read_file(path))
        as_csv, as_geojson = frames
        assert len(as_csv) == len(as_geojson) == count, table
        assert list(as_csv.geometry) == list(as_geojson.geometry)
        assert set(as_csv) - {"wkt"} == set(as_geojson)


def test_the_view_of_legs_follows_activities_though_nobody_asks_for_legs(api, monkeypatch):
    def in_view():
        with api.db.connect() as tx:
            return tx.scalar(sa.text("SELECT sum(distance_m) FROM gis_legs"))

    monkeypatch.setattr(upkeep, "LEGS_EVERY_S", 0.05)
    activity = api.upload(ride(0), "a")
    upkeep.start(api.db, leaving := threading.Event())
    try:
        assert eventually(in_view) == pytest.approx(activity["distance_m"], rel=0.05)
        activity = api.patch(f"/v1/activities/{activity['id']}", {"crop": [0, 60]})
        assert eventually(in_view) == pytest.approx(activity["distance_m"], rel=0.05)
    finally:
        leaving.set()


def test_traffic_has_counts_and_speeds_for_each_direction_as_its_view_has(town):
    traffic = rows(town, "edge-traffic", raw=True)
    assert traffic.passes.tolist() == traffic.athletes.tolist() == [1, 2, 1, 2]
    assert traffic.median_speed_mps.tolist() == pytest.approx([5] * 4, abs=0.3)
    with town.db.connect() as tx:
        view = pandas.read_sql(sa.text("SELECT * FROM gis_edge_traffic ORDER BY 1, 2, 3"), tx)
        for name, count in {"activities": 3, "segments": 1, "edges": 3}.items():
            assert tx.scalar(sa.text(f"SELECT count(geom) FROM gis_{name}")) == count
    pandas.testing.assert_frame_equal(view.iloc[:, :-1], traffic.iloc[:, :-1], check_dtype=False)


def test_traffic_leaves_out_quiet_edges_and_privacy_zones(town):
    assert rows(town, "edge-traffic").empty
    for seed, athlete in enumerate("cdef", 3):
        town.upload(TOWN.travel("A2", seed, speed_mps=5, every_s=1, noise_m=1), athlete)
    town.settle()
    assert rows(town, "edge-traffic").athletes.tolist() == [6, 6]
    lon, lat = TOWN.at("A")[0]
    town.post("/v1/privacy-zones", {"athlete": "c", "lon": lon, "lat": lat, "radius_m": 50})
    [far_from_it] = geopandas.GeoSeries.from_wkt(rows(town, "edge-traffic").wkt)
    assert np.array(far_from_it.coords)[[0, -1]] == pytest.approx(TOWN.at("BC"), abs=1e-4)
    assert rows(town, "edge-traffic", raw=True).athletes.tolist() == [1, 6, 1, 6]


def test_a_matched_edge_is_cut_to_the_part_travelled_and_runs_its_way(town):
    lines = geopandas.GeoSeries.from_wkt(rows(town, "matched-edges").wkt)
    assert np.array(lines.iloc[-2].coords)[[0, -1]] == pytest.approx(TOWN.at("2B"), abs=1e-4)


def test_an_athlete_gets_only_their_own_rows_and_filters_narrow_them(town):
    town.segment(TOWN.at("1B"), name="Secret", athlete="b")
    own = town.as_athlete("a")
    for table in TABLES:
        assert rows(own, table, athlete="b").empty
        assert rows(town, table, until="2000-01-01", timezone="Asia/Tokyo").empty
    for table in TABLES[:-1]:
        assert set(rows(own, table).athlete) == {"a"}
    assert rows(own, "edge-traffic").passes.tolist() == [1, 1]
    assert rows(own, "efforts").segment_name.tolist() == ["'" + FORMULA]


def test_fixes_without_positions_or_dates_have_empty_cells(api):
    api.upload(b"t_s,speed_mps\n0,1\n1,2\n2,3\n", sport="drive")
    found = rows(api, "fixes")
    assert found.speed_mps.tolist() == [1, 2, 3]
    assert found[["time", "lon", "wkt"]].isna().all(axis=None)
    features = api.get("/v1/exports/fixes", format="geojson")["features"]
    assert [each["geometry"] for each in features] == [None] * 3


@pytest.mark.parametrize("athlete", ["100% %s", 'a "null", true', "two\nlines", "back\\slash 山"])
def test_an_athletes_name_comes_back_as_it_was_typed(api, athlete):
    api.segment(LINE)
    api.upload(ride(), athlete)
    for table in ("fixes", "efforts"):
        assert set(rows(api, table).athlete) == {athlete}
        features = api.get(f"/v1/exports/{table}", format="geojson")["features"]
        assert {each["properties"]["athlete"] for each in features} == {athlete}


def test_a_missing_reading_is_an_empty_cell_or_null(api):
    api.upload(b"t_s,speed_mps,rpm\n0,1,900\n1,2,\n2,3,950.5\n", sport="drive")
    assert fetch(api, "fixes").splitlines()[2].endswith(b",a,drive,1,,1.0,,,,2.0,,,,")
    features = api.get("/v1/exports/fixes", format="geojson")["features"]
    assert [each["properties"]["rpm"] for each in features] == [900, None, 950.5]


def test_times_are_utc_in_a_session_of_another_zone(town):
    elsewhere = sa.event.listens_for(town.db, "begin")(
        lambda tx: tx.exec_driver_sql("SET LOCAL timezone = 'Asia/Tokyo'")
    )
    try:
        times = rows(town, "efforts").start_time
    finally:
        sa.event.remove(town.db, "begin", elsewhere)
    assert len(times) == 2
    assert times.tolist() == rows(town, "efforts").start_time.tolist()


def test_every_date_filter_takes_a_timezone(api):
    routes = [
        route for path in api.get("/openapi.json")["paths"].values() for route in path.values()
    ]
    named = [{each["name"] for each in route.get("parameters", [])} for route in routes]
    dated = [names for names in named if names & {"since", "until"}]
    assert dated
    assert all("timezone" in names for names in dated)


def test_parquet_has_the_rows_of_geojson_and_the_same_types_with_no_rows(town, monkeypatch):
    monkeypatch.setattr("trodden.formats.output.parquet_exports.ROW_GROUP_ROWS", 2)
    for table in TABLES:
        found, none = (
            geopandas.read_parquet(
                io.BytesIO(fetch(town, table, format="parquet", raw=True, **more))
            )
            for more in ({}, {"sport": "run"})
        )
        expected = geopandas.read_file(io.BytesIO(fetch(town, table, format="geojson", raw=True)))
        assert found.geom_equals_exact(expected.geometry, 2e-7).all()
        known = expected.drop(columns="geometry").dropna(axis=1, how="all")
        pandas.testing.assert_frame_equal(
            pandas.DataFrame(found[list(known)]), known, check_dtype=False
        )
        assert none.empty
        assert none.dtypes.equals(found.dtypes)
