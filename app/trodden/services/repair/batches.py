"""Repairs many segments unattended: test them all, control false discoveries, then apply."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from more_itertools import chunked

from trodden.analysis.repair import control_false_discoveries
from trodden.analysis.repair.verdict import MAY_BE_CHANCE
from trodden.domain.access import ADMIN
from trodden.domain.activities import Activity
from trodden.domain.errors import Conflict, InvalidInput, NotFound, TooLarge
from trodden.domain.repair import AverageMethod, Repair
from trodden.services.jobs import Result, Run, get_undoable, is_transient, job
from trodden.services.repair import repairs as single
from trodden.services.segments.previews import preview
from trodden.services.segments.segments import restore
from trodden.store import jobs
from trodden.store.activities import activities
from trodden.store.jobs import Job, Priority
from trodden.store.postgres.database import Database, Tx
from trodden.store.postgres.geometry import Box
from trodden.store.postgres.paging import Page, Paging
from trodden.store.segments import repairs, segments
from trodden.store.segments.repairs import BriefProposal
from trodden.store.segments.segments import Segment

# Few enough for workers to share a small batch, and enough to make the queue's cost vanish.
SEGMENTS_PER_PART = 20
# The one that is tested. The other three are for a person to compare it with.
METHODS: tuple[AverageMethod, ...] = ("robust",)

# A batch's checkpoint once its false discoveries are controlled.
JUDGED = {"judged": True}

OVERRULED = "A person has turned down a change to this line, so only a person can make one."

log = logging.getLogger(__name__)


def start(db: Database, *, apply: bool, box: Box | None, segment_ids: Sequence[int] | None) -> Job:
    with db.begin() as tx:
        if segment_ids is not None:
            known = segments.ids(tx, ADMIN, segments.Filters(ids=segment_ids))
            if unknown := set(segment_ids) - set(known):
                raise NotFound(f"There is no segment {min(unknown)}.")
        return batch_repair.queue(tx, apply=apply, bbox=box and list(box), segment_ids=segment_ids)


@job("batch_repair", Priority.BULK)
def batch_repair(
    run: Run, apply: bool, bbox: list[float] | None, segment_ids: list[int] | None
) -> Result:
    if run.job.checkpoint is None:
        filters = segments.Filters(bbox=Box(*bbox) if bbox else None, ids=segment_ids)
        with run.db.connect() as tx:
            ids = segments.ids(tx, ADMIN, filters)
        parts = [{"segment_ids": part} for part in chunked(ids, SEGMENTS_PER_PART)]
        run.split(test_segments, parts, total=len(ids))
    if not run.job.checkpoint:
        with run.db.begin() as tx:
            _doubt_lucky_ones(tx, run.job.id)
            run.advance(tx, checkpoint=JUDGED)
    if apply:
        _apply_accepted(run)
    with run.db.begin() as tx:
        if apply:
            repairs.settle_batch(tx, run.job.id)
        run.finish(tx, _counts(tx, run.job, apply))
    return None


@job("test_segments", Priority.BULK)
def test_segments(run: Run, segment_ids: list[int]) -> Result:
    """The checkpoint counts the segments that met a fault, which spares the others."""
    failed = run.job.checkpoint or 0
    for segment_id in segment_ids[run.job.done :]:
        try:
            found = _test(run.db, segment_id)
        except (NotFound, TooLarge):
            found = None
        except Exception as error:
            if is_transient(error):
                raise
            log.exception("A repair failed", extra={"fields": {"segment_id": segment_id}})
            found, failed = None, failed + 1
        with run.db.begin() as tx:
            if found is not None:
                with suppress(NotFound):
                    single.save(tx, *found, run.job.parent_id)
            run.advance(tx, 1, checkpoint=failed)
    return None


def _test(db: Database, segment_id: int) -> tuple[Segment, single.Evidence, Repair] | None:
    """None where its evidence has been dealt with."""
    with db.connect() as tx:
        segment = segments.get(tx, ADMIN, segment_id)
        evidence, history = single.gather(tx, segment), repairs.of_segment(tx, segment_id)
        if any(_settles(each, segment, evidence) for each in history):
            return None
        loaded = activities.load(tx, ADMIN, evidence.activity_ids)
    outcome = single.compute(db, segment, evidence, loaded, METHODS)
    if outcome.verdict == "accept" and (
        doubt := _overruled(segment, history) or _costs_efforts(db, segment, outcome, loaded)
    ):
        outcome = replace(outcome, verdict="review", reason=f"{outcome.reason} {doubt}")
    return segment, evidence, outcome


def _settles(proposal: BriefProposal, segment: Segment, evidence: single.Evidence) -> bool:
    """Whether it has dealt with the same evidence, and left the line as it is now."""
    version = proposal.segment_version + (proposal.state == "accepted")
    return proposal.settled and (version, proposal.evidence) == (segment.version, evidence.digest)


def _overruled(segment: Segment, history: Sequence[BriefProposal]) -> str | None:
    rejected = any(
        each.state == "rejected" and each.segment_version == segment.version for each in history
    )
    return OVERRULED if rejected or segment.cause in ("reverted", "edited") else None


def _costs_efforts(
    db: Database, segment: Segment, outcome: Repair, loaded: Sequence[Activity]
) -> str | None:
    """Whether an athlete's line moves must not tell them of an effort that they cannot see."""
    lost = sum(
        effort.flag is None
        and (effort.public or effort.athlete == segment.athlete or not segment.drawn_by_athlete)
        for effort in preview(db, segment, outcome.line, loaded).lost
    )
    return f"It would cost athletes {lost} of their efforts." if lost else None


