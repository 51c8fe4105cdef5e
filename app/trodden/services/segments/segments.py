"""Making segments, and giving them new lines."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trodden.analysis.recordings.climbs import climb_of
from trodden.analysis.recordings.elevation import smoothed_elevations
from trodden.analysis.recordings.motion import motion_of, real_fixes
from trodden.domain.access import ADMIN, Scope, Visibility
from trodden.domain.arrays import Floats
from trodden.domain.errors import Conflict, Forbidden, InvalidInput, TooLarge
from trodden.domain.lines import checked_line
from trodden.domain.track import UNTRAVELLED_SPORTS, Sport, Track
from trodden.kernels.efforts import CORRIDOR_M
from trodden.kernels.geo import length_m, steps_m
from trodden.services.segments.boards import time_stored_activities
from trodden.store import events, jobs
from trodden.store.activities import activities
from trodden.store.jobs import Priority
from trodden.store.postgres import locks
from trodden.store.postgres.database import Database, Tx, transactional
from trodden.store.postgres.paging import Page, Paging
from trodden.store.segments import effort_events, segments
from trodden.store.segments.segments import Cause, FrozenSegment, LockedSegment, Segment, Version

# Less than this is lost in GPS noise.
MIN_LENGTH_M = 10.0
MAX_LENGTH_M = 1_000_000.0
MAX_POINTS = 500_000


@dataclass(frozen=True)
class Details:
    name: str
    sport: Sport | None = None
    visibility: Visibility | None = None
    external_id: str | None = None
    athlete: str | None = None
    corridor_m: float = CORRIDOR_M


get = transactional(segments.get)


def add(tx: Tx, scope: Scope, details: Details, line: Floats) -> Segment:
    """A segment is public unless it is an athlete's."""
    if details.sport is None or details.sport in UNTRAVELLED_SPORTS:
        raise InvalidInput("Give the `sport` in which the segment is raced.", "sport_required")
    owner = scope.acting_as(details.athlete) if scope.athlete or details.athlete else None
    visibility = details.visibility or ("public" if owner is None else "private")
    values = {**vars(details), "athlete": owner, "visibility": visibility}
    corridor_m = values.pop("corridor_m")
    line = fit_for_racing(line)
    _must_be_free(tx, owner, details.external_id)
    segment_id = segments.add(tx, values, line, climb_of(line), corridor_m)
    time_stored_activities(tx, _announced(tx, segment_id))
    return segments.get(tx, ADMIN, segment_id)


create = transactional(add)


def create_from_activity(
    db: Database, scope: Scope, details: Details, activity_id: int, first: int, last: int
) -> Segment:
    with db.connect() as tx:
        activity = activities.load_one(tx, scope, activity_id)
    if not first < last < len(activity.track):
        raise InvalidInput(
            f"`start_index` must be below `end_index`, and that below {len(activity.track)}.",
            "invalid_range",
        )
    details = replace(details, sport=details.sport or activity.sport)
    return create(db, scope, details, line_along(activities.cropped(activity.track, (first, last))))


def line_along(track: Track) -> Floats:
    """With its elevations, if any. A recording loses its spikes, jitter and stops."""
    if track.time_s is None:
        rows = real_fixes(track)
        line = track.positions()[rows]
    else:
        motion = motion_of(track)
        rows, line = motion.kept[motion.on_line], motion.line()
    if track.ele_m is None or not (known := np.flatnonzero(np.isfinite(track.ele_m))).size:
        return line
    ele_m = np.interp(rows, known, track.ele_m[known])
    if track.time_s is not None:
        ele_m = smoothed_elevations(np.append(0, steps_m(line).cumsum()), ele_m)
    return np.column_stack([line, ele_m])


def fit_for_racing(points: Floats) -> Floats:
    line = checked_line(points, "A segment")
    metres = length_m(line[:, :2])
    if len(line) > MAX_POINTS or metres > MAX_LENGTH_M:
        raise TooLarge(
            f"A segment may have {MAX_POINTS:,} points and {MAX_LENGTH_M / 1000:,.0f} km;"
            f" this has {len(line):,} and {metres / 1000:,.0f} km."
        )
    if metres < MIN_LENGTH_M:
        raise InvalidInput(
            f"A segment must be {MIN_LENGTH_M:.0f} m long; this is {metres:.1f} m.",
            "invalid_geometry",
        )
    return line


def versions(db: Database, scope: Scope, segment_id: int, paging: Paging) -> Page[Version]:
    with db.connect() as tx:
        segments.get(tx, scope, segment_id)
        return segments.page_of_versions(tx, segment_id, paging)


