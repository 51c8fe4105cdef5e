"""Takes tracks in: one upload, or many tracks of an import in one transaction.

No fix is stored twice. What a track shares with an activity goes to that activity, which gains
whatever it lacked.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import IO, Any, NamedTuple

import numpy as np
import shapely

from trodden.analysis.duplicates import adds_a_stretch, holds_all
from trodden.domain.activities import Activity, Details
from trodden.domain.track import Track
from trodden.formats.read import read_sports
from trodden.formats.tracks.raw import Hints
from trodden.services import hooks
from trodden.services.activities import copies, recordings
from trodden.services.activities.activities import change, must_be_free
from trodden.services.activities.copies import Copy
from trodden.store import files
from trodden.store.activities import activities, receipts
from trodden.store.activities.receipts import Receipt
from trodden.store.postgres import locks
from trodden.store.postgres.database import Database, Tx
from trodden.store.postgres.locks import AthleteTx

MAX_NAME_CHARS = 500

# The file as sent; its id where several activities share a stored one; or None if it is not kept.
Original = bytes | IO[bytes] | int | None


@dataclass(frozen=True)
class Prepared:
    """A track with all that can be worked out before a transaction begins."""

    track: Track
    details: Details
    values: dict[str, Any]
    shape: shapely.MultiLineString | None
    original: Original
    # Two vehicles of a fleet may do the same at the same time, and neither is a duplicate.
    of_a_fleet: bool


class Stored(NamedTuple):
    """The first activity that a track made or, if it made none, the first that it is a copy of."""

    id: int
    created: bool
    # Whether it changed an activity that was there before.
    updated: bool = False


def upload(
    db: Database,
    file: IO[bytes],
    details: Details,
    timezone: str | None = None,
    speed_unit: str | None = None,
) -> list[Stored]:
    """An activity for each sport of the file. The longest comes first, and has the external id."""
    tracks = read_sports(file, Hints.of(timezone, details.sport, speed_unit=speed_unit))
    file.seek(0)
    main = max(tracks, key=lambda track: 0 if track.time_s is None else np.ptp(track.time_s))
    unnamed = replace(details, external_id=None)
    parts = [prepare(main, details, file)]
    parts += [prepare(track, unnamed, file) for track in tracks if track is not main]
    with db.begin() as tx:
        if len(parts) == 1:
            return store(tx, parts)
        file_id = files.add(tx, file)
        outcomes = store(tx, [replace(part, original=file_id) for part in parts])
        files.delete_unused(tx, [file_id])
        return outcomes


def prepare(track: Track, details: Details, original: Original) -> Prepared:
    stored, columns = recordings.encoded(replace(track, sport=details.sport or track.sport))
    name = details.name or track.name
    values = {
        **vars(details),
        "name": name and name.replace("\0", "")[:MAX_NAME_CHARS],
        "visibility": details.visibility or "private",
        "vehicle": details.vehicle or details.athlete,
        "file_warnings": list(track.warnings),
        **columns,
        **recordings.describe(stored),
    }
    shape = activities.index_shape(stored)
    return Prepared(stored, details, values, shape, original, bool(track.group))


def store(tx: Tx, tracks: Sequence[Prepared], job_id: int | None = None) -> list[Stored]:
    """Store what is new, with its efforts. `job_id` is the import that brings it."""
    intake = _Intake(locks.lock_athletes(tx, (each.details.athlete for each in tracks)), job_id)
    outcomes = [intake.take(each) for each in tracks]
    intake.flush()
    return outcomes


@dataclass
class _Intake:
    tx: AthleteTx
    job_id: int | None
    # Listeners and receipts take many at once, so these wait until an activity is to be changed.
    added: list[Activity] = field(default_factory=list)
    receipts: list[Receipt] = field(default_factory=list)

    def take(self, sent: Prepared) -> Stored:
        sport = copies.named_sport(sent.values["sport"], sent.values["sport_inferred"])
        vehicle = sent.values["vehicle"] if sent.of_a_fleet else None
        found = copies.find(self.tx, sent.details.athlete, sent.track, sport, vehicle)
        parts = copies.divide(sent.track, sport, found)
        if any(copy is None for copy, _ in parts):
            sent = replace(sent, original=self._file_id(sent.original))
        outcomes = []
        for copy, part in parts:
            outcomes.append(
                self._add(sent, part) if copy is None else self._merge(sent, part, copy)
            )
            sent = replace(sent, details=replace(sent.details, external_id=None))
        return outcomes[0]._replace(updated=any(each.updated for each in outcomes))

    def flush(self) -> None:
        receipts.add(self.tx, self.receipts)
        if self.added:
            hooks.activities_added.fire(self.tx, self.added)
        self.added, self.receipts = [], []

    def _add(self, sent: Prepared, part: Track) -> Stored:
        values = {**sent.values, "external_id": sent.details.external_id, "job_id": self.job_id}
        values["file_id"], shape = sent.original, sent.shape
        if part is not sent.track:
            part, columns = recordings.encoded(part)
            values |= columns | recordings.describe(part)
            shape = activities.index_shape(part)
        must_be_free(self.tx, values["athlete"], values["external_id"])
        activity_id = activities.add(self.tx, values, shape)
        about = {name: values[name] for name in ("athlete", "vehicle", "sport", "visibility")}
        self.added.append(Activity(activity_id, **about, revision=1, track=part))
        self._acknowledge(activity_id, part, sent.original)
        return Stored(activity_id, created=True)

    def _merge(self, sent: Prepared, part: Track, copy: Copy) -> Stored:
        """What a person has set stays. A file that holds it all becomes the original."""
        activity, whole = copy.activity, copies.merged(copy, part)
        wanted: dict[str, Any] = {
            "visibility": copies.visibility(copy, whole, sent.details.visibility),
            "external_id": activity.external_id or sent.details.external_id,
        }
        unnamed = activity.sport_inferred or (activity.sport == "other" and whole is not copy.track)
        if unnamed and not sent.values["sport_inferred"] and copies.spans(part, whole):
            wanted |= {"sport": sent.values["sport"], "sport_inferred": False}
        if whole is not copy.track:
            wanted |= copies.new_fixes(copy, whole)
            wanted["name"] = activity.name or sent.values["name"]
            # An undo would take such a file away again, and the earlier one would be lost.
            undoable = self.job_id not in (None, activity.job_id)
            on_loan = undoable and adds_a_stretch(whole, copy.track)
            if part is sent.track and holds_all(part, whole) and not on_loan:
                wanted["file_id"] = self._file_id(sent.original)
                wanted["file_warnings"] = sent.values["file_warnings"]
        if changes := activity.differing(wanted):
            self.flush()
            change(self.tx, activity, changes)
        self._acknowledge(activity.id, part, wanted.get("file_id", sent.original))
        return Stored(activity.id, created=False, updated=bool(changes))

    def _file_id(self, original: Original) -> int | None:
        if original is None or isinstance(original, int):
            return original
        return files.add(self.tx, original)

    def _acknowledge(self, activity_id: int, part: Track, original: Original) -> None:
        file_id = original if isinstance(original, int) else None
        self.receipts.append(Receipt(activity_id, self.job_id, file_id, *recordings.dates_of(part)))
