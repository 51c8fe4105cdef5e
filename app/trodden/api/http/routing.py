"""JSON in and out of routes, through parsers and writers several times as fast as Python's."""

from codecs import BOM_UTF8
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json
from starlette.exceptions import HTTPException


class _JsonRequest(Request):
    async def json(self) -> Any:
        try:
            return from_json((await self.body()).removeprefix(BOM_UTF8))
        except ValueError as error:
            raise HTTPException(422, f"The body is not JSON: {error}.") from None


class _JsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_json(request: Request) -> Response:
            return await handle(_JsonRequest(request.scope, request.receive))

        return handle_json


Router = partial(APIRouter, route_class=_JsonRoute)


def unchecked_json(content: Any, status: int = 200) -> Response:
    """For answers so large that building their models would take longer than finding them."""
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z
    return Response(orjson.dumps(content, option=options), status, media_type="application/json")
