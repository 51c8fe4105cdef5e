"""Takes tracks in: one upload, or many tracks of an import in one transaction."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import IO, Any, NamedTuple

import shapely

from trodden.analysis.duplicates import END_SLACK_S, same_recording
from trodden.analysis.recordings.summary import summarize
from trodden.domain.access import ADMIN
from trodden.domain.activities import Activity, Details
from trodden.domain.errors import Conflict
from trodden.domain.track import Track
from trodden.formats.read import read_track
from trodden.services import hooks
from trodden.store import files
from trodden.store.activities import activities, fixes
from trodden.store.postgres import locks
from trodden.store.postgres.database import Database, Tx

MAX_NAME_CHARS = 500


@dataclass(frozen=True)
class Prepared:
    """A track with all that can be worked out before a transaction begins."""

    track: Track
    values: dict[str, Any]
    shape: shapely.MultiLineString | None
    original: bytes | IO[bytes] | int
    # Two vehicles of a fleet may do the same at the same time, and neither is a duplicate.
    of_a_fleet: bool


class Stored(NamedTuple):
    id: int
    created: bool  # False for a duplicate, whose `id` is that of the activity already stored


def upload(db: Database, file: IO[bytes], details: Details, timezone: str | None) -> Stored:
    track = read_track(file, timezone, details.sport)
    file.seek(0)
    prepared = prepare(track, details, file)
    with db.begin() as tx:
        return store(tx, [prepared])[0]


def prepare(track: Track, details: Details, original: bytes | IO[bytes] | int) -> Prepared:
    """`original` is the file as sent, or its id where several activities share a stored one."""
    encoded = fixes.encode(track)
    # From here on the track is as it will be loaded, so that matching again gives the same efforts.
    stored = fixes.decode(encoded)
    name = details.name or track.name
    values = {
        **vars(details),
        "sport": details.sport or track.sport or "other",
        "name": name and name.replace("\0", "")[:MAX_NAME_CHARS],
        "vehicle": details.vehicle or details.athlete,
        "first_fix_s": _start_s(stored),
        "last_fix_s": float(stored.time_s[-1])
        if stored.dated and stored.time_s is not None
        else None,
        "recorded_fixes": len(stored),
        "digest": hashlib.sha256(encoded).digest()[:16],
        "fixes": encoded,
        "file_warnings": list(track.warnings),
        **describe(stored),
    }
    return Prepared(stored, values, activities.index_shape(stored), original, bool(track.group))


def describe(track: Track) -> dict[str, Any]:
    summary, start_s = summarize(track), _start_s(track)
    return {
        "start_time": None if start_s is None else datetime.fromtimestamp(start_s, UTC),
        "fix_count": len(track),
        "distance_m": summary.distance_m,
        "elapsed_s": summary.elapsed_s,
        "track_warnings": list(summary.warnings),
    }


def _start_s(track: Track) -> float | None:
    return float(track.time_s[0]) if track.dated and track.time_s is not None else None


def store(tx: Tx, tracks: Sequence[Prepared], job_id: int | None = None) -> list[Stored]:
    """Store those that are new, with their efforts. `job_id` is the import that brings them."""
    tx = locks.lock_athletes(tx, (each.values["athlete"] for each in tracks))
    outcomes, added = [], []
    for each in tracks:
        if (duplicate_id := _duplicate_of(tx, each)) is not None:
            outcomes.append(Stored(duplicate_id, created=False))
        else:
            added.append(_add(tx, each, job_id))
            outcomes.append(Stored(added[-1].id, created=True))
    if added:
        hooks.activities_added.fire(tx, added)
    return outcomes


def _duplicate_of(tx: Tx, prepared: Prepared) -> int | None:
    athlete, track = prepared.values["athlete"], prepared.track
    vehicle = prepared.values["vehicle"] if prepared.of_a_fleet else None
    for row in activities.possible_duplicates(tx, athlete, track, END_SLACK_S, vehicle):
        if same_recording(track, fixes.decode(row.fixes)):
            return int(row.id)
    return None


def _add(tx: Tx, prepared: Prepared, job_id: int | None) -> Activity:
    values, original = prepared.values, prepared.original
    must_be_free(tx, values["athlete"], values["external_id"])
    file_id = original if isinstance(original, int) else files.add(tx, original)
    activity_id = activities.add(
        tx, {**values, "file_id": file_id, "job_id": job_id}, prepared.shape
    )
    about = {name: values[name] for name in ("athlete", "vehicle", "sport", "visibility")}
    return Activity(activity_id, **about, revision=1, track=prepared.track)


def must_be_free(tx: Tx, athlete: str, external_id: str | None) -> None:
    if external_id is None:
        return
    if taken := activities.ids(tx, ADMIN, activities.Filters(athlete, external_id=external_id)):
        raise Conflict(f"Activity {taken[0]} already has this `external_id`.", "external_id_taken")
