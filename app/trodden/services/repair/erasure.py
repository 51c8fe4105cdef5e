"""A stored repair gives up the candidates that would show a deleted activity."""

from collections.abc import Sequence
from contextlib import suppress

from trodden.domain.access import MIN_ATHLETES_AVERAGED
from trodden.domain.errors import NotFound
from trodden.store.activities import activities
from trodden.store.postgres.database import Tx
from trodden.store.segments import repairs

# An average over fewer others than this still shows where the one who left went.
MIN_OTHER_ATHLETES = MIN_ATHLETES_AVERAGED - 1
WITHDRAWN = "Its lines were withdrawn, because an activity that they drew on has been deleted."


def withdraw_candidates(tx: Tx, activity_ids: Sequence[int]) -> None:
    for repair_id in repairs.drawing_on(tx, activity_ids):
        with suppress(NotFound):
            _withdraw(tx, repair_id, set(activity_ids))


def catch_up(tx: Tx, repair_id: int, source_ids: Sequence[int]) -> None:
    """For a new repair, whose activities may have been deleted while it was being worked out."""
    if gone := set(source_ids) - {each.id for each in activities.owners(tx, source_ids)}:
        _withdraw(tx, repair_id, gone)


def _withdraw(tx: Tx, repair_id: int, gone: set[int]) -> None:
    """The medoid is one pass as it was recorded, so it always goes."""
    proposal = repairs.get(tx, repair_id, for_update=True)
    left = activities.owners(tx, [each for each in proposal.source_ids if each not in gone])
    hidden = len({each.athlete for each in left}) >= MIN_OTHER_ATHLETES
    offered = proposal.report["candidates"]
    kept = [each for each in offered if hidden and each["method"] != "medoid"]
    if len(kept) == len(offered):
        return
    repairs.update(tx, repair_id, report={**proposal.report, "candidates": kept})
    if not kept or proposal.best == "medoid":
        verdict = "too_few_passes" if proposal.state == "proposed" else proposal.verdict
        repairs.update(tx, repair_id, verdict=verdict, best=None, reason=WITHDRAWN)
