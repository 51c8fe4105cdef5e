import io
import zipfile

import pytest

from trodden.domain.errors import UnreadableFile
from trodden.library.modes import Stop, read_stops

FEED = {
    "stops.txt": "\ufeffstop_id,stop_name,stop_lat,stop_lon\r\n"
    'a,"Gare, Nord",45.1,5.1\r\nb,Pont,45.2,5.2\r\nc,Quai,45.3,5.3\r\nnode,,,\r\n',
    "routes.txt": "route_id,route_type\nr,109\nb,3\nferry,4\n",
    "trips.txt": "route_id,trip_id\nr,1\nb,2\nferry,3\n",
    "stop_times.txt": "trip_id,stop_id\n1,a\n2,a\n2,b\n3,c\n",
}


def zipped(files, folder=""):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(folder + name, text)
    return content.getvalue()


@pytest.mark.parametrize("folder", ["", "gtfs/"])
def test_a_feed_s_stops_take_the_kinds_of_their_routes(folder):
    assert read_stops(zipped(FEED, folder)) == [
        Stop(5.1, 45.1, "rail", "Gare, Nord"),
        Stop(5.1, 45.1, "bus", "Gare, Nord"),
        Stop(5.2, 45.2, "bus", "Pont"),
        Stop(5.3, 45.3, "ferry", "Quai"),
    ]


def test_a_stop_that_trips_only_pass_is_not_theirs():
    calls = "trip_id,stop_id,pickup_type,drop_off_type\n1,a,1,\n1,b,1,1\n2,b,0,1\n"
    found = read_stops(zipped(FEED | {"stop_times.txt": calls}))
    assert [(stop.name, stop.kind) for stop in found] == [("Gare, Nord", "rail"), ("Pont", "bus")]


@pytest.mark.parametrize(
    "changed",
    [
        {"stop_times.txt": "trip_id , stop_id\n1 , a \n2,a\n2 ,b\n3, c\n"},
        {"routes.txt": "route_id,route_type\nr,2.0\nb,03\nferry,1000\n"},
        {f"flex/{name}": text for name, text in FEED.items()}
        | {"flex/stop_times.txt": "trip_id,location_id\n2,zone\n"},
    ],
)
def test_spaces_spelt_out_numbers_and_on_demand_trips_change_nothing(changed):
    assert read_stops(zipped(FEED | changed)) == read_stops(zipped(FEED))


def test_csv_from_a_spreadsheet_reads_like_a_clean_one():
    text = "Our stops\n\nName;Latitude;Longitude;Kind\nGaré;45,1;5,1; Rail\n;;;\n"
    assert read_stops(text.encode("utf-16")) == [Stop(5.1, 45.1, "rail", "Garé")]


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "header"),
        (b"lon,lat\n1,2\n", "`kind`"),
        (b"lon,lat,kind\n", "no bus, rail or ferry stop"),
        (b"lon,lat,kind\n1,2,boat\n", "boat"),
        (b"lon,lat,kind,name\n37,-122,bus,Main\n", "Main"),
        (zipped({"stops.txt": FEED["stops.txt"]}), "routes.txt"),
        (zipped(FEED | {"trips.txt": "route_id\n"}), "trip_id"),
        (zipped(FEED | {"routes.txt": "route_id,route_type\nr,Tram\n"}), "Tram"),
        (zipped(FEED)[:200], "damaged"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(content, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read_stops(content)
