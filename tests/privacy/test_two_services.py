"""Two services that differ only in private data give another athlete the same answers.

The athlete's requests come from the OpenAPI schema, so a new route is covered without being listed.
"""

import io
import re
import threading
import zipfile
from dataclasses import replace
from datetime import UTC, datetime
from itertools import zip_longest

import numpy as np
import sqlalchemy as sa

from tests import world
from tests.conftest import _emptied
from tests.privacy import writes
from tests.rides import BULGED, DAY_S, ROAD, ride
from trodden.domain.track import Track
from trodden.services import heat
from trodden.simulate.tracks import FOOTHILLS, MAY_MORNING_S, record, with_bulge
from trodden.store.activities import zones
from trodden.store.postgres.database import metadata

# Their zone covers the town and ROAD. They leave it along the highway, in public.
NEIGHBOURS = [f"neighbour-{n}" for n in range(6)]
ZONE = {"lon": FOOTHILLS.lon, "lat": FOOTHILLS.lat, "radius_m": 1500}
HIGHWAY = np.column_stack([np.arange(1400.0, 3200, 5), np.zeros(360)])
BAD_HIGHWAY = FOOTHILLS.to_lon_lat(with_bulge(HIGHWAY[140:340], 400, 200, 20))
RING = FOOTHILLS.to_lon_lat(2000.0 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]))
FIELDS = writes.fields("Mine", FOOTHILLS, "curious") | {"athletes": [world.OWNER, *NEIGHBOURS]}
SOURCES = ("segment_elevation", "activity_speed", "weekly_distance")
# Reads that need several parameters together, or a place of their own.
HEAT = [world.tile_at(FOOTHILLS.to_lon_lat(HIGHWAY)[-20], zoom) for zoom in (0, 10, 13)]
HEAT += [world.tile_at(BULGED[0], 14)]
HEAT = ["/v1/tiles/heat/{z}/{x}/{y}".format(**tile) for tile in HEAT]
ALSO = [
    *HEAT,
    *(f"{tile}?{dates}" for tile in HEAT for dates in ("since=2024-05-23", "until=2024-05-20")),
    f"/v1/segments?order=nearest&lon={FOOTHILLS.lon}&lat={FOOTHILLS.lat}",
]
# A route that writes is tried on about this many of the things that it could be about.
TARGETS = 8


class Counters:
    """Most ids count all that a service stores, so each stage starts them at a round number."""

    def __init__(self, db):
        self.db = db
        self.tables = [t.name for t in metadata.sorted_tables if "id" in t.c and t.c.id.identity]
        self.first = max(self._each("nextval(pg_get_serial_sequence(:table, 'id'))"))

    def start(self, stage):
        self._each(f"setval(pg_get_serial_sequence(:table, 'id'), {self.first + 10_000 * stage})")

    def _each(self, call):
        with self.db.begin() as tx:
            return [tx.scalar(sa.text(f"SELECT {call}"), {"table": each}) for each in self.tables]


def ride_from_home(day, secrets):
    """The services differ in where it begins, and in how it gets to the highway."""
    out = ride(day, HIGHWAY)
    way = np.vstack([ROAD, HIGHWAY[0]]) if secrets else np.array([(1000.0, 50), HIGHWAY[0]])
    before = ride(day, way)
    time_s = before.time_s - before.time_s[-1] + out.time_s[0] - 1
    return Track(np.vstack([before.lon_lat, out.lon_lat]), np.concatenate([time_s, out.time_s]))


def add_public(api, curious, secrets):
    with api.db.begin() as tx:
        tx.execute(zones.secret.insert().values(id=1, secret=b"the same in both"))
    world.add_shared(api)
    curious.upload(ride(10), "curious", external_id="secret")
    curious.post(
        "/v1/areas",
        {"name": "Town", "geometry": {"type": "Polygon", "coordinates": [RING.tolist()]}},
    )
    for athlete in NEIGHBOURS:
        api.post("/v1/privacy-zones", {**ZONE, "athlete": athlete, "name": f"{secrets}"})
    for day, athlete in enumerate(NEIGHBOURS * 2, 20):
        api.upload(ride_from_home(day, secrets), athlete, visibility="public", name=f"{secrets}")
    api.settle()


def add_secrets(api):
    world.add_private(api)
    street, rng = np.array([(0.0, 0), (500, 0)]), np.random.default_rng(2)
    walk = record(rng, street, speed_mps=1.4, every_s=5, start_s=MAY_MORNING_S - DAY_S)
    api.upload(walk, NEIGHBOURS[0], "walk", visibility="public")
    api.settle()


