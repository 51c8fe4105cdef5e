"""A simulated recording with its details, which the demo stores and `trodden samples` writes."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from trodden.domain.activities import Details
from trodden.domain.track import Track
from trodden.formats.write import write_tracks
from trodden.services.activities import uploads
from trodden.store.postgres.database import Database


class Upload(NamedTuple):
    track: Track
    details: Details
    format: Literal["gpx", "csv"] = "gpx"

    def file(self) -> bytes:
        return write_tracks([self.track], self.format)


def store(db: Database, recordings: Iterable[Upload]) -> None:
    prepared = [uploads.prepare(each.track, each.details, each.file()) for each in recordings]
    with db.begin() as tx:
        uploads.store(tx, prepared)
