"""Takes an import's fixes out of activities, and leaves those that were also sent otherwise."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from more_itertools import map_reduce

from trodden.analysis.duplicates import END_SLACK_S, ROUNDING_S, rows_during
from trodden.domain.access import ADMIN
from trodden.domain.arrays import Ints
from trodden.services.activities import copies, originals
from trodden.services.activities.activities import change, remove
from trodden.services.repair import erasure
from trodden.store.activities import activities, receipts
from trodden.store.activities.receipts import Receipt
from trodden.store.postgres import locks
from trodden.store.postgres.database import Tx
from trodden.store.postgres.locks import AthleteTx


def take_back(tx: Tx, import_id: int, activity_ids: Sequence[int]) -> int:
    """Gives the number of activities that nothing else had sent, which are deleted."""
    tx = locks.lock_athletes(tx, (row.athlete for row in activities.owners(tx, activity_ids)))
    activities.lock(tx, *activity_ids)
    by_activity = map_reduce(receipts.of_activities(tx, activity_ids), lambda x: x.activity_id)
    unclaimed, spoilt = [], []
    for activity_id, its in by_activity.items():
        file_ids = originals.of(each for each in its if each.job_id == import_id)
        if not (others := [each for each in its if each.job_id != import_id]):
            unclaimed.append(activity_id)
        elif _cut_down(tx, activity_id, others):
            spoilt += file_ids
        else:
            # The import's files may stay as originals, and must still go with the activity.
            receipts.add(tx, [replace(x, file_id=each) for x in others for each in file_ids])
    remove(tx, unclaimed)
    originals.withdraw(tx, spoilt)
    receipts.delete(tx, import_id, activity_ids)
    return len(unclaimed)


def _cut_down(tx: AthleteTx, activity_id: int, claims: Sequence[Receipt]) -> bool:
    """Keep only the times that these cover. False if that is all of the activity."""
    spans = [(x.first_s, x.last_s) for x in claims if x.first_s and x.last_s]
    if not spans:
        return False
    track = activities.whole_track(tx, activity_id)

    def covered(slack_s: float) -> Ints:
        return np.unique(np.concatenate([rows_during(track, span, slack_s) for span in spans]))

    if len(covered(END_SLACK_S)) == len(track):
        return False
    copy = copies.Copy(activities.get(tx, ADMIN, activity_id), track)
    change(tx, copy.activity, copies.new_fixes(copy, track.taken(covered(ROUNDING_S))))
    erasure.withdraw_candidates(tx, [activity_id])
    return True
