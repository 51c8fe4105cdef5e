"""Runs the demo."""

import importlib
import os
import pkgutil
import tempfile
from contextlib import ExitStack

import trodden.demo
from trodden import server
from trodden.demo.segments import repair_one
from trodden.services import tokens


def show(host: str, port: int) -> None:
    with ExitStack() as stack:
        # Whatever the settings say, made-up data and a printed token never meet a real database.
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="trodden-demo-"))
        os.environ.update(
            TRODDEN_DATA_DIR=folder, TRODDEN_DATABASE_URL="", TRODDEN_LOG_LEVEL="warning"
        )
        settings = server.read_settings()
        listener = stack.enter_context(server.listen(host, port))
        database = stack.enter_context(server.prepared_database(settings))
        stack.enter_context(server.running(settings, database.url, listener))

        shown = repair_one(database.db)
        print("", *shown.lines, "", sep="\n", flush=True)
        for module in pkgutil.iter_modules(trodden.demo.__path__, "trodden.demo."):
            if populate := getattr(importlib.import_module(module.name), "populate", None):
                print(*populate(database.db), sep="\n", flush=True)

        address, token = server.address_of(listener), tokens.issue(database.db, name="demo")[1]
        link = server.sign_in_link(address, token, f"/repairs/{shown.repair_id}")
        print(f"\nSee the repair: {link}")
        print(f"Try the API:    {address}/docs, with the token {token}")
        print("Ctrl-C stops the demo and deletes its data.", flush=True)
        server.wait_for_signal()
