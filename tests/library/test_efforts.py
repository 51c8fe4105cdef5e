import pytest
from pytest import approx

import trodden
from tests.journeys import journey, path, with_run_in
from trodden.domain.errors import InvalidInput
from trodden.formats.write import write_tracks
from trodden.simulate.tracks import FOOTHILLS

STRAIGHT = path((0, 0), (1000, 0))
LINE = FOOTHILLS.to_lon_lat(STRAIGHT)
TRACK = journey(with_run_in(STRAIGHT), noise_m=0)


def test_lines_and_tracks_may_be_rows_tracks_or_files(tmp_path):
    (tmp_path / "ride.gpx").write_bytes(write_tracks([TRACK], "gpx"))
    lines = [LINE, LINE.tolist(), trodden.Track(LINE), write_tracks([trodden.Track(LINE)], "gpx")]
    for track in TRACK, tmp_path / "ride.gpx":
        found = trodden.find_efforts(lines, track, sport="ride")
        assert [effort.elapsed_s for [effort] in found] == [approx(125, abs=0.1)] * 4
        assert trodden.explain_effort(LINE[::-1].tolist(), track).reason == "wrong_direction"


def test_each_line_may_have_its_own_corridor():
    beside = FOOTHILLS.to_lon_lat(path((0, 25), (1000, 25)))
    found = trodden.find_efforts([beside, beside, LINE], TRACK, corridor_m=[35, 15, 15])
    assert list(map(len, found)) == [1, 0, 1]
    assert trodden.explain_effort(beside, TRACK, corridor_m=15).reason == "missed_start"


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (LINE, {}, "Line 0 must be a list of points"),
        ("segment.gpx", {}, "as a list"),
        ([[[0, 0], [0, 91]]], {}, "latitude"),
        ([LINE], {"sport": "cycling"}, "`sport` must be one of ride"),
        ([LINE], {"corridor_m": 60}, "from 5 to 35"),
        ([LINE], {"corridor_m": None}, "from 5 to 35"),
        ([LINE], {"corridor_m": [15, 15]}, "one for each line"),
    ],
)
def test_bad_input_is_named(lines, options, message):
    with pytest.raises(InvalidInput, match=message):
        trodden.find_efforts(lines, TRACK, **options)
