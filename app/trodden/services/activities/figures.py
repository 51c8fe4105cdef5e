"""Gives stored activities the figures and efforts of today's method. A migration queues the job."""

import io
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from trodden.domain.access import ADMIN
from trodden.domain.errors import NotFound, TroddenError
from trodden.domain.track import Track
from trodden.formats.read import read_tracks
from trodden.formats.tracks.raw import Hints
from trodden.services import heat
from trodden.services.activities import recordings, records
from trodden.services.activities.activities import lock_for_change
from trodden.services.drivers import driver_totals
from trodden.services.jobs import Result, Run, job
from trodden.services.segments import efforts
from trodden.store import files
from trodden.store.activities import activities
from trodden.store.activities.activities import StoredActivity
from trodden.store.jobs import Priority
from trodden.store.postgres.database import Database

# A file of more activities than a triathlon has is a history or a table, with no odometer in it.
MOST_SHARING = 5
# Times are stored to a millisecond.
SAME_TIME_S = 0.002


@job("update_figures", Priority.BULK)
def update_figures(run: Run, last_id: int) -> Result:
    """Of the activities up to that id. Their efforts are timed again; matches and sports stay."""
    done_id = run.job.checkpoint or 0
    while True:
        with run.db.connect() as tx:
            waiting = activities.ids_after(tx, done_id, last_id, activities.LOADED_AT_ONCE)
        if not waiting:
            return None
        for done_id in waiting:
            # It may be deleted at any moment.
            with suppress(NotFound):
                _update(run, done_id)


def _update(run: Run, activity_id: int) -> None:
    with run.db.connect() as tx:
        row = activities.get(tx, ADMIN, activity_id)
        whole = replace(activities.whole_track(tx, activity_id), sport=row.sport)
    values = _columns(run.db, row, whole)
    with run.db.begin() as tx:
        tx, now = lock_for_change(tx, ADMIN, activity_id)
        if now.revision != row.revision:
            values = recordings.figures(activities.load_one(tx, ADMIN, activity_id).track)
        activities.update(tx, activity_id, values)
        updated = activities.load(tx, ADMIN, [activity_id])
        if now.sport == "drive":
            driver_totals.recount_drives(tx, updated)
        records.time_again(tx, updated)
        heat.trace_again(tx, updated)
        efforts.bring_up_to_date(tx, updated)
        run.advance(tx, 1, checkpoint=activity_id)


def _columns(db: Database, row: StoredActivity, whole: Track) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    if "distance_m" not in whole.channels:
        for sent in _as_sent(db, row):
            if (completed := _with_odometer(whole, sent)) is not None:
                whole, columns = recordings.encoded(completed)
                break
    return columns | recordings.figures(activities.cropped(whole, row.crop))


def _as_sent(db: Database, row: StoredActivity) -> list[Track]:
    """The tracks of its original file, or none if that cannot help."""
    if row.file_id is None:
        return []
    with db.connect() as tx:
        if len(activities.with_originals(tx, [row.file_id])) > MOST_SHARING:
            return []
    try:
        return read_tracks(io.BytesIO(b"".join(files.stream(db, row.file_id))), Hints())
    except TroddenError:
        return []


def _with_odometer(stored: Track, sent: Track) -> Track | None:
    """Earlier releases did not store the device's distance. None unless `sent` has every fix."""
    if stored.time_s is None or sent.time_s is None or "distance_m" not in sent.channels:
        return None
    rows = sent.time_s.searchsorted(stored.time_s - SAME_TIME_S).clip(max=len(sent) - 1)
    if np.abs(sent.time_s[rows] - stored.time_s).max() > SAME_TIME_S:
        return None
    names = sent.channels.keys() & {"distance_m", "unplaced_m"}
    odometer = {name: sent.channels[name][rows] for name in names}
    return replace(stored, channels={**stored.channels, **odometer})
