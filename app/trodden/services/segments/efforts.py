"""Keeps efforts in step: when activities arrive or change, and when a segment's line does."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from more_itertools import chunked

from trodden.domain.access import ADMIN
from trodden.domain.activities import Activity
from trodden.domain.errors import NotFound
from trodden.services import hooks
from trodden.services.jobs import Result, Run, job
from trodden.services.segments import timing
from trodden.store.activities import activities
from trodden.store.activities.activities import LOADED_AT_ONCE
from trodden.store.jobs import Priority
from trodden.store.postgres import locks
from trodden.store.postgres.database import Tx
from trodden.store.segments import effort_events, efforts, nearby, rulings, segments
from trodden.store.segments.segments import Segment


@hooks.activities_added.listen
def time_new(tx: Tx, added: Sequence[Activity]) -> None:
    timings = timing.on_their_way(tx, added)
    ruled = rulings.on_activities(tx, [each.id for each in added]) if timings else []
    if rows := timing.rows_with_ids(tx, timings, ruled):
        efforts.add(tx, rows)
        ids = [row["id"] for row in rows]
        effort_events.saved(tx, ids)
        effort_events.records(tx, ids)


@hooks.activities_changed.listen
def time_again(tx: Tx, changed: Sequence[Activity]) -> None:
    activity_ids = [activity.id for activity in changed]
    ruled = rulings.on_activities(tx, activity_ids)
    earlier = efforts.of_activities(tx, activity_ids)
    rows = timing.rows_with_ids(tx, timing.on_their_way(tx, changed, ruled), ruled, earlier)
    kept = {(row["id"], row["version"]) for row in rows}
    lost = [row.id for row in earlier if (row.id, row.version) not in kept]
    effort_events.leaving(tx, lost)
    efforts.delete_of_activities(tx, activity_ids)
    efforts.add(tx, rows)
    altered = {row.id for row in set(efforts.of_activities(tx, activity_ids)) - set(earlier)}
    # One that was lost on the line being matched may still be on show.
    effort_events.saved(tx, [*altered, *lost])


@hooks.activities_leaving.listen
def announce_leaving(tx: Tx, activity_ids: Sequence[int]) -> None:
    effort_events.activities_leaving(tx, activity_ids)


def start_matching(tx: Tx, segment: Segment, priority: Priority = Priority.AWAITED) -> None:
    """Have the stored activities matched to the segment's line. The caller has changed lines."""
    # An athlete always gets a job, or its absence would tell them that nobody has been there.
    # And a repaired line is known to have passes.
    if segment.athlete is not None or segment.cause == "repaired" or _candidates(tx, segment):
        queued = replace(match_segment, priority=priority).queue(
            tx, owner=segment.athlete, segment_id=segment.id, version=segment.version
        )
        segments.update(tx, segment.id, job_id=queued.id)
    else:
        _switch_board(tx, segment)


@job("match_segment", Priority.AWAITED)
def match_segment(run: Run, segment_id: int, version: int) -> Result:
    """Ends early, and well, if the segment is deleted or changed meanwhile."""
    # An athlete's job does not count the activities, which are mostly other people's.
    counts = run.job.athlete is None
    with suppress(NotFound):
        with run.db.connect() as tx:
            segment = _still_at(tx, segment_id, version)
            candidates = _candidates(tx, segment)
        total = len(candidates) if counts else None
        waiting = [each for each in candidates if each > (run.job.checkpoint or 0)]
        *chunks, last = list(chunked(waiting, LOADED_AT_ONCE)) or [[]]
        for chunk in chunks:
            timings = _timed(run, segment, chunk)
            with run.db.begin() as tx:
                locks.hold_lines(tx)
                _store(tx, segment, timings)
                run.advance(tx, len(chunk) if counts else 0, total=total, checkpoint=chunk[-1])
        timings = _timed(run, segment, last)
        with run.db.begin() as tx:
            locks.change_lines(tx)
            _store(tx, segment, timings)
            _switch_board(tx, segment)
            run.finish(tx, {"activities": total} if counts else None, total=total)
    return None


def _still_at(tx: Tx, segment_id: int, version: int) -> Segment:
    segment = segments.get(tx, ADMIN, segment_id)
    if segment.version != version:
        raise NotFound("The segment has a newer line.")
    return segment


def _candidates(tx: Tx, segment: Segment) -> list[int]:
    passing = nearby.activity_ids(tx, segments.line_of(segment), segment.sport)
    return sorted({*passing, *rulings.activities_granted(tx, segment.id)})


def _timed(run: Run, segment: Segment, activity_ids: Sequence[int]) -> list[timing.Timing]:
    with run.db.connect() as tx:
        loaded = activities.load(tx, ADMIN, activity_ids)
    return timing.along(segment, segments.line_of(segment), loaded)


def _store(tx: Tx, segment: Segment, timings: Sequence[timing.Timing]) -> None:
    """An upload or an edit that raced with the job has already timed its own activity."""
    _still_at(tx, segment.id, segment.version)
    current = [each.id for each in activities.still_current(tx, [t.activity for t in timings])]
    earlier = efforts.of_activities(tx, current, segment.id)
    untimed = set(current) - {row.activity_id for row in earlier if row.version == segment.version}
    fresh = [each for each in timings if each.activity.id in untimed]
    efforts.add(tx, timing.rows_with_ids(tx, fresh, rulings.on_activities(tx, current), earlier))


def _switch_board(tx: Tx, segment: Segment) -> None:
    effort_events.board_leaving(tx, segment.id, segment.version)
    efforts.switch_board(tx, segment.id, segment.version)
    effort_events.board_shown(tx, segment.id)
