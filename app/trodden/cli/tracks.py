"""The recordings that a command is given, and whose they are."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trodden.domain.errors import InvalidInput, TroddenError

if TYPE_CHECKING:
    from trodden.domain.track import Track

SplitBy = Annotated[
    str, typer.Option(help="The columns that tell a CSV's tracks apart, with commas between.")
]


def read_with_athletes(
    path: Path, split_by: str, athlete_by: str
) -> "list[tuple[Track, str | None]]":
    """`athlete_by` is `folder` for the file's folder, a CSV's column, or empty for no names."""
    from trodden.library.read import read_many

    columns = [each.strip() for each in split_by.split(",") if each.strip()]
    if athlete_by not in ("", "folder", *columns):
        columns.append(athlete_by)
    try:
        tracks = read_many(path, columns)
    except TroddenError as error:
        raise type(error)(f"{path}: {error.detail}", error.code) from error
    return [(track, _athlete(path, track, athlete_by)) for track in tracks]


def _athlete(path: Path, track: "Track", athlete_by: str) -> str | None:
    if not athlete_by:
        return None
    if athlete_by == "folder":
        return str(path.absolute().parent.resolve())
    if athlete_by not in track.group:
        raise InvalidInput(f"{path} has no column {athlete_by!r} to name its athletes.")
    return track.group[athlete_by]


def files_in(folder: Path) -> Iterable[Path]:
    """At any depth, but for hidden ones."""
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not any(p.startswith(".") for p in path.relative_to(folder).parts):
            yield path
