"""The commands that run and keep the service."""

import sys
from typing import Annotated

import typer

from trodden.domain.access import MAX_TOKEN_LIFE_S

app = typer.Typer()

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")]


@app.command()
def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    workers: Annotated[int, typer.Option(min=1, help="API processes: about one a core.")] = 1,
    job_workers: Annotated[int, typer.Option(min=0, help="0 leaves jobs to `worker`.")] = 1,
) -> None:
    """Run the API, the admin page and a job worker. Migrates first."""
    from trodden import server
    from trodden.services import tokens

    settings = server.read_settings()
    with server.listen(host, port) as listener, server.prepared_database(settings) as database:
        address = server.address_of(listener)
        print(f"trodden is at {address}", flush=True)
        if settings.admin_token is None and not tokens.has_admin(database.db):
            # Output that is not a terminal is likely a log, where no token belongs.
            if sys.stdout.isatty():
                token = tokens.issue(database.db, name="first start")[1]
                print(f"Sign in with this link, shown once: {server.sign_in_link(address, token)}")
            else:
                print("There is no admin token yet. `trodden token` issues one.", flush=True)
        with server.running(
            settings, database.url, listener, api_processes=workers, job_workers=job_workers
        ):
            server.wait_for_signal()


@app.command()
def worker() -> None:
    """Run jobs. Any number of workers can share a database.

    Each is two processes, and runs up to three short jobs and five longer ones at once.
    """
    from trodden import server

    settings = server.read_settings()
    with (
        server.prepared_database(settings) as database,
        server.running(settings, database.url, None),
    ):
        server.wait_for_signal()


@app.command()
def migrate() -> None:
    """Bring the database's schema up to date."""
    from trodden import server

    with server.prepared_database(server.read_settings()):
        print("The database is up to date.")


@app.command()
def token(
    athlete: Annotated[str | None, typer.Option(help="Reach only this athlete's data.")] = None,
    name: Annotated[str | None, typer.Option(help="What the token is for.")] = None,
    expires_in_s: Annotated[
        int | None, typer.Option(min=1, max=MAX_TOKEN_LIFE_S, help="By default, it never expires.")
    ] = None,
) -> None:
    """Issue a token, by default an admin's, and print it."""
    from trodden import server
    from trodden.services import tokens

    with server.prepared_database(server.read_settings()) as database:
        print(tokens.issue(database.db, athlete, name, expires_in_s)[1])
