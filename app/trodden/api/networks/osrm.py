from typing import Any

from fastapi import Request, Response
from pydantic import Field

from trodden.api.http.overload import HEAVY
from trodden.api.http.params import Caller, Db
from trodden.api.http.routing import SelfCheckingRouter, unchecked_json
from trodden.api.http.schemas import Out
from trodden.domain.errors import InvalidInput
from trodden.formats.osrm.request import LISTS, OPTIONS
from trodden.services.networks import osrm

router = SelfCheckingRouter(prefix="/match", tags=["map matching"])


class OsrmMatchOut(Out):
    code: str
    matchings: list[dict[str, Any]]
    tracepoints: list[dict[str, Any] | None] | None = None


class OsrmErrorOut(Out):
    code: str = Field(description="One of OSRM's, such as InvalidQuery, NoSegment or NoMatch.")
    message: str


def _parameter(name: str, place: str) -> dict[str, Any]:
    return {"name": name, "in": place, "required": place == "path", "schema": {"type": "string"}}


# The URL is read as a whole, so that each fault gets OSRM's answer and not FastAPI's.
_PARAMETERS = [
    *(_parameter(name, "path") for name in ("profile", "coordinates")),
    *(_parameter(name, "query") for name in (*LISTS, *OPTIONS)),
]


@router.get("/{rest:path}", include_in_schema=False, dependencies=HEAVY)
@router.get(
    "/v1/{profile}/{coordinates}",
    dependencies=HEAVY,
    response_model=OsrmMatchOut,
    responses={400: {"model": OsrmErrorOut}},
    openapi_extra={"parameters": _PARAMETERS},
)
def match_as_osrm(request: Request, db: Db, _: Caller) -> Response:
    """OSRM's match service. The token may also be a Basic password, or `access_token`."""
    path = request.scope["raw_path"].partition(b"/match/")[2]
    target = (path + b"?" + request.scope["query_string"]).decode(errors="replace")
    try:
        return unchecked_json(osrm.match(db, target))
    except InvalidInput as error:
        return unchecked_json({"code": error.code, "message": error.detail}, 400)