def draw_and_repair(api, curious, secrets):
    """The athlete draws bad lines, and the admins repair all that they can."""
    curious.segment(BULGED)
    highway = curious.segment(BAD_HIGHWAY, visibility="public")
    effort = api.all(f"/v1/segments/{highway['id']}/efforts")[0]
    api.patch(f"/v1/efforts/{effort['id']}", {"flag": "Drunk" if secrets else "Towed"})
    for segment in curious.all("/v1/segments"):
        repair = api.post(f"/v1/segments/{segment['id']}/repairs")
        if repair["best"]:
            api.post(f"/v1/repairs/{repair['id']}/accept")
        api.settle()
        api.post(f"/v1/segments/{segment['id']}/repairs")
    assert curious.get(f"/v1/segments/{highway['id']}")["version"] == 2


def all_writes(api):
    for write in writes.writes(api, FIELDS):
        write.urls = write.urls[:: len(write.urls) // TARGETS + 1]
        if "source" in (body := write.options.get("json", {})):
            for kind in SOURCES:
                yield replace(write, options={"json": body | {"source": {"kind": kind}}})
        else:
            yield write


def options(operation, values):
    """Each value of each optional query parameter whose values can be listed."""
    for each in operation.get("parameters", []):
        if each["in"] == "query" and not each["required"]:
            schema = each["schema"].get("anyOf", [each["schema"]])[0]
            truths = ["true", "false"] if schema.get("type") == "boolean" else []
            for value in schema.get("enum") or truths or values.get(each["name"], [])[:3]:
                yield f"{each['name']}={value}"


def ask_everything(curious, values, every_write):
    """Every read, and then every write."""
    answers = []

    def ask(method, url, **options):
        answer = curious.raw(method, url, **options)
        assert not answer.is_server_error, (method, url)
        answers.append((method, url, answer.status_code, comparable(answer.content)))
        return answer.is_success

    for method, path, operation in world.operations(curious):
        if method == "GET" and "AnyToken" in str(operation.get("security")):
            for url in world.urls(path, operation, values):
                for option in options(operation, values) if ask(method, url) else []:
                    ask(method, f"{url}{'&' if '?' in url else '?'}{option}")
    for url in ALSO:
        assert ask("GET", url)
    assert all(body for _, url, _, body in answers if url in HEAT), "the crowd's map is empty"
    for write in every_write:
        for url in write.urls:
            if ask(write.method, url, **write.options):
                curious.settle()
    return answers


def comparable(content):
    """Without the times at which the test stored things."""
    if content.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        content = b"\n".join(name.encode() + archive.read(name) for name in archive.namelist())
    this_year = str(datetime.now(UTC).year).encode()
    return re.sub(this_year + rb"-\d\d-\d\dT[\d:.]+", b"", content)


def one_of_each(api, path, *fields):
    """Ids that stand for all that is listed, as trying every one would take long."""
    kinds = {tuple(str(each[name])[:5] for name in fields): each["id"] for each in api.all(path)}
    return list(kinds.values())


def parameters(api):
    return world.parameters(api) | {
        **dict.fromkeys(["athlete", "around"], (world.OWNER, NEIGHBOURS[0], "curious")),
        "activity_id": one_of_each(api, "/v1/activities", "athlete", "sport"),
        "effort_id": one_of_each(api, "/v1/efforts", "segment_id", "public", "flag"),
        "job_id": one_of_each(api, "/v1/jobs", "kind"),
    }


def without_count(answers, admins_segment):
    """On a segment that no athlete chose, the number of private efforts may differ."""
    board = f"/v1/segments/{admins_segment}/leaderboard"
    return [
        (method, url, status, re.sub(rb'"hidden":\d+', b"", body) if board in url else body)
        for method, url, status, body in answers
    ]


def test_private_data_changes_nothing_that_another_athlete_can_learn(api):
    counters, seen = Counters(api.db), []
    for secrets in (True, False):
        _emptied(api.db)
        counters.start(1)
        curious = api.as_athlete("curious")
        add_public(api, curious, secrets)
        if secrets:
            add_secrets(api)
        heat.fold(api.db, threading.Event())
        counters.start(2)
        draw_and_repair(api, curious, secrets)
        counters.start(3)
        if secrets:
            values, every_write = parameters(api), list(all_writes(api))
        answers = ask_everything(curious, values, every_write)
        seen.append(without_count(answers, values["segment_id"][0]))
    counters.start(4)
    for (*asked, with_secrets), (*asked_too, without) in zip(*seen, strict=True):
        assert asked == asked_too
        for line, other in zip_longest(with_secrets.splitlines(), without.splitlines()):
            assert line == other, asked
