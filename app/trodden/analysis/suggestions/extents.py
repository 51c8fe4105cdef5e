"""Where a suggestion starts and ends, given how far others keep to one path from a seed on it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from trodden.analysis.suggestions.paths import MIN_LENGTH_M, STEP_M
from trodden.analysis.suggestions.visits import HEADINGS, Visits, cells_around, cells_of
from trodden.domain.arrays import Bools, Floats, Ints
from trodden.kernels.geo import Plane

# A station is every third point of the guide.
STRIDE = 3
STATION_M = STRIDE * STEP_M
# Noise can hide a pass for so many stations, and one that turns off still shows for so many.
UNSURE_STATIONS = 2
# A stretch is doubled if 71% of its voters stay.
LENGTH_POWER = 0.5
# A guide that is in a square again after this many stations has turned back or begun another lap.
RETURN_STATIONS = 5
# More would not move the ends.
MAX_VOTERS = 300


@dataclass(frozen=True)
class Company:
    """For how many stations each voter at the seed keeps to the guide, behind it and ahead."""

    stations: Floats
    seed: int
    behind: Ints
    ahead: Ints

    @classmethod
    def of(cls, visits: Visits, guide: Floats, seed: int) -> Self:
        """`guide` starts at a station, and `seed` counts stations."""
        found, station = visits.to(cells_around(guide)[::STRIDE])
        voter = visits.voter[found]
        voters = np.unique(voter[station == seed])
        voters = voters[:: len(voters) // MAX_VOTERS + 1]
        stations, counted = guide[::STRIDE], np.isin(voter, voters)
        present = np.zeros((len(voters), len(stations)), bool)
        present[np.searchsorted(voters, voter[counted]), station[counted]] = True
        return cls(stations, seed, _reach(present[:, seed::-1]), _reach(present[:, seed:]))

    def climb(self, min_voters: int) -> tuple[int, int]:
        """Where half of the voters, and at least `min_voters`, have begun and not yet ended."""
        rank = min(max(min_voters, (len(self.behind) + 1) // 2), len(self.behind))
        return self.seed - np.sort(self.behind)[-rank], self.seed + np.sort(self.ahead)[-rank]

    def stretch(self, min_voters: int, max_length_m: float) -> tuple[int, int]:
        """The ends that best trade voters for length, or the seed twice if no ends will do."""
        counts = np.zeros((self.seed + 1, len(self.stations) - self.seed))
        np.add.at(counts, (self.behind, self.ahead), 1)
        counts = np.flip(np.flip(counts).cumsum(axis=0).cumsum(axis=1))
        behind, ahead = np.ogrid[: counts.shape[0], : counts.shape[1]]
        length_m = (behind + ahead) * STATION_M
        allowed = (length_m >= MIN_LENGTH_M) & (length_m <= max_length_m) & (counts >= min_voters)
        allowed &= self.seed - behind > self._last_return()[self.seed + ahead]
        first, last = self.seed - behind, self.seed + ahead
        before, after = self._neighbours()
        allowed &= (before[last] < first) & (after[first] > last)
        best = np.argmax(allowed * counts * length_m**LENGTH_POWER)
        back, on = np.unravel_index(best, counts.shape)
        return self.seed - int(back), self.seed + int(on)

    def _neighbours(self) -> tuple[Ints, Ints]:
        """For each station, the last one before and the first one after that are on its ground.

        A stretch that held an end's neighbour would double back there, however briefly.
        """
        xy = Plane.around(self.stations).to_xy(self.stations)
        east, north = (np.subtract.outer(each, each) for each in xy.T)
        earlier = np.tril(np.hypot(east, north) < STATION_M, -2)
        number = np.arange(len(xy))
        before = np.where(earlier, number, -1).max(axis=1)
        return before, np.where(earlier.T, number, len(xy)).min(axis=1)

    def _last_return(self) -> Ints:
        """For each station, the latest one whose square the guide has come back to by then."""
        seen: dict[int, int] = {}
        returns = np.full(len(self.stations), -1)
        for station, square in enumerate((cells_of(self.stations) // HEADINGS).tolist()):
            if station - seen.get(square, station) >= RETURN_STATIONS:
                returns[station] = seen[square] + UNSURE_STATIONS
            seen[square] = station
        return np.maximum.accumulate(returns)


def _reach(present: Bools) -> Ints:
    """For each row, the last column that it surely follows from the first one."""
    columns = np.arange(present.shape[1])
    last_seen = np.maximum.accumulate(present * columns, axis=1)
    lost = np.logical_or.accumulate(columns - last_seen > UNSURE_STATIONS, axis=1)
    reach = (last_seen * ~lost).max(axis=1)
    sure: Ints = np.where(reach == columns[-1], reach, np.maximum(reach - UNSURE_STATIONS, 0))
    return sure
