"""A location history, cut into days."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, tzinfo
from itertools import pairwise

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.track import Track
from trodden.formats.times import DAY_S, HOUR_S
from trodden.kernels.geo import steps_m

# Most people are asleep at this hour, so a day's travel lies between one such time and the next.
NIGHT_S = 3 * HOUR_S
# A stay is this long within this distance, which allows for the error of a fix from Wi-Fi.
STAY_S = 20 * 60
STAY_M = 200.0
# If there is no stay this close to the hour, as on a ship, the cut is made all the same.
MAX_SHIFT_S = 9 * HOUR_S


def days(track: Track, zone: tzinfo | None) -> Iterator[Track]:
    """Cuts at the stay nearest to 03:00, so that no trip is cut in two.

    Without a zone, the time of day is the sun's.
    """
    time_s, lon_lat = track.time_s, track.positions()
    if time_s is None:
        yield track
        return
    cuts, row, day = {0, len(track)}, 0, -1.0
    while True:
        offset_s = _offset_s(time_s[row], lon_lat[row, 0], zone) - NIGHT_S
        day = max(day, (time_s[row] + offset_s) // DAY_S) + 1
        night_s = day * DAY_S - offset_s
        row = int(np.searchsorted(time_s, night_s))
        if row == len(track):
            break
        cuts.add(_cut_near(night_s, row, time_s, lon_lat))
    for number, (start, stop) in enumerate(pairwise(sorted(cuts))):
        # The warnings count over the whole file, so they are told once.
        warnings = () if number else track.warnings
        yield replace(track.taken(np.arange(start, stop)), warnings=warnings)


def _offset_s(time_s: float, lon: float, zone: tzinfo | None) -> float:
    offset = datetime.fromtimestamp(time_s, zone).utcoffset() if zone else None
    return lon / 360 * DAY_S if offset is None else offset.total_seconds()


def _cut_near(night_s: float, row: int, time_s: Floats, lon_lat: Floats) -> int:
    """The row that begins the new day. `row` is the first at or after `night_s`."""
    low, high = np.searchsorted(time_s, [night_s - MAX_SHIFT_S, night_s + MAX_SHIFT_S])
    rows = np.arange(max(1, low), min(len(time_s), high + 1))
    middle_s = (time_s[rows - 1] + time_s[rows]) / 2
    before = np.clip(np.searchsorted(time_s, middle_s - STAY_S / 2, "right") - 1, 0, rows - 1)
    after = np.clip(np.searchsorted(time_s, middle_s + STAY_S / 2), rows, len(time_s) - 1)
    moved_m = steps_m(lon_lat[np.column_stack([before, after]).ravel()])[::2]
    # Hours with no fix at all are a stay too: the phone was off or lay still.
    stays = rows[(moved_m < STAY_M) | (time_s[rows] - time_s[rows - 1] > 3 * HOUR_S)]
    if not len(stays) or row in stays:
        return row
    return int(stays[np.argmin(np.abs(time_s[stays] - night_s))])
