"""Years of history in one go: an archive, or a file that holds many activities."""

import logging
import math
import re
import time
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, Any

from more_itertools import chunked

from trodden.domain.access import ADMIN, Scope, Visibility, checked_athlete
from trodden.domain.activities import Details
from trodden.domain.errors import InvalidInput, TroddenError
from trodden.domain.track import Sport, Track
from trodden.formats.archives import archive
from trodden.formats.archives.archive import Bomb, Member
from trodden.formats.limits import MB
from trodden.formats.read import activities_in
from trodden.formats.text import quoted, tidy_name
from trodden.formats.tracks.join import between_breaks
from trodden.formats.tracks.raw import Hints
from trodden.services.activities import undoing, uploads
from trodden.services.jobs import Interrupted, Result, Run, get_undoable, job
from trodden.store import files, jobs
from trodden.store.activities import activities, deletions, imports, receipts
from trodden.store.activities.imports import StoredFailure
from trodden.store.jobs import Job, Priority
from trodden.store.postgres import locks
from trodden.store.postgres.database import OUTAGES, Database, Tx, transactional
from trodden.store.postgres.paging import Page, Paging

# A chunk is committed at this size, or this age. It bounds memory, the work that a kill loses, and
# the time for which the athlete's other uploads wait.
CHUNK_TRACKS = 50
CHUNK_BYTES = 12 * MB
CHUNK_S = 2.0
# Storing is slow among many segments, so chunks start small, and are sized to take this long.
FIRST_CHUNK_TRACKS = 4
STORING_S = 0.5
# An upload starts in the quickest queue in whose time slice it may well be done.
MOST_BYTES = {Priority.AWAITED: 8 * MB, Priority.FOLLOW_UP: 100 * MB, Priority.BULK: math.inf}
# What a fix takes in memory, with its readings.
FIX_BYTES = 100
# The job's result lists this many, and `failures` all.
LISTED_FAILURES = 5000
COUNTS = ("imported", "duplicates", "updated", "skipped", "failures")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    # With `athlete_column`, it is for the tracks that name nobody, and may be None.
    athlete: str | None
    # What the upload is called in failures.
    name: str = "upload"
    sport: Sport | None = None
    visibility: Visibility | None = None
    vehicle: str | None = None
    timezone: str | None = None
    split_by: str = ""
    speed_unit: str | None = None
    athlete_column: str | None = None
    vehicle_column: str | None = None
    # Shared by the imports that were sent together.
    group: str | None = None

    def hints(self) -> Hints:
        """The columns of the athlete and the vehicle tell tracks apart too."""
        hints = Hints.of(self.timezone, self.sport, self.split_by, self.speed_unit)
        named = filter(None, (self.athlete_column, self.vehicle_column))
        return hints._replace(split_by=tuple(dict.fromkeys([*hints.split_by, *named])))

    def outings_of(self, track: Track) -> list[Track]:
        """With no `split_by` to name trips, a driver's rows in a vehicle may span months."""
        if self.split_by or not track.group or track.time_s is None:
            return [track]
        return list(map(track.taken, between_breaks(track.time_s)))

    def details_of(self, track: Track) -> Details:
        """Unless a vehicle or its column is given, the first column of `split_by` names it."""
        athlete = _name_in(track, self.athlete_column) or self.athlete
        if athlete is None:
            raise InvalidInput(
                f"The track {quoted(track.name or '')} has no {quoted(self.athlete_column)}. Give"
                " the import an athlete for such tracks.",
                "athlete_required",
            )
        if self.vehicle_column:
            vehicle = tidy_name(_name_in(track, self.vehicle_column)) or self.vehicle
        else:
            first = next(iter(track.group.values()), None) if self.split_by else None
            vehicle = self.vehicle or tidy_name(first)
        athlete = checked_athlete(athlete.replace("\0", ""))
        return Details(athlete, visibility=self.visibility, vehicle=vehicle)


def _name_in(track: Track, column: str | None) -> str:
    """Pandas writes the number 7 as 7.0 once its column has a blank."""
    return re.sub(r"^(\d+)\.0$", r"\1", track.group.get(column or "", ""))


def start(db: Database, file: IO[bytes], options: Options) -> Job:
    options.hints()  # A wrong timezone or unit is refused now, and not in the job.
    size = archive.size_of(file)
    file.seek(0)
    with db.begin() as tx:
        file_id = files.add(tx, file)
        priority = max(queue for queue, most in MOST_BYTES.items() if size <= most)
        # An import for several athletes is an admin's, since its failures may tell of any of them.
        owner = None if options.athlete_column else options.athlete
        queued = replace(import_files, priority=priority).queue(
            tx, owner=owner, total=size, file_id=file_id, options=asdict(options)
        )
        imports.hold(tx, queued.id, file_id)
    return queued


