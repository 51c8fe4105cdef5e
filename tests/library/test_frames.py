import subprocess
import sys

import geopandas
import numpy as np
import pandas
import pytest
import shapely.geometry

import trodden
from tests.maps import draw
from tests.rides import BULGED, ride
from trodden.formats.output.matches import edge_documents
from trodden.library.frames import to_dataframe


def test_a_track_has_a_row_and_a_point_for_each_fix():
    track = ride()
    frame = to_dataframe(track)
    assert frame.time[0].isoformat() == "2024-05-01T08:00:00+00:00"
    assert np.array_equal(frame[["lon", "lat"]], shapely.geometry.shape(track).coords)


def test_a_listed_track_without_positions_has_no_geometry():
    indoors = trodden.Track(time_s=np.arange(3.0), channels={"speed_mps": np.ones(3)})
    frame = geopandas.GeoDataFrame(to_dataframe([ride(), indoors]), crs=4326)
    assert frame.geometry.isna().tolist() == [False, True]


def test_a_repair_has_a_row_for_each_line():
    repair = trodden.repair(BULGED, [ride(day) for day in range(20)])
    frame = geopandas.GeoDataFrame(to_dataframe(repair), crs=4326)
    assert frame.method[0] == "original"
    ((_, best),) = frame[frame.best].iterrows()
    assert best.geometry == shapely.geometry.shape(repair)
    assert best["validation.gain_m"] > 5


def test_a_match_has_a_row_for_each_edge():
    town = draw("A---B---C\n    |\n    D", {"ABC": {}, "BD": {}}, 50)
    track = town.travel("ABD")
    match = town.roads().match(track.lon_lat, track.time_s)
    frame = to_dataframe(match)
    assert frame.name.tolist() == ["ABC", "BD"]
    assert (frame.exit_time > frame.enter_time).all()
    whole = shapely.geometry.shape(match)
    assert sum(line.length for line in frame.geometry) == pytest.approx(whole.length, rel=1e-3)
    assert shapely.geometry.shape(match.parts[0]).equals(whole)


def test_a_match_with_no_edges_has_the_columns_of_any_other():
    town = draw("A---B---C", {"ABC": {}}, 50)
    track = town.travel("AC")
    on_road, off_road = (town.roads().match(track.lon_lat + shift) for shift in (0, 0.003))
    frame = to_dataframe(off_road)
    assert len(frame) == 0
    assert list(frame) == list(edge_documents(on_road)[0])


def test_legs_and_a_drivers_profile_are_rows():
    track = ride()
    (leg,) = legs = trodden.modes.legs(track)
    row = to_dataframe(legs).iloc[0]
    assert (row["mode"], row.geometry) == (leg.mode, shapely.geometry.shape(leg))
    profile = to_dataframe(trodden.drivers.profile(trodden.drivers.trip(lon_lat=track.lon_lat)))
    assert profile.filter(like="hard_brakes").to_numpy().tolist() == [[0]]


def test_what_is_no_result_is_refused():
    with pytest.raises(trodden.TroddenError, match="str"):
        to_dataframe("a track")


def test_importing_the_library_loads_no_pandas():
    code = "import sys, trodden.library.frames; sys.exit('pandas' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_dataframe_is_taken_wherever_a_track_is(tmp_path):
    track = trodden.read(frame := to_dataframe(ride()).drop(columns="time_s"))
    assert np.array_equal(track.lon_lat, ride().lon_lat)
    assert np.abs(track.time_s - ride().time_s).max() < 1e-3
    frame = frame.assign(time=frame.time.dt.tz_convert("Asia/Tokyo")).iloc[:, ::-1]
    points = geopandas.points_from_xy(frame.lon, frame.lat, crs=4326)
    for given in frame, geopandas.GeoDataFrame(frame[["time"]], geometry=points).set_index("time"):
        assert trodden.summarize(given) == trodden.summarize(track)
        assert trodden.modes.legs(given)[0].end_s == trodden.modes.legs(track)[0].end_s
        assert trodden.find_efforts([frame[["lat", "lon"]][20:90]], given)[0]
    trodden.write(frame, tmp_path / "ride.gpx")
    assert len(trodden.read(tmp_path / "ride.gpx")) == len(frame)
    both = pandas.concat([frame.assign(van="a"), frame.assign(van="b")])
    assert [each.group for each in trodden.read_many(both, "van")] == [{"van": "a"}, {"van": "b"}]


def test_times_may_have_a_zone():
    town = draw("A---B---C", {"ABC": {}}, 50)
    frame = to_dataframe(town.travel("AC"))
    zoned = frame.time.dt.tz_convert("America/Lima")
    expected = town.roads().match(frame[["lon", "lat"]].to_numpy(), frame.time_s.round(3))
    for times in zoned, pandas.DatetimeIndex(zoned), list(zoned.dt.to_pydatetime()):
        assert trodden.modes.track(frame[["lon", "lat"]], times).time_s[0] == frame.time_s[0]
        match = town.roads().match(frame[["lat", "lon"]], times)
        assert to_dataframe(match).equals(to_dataframe(expected))
    assert to_dataframe(town.roads().match(frame)).equals(to_dataframe(expected))


def test_a_missing_extra_is_named():
    code = "import sys, trodden; sys.modules['pyarrow'] = None; trodden.tables.match"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "This needs pyarrow. Install trodden with its extra `tables`" in run.stderr