def _doubt_lucky_ones(tx: Tx, batch_id: int) -> None:
    tested = repairs.of_batch(tx, batch_id)
    verdicts = control_false_discoveries(
        [row.verdict for row in tested], [row.p_value for row in tested]
    )
    for row, verdict in zip(tested, verdicts, strict=True):
        if verdict != row.verdict:
            _to_review(tx, row, MAY_BE_CHANCE)


def _to_review(tx: Tx, proposal: BriefProposal, doubt: str) -> None:
    repairs.update(tx, proposal.id, verdict="review", reason=f"{proposal.reason} {doubt}")


def _apply_accepted(run: Run) -> None:
    with run.db.connect() as tx:
        tested = repairs.of_batch(tx, run.job.id)
    for proposal in (row for row in tested if row.verdict == "accept" and row.state == "proposed"):
        # Since the test, a person may have changed or deleted the segment, or rejected a repair.
        # And a line at the very limit of length may have been repaired to beyond it.
        with suppress(Conflict, NotFound, InvalidInput), run.db.begin() as tx:
            segment = segments.lock(tx, ADMIN, proposal.segment_id)
            if doubt := _overruled(segment, repairs.of_segment(tx, segment.id)):
                _to_review(tx, proposal, doubt)
            else:
                single.apply(tx, segment, single.undecided(tx, proposal.id), None, Priority.BULK)
                repairs.update(tx, proposal.id, batch_action="applied")
            run.advance(tx, checkpoint=JUDGED)


def _applied(tested: Sequence[BriefProposal]) -> list[BriefProposal]:
    return [row for row in tested if row.batch_action is not None]


def _counts(tx: Tx, batch: Job, applied: bool) -> Result:
    tested = repairs.of_batch(tx, batch.id)
    verdicts = Counter(row.verdict for row in tested)
    counts = {
        "accepted": len(_applied(tested)) if applied else verdicts["accept"],
        "kept": verdicts["keep"],
        "review": verdicts["review"],
        "too_few_passes": verdicts["too_few_passes"],
    }
    parts = jobs.parts_of(tx, batch.id)
    failed = sum(part.checkpoint or 0 for part in parts) + sum(
        len(part.args["segment_ids"]) - part.done for part in parts if part.state == "failed"
    )
    skipped = (batch.total or 0) - sum(counts.values()) - failed
    return {**counts, "skipped": skipped, "failed": failed, "applied": applied}


@dataclass(frozen=True)
class Batch(Job):
    """With what it has done to the lines, however it ended."""

    apply: bool
    repaired: int
    reverted: int
    undo: Job | None


def get(db: Database, batch_id: int) -> Batch:
    with db.connect() as tx:
        return _with_effect(tx, get_undoable(tx, ADMIN, batch_repair, batch_id, "batch repair"))


def page(db: Database, paging: Paging, *, newest_first: bool) -> Page[Batch]:
    with db.connect() as tx:
        found = jobs.page(tx, ADMIN, paging, newest_first=newest_first, kind=batch_repair.name)
        return Page([_with_effect(tx, each) for each in found.items], found.next)


def _with_effect(tx: Tx, batch: Job) -> Batch:
    actions, its = repairs.count_actions(tx, batch.id), {"batch_id": batch.id}
    undos = jobs.page(tx, ADMIN, Paging(1), its, newest_first=True, kind=undo_batch.name)
    return Batch(
        **vars(batch),
        apply=batch.args["apply"],
        repaired=actions.total(),
        reverted=actions["undone"],
        undo=next(iter(undos.items), None),
    )


def start_undo(db: Database, batch_id: int) -> Job:
    if get(db, batch_id).state in jobs.UNFINISHED:
        raise Conflict("The batch is still under way. Wait for it, or cancel it.", "job_unfinished")
    with db.begin() as tx:
        return undo_batch.queue(tx, batch_id=batch_id)


@job("undo_batch_repair", Priority.BULK)
def undo_batch(run: Run, batch_id: int) -> Result:
    """What a person accepted, or has changed again since the batch, is left as it is.

    The result tells of the whole batch, so undoing it again gives the same.
    """
    get(run.db, batch_id)
    with run.db.connect() as tx:
        applied = sorted(_applied(repairs.of_batch(tx, batch_id)), key=lambda row: row.id)
    for proposal in (row for row in applied if row.id > (run.job.checkpoint or [0])[0]):
        with run.db.begin() as tx:
            with suppress(NotFound):
                segment = segments.lock(tx, ADMIN, proposal.segment_id)
                if segment.version == proposal.segment_version + 1:
                    restore(tx, segment, proposal.segment_version, Priority.BULK)
                    repairs.update(tx, proposal.id, batch_action="undone")
            run.advance(tx, 1, total=len(applied), checkpoint=[proposal.id])
    with run.db.connect() as tx:
        actions = repairs.count_actions(tx, batch_id)
    return {"reverted": actions["undone"], "changed_since": actions["applied"]}
