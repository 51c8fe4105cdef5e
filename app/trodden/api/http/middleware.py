"""What every request goes through: its token, its body's limit, its errors and its log line."""

import base64
import hmac
import logging
import re
import secrets
import time
from contextlib import AsyncExitStack, suppress
from http import HTTPMethod

from anyio import CapacityLimiter, to_thread
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Send
from starlette.types import Scope as Connection

from trodden.api.http.bodies import LimitedBody
from trodden.api.http.metrics import REQUESTS
from trodden.api.http.problems import problem_for
from trodden.domain.access import ADMIN, Scope
from trodden.domain.errors import Unauthorized
from trodden.logs import request_id
from trodden.services import tokens
from trodden.services.sign_in import Issuer
from trodden.store.activities import deletions
from trodden.store.postgres.database import Database

# Everything else needs a token, before a byte of its body is read.
OPEN_PATHS = ("/", "/healthz", "/readyz", "/docs", "/openapi.json", "/admin", "/favicon.ico")
OPEN_FOLDERS = ("/admin/", "/docs/")
# OSRM's clients cannot all send a header.
TOKEN_IN_URL_FOLDERS = ("/match/", "/nearest/", "/route/", "/table/", "/trip/", "/tile/")
# What curl and urllib call any body. Only OSRM's match service takes such a form.
UNMEANT_TYPE = (b"content-type", b"application/x-www-form-urlencoded")
REQUEST_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
# These are kept apart from the routes' threads, as they may all be waiting for the issuer's keys.
JWT_THREADS = 4

log = logging.getLogger("trodden.requests")


class RequestMiddleware:
    def __init__(
        self, app: ASGIApp, db: Database, admin_token: str | None, issuer: Issuer | None
    ) -> None:
        self.app = app
        self.db = db
        self.admin_digest = tokens.digest(admin_token) if admin_token else b""
        self.issuer, self.jwt_threads = issuer, CapacityLimiter(JWT_THREADS)

    async def __call__(self, connection: Connection, receive: Receive, send: Send) -> None:
        if connection["type"] != "http":
            await self.app(connection, receive, send)
            return
        _tidy(connection)
        request, began, status = Request(connection, receive), time.perf_counter(), None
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
            async with AsyncExitStack() as stack:
                stack.enter_context(deletions.guarded())
                if path not in OPEN_PATHS and not path.startswith(OPEN_FOLDERS):
                    request.state.scope = await self._identify(request)
                await self.app(connection, LimitedBody(request, stack), answer)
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
        if self.issuer and token.count(".") == 2:
            return await to_thread.run_sync(
                self.issuer.scope_of, self.db, token, limiter=self.jwt_threads
            )
        return await run_in_threadpool(tokens.scope_of, self.db, token)


def _tidy(connection: Connection) -> None:
    """Drop what clients send without meaning it."""
    connection["headers"] = [each for each in connection["headers"] if each != UNMEANT_TYPE]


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
    if not request.scope["path"].startswith(TOKEN_IN_URL_FOLDERS):
        return None
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).decode().partition(":")[2]
    return request.query_params.get("access_token")
