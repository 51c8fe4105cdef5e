"""How far a segment's line is from the activities that pass it."""

from contextlib import suppress
from functools import partial

from trodden.analysis.repair import DEFAULTS, repair
from trodden.domain.access import ADMIN
from trodden.domain.errors import NotFound
from trodden.services.jobs import Result, Run, job
from trodden.services.repair.privacy import Usable
from trodden.store.activities import activities
from trodden.store.jobs import Priority
from trodden.store.postgres.database import Database
from trodden.store.segments import segments
from trodden.store.segments.segments import Segment


def measured(db: Database, segment: Segment) -> float | None:
    """As a repair would find it. None where the passes are too few, or the line is too long."""
    if segment.length_m > DEFAULTS.max_segment_m:
        return None
    with db.connect() as tx:
        usable = Usable.for_segment(tx, segment, DEFAULTS.max_passes)
        loaded = activities.load(tx, ADMIN, [row.id for row in usable.activities])
    method = partial(repair, segments.line_of(segment), methods=["robust"])
    return usable.given_to(method, loaded).misfit_m


@job("measure_segments", Priority.BULK)
def measure_segments(run: Run) -> Result:
    """Every line that has no misfit. A migration queues this."""
    with run.db.connect() as tx:
        waiting = segments.unmeasured_ids(tx, after_id=run.job.checkpoint or 0)
    total = run.job.done + len(waiting)
    for segment_id in waiting:
        # It may be deleted at any moment.
        with suppress(NotFound):
            with run.db.connect() as tx:
                segment = segments.get(tx, ADMIN, segment_id)
            misfit_m = measured(run.db, segment)
            with run.db.begin() as tx:
                segments.set_misfit(tx, segment_id, segment.version, misfit_m)
                run.advance(tx, 1, total=total, checkpoint=segment_id)
    return None
