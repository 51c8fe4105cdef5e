import numpy as np
import pytest
import shapely

import trodden
from tests.formats.samples import assert_same_fixes, ride
from trodden.domain.errors import InvalidInput, NoPositions

RIDE = ride()
LINE = [[5.0, 45.0, 300.0], [5.01, 45.0, 310.0]]


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.gpx", b"<?xml"), ("a.GeoJSON", b'{"type"'), ("a.json", b'{"type"'), ("a.csv", b"time,")],
)
def test_the_suffix_chooses_the_format(tmp_path, name, start):
    trodden.write(RIDE, str(tmp_path / name))
    assert (tmp_path / name).read_bytes().startswith(start)
    assert_same_fixes(trodden.read(tmp_path / name), RIDE)


@pytest.mark.parametrize(
    "make", [list, np.array, shapely.LineString, lambda line: trodden.repair(line, [])]
)
def test_a_line_keeps_its_points_and_heights(tmp_path, make):
    trodden.write(make(LINE), tmp_path / "a.gpx")
    track = trodden.read(tmp_path / "a.gpx")
    assert np.column_stack([track.lon_lat, track.ele_m]).tolist() == LINE


def test_several_stay_apart(tmp_path):
    trodden.write(iter([RIDE, LINE]), tmp_path / "a.geojson")
    assert list(map(len, trodden.read_many(tmp_path / "a.geojson"))) == [60, 2]


@pytest.mark.parametrize(
    ("result", "name", "cause"),
    [
        (RIDE, "a.fit", "suffix"),
        ("ride.gpx", "a.gpx", "str is no track"),
        ([[200, 0], [1, 1]], "a.gpx", "longitude"),
        (shapely.box(0, 0, 1, 1), "a.gpx", "Polygon"),
        (trodden.Track(time_s=np.arange(3.0)), "a.gpx", "no positions"),
    ],
)
def test_a_refusal_leaves_the_file_as_it_was(tmp_path, result, name, cause):
    (tmp_path / name).write_text("before")
    with pytest.raises((InvalidInput, NoPositions), match=cause):
        trodden.write(result, tmp_path / name)
    assert (tmp_path / name).read_text() == "before"
