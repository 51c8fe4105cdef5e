"""Times the stored activities on a segment's new line, and then switches its leaderboard."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from more_itertools import chunked

from trodden.domain.access import ADMIN
from trodden.domain.errors import NotFound
from trodden.services.jobs import Result, Run, job
from trodden.services.repair import misfit
from trodden.services.segments import timing
from trodden.store.activities import activities
from trodden.store.activities.activities import LOADED_AT_ONCE
from trodden.store.jobs import Priority
from trodden.store.postgres import locks, regions
from trodden.store.postgres.database import Tx
from trodden.store.segments import effort_events, efforts, nearby, rulings, segments, standings
from trodden.store.segments.segments import FrozenSegment, LockedSegment, Segment

# Telling the feed of this many efforts takes some tens of milliseconds. Uploads on the segment
# wait that long for a switch, and a job tells of a larger leaderboard afterwards.
ANNOUNCED_AT_ONCE = 1000
# So do the standings of this many athletes. A larger field is ranked before the switch.
RANKED_AT_ONCE = 200


def time_stored_activities(
    tx: Tx, segment: LockedSegment, priority: Priority = Priority.AWAITED
) -> None:
    """Queue the job that times them on the segment's line, unless there is nothing to time."""
    # An athlete always gets a job, or its absence would tell them that nobody has been there.
    # And a repaired line is known to have passes.
    if segment.athlete is None and segment.cause != "repaired" and _is_untravelled(tx, segment):
        _switch_board(tx, segments.freeze(tx, segment.id), [])
        return
    queued = replace(match_segment, priority=priority).queue(
        tx, owner=segment.athlete, segment_id=segment.id, version=segment.version
    )
    segments.update(tx, segment.id, job_id=queued.id)


def _is_untravelled(tx: Tx, segment: Segment) -> bool:
    """It looks twice, so that uploads never wait for the long search on a busy segment."""
    return (
        not _candidates(tx, segment)
        and regions.close_if_idle(tx, _start_of(segment))
        and not _candidates(tx, segment)
    )


def _start_of(segment: Segment) -> regions.Regions:
    return regions.around([segments.line_of(segment)[:1]])


@job("match_segment", Priority.AWAITED)
def match_segment(run: Run, segment_id: int, version: int) -> Result:
    """Ends early, and well, if the segment is deleted or changed meanwhile."""
    # An athlete's job does not count the activities, which are mostly other people's.
    counts = run.job.athlete is None
    with suppress(NotFound):
        with run.db.connect() as tx:
            segment = segments.get(tx, ADMIN, segment_id)
        _must_be_at(segment, version)
        run.wait_for_writers(_start_of(segment))
        with run.db.connect() as tx:
            candidates = _candidates(tx, segment)
        total = len(candidates) if counts else None
        waiting = [each for each in candidates if each > (run.job.checkpoint or 0)]
        for chunk in chunked(waiting, LOADED_AT_ONCE):
            run.give_way()
            timings = _timed(run, segment, chunk)
            with run.db.begin() as tx:
                _store(tx, segment, timings)
                run.advance(tx, len(chunk) if counts else 0, total=total, checkpoint=chunk[-1])
        behind = _rank_ahead(run, segment)
        # A repair has measured its own line.
        misfit_m = (
            misfit.measured(run.db, segment) if segment.misfit_m is None else segment.misfit_m
        )
        with run.db.begin() as tx:
            frozen = segments.freeze(tx, segment_id)
            _must_be_at(frozen, version)
            segments.set_misfit(tx, segment_id, version, misfit_m)
            _switch_board(tx, frozen, behind)
            run.finish(tx, {"activities": total} if counts else None, total=total)
    return None


def _must_be_at(segment: Segment, version: int) -> None:
    if segment.version != version:
        raise NotFound("The segment has a newer line.")


def _candidates(tx: Tx, segment: Segment) -> list[int]:
    passing = nearby.activity_ids(tx, segments.line_of(segment), segment.sport)
    return sorted({*passing, *rulings.activities_granted(tx, segment.id)})


def _timed(run: Run, segment: Segment, activity_ids: Sequence[int]) -> list[timing.Timing]:
    with run.db.connect() as tx:
        loaded = activities.load(tx, ADMIN, activity_ids)
    return timing.along(segment, segments.line_of(segment), loaded)


def _store(tx: Tx, segment: Segment, timings: Sequence[timing.Timing]) -> None:
    """An upload or an edit that raced with the job has already timed its own activity."""
    current = [each.id for each in activities.still_current(tx, [t.activity for t in timings])]
    _hold(tx, segment)
    earlier = efforts.of_activities(tx, current, segment.id)
    untimed = set(current) - {row.activity_id for row in earlier if row.version == segment.version}
    fresh = [each for each in timings if each.activity.id in untimed]
    efforts.add(tx, timing.rows_with_ids(tx, fresh, rulings.on_activities(tx, current), earlier))


def _hold(tx: Tx, segment: Segment) -> None:
    if (segment.id, segment.version) not in segments.hold(tx, [segment.id]):
        raise NotFound("The segment is deleted, or has a newer line.")


def _rank_ahead(run: Run, segment: Segment) -> Sequence[str]:
    """Work out standings on the new line while uploads go on, which then keep their own up.

    Gives the athletes who are left to the switch: a small field, or those who were busy.
    """
    with run.db.connect() as tx:
        athletes = standings.athletes_on(tx, segment.id, segment.version)
    if len(athletes) <= RANKED_AT_ONCE:
        return athletes
    busy: list[str] = []
    for chunk in chunked(athletes, RANKED_AT_ONCE):
        run.give_way()
        with run.db.begin() as tx:
            tx, idle = locks.lock_idle_athletes(tx, chunk)
            _hold(tx, segment)
            standings.refresh(tx, [(athlete, segment.id) for athlete in idle])
        busy += set(chunk) - idle
    return busy


def _switch_board(tx: Tx, segment: FrozenSegment, behind: Sequence[str]) -> None:
    efforts.switch_board(tx, segment)
    standings.switch(tx, segment, behind)
    activity_ids = efforts.activity_ids(tx, segment.id, most=ANNOUNCED_AT_ONCE + 1)
    if len(activity_ids) > ANNOUNCED_AT_ONCE:
        announce_board.queue(tx, segment_id=segment.id)
        return
    standings.delete_replaced(tx, segment.id)
    if activity_ids:
        _announce(tx, segment.id, activity_ids)


@job("announce_board", Priority.FOLLOW_UP)
def announce_board(run: Run, segment_id: int) -> Result:
    """Tell the feed of a large leaderboard that has been switched, and drop the old one."""
    with run.db.begin() as tx:
        segments.hold(tx, [segment_id])
        standings.delete_replaced(tx, segment_id)
        activity_ids = sorted(set(efforts.activity_ids(tx, segment_id)))
    waiting = [each for each in activity_ids if each > (run.job.checkpoint or 0)]
    for chunk in chunked(waiting, ANNOUNCED_AT_ONCE):
        run.give_way()
        with run.db.begin() as tx:
            activities.keep(tx, chunk)
            segments.hold(tx, [segment_id])
            _announce(tx, segment_id, chunk)
            run.advance(tx, len(chunk), total=run.job.done + len(waiting), checkpoint=chunk[-1])
    return None


def _announce(tx: Tx, segment_id: int, activity_ids: Sequence[int]) -> None:
    effort_events.board_switched(tx, segment_id, activity_ids)
    efforts.delete_replaced(tx, segment_id, activity_ids)
