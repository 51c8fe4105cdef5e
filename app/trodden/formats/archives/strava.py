"""The names and sports in a Strava export. Its headers follow the account's language."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import IO, Self
from zipfile import ZipInfo

from trodden.domain.errors import UnreadableFile
from trodden.domain.track import Sport, Track
from trodden.formats import limits
from trodden.formats.text import as_text, tidy_name
from trodden.formats.tracks.sports import UNREAL_SPORTS, sport_named

MANIFEST = "activities.csv"
# The columns are found by place: id, date, name, sport, and somewhere later the file.
NAME_COLUMN, SPORT_COLUMN = 2, 3
FILE_CELL = re.compile(r"activities/[^/\n]+\.\w+")
# trodden's own export has Strava's layout, and these folders besides.
OWN_FOLDERS = ("originals", "segments", "data")
# Room for 50,000 activities with long descriptions.
MAX_MANIFEST_BYTES = 64 * limits.MB


@dataclass(frozen=True)
class Label:
    name: str | None = None
    sport: Sport | None = None

    def put_on(self, tracks: list[Track]) -> Iterator[Track]:
        """The parts of a triathlon keep their own sports."""
        for track in tracks:
            keep = self.sport is None or len(tracks) > 1 or track.sport in UNREAL_SPORTS
            sport = track.sport if keep and self.sport != "planned" else self.sport
            yield replace(track, name=self.name or track.name, sport=sport)


@dataclass
class Export:
    """The labels of a zip's files, and the folders that have a manifest. Empty for other zips."""

    labels: dict[str, Label] = field(default_factory=dict)
    folders: set[PurePosixPath] = field(default_factory=set)

    @classmethod
    def of(
        cls, entries: list[ZipInfo], opener: Callable[[ZipInfo], AbstractContextManager[IO[bytes]]]
    ) -> Self:
        export = cls()
        for entry in entries:
            path = PurePosixPath(entry.filename)
            if path.name == MANIFEST and entry.file_size < MAX_MANIFEST_BYTES:
                # A damaged manifest costs the names, and not the activities.
                with suppress(UnreadableFile, csv.Error), opener(entry) as file:
                    export._read(file, path.parent)
        return export

    def label(self, filename: str) -> Label | None:
        path = PurePosixPath(filename)
        if path.parent.name == "routes" and path.parent.parent in self.folders:
            return Label(sport="planned")
        return self.labels.get(filename.removesuffix(".gz"))

    def is_bookkeeping(self, filename: str) -> bool:
        """The other tables hold no tracks, though some have positions, such as privacy zones."""
        path = PurePosixPath(filename)
        if path.parent.name in OWN_FOLDERS:
            return path.parent.parent in self.folders
        return path.suffix in (".csv", ".json") and path.parent in self.folders

    def _read(self, file: IO[bytes], folder: PurePosixPath) -> None:
        text = as_text(file)
        separator = max(",;\t", key=text.readline(2**16).count)
        for row in csv.reader(text, delimiter=separator):
            if name := next(filter(FILE_CELL.fullmatch, reversed(row[SPORT_COLUMN + 1 :])), ""):
                title = re.sub("^'(?=[-=+@])", "", row[NAME_COLUMN])
                label = Label(tidy_name(title), sport_named(row[SPORT_COLUMN]))
                self.labels[str(folder / name).removesuffix(".gz")] = label
                self.folders.add(folder)
