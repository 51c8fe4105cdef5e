"""A track's stays. They are what lies between the trips of its legs, and need no modes."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from trodden.analysis.modes.segmentation import Stretch, Timeline
from trodden.domain.arrays import Floats
from trodden.domain.track import Track
from trodden.kernels.modes import STAY


class Stay(NamedTuple):
    next_trip: int
    start_index: int
    end_index: int
    start_s: float
    end_s: float
    lon_lat: Floats


def find_stays(track: Track) -> list[Stay]:
    timeline = Timeline(track, None, slice(0, len(track)))
    return stays_among(timeline, timeline.split())


def stays_among(timeline: Timeline, stretches: Iterable[Stretch]) -> list[Stay]:
    stays, trips, is_travelling = [], 0, False
    for begin, end, kind in stretches:
        trips += kind != STAY and not is_travelling
        is_travelling = kind != STAY
        if kind == STAY:
            # On each axis the middle one, so that no way in or out pulls it aside.
            middle = np.sort(timeline.lon_lat[begin : end + 1], axis=0)[(end - begin) // 2]
            indices = timeline.kept.item(begin), timeline.kept.item(end)
            times_s = timeline.time_s.item(begin), timeline.time_s.item(end)
            stays.append(Stay(trips, *indices, *times_s, middle))
    return stays
