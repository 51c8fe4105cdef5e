"""Location histories: Google's three layouts, and OwnTracks."""

import json
from dataclasses import replace

import numpy as np
import pytest

from tests.formats.samples import (
    as_owntracks,
    as_records,
    assert_same_fixes,
    owntracks_messages,
    ride,
)
from trodden.domain.errors import NoPositions
from trodden.domain.track import Track
from trodden.library.read import read, read_many

RIDE = ride()


def encoded(document):
    return json.dumps(document).encode()


def test_a_history_is_cut_into_days_and_a_night_drive_stays_whole():
    time_s = 1_714_521_600 + 8 * 3600 + np.arange(0, 60 * 3600, 300.0)
    hour = (time_s - 1_714_521_600) / 3600
    driving = (hour > 26) & (hour < 29)
    lon_lat = np.column_stack([np.full(len(hour), 0.1), 45 + np.cumsum(driving) * 0.05])
    days = read_many(as_records(Track(lon_lat, time_s)))
    assert sum(map(len, days)) == len(time_s)
    assert sorted(round(np.ptp(day.lon_lat[:, 1]), 2) for day in days) == [0, 0, 1.75]


def test_a_record_with_no_position_is_dropped_with_a_warning():
    track = read(as_records(RIDE).replace(b"longitudeE7", b"other", 1))
    assert (len(track), track.warnings) == (59, ("Dropped 1 fix with no position.",))
    with pytest.raises(NoPositions):
        read(b'{"locations": [{"deviceTag": 1, "timestampMs": "1714521600000"}]}')


def test_a_phones_timeline_gives_paths_visits_and_signals():
    timeline = {
        "semanticSegments": [
            {"timelinePath": [{"point": "-33.9°, 151.2°", "time": "2024-02-01T10:05:00+11:00"}]},
            {
                "startTime": "2024-02-01T09:00:00+11:00",
                "endTime": "2024-02-01T10:00:00+11:00",
                "visit": {"topCandidate": {"placeLocation": {"latLng": "-33.8°, 151.2°"}}},
            },
        ],
        "rawSignals": [
            {"position": {"LatLng": "-33.95°, 151.2°", "timestamp": "2024-01-31T23:10:00Z"}},
            {"wifiScan": {}},
        ],
    }
    assert read(json.dumps(timeline).encode()).lon_lat[:, 1].tolist() == [
        -33.8,
        -33.8,
        -33.9,
        -33.95,
    ]


def test_a_tablet_at_home_does_not_pull_the_phones_track_back_there():
    phone = ride(fixes=300)
    tablet = Track(np.tile(phone.lon_lat[0] + 0.1, (600, 1)), phone.time_s[0] + np.arange(600) / 2)
    next_day = replace(tablet, time_s=tablet.time_s + 86_400)
    records = [
        record | {"deviceTag": tag}
        for tag, track in [(-5, tablet), (7, phone), (-5, next_day)]
        for record in json.loads(as_records(track))["locations"]
    ]
    first, second = read_many(json.dumps({"locations": records}).encode())
    assert_same_fixes(first, phone)
    assert_same_fixes(second, next_day)
    assert "600 fixes of devices that were left behind" in first.warnings[0]


def test_entries_that_begin_as_the_last_ends_keep_their_dates():
    timeline = []
    for day in "123":
        at = f"2024-05-0{day}T{{}}:00+00:00".format
        for start, end, kind in [
            ("08:00", "16:00", {"visit": {"topCandidate": {"placeLocation": "geo:48,7"}}}),
            ("16:00", "16:30", {"activity": {"start": "geo:48.001,7", "end": "geo:48.001,7.05"}}),
            ("16:30", "20:00", {"visit": {"topCandidate": {"placeLocation": "geo:48,7.05"}}}),
            ("20:00", "20:30", {"activity": {"start": "geo:48.001,7.05", "end": "geo:48.001,7"}}),
        ]:
            timeline.append({"startTime": at(start), "endTime": at(end), **kind})
    days = read_many(encoded(timeline))
    assert [(len(day), day.dated, day.warnings) for day in days] == [(5, True, ())] * 3


def test_the_points_of_one_minute_of_a_path_are_spread_over_it():
    path = [
        {"point": f"geo:48,7.00{n}", "durationMinutesOffsetFromStartTime": minute}
        for n, minute in enumerate("1112")
    ]
    track = read(encoded([{"startTime": "2024-05-01T08:00:00Z", "timelinePath": path}]))
    assert np.diff(track.time_s).tolist() == [20, 20, 20]


def test_a_semantic_history_gives_visits_and_the_fixes_on_the_way():
    def place(lat, names=("latitudeE7", "longitudeE7")):
        return dict(zip(names, (round(lat * 1e7), 2**32 - 10**7), strict=True))

    short = ("latE7", "lngE7")
    visit = {
        "location": {"placeId": "x"},
        **place(45, ("centerLatE7", "centerLngE7")),
        "duration": {"startTimestampMs": "1714550400000", "endTimestampMs": "1714554000000"},
    }
    way = place(45.2, short) | {"timestamp": "2024-05-01T09:10:00Z", "accuracyMeters": 9}
    movement = {
        "startLocation": place(45.1),
        "endLocation": place(45.3),
        "duration": {
            "startTimestamp": "2024-05-01T09:00:00Z",
            "endTimestamp": "2024-05-01T09:30:00Z",
        },
        "waypointPath": {"waypoints": [place(50, short)]},
        "simplifiedRawPath": {"points": [way]},
    }
    entries = [{"placeVisit": visit}, {"activitySegment": movement}, {"placeVisit": 5}]
    track = read(encoded({"timelineObjects": entries}))
    assert track.lon_lat.tolist() == [[-1, 45], [-1, 45], [-1, 45.2], [-1, 45.3]]
    assert (track.time_s - 1714550400).tolist() == [0, 3600, 4200, 5400]
    assert track.channels["accuracy_m"][2] == 9
    assert track.warnings[0] == "Skipped 1 entry that could not be read."


@pytest.mark.parametrize(
    "layout",
    [
        encoded,
        lambda messages: encoded({"count": 60, "data": messages, "status": 200}),
        lambda messages: encoded({"count": 60, "locations": messages[::-1]}),
        lambda messages: json.dumps({"ann": {"phone": messages}}, indent=2).encode(),
        lambda messages: b"\n".join(map(encoded, messages)),
    ],
)
def test_each_layout_of_owntracks_gives_its_locations_alone(layout):
    messages = owntracks_messages(RIDE, inregions=["home"], acc=8)
    region = {"_type": "waypoint", "lon": 1, "lat": 1, "tst": messages[0]["tst"] - 9}
    track = read(layout([region, *messages, messages[3], {"_type": "lwt", "tst": 1}]))
    assert_same_fixes(track, RIDE)
    assert {name: set(values) for name, values in track.channels.items()} == {
        "speed_mps": {10},
        "accuracy_m": {8},
    }
    assert track.warnings == ()


def test_the_users_of_an_owntracks_export_stay_apart():
    far = replace(RIDE, lon_lat=RIDE.lon_lat + 1)
    messages = owntracks_messages(RIDE, topic="owntracks/ann/phone")
    messages += owntracks_messages(far, topic="owntracks/bob/phone")
    ann, bob = read_many(encoded(messages))
    assert (ann.name, bob.name) == ("ann", "bob")
    assert_same_fixes(bob, far)


def test_a_rec_file_that_ends_inside_a_message_keeps_the_rest():
    track = read(as_owntracks(RIDE)[:-20])
    assert (len(track), track.warnings) == (59, ("Skipped 1 entry that could not be read.",))
