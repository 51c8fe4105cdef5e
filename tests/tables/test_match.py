import pickle
from dataclasses import replace
from datetime import UTC
from zoneinfo import ZoneInfo

import geopandas
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import trodden
from tests import fleet
from tests.fleet import assert_same, shuffled
from tests.maps import draw
from trodden import tables
from trodden.domain.errors import TooLarge
from trodden.simulate.tracks import MAY_MORNING_S


@pytest.fixture(scope="module")
def matched():
    return tables.match(fleet.fixes(), fleet.roads(), by="trip")


def test_the_edges_are_those_of_matching_each_track_alone(matched):
    alone = [fleet.roads().match(trodden.read(rows)) for _, rows in fleet.fixes().groupby("trip")]
    expected = trodden.to_dataframe(alone).rename(columns={"match": "trip"})
    assert_same(matched.edges[list(expected)], geopandas.GeoDataFrame(expected, crs=4326))
    assert matched.edges.groupby("trip").length_m.sum().between(1150, 2000).all()
    assert matched.edges.speed_mps.median() == pytest.approx(10, rel=0.05)
    assert matched.failures.empty


def test_each_fix_is_placed_on_the_edge_that_it_names(matched):
    fixes = matched.fixes
    pd.testing.assert_frame_equal(
        pd.DataFrame(fixes[["trip", "time", "lon", "lat"]]),
        fleet.fixes().drop(columns="van"),
        check_dtype=False,
    )
    on = fixes.merge(matched.edges, on=["trip", "trip_index", "position", "way_id"])
    assert len(on) > 0.95 * len(fixes)
    assert max(a.distance(b) for a, b in zip(on.geometry_x, on.geometry_y, strict=True)) < 1e-6


def _local(frame):
    return frame.time.dt.tz_convert("Europe/Paris")


def _points(frame, crs=4326):
    points = geopandas.points_from_xy(frame.lon, frame.lat, crs=4326).to_crs(crs)
    return geopandas.GeoDataFrame(frame.drop(columns=["lon", "lat"]), geometry=points)


SPELLINGS = {
    "shuffled": lambda f: f,
    "other names": lambda f: f.rename(columns={"lon": "Longitude", "lat": "LAT", "time": "ts"}),
    "an unknown name of the times": lambda f: f.rename(columns={"time": "seen"}),
    "no zone": lambda f: f.assign(time=f.time.dt.tz_localize(None).dt.as_unit("ns")),
    "milliseconds": lambda f: f.assign(time=f.time.dt.as_unit("ms").astype("int64")),
    "text": lambda f: f.assign(time=_local(f).map(pd.Timestamp.isoformat), lon=f.lon.map(repr)),
    "a date and a time": lambda f: f.assign(date=f.time.dt.date, time=f.time.dt.time),
    "objects": lambda f: f.astype(object),
    "Arrow's types": lambda f: f.convert_dtypes(dtype_backend="pyarrow"),
    "categories": lambda f: f.assign(trip=f.trip.astype("category")),
    "an index": lambda f: f.set_index(["trip", "time"]),
    "points": _points,
    "points and an index of times": lambda f: _points(f).set_index("time").rename_axis(None),
    "PostGIS's hexadecimal": lambda f: _points(f).to_wkb(hex=True),
    "a clock not yet set": lambda f: pd.concat([f, f[:9].assign(time=pd.Timestamp(0, tz=UTC))]),
    "rows twice": lambda f: pd.concat([f, f.iloc[::3]]),
    "rows with gaps": lambda f: pd.concat([f, f[:50].assign(lon=np.nan), f[:50].assign(time=None)]),
    "(0, 0) beside a fix": lambda f: pd.concat([f[:50].assign(lon=0.0, lat=0.0), f]),
    "columns of junk": lambda f: f.assign(notes=[{"a": 1}, 2, *["x"] * (len(f) - 2)]),
}


@pytest.mark.parametrize("spelled", SPELLINGS.values(), ids=SPELLINGS)
def test_a_table_as_people_have_it_gives_the_same_edges(matched, spelled):
    found = tables.match(spelled(shuffled(fleet.fixes())), fleet.roads(), by="trip")
    assert_same(found.edges, matched.edges)


@pytest.mark.parametrize(
    "held",
    [
        lambda points: points,
        pd.DataFrame,
        lambda points: points.to_arrow(),
        lambda points: points.to_arrow(geometry_encoding="geoarrow"),
    ],
)
def test_points_in_another_reference_system_are_brought_to_degrees(matched, held):
    found = tables.match(held(_points(fleet.fixes(), 3857)), fleet.roads(), by="trip").edges
    assert found.way_id.tolist() == matched.edges.way_id.tolist()


