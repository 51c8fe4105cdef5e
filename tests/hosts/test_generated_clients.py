"""A host app's view, through clients that are generated from the schema as the manual says."""

import importlib
import re
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from tests import world
from tests.rides import BULGED, LINE, exact_ride, ride
from tests.service import line_string
from trodden.formats.write import write_tracks

EXAMPLES = Path(__file__).parents[2] / "examples/clients"
PYTHON, DENO = [sys.executable], [sys.executable, "-m", "deno"]
GENERATE = "generate --path openapi.json --config python.yml --meta none --fail-on-warning"


def run(folder, *command):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def succeed(folder, *command):
    done = run(folder, *command)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def folder(_served, tmp_path_factory):
    """The examples, with both clients beside them."""
    folder = shutil.copytree(EXAMPLES, tmp_path_factory.mktemp("host") / "clients")
    (folder / "openapi.json").write_bytes(_served[0].raw("GET", "/openapi.json").content)
    succeed(folder, *PYTHON, "-m", "openapi_python_client", *GENERATE.split())
    succeed(folder, *DENO, "task", "--frozen", "generate")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield folder


def generated(name):
    return importlib.import_module(f"trodden_client.{name}")


def test_models_and_operations_have_plain_names(api):
    models = api.get("/openapi.json")["components"]["schemas"]
    assert {"Segment", "SegmentPage", "SegmentRequest", "Leaderboard"} <= models.keys()
    assert [name for name in models if re.search(r"[\W_]|(In|Out)$", name)] == []
    names = [operation["operationId"] for _, _, operation in world.operations(api)]
    assert len(names) == len(set(names))


@pytest.mark.parametrize(
    "program",
    [[*PYTHON, "upload.py"], [*DENO, "run", "--check", "--quiet", "-A", "upload.ts"]],
    ids=["python", "typescript"],
)
def test_the_example_uploads_a_ride_and_prints_its_rank(live, folder, program):
    live.segment(LINE)
    for day, speed_mps in enumerate([12, 10, 5]):
        live.upload(exact_ride(day, speed_mps), f"rider-{day}", visibility="public")
    (folder / "ride.gpx").write_bytes(write_tracks([exact_ride(9)], "gpx"))
    said = succeed(folder, *program, live.address, live.as_athlete("me").token, "ride.gpx")
    assert said == "A climb: rank 3\n  2. rider-1 80.0 s\n  3. me 100.0 s\n  4. rider-2 160.0 s\n"
    refused = run(folder, *program, live.address, "wrong", "ride.gpx")
    assert refused.returncode == 1 and "token" in refused.stderr


def test_the_python_client_parses_every_answer_to_a_read(api, folder):
    world.add_everything(api)
    values, parsed = world.parameters(api), {}
    client = generated("client").AuthenticatedClient("", api.token, raise_on_unexpected_status=True)
    for method, path, operation in world.operations(api):
        if method == "GET":
            tag = operation["tags"][0].replace(" ", "_")
            read = generated(f"api.{tag}.{operation['operationId']}")
            for url in world.urls(path, operation, values)[:5]:
                answer = api.raw("GET", url)
                parsed[url] = read._parse_response(client=client, response=answer)
    assert parsed["/v1/athletes"].items[0].athlete == world.OWNER
    assert zipfile.is_zipfile(parsed["/v1/athletes/owner/export"].payload)
    assert b"<gpx" in parsed[f"/v1/segments/{values['segment_id'][0]}/export"].payload.read()


class Mirror:
    def __init__(self, live):
        self.client = generated("client").AuthenticatedClient(live.address, live.token)
        self.feed = generated("api.events.list_events").sync
        self.board = generated("api.efforts.get_leaderboard").sync
        self.cursor, self.efforts, self.segments, self.kinds = 0, {}, set(), set()

    def catch_up(self):
        while (page := self.feed(client=self.client, after=self.cursor, limit=25)).items:
            self.cursor = int(page.cursor)
            for event in page.items:
                self.kinds.add(kind := str(event.kind))
                match kind:
                    case "effort.saved":
                        self.efforts[event.data.id] = event.data
                    case "effort.deleted":
                        self.efforts.pop(event.data.id, None)
                    case "segment.saved":
                        self.segments.add(event.data.id)
                    case "segment.deleted":
                        self.segments.remove(event.data.id)

    def mirrored(self, segment_id):
        bests = {}
        for each in sorted(self.efforts.values(), key=lambda e: (e.elapsed_s, e.start_time, e.id)):
            if each.segment_id == segment_id and each.public and each.flag is None:
                bests.setdefault(each.athlete, (each.id, each.athlete, each.elapsed_s))
        return list(bests.values())

    def served(self, segment_id):
        items = self.board(segment_id, client=self.client).items
        return [(each.id, each.athlete, each.elapsed_s) for each in items]


def athletes_week(live, number):
    athlete = f"athlete {number}"
    tracks = [ride(3 * number + day, speed_mps=6 + number / 4 + day) for day in range(3)]
    *_, fastest = [live.upload(track, athlete, visibility="public") for track in tracks]
    path = f"/v1/activities/{fastest['id']}"
    match number % 6:
        case 0:
            live.delete(path)
        case 1:
            live.patch(path, {"visibility": "private"})
        case 2:
            live.patch(path, {"crop": [0, fastest["fix_count"] // 2]})
        case 3:
            lon, lat = LINE[-1]
            circle = {"athlete": athlete, "lon": lon, "lat": lat, "radius_m": 50}
            zone = live.post("/v1/privacy-zones", circle)
            if number > 6:
                live.delete(f"/v1/privacy-zones/{zone['id']}")
        case 4:
            first = min(fastest["efforts"], key=lambda effort: effort["segment_id"])
            live.patch(f"/v1/efforts/{first['id']}", {"flag": "in a car"})
        case 5:
            live.patch(path, {"sport": "ebike"})


def support_desk(live, edited, doomed):
    live.post(f"/v1/segments/{edited}/versions", {"geometry": line_string(LINE[10:70])})
    live.segment(LINE[80:])
    live.delete(f"/v1/segments/{doomed}")
    return live.wait(live.post("/v1/batch-repairs", {"apply": True}))["result"]


def test_the_feed_alone_mirrors_every_leaderboard_through_concurrent_changes(live, folder):
    mirror = Mirror(live)
    _, _, edited, doomed = (live.segment(x)["id"] for x in (LINE, BULGED, LINE[:60], LINE[40:]))
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(athletes_week, [live] * 6, range(6)))
        batch = pool.submit(support_desk, live, edited, doomed)
        work = [batch, *(pool.submit(athletes_week, live, number) for number in range(6, 14))]
        while wait(work, timeout=0.05).not_done:
            mirror.catch_up()
    for each in work:
        each.result()
    live.settle()
    mirror.catch_up()

    assert batch.result()["accepted"] >= 1
    assert {"effort.deleted", "repair.accepted", "segment.deleted"} <= mirror.kinds
    assert mirror.segments == {each["id"] for each in live.all("/v1/segments")}
    assert mirror.efforts.keys() == {each["id"] for each in live.all("/v1/efforts")}
    for segment_id in mirror.segments:
        assert len(mirror.served(segment_id)) >= 13
        assert mirror.mirrored(segment_id) == mirror.served(segment_id)
        path = f"/v1/segments/{segment_id}"
        segment, counted = live.get(path), live.all(f"{path}/efforts", flagged=False)
        public = sum(each["public"] for each in counted)
        assert segment["athlete_count"] == len(mirror.served(segment_id))
        assert segment["effort_count"] == public
        assert live.get(f"{path}/leaderboard")["hidden"] == len(counted) - public