def update(db: Database, scope: Scope, segment_id: int, changes: Mapping[str, Any]) -> Segment:
    """Another `corridor_m` makes a new version of the same line, on which all is timed again."""
    changes = dict(changes)
    with db.begin() as tx:
        segment = _lock_own(tx, scope, segment_id)
        if changes.get("external_id") != segment.external_id:
            _must_be_free(tx, segment.athlete, changes.get("external_id"))
        corridor_m = changes.pop("corridor_m", segment.corridor_m)
        if changes:
            segments.update(tx, segment_id, **changes)
        if corridor_m == segment.corridor_m:
            return _announced(tx, segment_id)
        set_line(tx, segment, segments.line_of(segment), "edited", corridor_m=corridor_m)
        return segments.get(tx, ADMIN, segment_id)


def disown(tx: Tx, segment_id: int) -> None:
    """It becomes an admin's."""
    segments.update(tx, segment_id, athlete=None, external_id=None)
    _announced(tx, segment_id)


def delete(db: Database, scope: Scope, segment_id: int) -> None:
    with db.begin() as tx:
        _must_own(scope, segments.get(tx, scope, segment_id))
        remove(tx, segments.freeze(tx, segment_id))


def remove(tx: Tx, segment: FrozenSegment) -> None:
    effort_events.board_leaving(tx, segment.id)
    events.add(tx, "segment.deleted", [(segment.athlete, {"id": segment.id})])
    segments.delete(tx, segment)


def edit(db: Database, scope: Scope, segment_id: int, line: Floats, version: int | None) -> Segment:
    """`version`, if given, is the one that the editor was looking at."""
    line = fit_for_racing(line)
    with db.begin() as tx:
        segment = _lock_own(tx, scope, segment_id)
        must_be_at(segment, version or segment.version)
        if not (segment.cause == "edited" and np.array_equal(line, segments.line_of(segment))):
            set_line(tx, segment, line, "edited")
        return segments.get(tx, ADMIN, segment_id)


def revert(
    db: Database, scope: Scope, segment_id: int, version: int, current_version: int | None
) -> Segment:
    """An old line, with its corridor, becomes the newest version: the history only grows."""
    with db.begin() as tx:
        segment = _lock_own(tx, scope, segment_id)
        must_be_at(segment, current_version or segment.version)
        wanted = segments.get_version(tx, segment_id, version)
        same_line = np.array_equal(segments.line_of(wanted), segments.line_of(segment))
        if not same_line or wanted.corridor_m != segment.corridor_m:
            restore(tx, segment, version)
        return segments.get(tx, ADMIN, segment_id)


def restore(
    tx: Tx, segment: LockedSegment, version: int, priority: Priority = Priority.AWAITED
) -> None:
    old = segments.get_version(tx, segment.id, version)
    set_line(tx, segment, segments.line_of(old), "reverted", priority, corridor_m=old.corridor_m)


def resume_matching(db: Database, scope: Scope, segment_id: int) -> Segment:
    """Start the segment's job again, if it was cancelled or failed."""
    with db.begin() as tx:
        segment = _lock_own(tx, scope, segment_id)
        under_way = segment.job_id is not None and jobs.is_unfinished(tx, segment.job_id)
        if segment.board_version != segment.version and not under_way:
            time_stored_activities(tx, segment)
        return segments.get(tx, ADMIN, segment_id)


def set_line(
    tx: Tx,
    segment: LockedSegment,
    line: Floats,
    cause: Cause,
    priority: Priority = Priority.AWAITED,
    corridor_m: float | None = None,
) -> None:
    """`priority` is that of the job that times the stored activities on the new line.

    The corridor stays as it is, unless one is given.
    """
    segments.add_version(
        tx, segment.id, line, climb_of(line), corridor_m or segment.corridor_m, cause
    )
    time_stored_activities(tx, _announced(tx, segment.id), priority)


def must_be_at(segment: Segment, version: int) -> None:
    if segment.version != version:
        raise Conflict(
            f"Segment {segment.id} has changed from version {version} to {segment.version}.",
            "segment_changed",
        )


def _announced(tx: Tx, segment_id: int) -> LockedSegment:
    """For a segment that this transaction has made or changed, and so has locked."""
    segment = LockedSegment(segments.get(tx, ADMIN, segment_id))
    shown = ("id", "name", "sport", "version", "visibility", "external_id")
    data = {name: getattr(segment, name) for name in shown}
    events.add(tx, "segment.saved", [(segment.athlete, data)])
    return segment


def _lock_own(tx: Tx, scope: Scope, segment_id: int) -> LockedSegment:
    segment = segments.lock(tx, scope, segment_id)
    _must_own(scope, segment)
    return segment


def _must_own(scope: Scope, segment: Segment) -> None:
    if scope.athlete not in (None, segment.athlete):
        raise Forbidden("Only its owner or an admin can change a segment.")


def _must_be_free(tx: Tx, athlete: str | None, external_id: str | None) -> None:
    if external_id is None:
        return
    locks.lock(tx, f"segment:{athlete}:{external_id}")
    if other := segments.id_of(tx, athlete, external_id):
        raise Conflict(f"Segment {other} already has this `external_id`.", "external_id_taken")
