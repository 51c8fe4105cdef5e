"""How far a segment's line is from the activities that pass it."""

from functools import partial

from trodden.analysis.repair import DEFAULTS, repair
from trodden.domain.access import ADMIN
from trodden.services.repair.privacy import Usable
from trodden.store.activities import activities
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
