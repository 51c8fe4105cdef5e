from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from pydantic import Field

from trodden.api.http.overload import HEAVY
from trodden.api.http.params import Caller, Db
from trodden.api.http.routing import SelfCheckingRouter, unchecked_json
from trodden.api.http.schemas import Out
from trodden.domain.errors import InvalidInput
from trodden.formats.osrm.request import LISTS, MATCH_OPTIONS, NEAREST_OPTIONS, Options
from trodden.services.networks import osrm

router = SelfCheckingRouter(tags=["map matching"])

OTHER_SERVICES = ("route", "table", "trip", "tile")


class OsrmMatchOut(Out):
    code: str
    matchings: list[dict[str, Any]]
    tracepoints: list[dict[str, Any] | None] | None = None


class OsrmNearestOut(Out):
    code: str
    waypoints: list[dict[str, Any]] | None = None


class OsrmErrorOut(Out):
    code: str = Field(description="One of OSRM's, such as InvalidQuery, NoSegment or NoMatch.")
    message: str


def _described(answer: type[Out], path: str, options: Options, **extra: Any) -> dict[str, Any]:
    """The URL is read as a whole, so that each fault gets OSRM's answer and not FastAPI's."""
    places = dict.fromkeys(path.split(), "path") | dict.fromkeys((*LISTS, *options), "query")
    parameters = [
        {"name": name, "in": place, "required": place == "path", "schema": {"type": "string"}}
        for name, place in places.items()
    ]
    return {
        "dependencies": HEAVY,
        "response_model": answer,
        "responses": {400: {"model": OsrmErrorOut}},
        "openapi_extra": {"parameters": parameters, **extra},
    }


_TYPES = ("application/json", "application/x-www-form-urlencoded")
_COORDINATES = {"description": "As in the URL, or a list of [longitude, latitude] pairs."}
_SCHEMA = {
    "type": "object",
    "required": ["coordinates"],
    "properties": {"coordinates": _COORDINATES},
}
_BODY = {"required": True, "content": {each: {"schema": _SCHEMA} for each in _TYPES}}


def _target(request: Request, service: str) -> str:
    path: bytes = request.scope["raw_path"].partition(f"/{service}/".encode())[2]
    query: bytes = request.scope["query_string"]
    return (path + b"?" + query).decode(errors="replace")


async def _body(request: Request) -> bytes:
    return await request.body()


def _answer(find: Callable[[], dict[str, Any]]) -> Response:
    try:
        return unchecked_json(find())
    except InvalidInput as error:
        return unchecked_json({"code": error.code, "message": error.detail}, 400)


@router.get("/match/{rest:path}", include_in_schema=False, dependencies=HEAVY)
@router.get(
    "/match/v1/{profile}/{coordinates}",
    **_described(OsrmMatchOut, "profile coordinates", MATCH_OPTIONS),
)
def match_as_osrm(request: Request, db: Db, _: Caller) -> Response:
    """OSRM's match service. The token may also be a Basic password, or `access_token`."""
    return _answer(lambda: osrm.match(db, _target(request, "match"), None))


@router.post("/match/{rest:path}", include_in_schema=False, dependencies=HEAVY)
@router.post(
    "/match/v1/{profile}", **_described(OsrmMatchOut, "profile", MATCH_OPTIONS, requestBody=_BODY)
)
def match_body_as_osrm(
    request: Request, db: Db, _: Caller, body: Annotated[bytes, Depends(_body)]
) -> Response:
    """The same, with `coordinates` and any options in a JSON object or a form."""
    return _answer(lambda: osrm.match(db, _target(request, "match"), body))


@router.get("/nearest/{rest:path}", include_in_schema=False, dependencies=HEAVY)
@router.get(
    "/nearest/v1/{profile}/{coordinates}",
    **_described(OsrmNearestOut, "profile coordinates", NEAREST_OPTIONS),
)
def nearest_as_osrm(request: Request, db: Db, _: Caller) -> Response:
    """OSRM's nearest service: the places on the roads that are nearest to one coordinate."""
    return _answer(lambda: osrm.nearest_roads(db, _target(request, "nearest")))


def refuse_as_osrm(_: Caller) -> Response:
    message = "Of OSRM's services, this server has only match and nearest."
    return unchecked_json({"code": "InvalidService", "message": message}, 400)


for _service in OTHER_SERVICES:
    router.add_api_route(
        f"/{_service}/{{rest:path}}",
        refuse_as_osrm,
        methods=["GET", "POST"],
        include_in_schema=False,
    )