@job("import", Priority.BULK)
def import_files(run: Run, file_id: int, options: dict[str, Any]) -> Result:
    """Progress counts the upload's bytes."""
    importer = _Importer(run, file_id, Options(**options), _Position(**(run.job.checkpoint or {})))
    with TemporaryFile() as upload:
        upload.writelines(files.stream(run.db, file_id))
        importer.take_all(upload)
    with run.db.begin() as tx:
        listed = imports.page_of_failures(tx, run.job.id, Paging(LISTED_FAILURES)).items
        failed = [{"file": row.file, "code": row.code, "detail": row.detail} for row in listed]
        run.finish(tx, {**importer.position.counts, "failed": failed})
        imports.release(tx, run.job.id)
    return None


def free_files(tx: Tx, ended: Job) -> None:
    if ended.kind == import_files.name:
        imports.release(tx, ended.id)


@dataclass
class _Position:
    """The checkpoint: the members that are done, and the tracks that are done of the next."""

    members: int = 0
    tracks: int = 0
    done_bytes: int = 0
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(COUNTS, 0))


@dataclass
class _Chunk:
    tracks: list[uploads.Prepared] = field(default_factory=list)
    failures: list[dict[str, str]] = field(default_factory=list)
    most_tracks: int = FIRST_CHUNK_TRACKS
    size: int = 0
    began: float = field(default_factory=time.monotonic)

    @property
    def full(self) -> bool:
        old = time.monotonic() - self.began > CHUNK_S
        many = len(self.tracks) >= min(self.most_tracks, CHUNK_TRACKS)
        return old or many or self.size > CHUNK_BYTES


@dataclass
class _Importer:
    run: Run
    file_id: int
    options: Options
    position: _Position
    chunk: _Chunk = field(default_factory=_Chunk)
    # The share of the upload that is done.
    progress: float = 0.0

    def take_all(self, upload: IO[bytes]) -> None:
        position = self.position
        self.progress = position.done_bytes / (self.run.job.total or 1)
        try:
            for member in islice(archive.members(upload), position.members, None):
                for prepared in self._guarded(member):
                    if prepared:
                        self.chunk.tracks.append(prepared)
                        self.chunk.size += FIX_BYTES * len(prepared.track)
                    position.tracks += 1
                    self._commit_if_full()
                position.members, position.tracks = position.members + 1, 0
                self.progress = member.progress
                self._commit_if_full()
        except Bomb as error:
            self._fail("", error)
        self._commit()

    def _guarded(self, member: Member) -> Iterator[uploads.Prepared | None]:
        """No fault in one member, not even trodden's own, stops the rest."""
        try:
            with member.open() as sent:
                yield from self._prepared(replace(member, open=lambda: nullcontext(sent)), sent)
        except (Bomb, Interrupted, OSError, *OUTAGES):
            raise
        except TroddenError as error:
            self._fail(member.path, error)
        except Exception:
            log.exception("Import %s could not read a file", self.run.job.id)
            detail = "The file met a fault in trodden; the log has its trace."
            self._fail(member.path, TroddenError(detail, "internal_error"))

    def _prepared(self, member: Member, sent: IO[bytes]) -> Iterator[uploads.Prepared | None]:
        """None for a track that has failed."""
        found = activities_in(member, self.options.hints())
        tracks = [outing for track in found for outing in self.options.outings_of(track)]
        if not tracks:
            self.position.counts["skipped"] += 1
            return
        original: uploads.Original = None
        # An athlete may download an original, so a file that holds others' tracks becomes none.
        if not self.options.athlete_column:
            original = self._original(sent, len(tracks) > 1) if member.path else self.file_id
        waiting = tracks[self.position.tracks :]
        step = (member.progress - self.progress) / max(1, len(waiting))
        for track in waiting:
            self.progress += step
            try:
                details = self.options.details_of(track)
            except InvalidInput as error:
                self._fail(member.path, error)
                yield None
            else:
                yield uploads.prepare(track, details, original)

    def _original(self, sent: IO[bytes], shared: bool) -> bytes | int:
        """A small file with one activity waits in the chunk. Any other is stored at once."""
        size = archive.size_of(sent)
        sent.seek(0)
        if size < CHUNK_BYTES and not shared:
            self.chunk.size += size
            return sent.read()
        with self.run.db.begin() as tx:
            file_id = files.add(tx, sent)
            self.run.advance(tx)
            imports.hold(tx, self.run.job.id, file_id)
        return file_id

    def _fail(self, path: str, error: TroddenError) -> None:
        failure = {"file": path or self.options.name, "code": error.code, "detail": error.detail}
        self.chunk.failures.append({key: _storable(text) for key, text in failure.items()})
        self.position.counts["failures"] += 1

    def _commit_if_full(self) -> None:
        if self.chunk.full:
            self._commit()
            self.run.give_way()

    def _commit(self) -> None:
        position, job_id = self.position, self.run.job.id
        more = max(0, int(self.progress * (self.run.job.total or 0)) - position.done_bytes)
        position.done_bytes += more
        with self.run.db.begin() as tx:
            athletes = {each.details.athlete for each in self.chunk.tracks}
            locks.lock_athletes(tx, athletes | set(filter(None, [self.options.athlete])))
            # This holds the job's row, so that no cancel can free its files during the chunk.
            self.run.advance(tx)
            began = time.monotonic()
            withheld = imports.withheld(tx, job_id)
            # Deleting an athlete stops their own imports, but not one that is for many.
            queued_at = self.run.job.created_at
            deleted = {each for each in athletes if deletions.happened_since(tx, each, queued_at)}
            tracks = [
                replace(each, original=None) if each.original in withheld else each
                for each in self.chunk.tracks
                if each.details.athlete not in deleted
            ]
            position.counts["skipped"] += len(self.chunk.tracks) - len(tracks)
            for stored in uploads.store(tx, tracks, job_id):
                position.counts["imported" if stored.created else "duplicates"] += 1
                position.counts["updated"] += stored.updated and not stored.created
            imports.add_failures(tx, job_id, self.chunk.failures)
            self.run.advance(tx, more, checkpoint=asdict(position))
        tracks_per_s = max(1, len(tracks)) / (time.monotonic() - began)
        self.chunk = _Chunk(most_tracks=math.ceil(STORING_S * tracks_per_s))


