import re
from dataclasses import replace

import numpy as np
import pytest
from lxml import etree

from tests.formats.samples import (
    as_kml,
    as_tcx,
    assert_same_fixes,
    ride,
)
from trodden.domain.errors import NoPositions, TooLarge
from trodden.domain.track import Track
from trodden.formats import limits, markup
from trodden.formats.tracks import raw
from trodden.formats.write import write_tracks
from trodden.library.read import read, read_many

RIDE = ride(name="Früh", sport="ride", pauses=np.array([20]))
GPX = write_tracks([RIDE], "gpx")
TCX, KML = as_tcx(RIDE), as_kml(RIDE)


def test_a_declared_encoding_spells_the_name():
    assert read(GPX.decode().replace("UTF-8", "ISO-8859-1").encode("latin-1")).name == "Früh"


@pytest.mark.parametrize("chunk_chars", [40, 47, 100])
def test_the_size_of_chunks_and_batches_changes_nothing(monkeypatch, chunk_chars):
    monkeypatch.setattr(markup, "CHUNK_CHARS", chunk_chars)
    monkeypatch.setattr(raw, "BATCH_ROWS", 7)
    assert write_tracks([read(GPX)], "gpx") == GPX


def test_waypoints_are_no_track():
    with pytest.raises(NoPositions):
        read(b'<gpx><wpt lat="1" lon="2"><time>2024-01-01T00:00:00Z</time></wpt></gpx>')


def test_readings_that_some_points_lack_stay_with_their_fixes():
    gaps = {
        name: np.where(np.arange(60) % step, values, np.nan)
        for step, (name, values) in enumerate(RIDE.channels.items(), 2)
    }
    np.testing.assert_equal(
        read(write_tracks([replace(RIDE, channels=gaps)], "gpx")).channels, gaps
    )


def test_a_reading_that_one_point_has_twice_is_not_lent_to_another():
    points = "".join(
        f'<trkpt lon="5" lat="45">{inside}</trkpt>'
        for inside in ["<speed>1</speed><extensions><speed>1</speed></extensions>", "", ""]
    )
    own = "<extensions><speed>9</speed></extensions>"
    track = read(f"<gpx><trk><trkseg>{points}{own}</trkseg></trk></gpx>".encode())
    np.testing.assert_array_equal(track.channels["speed_mps"], [1, np.nan, np.nan])


def test_a_segments_own_reading_is_not_lent_to_its_first_point():
    own = b"<trkseg><extensions><speed>9</speed></extensions>"
    assert "speed_mps" not in read(GPX.replace(b"<trkseg>", own)).channels


def test_garmins_older_extension_gives_the_temperature():
    extension = b"<gpxx:Temperature>21.5</gpxx:Temperature></extensions>"
    assert set(read(GPX.replace(b"</extensions>", extension)).channels["temperature_c"]) == {21.5}


def test_a_heart_rate_of_zero_is_no_reading():
    track = read(re.sub(rb"hr>\d+", b"hr>0", GPX, count=1))
    assert np.isnan(track.channels["heart_rate_bpm"]).tolist() == [True] + [False] * 59


def test_written_gpx_has_the_order_and_the_ranges_of_its_schemas():
    names = ["speed_mps", "cadence_rpm", "heart_rate_bpm", "temperature_c", "power_w"]
    channels = {name: np.array([80.0, 300.0]) for name in names}
    places = np.array([[5, 45], [180, 45.0]])
    track = Track(places, RIDE.time_s[:2], RIDE.ele_m[:2], channels, name="Out", sport="ride")
    root = etree.fromstring(write_tracks([track], "gpx"))
    point = "trkpt ele time extensions TrackPointExtension atemp {} speed power"
    expected = f"gpx trk name type trkseg {point.format('hr cad')} {point.format('')}"
    assert [etree.QName(element).localname for element in root.iter()] == expected.split()
    assert [point.get("lon") for point in root.iter("{*}trkpt")] == ["5", "-180"]


def with_names(prefix, count):
    names = "".join(f"<{prefix}_{number}/>" for number in range(count))
    return GPX.replace(b"<trk>", names.encode() + b"<trk>")


def test_a_file_with_very_many_names_is_refused():
    with pytest.raises(TooLarge, match="names in XML"):
        read(with_names("many", 2 * limits.MAX_XML_NAMES))


