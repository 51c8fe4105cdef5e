"""The lists of routers, jobs, commands and tables leave nothing out."""

import importlib
import pkgutil
import subprocess
import sys

import typer
from fastapi import APIRouter

from trodden import admin, api, cli, main, services, store
from trodden.services import registry
from trodden.services.jobs import JobKind
from trodden.store.postgres.database import metadata


def declared(kind, *packages):
    return {
        id(value)
        for package in packages
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        for value in vars(importlib.import_module(module.name)).values()
        if isinstance(value, kind)
    }


def test_every_router_job_and_command_is_listed():
    assert declared(APIRouter, api, admin) == set(map(id, main.ROUTERS))
    assert declared(JobKind, services) == set(map(id, registry.JOBS.values()))
    assert declared(typer.Typer, cli) == set(map(id, cli.COMMANDS))


def test_the_registry_declares_every_table():
    declared(object, store)
    program = (
        "import trodden.services.registry;"
        "from trodden.store.postgres.database import metadata; print(*sorted(metadata.tables))"
    )
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert printed.stdout.split() == sorted(metadata.tables)
