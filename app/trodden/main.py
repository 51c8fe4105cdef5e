"""Assembles the FastAPI app."""

import importlib
import pkgutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

import trodden.admin
import trodden.api
from trodden.api.http import problems
from trodden.api.http.middleware import RequestMiddleware
from trodden.api.http.overload import ConcurrencyLimit
from trodden.services.hooks import load_features
from trodden.store.postgres.database import connect


def create_app(database_url: str, admin_token: str | None = None) -> FastAPI:
    """The API and the admin page, over a database that is already migrated."""
    db = connect(database_url)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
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
    load_features()
    for package in (trodden.api, trodden.admin):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if router := getattr(importlib.import_module(module.name), "router", None):
                app.include_router(router)
    problems.install(app)
    app.add_middleware(RequestMiddleware, db=db, admin_token=admin_token)
    plain_schema = app.openapi

    def schema() -> dict[str, Any]:
        document = plain_schema()
        problems.document(document)
        return document

    app.openapi = schema  # type: ignore[method-assign]
    return app
