"""The `trodden` command.

Each module here has a Typer `app` with its commands, which import what they need when they run, so
that `--help` stays quick.
"""

import importlib
import pkgutil
import sys

import typer

from trodden.domain.errors import TroddenError


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Repair segments, time efforts and match roads from noisy GPS tracks.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        if commands := getattr(importlib.import_module(module.name), "app", None):
            app.add_typer(commands)
    return app


def main() -> None:
    try:
        build_app()(prog_name="trodden")
    except (TroddenError, OSError) as error:
        sys.exit(f"Error: {error}")
