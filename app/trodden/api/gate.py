"""What every request goes through: its token, its body's limit, its errors and its log line."""

import base64
import hmac
import logging
import re
import secrets
import time
from contextlib import suppress
from http import HTTPMethod

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Send
from starlette.types import Scope as Connection

from trodden.api.metrics import REQUESTS
from trodden.api.problems import problem_for
from trodden.domain.access import ADMIN, Scope
from trodden.domain.errors import Unauthorized
from trodden.logs import request_id
from trodden.services import tokens
from trodden.store.database import Database

# Everything else needs a token, before a byte of its body is read.
OPEN_PATHS = ("/", "/healthz", "/readyz", "/docs", "/openapi.json", "/admin", "/favicon.ico")
OPEN_FOLDERS = ("/admin/", "/docs/")
# OSRM's clients cannot all send a header.
TOKEN_IN_URL_FOLDER = "/match/"
# A line of 500,000 points fits. A route that takes a file raises `request.state.max_body_bytes`.
MAX_JSON_BYTES = 32 << 20
REQUEST_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")

log = logging.getLogger("trodden.requests")


class Gate:
    def __init__(self, app: ASGIApp, db: Database, admin_token: str | None) -> None:
        self.app = app
        self.db = db
        self.admin_digest = tokens.digest(admin_token) if admin_token else b""

    async def __call__(self, connection: Connection, receive: Receive, send: Send) -> None:
        if connection["type"] != "http":
            await self.app(connection, receive, send)
            return
        request, began, status = Request(connection), time.perf_counter(), None
        given = request.headers.get("x-request-id", "")
        request_id.set(own_id := given if REQUEST_ID.fullmatch(given) else secrets.token_hex(8))

        async def answer(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                headers["X-Request-Id"], headers["X-Content-Type-Options"] = own_id, "nosniff"
            await send(message)

        try:
            path = connection["path"]
            if path not in OPEN_PATHS and not path.startswith(OPEN_FOLDERS):
                request.state.scope = await self._identify(request)
            await self.app(connection, _limited(request, receive), answer)
        except Exception as error:
            if status is not None:
                raise
            await problem_for(error)(connection, receive, answer)
        finally:
            _record(connection, status, time.perf_counter() - began)

    async def _identify(self, request: Request) -> Scope:
        if not (token := _token(request)):
            raise Unauthorized("Send a token, as `Authorization: Bearer TOKEN`.")
        if hmac.compare_digest(tokens.digest(token), self.admin_digest):
            return ADMIN
        return await run_in_threadpool(tokens.scope_of, self.db, token)


def _record(connection: Connection, status: int | None, elapsed_s: float) -> None:
    # The template, never the URL, which can hold tokens and coordinates.
    route = getattr(connection.get("route"), "path", "other")
    method = connection["method"] if connection["method"] in HTTPMethod.__members__ else "other"
    REQUESTS.labels(method, route, status).observe(elapsed_s)
    fields = {"method": method, "route": route, "status": status}
    log.info("request", extra={"fields": fields | {"elapsed_ms": round(elapsed_s * 1000, 1)}})


def _token(request: Request) -> str | None:
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip()
    if not request.scope["path"].startswith(TOKEN_IN_URL_FOLDER):
        return None
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).decode().partition(":")[2]
    return request.query_params.get("access_token")


def _limited(request: Request, receive: Receive) -> Receive:
    request.state.max_body_bytes = MAX_JSON_BYTES
    declared, received = int(request.headers.get("content-length", 0)), 0

    def check(size: int) -> None:
        if size > (limit := request.state.max_body_bytes):
            # FastAPI would turn any other kind of error into a plain 400.
            raise HTTPException(413, f"The body is larger than the limit of {limit:,} bytes.")

    async def limited() -> Message:
        nonlocal received
        if not received:
            check(declared)
        message = await receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    return limited
