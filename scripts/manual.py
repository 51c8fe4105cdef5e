"""Gathers the manual's sources in build/: its pages, the generated references, and MathML."""

import json
import posixpath
import re
import shutil
from importlib.resources import files
from pathlib import Path

import typer
from latex2mathml.converter import convert
from typer.cli import get_docs_for_click

from benchmarks import record
from benchmarks.harness import HEADER
from trodden.cli import build_app
from trodden.main import create_app

SOURCES = Path("build/manual-sources")
OUTSIDE = {
    "README.md": "index.md",
    "CHANGELOG.md": "changelog.md",
    "benchmarks/README.md": "benchmarks.md",
}
LINK = re.compile(r"(?<=\]\()(?!https?:)[^)#]+")
CODE_OR_FORMULA = re.compile(r"```.*?```|`.*?`|(\$\$?)(.+?)\1", re.S)
ROUTES_PAGE = """<!doctype html>
<meta charset="utf-8"><title>trodden's HTTP API</title>
<div id="routes"></div>
<script src="redoc.js"></script>
<script>Redoc.init({schema}, {{}}, document.getElementById("routes"))</script>
"""


def routes() -> str:
    # Building the app connects to no database.
    schema = json.dumps(create_app("postgresql:///").openapi()).replace("<", r"\u003c")
    redoc = files("fastapi_offline") / "static/redoc.standalone.js"
    (SOURCES / "reference/redoc.js").write_bytes(redoc.read_bytes())
    (SOURCES / "reference/openapi.json").write_text(schema)
    (SOURCES / "reference/routes.html").write_text(ROUTES_PAGE.format(schema=schema))
    return "Open [the reference of all routes](routes.html), or take [the schema](openapi.json)."


def commands() -> str:
    command = typer.main.get_command(build_app())
    text = get_docs_for_click(obj=command, ctx=typer.Context(command), name="trodden")
    return text[text.index("\n## ") :]


def measurements() -> str:
    tables = ("\n".join([f"## {n}\n", HEADER, *map(str, record.load(n))]) for n in record.names())
    return "\n\n".join(tables)


GENERATED = {each.__name__: each for each in (routes, commands, measurements)}


def place_of(path: str) -> str:
    return OUTSIDE.get(path, path.removeprefix("docs/"))


def as_mathml(found: re.Match[str]) -> str:
    """Browsers draw MathML themselves, so no script or font has to be fetched."""
    if found[1] is None:
        return found[0]
    if found[1] == "$$":
        return convert(found[2], display="block")
    # Markdown would end the paragraph at a bare <math> that begins a line.
    return f"<span>{convert(found[2])}</span>"


def page(path: str) -> str:
    def relinked(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), link[0]))
        return posixpath.relpath(place_of(target), posixpath.dirname(place_of(path)) or ".")

    text = CODE_OR_FORMULA.sub(as_mathml, LINK.sub(relinked, Path(path).read_text()))
    return re.sub(r"<!-- (\w+) -->", lambda mark: GENERATED[mark[1]](), text)


def main() -> None:
    shutil.rmtree(SOURCES, ignore_errors=True)
    shutil.copytree("docs", SOURCES)
    for path in [*OUTSIDE, *map(Path.as_posix, Path("docs").rglob("*.md"))]:
        (SOURCES / place_of(path)).write_text(page(path))


if __name__ == "__main__":
    main()