def test_times_come_back_in_their_zone(matched):
    frame = fleet.fixes()
    zoned = tables.match(frame.assign(time=_local(frame)), fleet.roads(), by="trip").edges
    assert zoned.enter_time.equals(matched.edges.enter_time.dt.tz_convert("Europe/Paris"))
    for wall in _local(frame).dt.tz_localize(None), _local(frame).dt.strftime("%d.%m.%Y %T.%f"):
        local = tables.match(
            frame.assign(time=wall), fleet.roads(), "trip", timezone=ZoneInfo("Europe/Paris")
        )
        assert_same(local.edges, zoned)


def test_bad_tracks_go_to_failures_with_their_causes_and_the_rest_go_on(matched):
    frame = fleet.fixes()
    one, other = frame[frame.trip == 0], frame[frame.trip == 1]
    bad = [
        one.assign(trip=20, lat=123.0),
        one.assign(trip=21, lon=np.nan),
        one.assign(trip=22, time=pd.NaT).astype({"time": "datetime64[us]"}),
        one.assign(trip=23, lon=one.lat, lat=one.lon),
        one.assign(trip=24),
        other.assign(trip=24, lon=other.lon + 0.1, time=other.time - pd.Timedelta(hours=1)),
        one.assign(trip=None),
    ]
    bad[2]["time"] = bad[2].time.dt.tz_localize("UTC")
    table = shuffled(pd.concat([frame, *bad]).astype({"trip": "Int64"}))
    with pytest.warns(tables.FailedTracksWarning, match="6 tracks failed.*latitude 123"):
        found = tables.match(table, fleet.roads(), by="trip")
    assert found.failures.code.tolist() == [
        *("unreadable_file", "no_positions", "no_times", "no_roads_near", "several_tracks"),
        "no_track",
    ]
    assert found.failures.trip[:5].tolist() == [20, 21, 22, 23, 24]
    assert found.failures.fixes[0] == len(one)
    assert_same(found.edges, matched.edges)


def test_a_track_that_the_matcher_refuses_leaves_the_others_of_its_call(matched):
    class Refusing(trodden.Roads):
        def match_many(self, tracks):
            return [self.match(each) for each in tracks]

        def match(self, track):
            if track.time_s[0] == MAY_MORNING_S:
                raise TooLarge("Too much.")
            return super().match(track)

    with pytest.warns(tables.FailedTracksWarning, match="1 track failed.*Too much"):
        found = tables.match(fleet.fixes(), Refusing(fleet.roads().network), by="trip")
    assert_same(found.edges, matched.edges.query("trip > 0"))


def test_nan_is_no_key_in_arrow_either():
    frame = fleet.fixes().query("trip < 2")
    keys = np.where(frame.trip, np.nan, np.where(frame.index % 2, 0.0, -0.0))
    table = pa.table(frame[["time", "lon", "lat"]]).append_column("trip", pa.array(keys))
    with pytest.warns(tables.FailedTracksWarning):
        found = tables.summaries(table, by="trip")
    assert found.fixes.tolist() == [len(fleet.drives()[0])]
    assert found.failures.code.tolist() == ["no_track"]


def test_a_long_track_is_cut_into_trips_at_its_stays(rng):
    street = draw("A---B---C", ["ABC"], 200)
    out = street.travel("AC", start_s=MAY_MORNING_S)
    parked_s = out.time_s[-1] + np.arange(5.0, 3600, 5)
    parked = trodden.Track(street.at("C") + rng.normal(0, 2e-5, (len(parked_s), 2)), parked_s)
    back = street.travel("CA", start_s=parked_s[-1] + 5)
    # The logger is off overnight.
    again = street.travel("AB", start_s=MAY_MORNING_S + 86_400)
    found = tables.match(fleet.frame_of([out, parked, back, again]), street.roads(), by=[])
    trips = found.edges.groupby("trip_index")
    assert trips.length_m.sum().tolist() == pytest.approx([1600, 1600, 800], abs=40)
    assert trips.duration_s.sum().max() < 300
    assert found.fixes.trip_index.isna().sum() == pytest.approx(len(parked), abs=6)


def test_a_network_at_a_path_is_matched_with_the_profile_for_each_pace(tmp_path):
    street = draw("A---B---C", ["ABC"], 100)
    frame = fleet.frame_of([street.travel("AC", speed_mps=speed) for speed in (1.4, 14)])
    path = street.write(tmp_path / "street.osm")
    assert tables.match(frame, path, "trip").edges.profile.tolist() == ["foot", "car"]
    assert set(tables.match(frame, path, "trip", profile="bike").edges.profile) == {"bike"}


