"""A service with a little of everything in it, and every answer that can be read from it."""

import math
import re
from itertools import product

import numpy as np

from tests.rides import BULGED, LINE, ride
from tests.service import line_string
from trodden.formats.write import write_tracks
from trodden.kernels.geo import Plane
from trodden.simulate import days
from trodden.simulate.cars import stepped_rpm
from trodden.simulate.drivers import STYLES, drive, speeds
from trodden.simulate.streets import town
from trodden.simulate.tracks import FOOTHILLS, MAY_MORNING_S, record

OWNER = "owner"


def tile_at(lon_lat, zoom):
    x, y = lon_lat[0] / 360, -math.asinh(math.tan(math.radians(lon_lat[1]))) / math.tau
    return {"z": zoom, "x": int((x + 0.5) * 2**zoom), "y": int((y + 0.5) * 2**zoom)}


TILE = {name: [value] for name, value in tile_at(LINE[0], 13).items()}
# The values of parameters that name nothing stored.
CONSTANTS = {
    **TILE,
    "lon": [FOOTHILLS.lon],
    "lat": [FOOTHILLS.lat],
    "profile": ["driving"],
    "rank": [1],
    "coordinates": ["5.7201,45.19;5.7212,45.19"],
    "athlete": [OWNER],
    "vehicle": [OWNER],
    "table": ["fixes", "efforts", "legs", "matched-edges", "edge-traffic"],
}
# Where the ids of each other parameter are listed.
LISTS = {
    "activity_id": ["/v1/activities"],
    "archetype_id": ["/v1/shapes/archetypes"],
    "area_id": ["/v1/areas"],
    "audit_id": ["/v1/map-audits"],
    "batch_id": ["/v1/batch-repairs"],
    "effort_id": ["/v1/efforts"],
    "feed_id": ["/v1/transit-feeds"],
    "import_id": ["/v1/imports"],
    "job_id": ["/v1/jobs"],
    "leg_id": [f"/v1/athletes/{OWNER}/legs"],
    "model_id": ["/v1/mode-models", "/v1/driver-models"],
    "network_id": ["/v1/networks"],
    "repair_id": ["/v1/repairs"],
    "segment_id": ["/v1/segments"],
    "suggestion_id": ["/v1/suggestions"],
    "token_id": ["/v1/tokens"],
    "webhook_id": ["/v1/webhooks"],
    "zone_id": ["/v1/privacy-zones"],
}
# These tell of the process, and not of the data.
NOT_DATA = {"/metrics"}


def add_shared(api):
    """What every athlete may see."""
    api.wait(api.post("/v1/networks", town(np.random.default_rng(0)), name="Town"))
    api.wait(api.post("/v1/transit-stops", days.stops_csv()))
    api.segment(BULGED)
    for day in range(3):
        api.upload(ride(day), f"racer-{day}", visibility="public")
    api.settle()


def add_private(api):
    """What only OWNER and admins may see."""
    rng, owner = np.random.default_rng(1), api.as_athlete(OWNER)
    owner.upload(ride(10, ele_m=np.linspace(0, 50, 241)), OWNER, external_id="secret")
    street = np.array([(0.0, 0), (500, 0)])
    owner.upload(record(rng, street, speed_mps=1.4, every_s=5), OWNER, "walk")
    speed = speeds(rng, np.ones(len(STYLES)) / len(STYLES), 600)
    car = drive(speed.round(2), MAY_MORNING_S + 9000, stepped_rpm(rng, speed))
    owner.upload(write_tracks([car], "csv"), OWNER, "drive")
    owner.wait(owner.post("/v1/imports", write_tracks([ride(11)], "gpx")))
    owner.segment(np.column_stack([LINE, np.linspace(0, 50, len(LINE))]), external_id="secret")
    for day in range(12, 15):
        owner.upload(ride(day, plane=Plane(6, 46)), OWNER)
    assert owner.wait(owner.post("/v1/suggestions", {}))["result"]["suggestions"]
    owner.post("/v1/privacy-zones", {"lon": 5.7, "lat": 45.1})
    ring = line_string([(5.7, 45.1), (5.8, 45.1), (5.8, 45.3), (5.7, 45.1)])["coordinates"]
    owner.post(
        "/v1/areas", {"name": "Home", "geometry": {"type": "Polygon", "coordinates": [ring]}}
    )
    owner.post("/v1/shapes/archetypes", {"name": "Secret", "shape": [0, 1, 0]})
    api.settle()
    owner.put(f"/v1/legs/{owner.all(f'/v1/athletes/{OWNER}/legs')[0]['id']}/label", {"mode": "bus"})


def add_everything(api):
    add_shared(api)
    add_private(api)
    api.wait(api.post("/v1/batch-repairs", {}))
    api.wait(api.post("/v1/mode-models", {}))
    api.wait(api.post("/v1/map-audits", {"raw": True}))


def parameters(api):
    """The values to try for each parameter. One that is missing here fails the tests that walk."""
    listed = {
        name: [each["id"] for path in paths for each in api.all(path)]
        for name, paths in LISTS.items()
    }
    return CONSTANTS | listed


def operations(api):
    """Each (method, path, operation) of the OpenAPI schema."""
    paths = api.get("/openapi.json")["paths"]
    return [(method.upper(), path, each) for path in paths for method, each in paths[path].items()]


def urls(path, operation, values):
    """The route with each combination of values for the parameters that it needs."""
    names = [each["name"] for each in operation.get("parameters", []) if each["required"]]
    in_query = [name for name in names if f"{{{name}}}" not in path]
    template = path + "?" * bool(in_query) + "&".join(f"{name}={{{name}}}" for name in in_query)
    choices = product(*(values[name] for name in names))
    return [template.format(**dict(zip(names, choice, strict=True))) for choice in choices]


def read_everything(api, values):
    """The status and the body of every GET."""
    answers = {}
    for method, path, operation in operations(api):
        if method == "GET" and path not in NOT_DATA:
            for url in urls(path, operation, values):
                answer = api.raw("GET", url)
                assert not answer.is_server_error, url
                answers[url] = answer.status_code, _timeless(answer.content)
    return answers


def _timeless(content):
    """A zip's members carry the time at which it was made."""
    return re.findall(rb"PK\x01\x02.{12}(.{4})", content, re.S) if content[:2] == b"PK" else content
