"""Gives lines that earlier releases stored their climbs. A migration queues the job."""

from trodden.analysis.recordings.climbs import climb_of
from trodden.services.jobs import Result, Run, job
from trodden.store.jobs import Priority
from trodden.store.segments import segments

MEASURED_AT_ONCE = 100


@job("measure_climbs", Priority.BULK)
def measure_climbs(run: Run) -> Result:
    done_id = run.job.checkpoint or 0
    while True:
        with run.db.connect() as tx:
            waiting = segments.versions_without_climb(tx, done_id, MEASURED_AT_ONCE)
        if not waiting:
            return None
        for version in waiting:
            climb, done_id = climb_of(segments.line_of(version)), version.segment_id
            with run.db.begin() as tx:
                segments.set_climb(tx, version, climb)
                run.advance(tx, 1, checkpoint=done_id)
