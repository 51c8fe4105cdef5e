"""The `trodden` command.

Commands import what they need when they run, so that `--help` stays quick.
"""

import sys

import typer

from trodden.cli import backups, demo, imports, maps, match, repair, service
from trodden.domain.errors import TroddenError

# In the order of `--help`.
COMMANDS = (demo.app, service.app, imports.app, repair.app, match.app, maps.app, backups.app)


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Repair segments, time efforts and match roads from noisy GPS tracks.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for commands in COMMANDS:
        app.add_typer(commands)
    return app


def main() -> None:
    try:
        build_app()(prog_name="trodden")
    except (TroddenError, OSError) as error:
        sys.exit(f"Error: {error}")
