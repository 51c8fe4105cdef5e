"""Serves the admin page's files, under a policy that lets it talk to this service alone."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles

from trodden.settings import Settings

STATIC = Path(__file__).with_name("static")

router = APIRouter(include_in_schema=False)
_files = StaticFiles(directory=STATIC)


def _headers() -> dict[str, str]:
    policy = [
        "default-src 'none'",
        "script-src 'self'",
        "style-src 'self'",
        "worker-src 'self'",
        # MapLibre's style sheet holds its icons.
        "img-src 'self' data:",
        f"connect-src 'self' {Settings.read().tile_origin}".strip(),
        # No string can become markup. The map's policy lets through only its worker's address.
        "require-trusted-types-for 'script'",
        "trusted-types map",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
    ]
    return {
        "Content-Security-Policy": "; ".join(policy),
        "Referrer-Policy": "strict-origin",
        # Asked for again each time, by ETag, so that an upgrade never mixes modules.
        "Cache-Control": "no-cache",
    }


@router.get("/")
@router.get("/admin")
async def to_page() -> Response:
    return RedirectResponse("admin/")


@router.get("/favicon.ico")
async def to_icon() -> Response:
    return RedirectResponse("admin/icon.svg")


@router.get("/admin/views.json")
def list_views() -> Response:
    names = sorted(path.name for path in (STATIC / "views").glob("*.js"))
    return JSONResponse(names, headers=_headers())


@router.get("/admin/{path:path}")
async def get_file(path: str, request: Request) -> Response:
    response = await _files.get_response(path or "index.html", request.scope)
    response.headers.update(_headers())
    return response