def _storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()[:1000]


def _get(tx: Tx, scope: Scope, import_id: int) -> Job:
    return get_undoable(tx, scope, import_files, import_id, "import")


get = transactional(_get)


def page(
    db: Database,
    scope: Scope,
    paging: Paging,
    *,
    newest_first: bool,
    athlete: str | None,
    group: str | None,
) -> Page[Job]:
    with db.connect() as tx:
        return jobs.page(
            tx,
            scope,
            paging,
            {"options": {"group": group}} if group else None,
            newest_first=newest_first,
            kind=import_files.name,
            athlete=athlete,
        )


def counts_of(found: Job) -> dict[str, int]:
    """What an import has stored so far, however it ended."""
    return _Position(**(found.checkpoint or {})).counts


def failures(db: Database, scope: Scope, import_id: int, paging: Paging) -> Page[StoredFailure]:
    with db.connect() as tx:
        return imports.page_of_failures(tx, _get(tx, scope, import_id).id, paging)


def stop_import(tx: Tx, import_id: int) -> None:
    jobs.cancel(tx, import_id)
    imports.release(tx, import_id)


def undo(db: Database, scope: Scope, import_id: int) -> Job:
    """Stop the import, and queue the job that deletes what only it has sent."""
    with db.begin() as tx:
        found = _get(tx, scope, import_id)
        stop_import(tx, import_id)
        return undo_import.queue(tx, owner=found.athlete, import_id=import_id, name=found.name)


@job("undo_import", Priority.AWAITED)
def undo_import(run: Run, import_id: int, name: str | None = None) -> Result:
    """The checkpoint counts the activities that were deleted. `name` outlives the import."""
    with run.db.connect() as tx:
        _get(tx, ADMIN, import_id)
        sent = receipts.activities_of_import(tx, import_id)
    total, deleted = run.job.done + len(sent), run.job.checkpoint or 0
    for chunk in chunked(sent, activities.LOADED_AT_ONCE):
        run.give_way()
        with run.db.begin() as tx:
            deleted += undoing.take_back(tx, import_id, chunk)
            run.advance(tx, len(chunk), total=total, checkpoint=deleted)
    with run.db.begin() as tx:
        jobs.delete(tx, import_id)
        run.finish(tx, {"deleted": deleted})
    return None
