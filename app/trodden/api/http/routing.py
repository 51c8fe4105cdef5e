"""What all routes share: no unknown query parameter, and JSON several times as fast as Python's."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Coroutine
from difflib import get_close_matches
from functools import partial
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Query
from fastapi.routing import APIRoute
from pydantic_core import from_json
from starlette.exceptions import HTTPException

from trodden.domain.errors import InvalidInput

# Clients write a null as `after=`. But a search for nobody's data must not find everybody's.
EMPTY_PARAMETER = re.compile(rb"(?:^|&)(?!athletes?=|external_id=|vehicle=)\w+=(?=&|$)")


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
            request.scope["query_string"] = EMPTY_PARAMETER.sub(b"", request.scope["query_string"])
            return await handle(_JsonRequest(request.scope, request.receive))

        return handle_json


class _CheckedRoute(_JsonRoute):
    """A misspelt parameter is an error, and not a filter that is silently left off."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        fields = get_flat_params(self.dependant)
        known = {field.alias for field in fields if isinstance(field.field_info, Query)}
        # A client pages through every list alike, even through one that always comes whole.
        if "items" in getattr(self.response_model, "model_fields", ()):
            known |= {"limit", "after"}

        async def handle_known(request: Request) -> Response:
            if unknown := [name for name in request.query_params if name not in known]:
                raise InvalidInput(_unknown(unknown[0][:40], known), "invalid_request")
            return await handle(request)

        return handle_known


def _unknown(name: str, known: Collection[str]) -> str:
    if alike := get_close_matches(name, known, n=1):
        advice = f"Did you mean `{alike[0]}`?"
    else:
        advice = f"It takes {', '.join(f'`{each}`' for each in sorted(known)) or 'none'}."
    return f"This route has no query parameter `{name}`. {advice}"


Router = partial(APIRouter, route_class=_CheckedRoute)
# For routes that read their own URLs, and refuse what is unknown in another protocol's words.
SelfCheckingRouter = partial(APIRouter, route_class=_JsonRoute)


def unchecked_json(content: Any, status: int = 200) -> Response:
    """For answers so large that building their models would take longer than finding them."""
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z
    return Response(orjson.dumps(content, option=options), status, media_type="application/json")
