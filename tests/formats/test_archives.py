import gzip
import io
import json
import re

import pytest

from tests.formats.samples import as_fit, as_records, as_tcx, ride, zipped
from trodden.domain.errors import NoPositions, TooLarge, UnreadableFile
from trodden.formats import limits
from trodden.formats.archives import archive
from trodden.formats.read import activities_in
from trodden.formats.tracks.raw import Hints
from trodden.formats.write import write_tracks
from trodden.library.read import read, read_many

RIDE = ride()
GPX = write_tracks([RIDE], "gpx")


def test_a_strava_export_gives_names_and_sports_in_any_language():
    manifest = (
        "ID,Date,Nom,Type,Description,Nom du fichier\n"
        '1,,"Matin, tôt",Vélo électrique,"deux\nlignes",activities/9.fit.gz\n'
        "2,,Soir,Course à pied,,activities/8.tcx\n3,,Manuel,Vélo,,\n"
        "4,,Watopia,Vélo,,activities/7.fit\n"
    )
    export = {
        "export/activities.csv": manifest,
        "export/activities/9.fit.gz": gzip.compress(as_fit(RIDE)),
        "export/activities/8.tcx": b"   " + as_tcx(RIDE),
        "export/activities/7.fit": as_fit(RIDE, [(0, 2, 58)]),
        "export/routes/1.gpx": GPX,
        "export/privacy_zones.csv": "Latitude,Longitude\n45,5\n46,5\n",
    }
    assert [(track.name, track.sport) for track in read_many(zipped(export))] == [
        ("Matin, tôt", "ebike"),
        ("Soir", "run"),
        ("Watopia", "virtual"),
        (None, "planned"),
    ]


def test_a_garmin_export_gives_the_activities_in_its_nested_zips_and_nothing_else():
    health = as_fit(RIDE, file_type=32).replace(b"\x00\x04\x85", b"\x63\x04\x85")
    uploads = zipped({"me_1.fit": as_fit(RIDE), "me_2.fit": health, "__MACOSX/._me_1.fit": b"x"})
    export = zipped({"DI_CONNECT/Part1.zip": uploads, "sleep.json": "[{}]", "notes.txt": "Hello"})
    assert [len(track) for track in read_many(export)] == [60]


def health_export(index, name="export.xml"):
    files = {f"workout-routes/route_{n}.gpx": GPX for n in range(4)}
    files |= {name: index, "export_cda.xml": "<a/><b/>", "electrocardiograms/e.csv": "Name,A\n"}
    return zipped({f"apple_health_export/{path}": content for path, content in files.items()})


@pytest.mark.parametrize("name", ["export.xml", "exportar.xml"])
@pytest.mark.parametrize("chunk_bytes", [61, 2**20])
def test_a_health_export_gives_each_route_its_workouts_sport(monkeypatch, name, chunk_bytes):
    monkeypatch.setattr(archive, "CHUNK_BYTES", chunk_bytes)
    workout = (
        '<Workout sourceName="W\x0b" workoutActivityType="HKWorkoutActivityType{}">\n'
        '<WorkoutStatistics startDate="1" startDate="2"/>{}</Workout>\n'
    ).format
    route = '<WorkoutRoute><FileReference path="/workout-routes/route_{}.gpx"/></WorkoutRoute>'
    kinds = enumerate(["Running", "Cycling", "Rowing", "Other"])
    workouts = "".join(workout("Yoga", "") + workout(kind, route.format(n)) for n, kind in kinds)
    index = f"<!DOCTYPE HealthData [<!ATTLIST Me <!ELEMENT>]><HealthData>{workouts}</HealthData>"
    sports = [track.sport for track in read_many(health_export(index, name))]
    assert sports == ["run", "ride", "other", None]


def test_a_gym_session_is_skipped_in_an_export_and_explained_on_its_own():
    gym = re.sub(rb"<Position>.*?</Position>", b"", as_tcx(RIDE))
    members = archive.members(io.BytesIO(zipped({"gym.tcx": gym, "ride.gpx": GPX})))
    assert [len(activities_in(member, Hints())) for member in members] == [0, 1]
    with pytest.raises(NoPositions):
        read_many(gym)


def test_a_takeouts_summaries_count_only_where_its_raw_records_are_missing():
    place = {"latitudeE7": 450_000_000, "longitudeE7": 50_000_000}
    visit = {"location": place, "duration": {"startTimestamp": "2024-05-01T08:00:00Z"}}
    month = json.dumps({"timelineObjects": [{"placeVisit": visit}]})
    files = {"Takeout/History/Semantic/2024/2024_MAY.json": month, "Takeout/Fit/a.csv": "Steps\n1"}
    assert list(map(len, read_many(zipped(files)))) == [1]
    files["Takeout/History/Records.json"] = as_records(RIDE)
    assert list(map(len, read_many(zipped(files)))) == [60]


def test_a_bad_member_is_named():
    with pytest.raises(UnreadableFile, match=r"in\.zip/b\.gpx: The XML is cut short"):
        read_many(zipped({"in.zip": zipped({"a.gpx": GPX, "b.gpx": GPX[:500]})}))


def test_progress_rises_to_one_through_nested_zips():
    data = zipped({"a.gpx": GPX, "in.zip": zipped({"b.gpx": GPX, "c.gpx": GPX})})
    progress = [member.progress for member in archive.members(io.BytesIO(data))]
    assert progress == sorted(set(progress))
    assert progress[-1] == pytest.approx(1)


def nested(pack, data, depth):
    for _ in range(depth):
        data = pack(data)
    return data


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: gzip.compress(b" " * 2**24), "bomb"),
        (lambda: zipped({"a.gpx": b" " * 2**24}), "bomb"),
        (lambda: zipped({f"{n}.txt": b" " * 2**19 for n in range(20)}), "more than its limit"),
        (lambda: nested(lambda data: zipped({"a": data}), GPX, 9), "nested"),
        (lambda: nested(gzip.compress, GPX, 9), "nested"),
        (lambda: b"<gpx>" + b"<a>" * 10**5, "nesting"),
        (lambda: b"<gpx><trkseg><trkpt><ele>" + b"1" * 11 * 2**20, "one text"),
        (lambda: b"<!-- <gpx> " + b"<a>1</a>" * 10**6, "one tag or comment"),
        (lambda: b'{"features":' + b"[" * 10**5 + b"]" * 10**5 + b"}", "nesting"),
        (lambda: b'{"locations":' + b"[" * 10**5, "nesting"),
        (lambda: b'{"locations":[[' + b"1," * 3 * 10**6, "one entry"),
        (lambda: b"time,lon,lat\n" + b"1," * 10**6, "in a line"),
    ],
)
def test_a_bomb_or_deep_nesting_is_refused(monkeypatch, make, cause):
    monkeypatch.setattr(limits, "FREE_UNPACKED_BYTES", 2**20)
    with pytest.raises(TooLarge, match=cause):
        read(make())


@pytest.mark.parametrize("data", [GPX, as_fit(RIDE), as_tcx(RIDE)], ids=["gpx", "fit", "tcx"])
def test_too_many_fixes_are_refused(monkeypatch, data):
    monkeypatch.setattr(limits, "MAX_ACTIVITY_FIXES", 59)
    with pytest.raises(TooLarge, match="59 fixes"):
        read_many(data)
