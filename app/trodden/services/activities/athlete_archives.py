"""All of one athlete's data as one archive."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from tempfile import TemporaryFile
from typing import Any

import orjson

from trodden.domain.access import Scope
from trodden.domain.errors import NotFound
from trodden.formats.archives.packing import Entry, zip_chunks
from trodden.formats.limits import MB
from trodden.formats.output.cells import spreadsheet_text
from trodden.formats.write import ExportFormat, write_tracks
from trodden.services.activities import activities as activity_service
from trodden.services.segments import segment_files
from trodden.store.activities import activities, athletes
from trodden.store.postgres.database import Database
from trodden.store.postgres.paging import Paging
from trodden.store.segments import segments

# The first five are where Strava's export has them, so the archive can be imported again.
MANIFEST = (
    "id",
    "start_time",
    "name",
    "sport",
    "file",
    "original",
    "distance_m",
    "elapsed_s",
    "moving_s",
    "ascent_m",
    "descent_m",
)
SHOWN = ("sport_inferred", "vehicle", "visibility", "external_id", "fix_count", "crop", "warnings")


def export(db: Database, athlete: str) -> Iterator[bytes]:
    """A zip, made as it is sent. What is deleted meanwhile is left out."""
    return zip_chunks(_entries(db, athlete))


def _entries(db: Database, athlete: str) -> Iterator[Entry]:
    scope, listed, originals = Scope(athlete), [], set()
    for activity in _activities(db, scope):
        with suppress(NotFound):
            format, content = _recording(db, scope, activity_id := activity["id"])
            activity["file"] = f"activities/{activity_id}.{format}"
            file_id = activity["file_id"]
            activity["original"] = f"originals/{file_id or f'{activity_id}.csv'}"
            listed.append(activity)
            yield activity["file"], [content]
            if activity["original"] not in originals:
                originals.add(activity["original"])
                yield activity["original"], activity_service.original(db, scope, activity_id)
    yield "activities.csv", [_manifest(listed)]
    yield "data/activities.jsonl", map(_as_json, listed)
    with db.connect() as tx:
        segment_ids = segments.ids(tx, scope, segments.Filters(athlete))
    for segment_id in sorted(segment_ids):
        with suppress(NotFound):
            content = segment_files.export(db, scope, segment_id, "geojson")
            yield f"segments/{segment_id}.geojson", [content]
    yield from _tables(db, athlete)


def _activities(db: Database, scope: Scope) -> Iterator[dict[str, Any]]:
    paging: Paging | None = Paging()
    while paging:
        page = activity_service.page(db, scope, activities.Filters(), paging, newest_first=False)
        yield from (dict(vars(each)) for each in page.items)
        paging = None if page.next is None else Paging(after=page.next)


def _recording(db: Database, scope: Scope, activity_id: int) -> tuple[ExportFormat, bytes]:
    """GPX, unless that would lose something: it needs positions, and its times are dates."""
    track = activity_service.track(db, scope, activity_id)
    fits = track.lon_lat is not None and (track.dated or track.time_s is None)
    format: ExportFormat = "gpx" if fits and "phone_activity" not in track.channels else "csv"
    return format, write_tracks([track], format)


def _manifest(listed: Sequence[dict[str, Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, MANIFEST, extrasaction="ignore")
    writer.writeheader()
    writer.writerows({**each, "name": spreadsheet_text(each["name"] or "")} for each in listed)
    return text.getvalue().encode("utf-8-sig")


def _as_json(activity: dict[str, Any]) -> bytes:
    shown = {name: activity[name] for name in (*MANIFEST, *SHOWN)}
    shown["efforts"] = [vars(effort) for effort in activity["efforts"]]
    return orjson.dumps(shown, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS)


def _tables(db: Database, athlete: str) -> Iterator[Entry]:
    for table in athletes.exported_tables():
        # Through a file, so that a slow download holds no connection.
        with TemporaryFile() as file:
            with db.connect() as tx:
                rows = athletes.rows_as_json(tx, table, athlete)
                file.writelines(f"{row}\n".encode() for row in rows)
            if file.tell():
                file.seek(0)
                yield f"data/{table.name}.jsonl", iter(partial(file.read, MB), b"")
