"""`trodden demo`: the service with made-up data."""

import typer

from trodden.cli.service import Host, Port

app = typer.Typer()


@app.command()
def demo(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Serve made-up data from a temporary database, and repair a segment in it."""
    from trodden.demo.show import show

    show(host, port)