@pytest.mark.parametrize("cut", ["<?mark?>", "<!-- note -->", "<![CDATA[]]>", "<b/>"])
def test_nothing_in_the_middle_of_a_text_cuts_it_short(cut):
    line = f"<name>A{cut}&amp;B</name><LineString><coordinates>5,45 6,45 {cut} 7,45</coordinates>"
    track = read(f"<kml><Placemark>{line}</LineString></Placemark></kml>".encode())
    assert (track.name, len(track)) == ("A&B", 3)
    point = f'<trkpt lat="45" lon="5"><ele>12{cut}34</ele></trkpt>'
    assert read(f"<gpx><trk>{point}</trk></gpx>".encode()).ele_m.tolist() == [1234]


def test_a_garmin_route_keeps_the_road_between_its_points():
    road = '<extensions><gpxx:rpt lat="45" lon="6"/><gpxx:rpt lat="45" lon="7"/></extensions>'
    points = f'<rtept lat="45" lon="5"><name>A</name>{road}</rtept><rtept lat="45" lon="8"/>'
    track = read(f"<gpx><rte><name>Tour</name>{points}</rte></gpx>".encode())
    assert (track.name, track.lon_lat[:, 0].tolist()) == ("Tour", [5, 6, 7, 8])


def test_a_kml_point_without_its_time_shifts_no_other():
    pairs = zip(
        re.findall(rb"<when>.*?</when>", KML), re.findall(rb"<gx:c.*?rd>.*?rd>", KML), strict=True
    )
    points = b"".join(
        coord if row == 30 else when + coord for row, (when, coord) in enumerate(pairs)
    )
    track = read(b"<kml><Placemark><gx:Track>" + points + b"</gx:Track></Placemark></kml>")
    assert_same_fixes(track, RIDE)
    assert (
        "59 times for its 60" in read(re.sub(rb"<when>.*?</when>", b"", KML, count=1)).warnings[0]
    )


def test_the_author_of_a_tcx_file_speaks_for_all_its_activities():
    activity = re.search(rb"(?s)<Activity .*</Activity>", TCX)[0]
    end = b"</Activities><Author><Name>Zwift</Name></Author>"
    tracks = read_many(TCX.replace(b"</Activities>", activity + end))
    assert [track.sport for track in tracks] == ["virtual", "virtual"]


def test_a_tcx_transition_is_a_lap_and_no_pause():
    seam = b"</Trackpoint></Track></Lap><Transition><Track>"
    data = TCX.replace(b"</Track></Lap>", b"</Track></Transition>")
    assert read(data.replace(b"</Trackpoint>", seam, 1)).pauses.tolist() == []


@pytest.mark.parametrize(
    ("mode", "altitude", "elevations"),
    [("absolute", 7, [7, 0]), ("relativeToGround", 7, None), ("clampToGround", 0, None)],
)
def test_kml_heights_above_the_ground_are_no_elevations(mode, altitude, elevations):
    line = f"<altitudeMode>{mode}</altitudeMode><coordinates>5,45,{altitude} 6,45,0</coordinates>"
    track = read(f"<kml><Placemark><LineString>{line}</LineString></Placemark></kml>".encode())
    np.testing.assert_equal(track.ele_m, elevations)


def test_an_empty_kml_coord_takes_its_time_with_it():
    data = re.sub(rb"<gx:coord>.*?</gx:coord>", b"<gx:coord/>", KML, count=1)
    assert_same_fixes(read(data), RIDE.taken(np.arange(1, 60)))


def test_broken_namespaces_and_capitals_lose_no_reading():
    sloppy = re.sub(rb' xmlns:tpx="[^"]*"', b"", GPX).replace(b"ele>", b"ELE>")
    sloppy = sloppy.replace(b"lat=", b"LAT=")
    assert write_tracks([read(sloppy.replace(b"GPX/1/1", b"GPX}1"))], "gpx") == GPX


def test_a_kml_track_may_part_its_numbers_with_commas():
    assert_same_fixes(read(re.sub(rb"(\d) (\d)", rb"\1, \2", KML)), RIDE)


def test_a_gpx_extension_may_name_the_sport():
    extension = b"<extensions><osmand:activity>road_running</osmand:activity></extensions>"
    assert read(GPX.replace(b"<type>ride</type>", extension)).sport == "run"
