"""Runs the demo."""

import os
from contextlib import ExitStack, suppress

from trodden import server
from trodden.demo import coverage, drivers, maps, modes
from trodden.demo.segments import repair_one
from trodden.services import registry, tokens
from trodden.store.postgres.database import Database
from trodden.store.scratch import scratch_folder

# Each adds a feature's data, and returns lines to print.
PARTS = (coverage.populate, maps.populate, drivers.populate, modes.populate)


def show(host: str, port: int) -> None:
    registry.connect_listeners()
    with ExitStack() as stack:
        # Whatever the settings say, made-up data and a printed token never meet a real database.
        folder = stack.enter_context(scratch_folder())
        os.environ.update(
            TRODDEN_DATA_DIR=str(folder), TRODDEN_DATABASE_URL="", TRODDEN_LOG_LEVEL="warning"
        )
        settings = server.read_settings()
        listener = stack.enter_context(server.listen(host, port))
        _say("Starting a temporary database, and simulating rides…")
        database = stack.enter_context(server.prepared_database(settings))
        stack.enter_context(server.running(settings, database.url, listener))

        shown = repair_one(database.db)
        address, token = server.address_of(listener), tokens.issue(database.db, name="demo")[1]
        link = server.sign_in_link(address, token, f"/repairs/{shown.repair_id}")
        _say("", *shown.lines, "", f"See the repair: {link}")
        _say(f"Try the API:    {address}/docs, with the token {token}")
        # The link works already, so a Ctrl-C from here on is the normal way out.
        with suppress(KeyboardInterrupt):
            _say("", "Meanwhile, the other views get their data…")
            _populate(database.db)
            _say("", "All is ready. Ctrl-C stops the demo and deletes its data.")
            server.wait_for_signal()


def _populate(db: Database) -> None:
    for populate in PARTS:
        _say(*(f"  {line}" for line in populate(db)))


def _say(*lines: str) -> None:
    print(*lines, sep="\n", flush=True)
