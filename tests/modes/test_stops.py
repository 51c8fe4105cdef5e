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
    ]


def test_csv_from_a_spreadsheet_reads_like_a_clean_one():
    text = "Our stops\n\nName;Latitude;Longitude;Kind\nGaré;45,1;5,1; Rail\n;;;\n"
    assert read_stops(text.encode("utf-16")) == [Stop(5.1, 45.1, "rail", "Garé")]


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "header"),
        (b"lon,lat\n1,2\n", "`kind`"),
        (b"lon,lat,kind\n", "no bus or rail stop"),
        (b"lon,lat,kind\n1,2,boat\n", "boat"),
        (b"lon,lat,kind,name\n37,-122,bus,Main\n", "Main"),
        (zipped({"stops.txt": FEED["stops.txt"]}), "routes.txt"),
        (zipped(FEED | {"trips.txt": "route_id\n"}), "trip_id"),
        (zipped(FEED)[:200], "damaged"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(content, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read_stops(content)
