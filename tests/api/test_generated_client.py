"""A host app's view: a client generated from the schema keeps every leaderboard from the feed."""

import importlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.rides import BULGED, LINE, ride
from tests.service import line_string


class Mirror:
    def __init__(self, live):
        generated = importlib.import_module("generated")
        self.client = generated.AuthenticatedClient(live.address, live.token)
        self.feed = importlib.import_module("generated.api.events.list_events").sync
        self.board = importlib.import_module("generated.api.efforts.get_leaderboard").sync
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


@pytest.fixture
def mirror(live, tmp_path, monkeypatch):
    (tmp_path / "schema.json").write_bytes(live.raw("GET", "/openapi.json").content)
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    options = "--path schema.json --config config.json --meta none --output-path generated"
    command = [sys.executable, "-m", "openapi_python_client", "generate", *options.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    # It has no types for zips and map tiles, whose bytes it still gives. All else must parse.
    said = done.stdout + done.stderr
    assert said.count("WARNING") == said.count("Unsupported content_type"), said
    monkeypatch.syspath_prepend(tmp_path)
    return Mirror(live)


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


def test_the_feed_alone_mirrors_every_leaderboard_through_concurrent_changes(live, mirror):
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
