"""Assembles the FastAPI app."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.middleware.gzip import GZipMiddleware
from fastapi_offline import FastAPIOffline

from trodden.admin import page
from trodden.api import (
    archetypes,
    areas,
    drivers,
    events,
    exports,
    health,
    jobs,
    models,
    modes,
    shapes,
    tiles,
    tokens,
    transit,
    travel,
    webhooks,
)
from trodden.api.activities import activities, athletes, imports, zones
from trodden.api.http import metrics, model_names, problems
from trodden.api.http.middleware import RequestMiddleware
from trodden.api.http.overload import ConcurrencyLimit
from trodden.api.networks import coverage, map_audits, matching, networks, osrm
from trodden.api.segments import (
    batches,
    efforts,
    explanations,
    repairs,
    rulings,
    segment_files,
    segments,
    suggestions,
)
from trodden.services import registry
from trodden.services.sign_in import Issuer
from trodden.services.tokens import add_issuer
from trodden.settings import Settings
from trodden.store.postgres.database import connect

# In the order in which paths are tried, and in which the API's page lists them.
ROUTERS = (
    activities.router,
    imports.router,
    athletes.router,
    zones.router,
    segment_files.router,
    segments.router,
    efforts.router,
    explanations.router,
    rulings.router,
    suggestions.router,
    repairs.router,
    batches.router,
    networks.router,
    matching.router,
    osrm.router,
    map_audits.router,
    coverage.router,
    areas.router,
    modes.router,
    travel.router,
    transit.router,
    drivers.router,
    models.router,
    archetypes.router,
    shapes.router,
    exports.router,
    tiles.router,
    events.router,
    webhooks.router,
    jobs.router,
    tokens.router,
    health.router,
    metrics.router,
    page.router,
)
# A smaller answer fits in a packet or three as it is.
COMPRESS_FROM_BYTES = 4096


def create_app(database_url: str, admin_token: str | None = None) -> FastAPI:
    """The API and the admin page, over a database that is already migrated."""
    db, settings = connect(database_url), Settings.read()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        if settings.jwt_issuer:
            add_issuer(db, settings.jwt_issuer)
        yield
        db.dispose()

    app = FastAPIOffline(
        title="trodden",
        version=version("trodden"),
        summary="Repairs segments, times efforts and matches roads from noisy GPS tracks.",
        redoc_url=None,
        static_url="/docs/static",
        # The validator would send the schema's address to another host.
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
        lifespan=lifespan,
        # The check guards cookies against other sites' forms, and a token is no cookie.
        strict_content_type=False,
    )
    app.state.db, app.state.concurrency = db, ConcurrencyLimit()
    app.state.admin_is_set = bool(admin_token)
    registry.connect_listeners()
    for router in ROUTERS:
        app.include_router(router)
    problems.install(app)
    # The last is the outermost. A browser's preflight has no token, and its page must see a 401.
    app.add_middleware(
        RequestMiddleware, db=db, admin_token=admin_token, issuer=Issuer.of(settings)
    )
    app.add_middleware(GZipMiddleware, minimum_size=COMPRESS_FROM_BYTES, compresslevel=1)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Content-Disposition", "Retry-After", "X-Request-Id"],
        )
    plain_schema = app.openapi

    @cache
    def schema() -> dict[str, Any]:
        document = plain_schema()
        problems.document(document)
        return model_names.renamed(document)

    app.openapi = schema  # type: ignore[method-assign]
    return app
