"""The sports in an Apple Health export, whose routes are GPX files that do not name them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import PurePosixPath
from zipfile import ZipInfo

from trodden.domain.errors import UnreadableFile
from trodden.formats.archives.labels import Chunks, Contents, Label
from trodden.formats.tracks.sports import sport_named

FOLDER, ROUTES = "apple_health_export", "workout-routes"
OTHER_FOLDERS = ("electrocardiograms", "clinical-records")
# The index runs to gigabytes, and several versions of iOS write it with a broken DTD, repeated
# attributes or control characters. No XML parser takes that, so it is searched for these two tags.
TAG = re.compile(
    rb"""<(?:Workout\s[^<>]*?workoutActivityType=["'](?:HKWorkoutActivityType)?(\w*)"""
    rb"""|FileReference\s[^<>]*?path=["']/?([^<>"']*))"""
)
MAX_TAG_BYTES = 2**16


def describe(contents: Contents, entries: list[ZipInfo], chunks: Chunks) -> None:
    """The index is called export.xml only in English, so it is told by its place and its start."""
    paths = {PurePosixPath(entry.filename): entry for entry in entries}
    homes = {path.parent.parent for path in paths if path.parent.name == ROUTES}
    exports = set()
    for path, entry in paths.items():
        if path.suffix == ".xml" and (path.parent in homes or path.parent.name == FOLDER):
            # A damaged index costs the sports, and not the routes.
            with suppress(UnreadableFile):
                pieces = chunks(entry)
                if b"HealthData" in (head := next(pieces, b"")):
                    exports.add(path.parent)
                    _read_index(contents, path.parent, chain([head], pieces))
    for path, entry in paths.items() if exports else ():
        beside = path.parent in exports and path.suffix == ".xml"
        if beside or (path.parent.name in OTHER_FOLDERS and path.parent.parent in exports):
            contents.ignored.add(entry.filename)


def _read_index(contents: Contents, folder: PurePosixPath, chunks: Iterable[bytes]) -> None:
    label = Label()
    for kind, route in _tags(chunks):
        if route:
            contents.labels[str(folder / route.decode(errors="replace"))] = label
        elif kind in (b"", b"Other"):
            label = Label()
        else:
            label = Label(sport=sport_named(kind.decode()) or "other")


def _tags(chunks: Iterable[bytes]) -> Iterator[tuple[bytes, bytes]]:
    rest = b""
    for chunk in chunks:
        whole, bracket, last = (rest + chunk).rpartition(b"<")
        yield from TAG.findall(whole)
        rest = (bracket + last)[:MAX_TAG_BYTES]
    yield from TAG.findall(rest)