def test_several_keys_come_back_and_keep_their_names_in_a_clash(matched):
    frame = fleet.fixes().rename(columns={"van": "name"})
    edges = tables.match(frame, fleet.roads(), by=["name", "trip"]).edges.sort_values(
        "trip", kind="stable"
    )
    assert edges.name.tolist() == [f"van {trip % 3}" for trip in matched.edges.trip]
    assert edges.name_.tolist() == matched.edges.name.tolist()


def test_a_table_with_no_rows_gives_the_columns_of_any_other(matched):
    found = tables.match(fleet.fixes()[:0], fleet.roads(), by="trip")
    assert found.edges.empty
    assert found.edges.dtypes.equals(matched.edges.dtypes)
    assert tables.speeds(found.edges, "hour").empty


@pytest.mark.parametrize(
    ("change", "by", "message"),
    [
        (lambda f: f, "journey", "no column 'journey'; its columns are 'van'"),
        (lambda f: f, None, "several tracks, one per 'van'"),
        (lambda f: f.drop(columns="lat"), "trip", "needs the columns `lon` and `lat`"),
        (lambda f: f.drop(columns="time"), "trip", "no column of times"),
        (lambda f: f.assign(a=f.time, b=f.time).drop(columns="time"), "trip", "'a' or 'b'"),
        (lambda f: f.assign(time=f.time.dt.strftime("%d/%m/%Y %T")), "trip", "is ambiguous"),
        (lambda f: _points(f).set_geometry(_points(f, 3857).buffer(1)), "trip", "has a Polygon"),
        (lambda f: f.to_numpy(), "trip", "ndarray is no DataFrame"),
    ],
)
def test_a_table_that_cannot_be_read_is_refused_with_the_cause(change, by, message):
    with pytest.raises(trodden.TroddenError, match=message):
        tables.match(change(fleet.fixes()), fleet.roads(), by=by)


def test_speeds_are_those_of_the_passes_that_count(matched):
    edges = matched.edges.assign(kind=np.where(matched.edges.trip % 2, "odd", "even"))
    edges.loc[::7, "guessed"] = True
    edges.loc[1::7, "confidence"] = 0.1
    counting = edges[~edges.guessed & ~edges.at_stay & (edges.confidence >= 0.4)]
    counting = counting[counting.speed_mps > 0]
    keys = ["way_id", "from_node", "to_node", "forward", "kind"]
    speeds = counting.groupby(keys).speed_mps
    found = tables.speeds(shuffled(edges), per=["kind"])
    assert found.passes.tolist() == speeds.size().tolist()
    assert found.passes.max() > 1
    assert found.median_speed_mps.tolist() == pytest.approx(speeds.median().tolist(), abs=1e-3)
    assert found.p85_speed_mps.tolist() == pytest.approx(speeds.quantile(0.85).tolist(), abs=1e-3)
    assert_same(found, tables.speeds(edges, per="kind"))


def test_speeds_take_edges_as_their_owner_has_changed_them(matched):
    expected = tables.speeds(matched)
    projected = tables.speeds(matched.edges.to_crs(3857))
    assert projected.geom_equals_exact(expected, 1e-9).all()
    named = tables.match(fleet.fixes().rename(columns={"trip": "name"}), fleet.roads(), "name")
    assert_same(tables.speeds(named.edges), expected)
    banded = matched.edges.assign(band=pd.cut(matched.edges.trip, [-1, 5, 11]))
    found = tables.speeds(banded, per="band")
    assert set(found.band) == {"(-1, 5]", "(5, 11]"}
    assert found.passes.sum() == expected.passes.sum()


def test_the_tables_of_a_match_can_be_pickled(matched):
    copy = pickle.loads(pickle.dumps(matched))
    assert_same(copy.edges, matched.edges)
    assert_same(copy.fixes, matched.fixes)


def test_hours_and_weekdays_are_those_of_the_zone(matched):
    first = matched.edges[matched.edges.trip == 0]  # A Wednesday, at 08:00 UTC.
    for zone, expected in (None, [8, 2]), ("Pacific/Honolulu", [22, 1]):
        found = tables.speeds(first, per=["hour", "weekday"], timezone=zone)
        assert found[["hour", "weekday"]].drop_duplicates().to_numpy().tolist() == [expected]


def test_a_pickled_match_leaves_its_network_behind():
    track = fleet.drives()[0]
    match = fleet.roads().match(
        replace(
            track, lon_lat=track.lon_lat[:20], time_s=track.time_s[:20], ele_m=None, channels={}
        )
    )
    data = pickle.dumps(match)
    assert len(data) < 5000 < len(pickle.dumps(fleet.roads())) / 5
    copy = pickle.loads(pickle.dumps(pickle.loads(data)))
    assert (copy.names, copy.way_ids.tolist()) == (match.names, match.way_ids.tolist())
    pd.testing.assert_frame_equal(*(trodden.to_dataframe([each, match]) for each in (copy, match)))
