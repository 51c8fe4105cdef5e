"""Every error as an RFC 9457 problem."""

import errno
import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import psycopg
import sqlalchemy as sa
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from trodden.domain import errors
from trodden.store.postgres.database import BEYOND_LIMITS, OUTAGES

MEDIA_TYPE = "application/problem+json"
STATUSES: dict[type[errors.TroddenError], int] = {
    errors.Unauthorized: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.Gone: 410,
    errors.TooLarge: 413,
    errors.InvalidInput: 422,
    errors.TooManyRequests: 429,
    errors.Unavailable: 503,
}
HTTP_CODES = {
    400: "bad_request",
    404: "not_found",
    405: "method_not_allowed",
    408: "timeout",
    413: "too_large",
    422: "invalid_request",
    503: "overloaded",
}
HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "2"},
    503: {"Retry-After": "2"},
}
MAX_FAULTS_NAMED = 3

log = logging.getLogger(__name__)


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="Stable, for programs.")
    detail: str = Field(description="Names the cause, for people.")


def problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    # A detail may quote half of a surrogate pair from the caller's input.
    text = detail.encode(errors="replace").decode()
    body = Problem(title=HTTPStatus(status).phrase, status=status, code=code, detail=text)
    return JSONResponse(body.model_dump(), status, headers or HEADERS.get(status), MEDIA_TYPE)


def problem_for(error: Exception) -> JSONResponse:
    match error:
        case errors.TroddenError():
            status = next(STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES)
            return problem(status, error.code, error.detail)
        case RequestValidationError():
            faults = [_fault(each) for each in error.errors()[:MAX_FAULTS_NAMED]]
            return problem(422, "invalid_request", " ".join(faults))
        case HTTPException():
            code = HTTP_CODES.get(error.status_code, "error")
            return problem(error.status_code, code, error.detail, error.headers)
        case ClientDisconnect():
            return problem(400, "bad_request", "The body was cut short.")
        case sa.exc.DataError():
            return problem(422, "invalid_request", f"A value cannot be stored: {error.orig}")
        case sa.exc.IntegrityError(orig=psycopg.errors.ForeignKeyViolation()):
            return problem(409, "conflict", "Something that this needs was deleted meanwhile.")
        case sa.exc.OperationalError() if isinstance(error.orig, BEYOND_LIMITS):
            return problem(413, "too_large", "A value is larger than the database can hold.")
        case sa.exc.OperationalError(orig=psycopg.errors.DiskFull()) | OSError(errno=errno.ENOSPC):
            return _outage(error, "disk_full", "The disk is full.")
    if isinstance(error, OUTAGES):
        return _outage(error, "unavailable", "The database is down or busy.")
    log.error("A request failed", exc_info=error)
    return problem(
        500, "internal_error", "The request met a fault in trodden; the log has its trace."
    )


def _outage(error: Exception, code: str, detail: str) -> JSONResponse:
    log.warning(detail, extra={"fields": {"error": type(getattr(error, "orig", error)).__name__}})
    return problem(503, code, f"{detail} Try again.")


def _fault(fault: Mapping[str, Any]) -> str:
    if isinstance(fault.get("input"), bytes):
        return "Send the body as JSON, with `Content-Type: application/json`."
    place = ".".join(map(str, fault["loc"][1:] or fault["loc"]))
    return f"`{place}`: {fault['msg'].removeprefix('Value error, ').rstrip('.')}."


def install(app: FastAPI) -> None:
    """Replace FastAPI's own answers. All other errors rise to the middleware."""

    async def answer(_: Request, error: Exception) -> JSONResponse:
        return problem_for(error)

    app.add_exception_handler(RequestValidationError, answer)
    app.add_exception_handler(HTTPException, answer)


def document(schema: dict[str, Any]) -> None:
    """Say in the OpenAPI schema that any route can answer with a problem."""
    models = schema["components"]["schemas"]
    for unused in ("HTTPValidationError", "ValidationError"):
        models.pop(unused, None)
    models["Problem"] = Problem.model_json_schema()
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for path in schema["paths"].values():
        for operation in path.values():
            operation["responses"].pop("422", None)
            for status, text in (("4XX", "The request is at fault"), ("503", "Try again later")):
                operation["responses"].setdefault(status, {"description": text, "content": content})
