"""The alignment of docs/efforts.md, slowly: every station against every station, at every step.

It has no beam, no horizon and no skipping. It is for tracks whose fixes are dense and all real, and
for lines that reach more than 60 m from their start.
"""

from itertools import pairwise
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm

from trodden.kernels.efforts import CORRIDOR_M, PARAMETERS
from trodden.kernels.geo import along_m, resample

GIVEN = SimpleNamespace(**PARAMETERS)


class Passage(NamedTuple):
    cost_m: float
    index: float
    place: np.ndarray


def averaged(points):
    reach = int(GIVEN.smoothing_stations)
    sides = [min(reach, k, len(points) - 1 - k) for k in range(len(points))]
    return np.array([points[k - side : k + side + 1].mean(axis=0) for k, side in enumerate(sides)])


def heading(line):
    """Towards where the line first gets some way from its first point."""
    away_m = norm(line - line[0], axis=1)
    k = np.argmax(away_m >= GIVEN.gate_heading_m)
    share = (GIVEN.gate_heading_m - away_m[k - 1]) / (away_m[k] - away_m[k - 1])
    towards = line[k - 1] + share * (line[k] - line[k - 1]) - line[0]
    return towards / norm(towards)


class Reference:
    def __init__(self, line, width_m=CORRIDOR_M):
        self.width_m = width_m
        self.stations = resample(line, GIVEN.spacing_widths * width_m)
        self.spacing_m = along_m(line)[-1] / (len(self.stations) - 1)
        self.course = np.gradient(averaged(averaged(self.stations)), self.spacing_m, axis=0)
        self.start, self.finish = (line[0], heading(line)), (line[-1], -heading(line[::-1]))
        extent_m = norm(line - line[0], axis=1).max()
        self.short_m = min(GIVEN.max_short_m * width_m / CORRIDOR_M, extent_m / 5)
        self.detour_m = GIVEN.max_detour_m * width_m / CORRIDOR_M

    def cheapest_m(self, xy):
        """The cost of the cheapest alignment from the start to the finish, or infinity."""
        nowhere = np.full(len(self.stations), np.inf)
        row, least_m = nowhere, np.inf
        for first, last in pairwise(self.ends_of_steps(xy)):
            start = self.passage(self.start, xy, first, last, which=-1)
            finish = self.passage(self.finish, xy, first, last, which=0)
            # The ways into this step: from the one before, or through the start.
            ways = [(row, xy[first])]
            if start:
                ways.append((np.append(start.cost_m, nowhere[1:]), start.place))
            if finish:
                in_order = ways if start and start.index < finish.index else ways[:1]
                ends_m = [self.advanced(*way, finish.place)[-1] for way in in_order]
                least_m = min(least_m, min(ends_m) + finish.cost_m)
            row = np.min([self.advanced(*way, xy[last]) for way in ways], axis=0)
        return least_m

    def ends_of_steps(self, xy):
        """A step ends when it is long enough, or where the track turns back."""
        ends = [0]
        while (first := ends[-1]) < len(xy) - 1:
            away_m = norm(xy[first:-1] - xy[first], axis=1)
            long = away_m >= GIVEN.step_stations * self.spacing_m
            back = away_m < np.maximum.accumulate(away_m) - self.spacing_m
            n = np.argmax([*(long | back), True])
            ends.append(first + (np.argmax(away_m[:n]) if n < len(back) and back[n] else n))
        return ends

    def passage(self, gate, xy, first, last, which):
        """The cheapest of the step's fixes near the gate, and its last or first crossing."""
        centre, ahead = gate
        past_m = (xy - centre) @ ahead
        near, crossings = [], []
        for i in range(first, last + 1):
            off_m = norm(xy[i] - centre)
            if abs(past_m[i]) <= self.short_m and off_m <= self.width_m:
                short_m = max(abs(past_m[i]), past_m[i] ** 2 / GIVEN.noise_m)
                cost_m = GIVEN.miss_cost * (off_m + short_m + GIVEN.noise_m)
                near.append(Passage(cost_m, i, xy[i]))
            if i < last and past_m[i] < 0 <= past_m[i + 1]:
                share = past_m[i] / (past_m[i] - past_m[i + 1])
                place = xy[i] + share * (xy[i + 1] - xy[i])
                if (off_m := norm(place - centre)) <= self.width_m:
                    crossings.append(Passage(GIVEN.miss_cost * off_m, i + share, place))
        found = near + ([crossings[which]] if crossings else [])
        return min(found, key=lambda each: each.cost_m, default=None)

    def advanced(self, row, a, b):
        """The next row of the table, for a step from a to b."""
        stations, reach_m = self.stations, norm(b - a)
        ahead = (b - a) / reach_m if reach_m else np.zeros(2)
        nearest = a + np.clip((stations - a) @ ahead, 0, reach_m)[:, None] * ahead
        covered = norm(stations - nearest, axis=1) <= self.width_m
        covered &= self.course @ ahead >= -GIVEN.max_opposition

        # Each of these has a row for the station j before the step, and a column for k after it.
        j, k = np.indices((len(stations),) * 2)
        line_m = (k - j) * self.spacing_m
        uncovered = np.cumsum(~covered)
        missed_m = (uncovered[k] - uncovered[j]) * self.spacing_m
        cut_m = line_m - norm(stations[k] - stations[j], axis=2)
        detour = missed_m <= self.detour_m
        detour &= np.minimum(missed_m, cut_m) <= GIVEN.max_cut_widths * self.width_m
        # An alignment waits at its station until the track is far from the line up to there.
        near = np.flatnonzero(norm(stations - b, axis=1) <= GIVEN.max_detour_m + self.width_m)
        waits = (near.min(initial=len(stations) ** 2) - j) * self.spacing_m <= self.detour_m
        allowed = ((k == j) & waits) | ((k > j) & covered[k] & detour)

        transition_m = np.abs(line_m - reach_m) + GIVEN.miss_cost * missed_m
        emission_m = reach_m * np.minimum(1, norm(stations - b, axis=1) / self.width_m)
        return np.where(allowed, row[:, None] + transition_m, np.inf).min(axis=0) + emission_m
