"""The names and sports in a Strava export. Its headers follow the account's language."""

import csv
import io
import re
from contextlib import suppress
from pathlib import PurePosixPath
from zipfile import ZipInfo

from trodden.domain.errors import UnreadableFile
from trodden.formats import limits
from trodden.formats.archives.labels import Chunks, Contents, Label
from trodden.formats.text import as_text, tidy_name
from trodden.formats.tracks.sports import sport_named

MANIFEST = "activities.csv"
# The columns are found by place: id, date, name, sport, and somewhere later the file.
NAME_COLUMN, SPORT_COLUMN = 2, 3
FILE_CELL = re.compile(r"activities/[^/\n]+\.\w+")
# trodden's own export has Strava's layout, and these folders besides.
OWN_FOLDERS = ("originals", "segments", "data")
# Room for 50,000 activities with long descriptions.
MAX_MANIFEST_BYTES = 64 * limits.MB


def describe(contents: Contents, entries: list[ZipInfo], chunks: Chunks) -> None:
    paths = {PurePosixPath(entry.filename): entry for entry in entries}
    labels: dict[str, Label] = {}
    for path, entry in paths.items():
        if path.name == MANIFEST and entry.file_size < MAX_MANIFEST_BYTES:
            # A damaged manifest costs the names, and not the activities.
            with suppress(UnreadableFile, csv.Error):
                _read_manifest(labels, path.parent, b"".join(chunks(entry)))
    folders = {PurePosixPath(name).parent.parent for name in labels}
    for path, entry in paths.items() if folders else ():
        below = path.parent.name if path.parent.parent in folders else None
        if below == "routes":
            contents.labels[entry.filename] = Label(sport="planned")
        elif label := labels.get(entry.filename.removesuffix(".gz")):
            contents.labels[entry.filename] = label
        # The other tables hold no tracks, though some have positions, such as privacy zones.
        elif below in OWN_FOLDERS or (path.suffix in (".csv", ".json") and path.parent in folders):
            contents.ignored.add(entry.filename)


def _read_manifest(labels: dict[str, Label], folder: PurePosixPath, content: bytes) -> None:
    text = as_text(io.BytesIO(content))
    separator = max(",;\t", key=text.readline(2**16).count)
    for row in csv.reader(text, delimiter=separator):
        if name := next(filter(FILE_CELL.fullmatch, reversed(row[SPORT_COLUMN + 1 :])), ""):
            title = re.sub("^'(?=[-=+@])", "", row[NAME_COLUMN])
            label = Label(tidy_name(title), sport_named(row[SPORT_COLUMN]))
            labels[str(folder / name).removesuffix(".gz")] = label
