"""`trodden demo` and `trodden samples`: made-up data, in a service or as files."""

from pathlib import Path
from typing import Annotated

import typer

from trodden.cli.service import Host, Port

app = typer.Typer()


@app.command()
def demo(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Serve made-up data from a temporary database, and repair a segment in it."""
    from trodden.demo.show import show

    show(host, port)


@app.command()
def samples(folder: Annotated[Path, typer.Argument()] = Path("samples")) -> None:
    """Write the demo's data as files, to try the manual's examples on."""
    from trodden.demo.samples import write

    typer.echo(f"Wrote {write(folder)} files to {folder}.")
