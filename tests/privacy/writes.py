"""A valid request for every route that writes, made from the OpenAPI schema.

A new route needs nothing here, unless it requires a field that has no value yet.
"""

from dataclasses import dataclass

import numpy as np

from tests import loopback, world
from tests.rides import STRETCH, ride
from tests.service import line_string
from trodden.formats.write import write_tracks
from trodden.simulate import days
from trodden.simulate.streets import town

# These are sent wherever a route takes them. Other fields are sent only where they are required.
OPTIONAL = ("name", "external_id", "athlete", "geometry", "sport", "source")


@dataclass
class Write:
    route: str
    method: str
    # One for each stored thing that it could be about, the newest first.
    urls: list[str]
    options: dict

    def send(self, api, url):
        return api.raw(self.method, url, **self.options)

    def send_until_taken(self, api):
        """The first URL that succeeds, or None."""
        for url in self.urls:
            answer = self.send(api, url)
            assert not answer.is_server_error, url
            if answer.is_success:
                return url
        return None


def fields(text, plane, athlete):
    """A value for each name in a body or a query. All text is `text`, and all places on `plane`."""
    line = plane.to_lon_lat(STRETCH)
    ring = [*line[::40].tolist(), line[0].tolist()][::2][:3]
    return {
        **dict.fromkeys(("name", "external_id", "flag"), text),
        "athlete": athlete,
        "athletes": [athlete or text],
        "file": write_tracks([ride(40, plane=plane)], "gpx"),
        "LineString": line_string(line[5:]),
        "Polygon": {"type": "Polygon", "coordinates": [[*ring, ring[0]]]},
        "lines": [line_string(line)] * 3,
        "lon": line[0, 0] + 0.05,
        "lat": line[0, 1],
        "sport": "ride",
        "mode": "car",
        "url": loopback.sink_url(),
        "version": 1,
        "start_index": 5,
        "end_index": 20,
        "shape": [0, 1, 0],
        "series": [[0, 1, 0], [1, 0, 1]],
        "source": {"kind": "activity_speed"},
    }


# The routes that take a file other than a track.
FILES = {
    "/v1/networks": lambda: town(np.random.default_rng(1)),
    "/v1/transit-stops": days.stops_csv,
    "/v1/areas/from-file": lambda: b'{"type": "Polygon", "coordinates": [[[0,0], [1,0], [0,1]]]}',
}


def writes(api, given, about_stored_things=True):
    """Those that make things come first, and those that delete them last."""
    schemas = api.get("/openapi.json")["components"]["schemas"]

    def turn(operation):
        method, path, _ = operation
        return (1, "{athlete}" in path, -len(path)) if method == "DELETE" else (0, "{" in path)

    for method, path, operation in sorted(world.operations(api), key=turn):
        takes_ids = "{" in path or path.endswith("/accept")
        if method != "GET" and (about_stored_things or not takes_ids):
            yield _write(api, method, path, operation, schemas, given)


def _write(api, method, path, operation, schemas, given):
    given = {**given, "external_id": f"{given['external_id']} {method} {path}"}

    def ids(name):
        found = (each["id"] for url in world.LISTS[name] for each in api.all(url))
        return sorted(found, reverse=True)

    def value(name, schema):
        if name == "geometry":
            return given["Polygon" if "Polygon" in str(schema) else "LineString"]
        if name == "coordinates":
            return given["LineString"]["coordinates"]
        if name == "choices":
            return [{"shape": [0, 1], "best": max(ids("activity_id"), default=0)}]
        if name == "ids":
            return ids(path.split("/")[2].removesuffix("s") + "_id")[:1]
        return ids(name)[0] if name in world.LISTS else given[name]

    def sent(name):
        return name in OPTIONAL and given.get(name, True) is not None

    parameters = operation.get("parameters", [])
    values = {**world.CONSTANTS, "athlete": [given["athlete"] or world.OWNER]}
    values |= {
        p["name"]: ids(p["name"]) for p in parameters if p["required"] and p["name"] in world.LISTS
    }
    query = {
        p["name"]: given[p["name"]] for p in parameters if not p["required"] and sent(p["name"])
    }
    options = {"params": query or None}
    content = operation.get("requestBody", {}).get("content", {})
    if "application/octet-stream" in content:
        options["content"] = FILES[path]() if path in FILES else given["file"]
    elif content:
        model = content["application/json"]["schema"]
        if reference := model.get("anyOf", [model])[0].get("$ref"):
            model = schemas[reference.split("/")[-1]]
        options["json"] = {
            name: value(name, schema)
            for name, schema in model["properties"].items()
            if name in model.get("required", ()) or sent(name)
        }
    return Write(f"{method} {path}", method, world.urls(path, operation, values), options)
