"""`trodden backup` and `trodden restore`."""

import os
import tempfile
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def backup(file: Annotated[Path, typer.Argument(dir_okay=False)]) -> None:
    """Write all data to FILE, while the service runs or not."""
    from trodden import server
    from trodden.store.postgres import backups

    # An earlier backup of this name stays until the new one is whole. Only its owner can read it.
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".backup-") as folder:
        draft = Path(folder, file.name)
        draft.touch(mode=0o600)
        with server.opened_database(server.read_settings()) as database, draft.open("wb") as out:
            backups.write(database.db, out)
            out.flush()
            os.fsync(out)
        draft.replace(file)
    print(f"Wrote {file} ({file.stat().st_size:,} bytes).")


@app.command()
def restore(file: Annotated[Path, typer.Argument(dir_okay=False, exists=True)]) -> None:
    """Fill a new database from a backup."""
    from trodden import server
    from trodden.store.postgres import backups

    with server.opened_database(server.read_settings()) as database, file.open("rb") as source:
        backups.restore(database.db, source)
    print(f"Restored {file}.")
