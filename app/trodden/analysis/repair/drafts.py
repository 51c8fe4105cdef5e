"""The candidate lines that one set of training passes gives for one original."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from trodden.analysis.geometry.polylines import bends, even, medians, simplified, steps
from trodden.analysis.repair.candidates import Averages
from trodden.analysis.repair.changes import spliced, tolerance_m, with_level_ends
from trodden.analysis.repair.forks import is_muted
from trodden.analysis.repair.holes import bridged, holes
from trodden.analysis.repair.passes import Pass, shares
from trodden.analysis.repair.spread import Spread
from trodden.domain.arrays import Floats, Ints
from trodden.domain.repair import AverageMethod, Method
from trodden.kernels.geo import Plane
from trodden.kernels.repair import TRUSTED_SLACK_M, Alignment, Votes

# A fork is a real choice of routes, and no stray pass, if this share takes its quieter side.
SPLIT_SHARE = 0.12

# An average rounds off corners and turnarounds. So the original may stand out beyond one by this
# share of the corner's own height over a chord that reaches this far to each side.
ROUNDING_SHARE = 0.8
CORNER_REACH_M = 12.0
# Zigzags show over a chord that reaches this far to each side, and drift hardly does.
WIGGLE_REACH_M = 20.0
# They fill at least half of a stretch this long.
ZIGZAGS_M = 240.0


Road = Callable[[Floats], Floats | None]


@dataclass(frozen=True, eq=False)
class Task:
    """A segment's line, and the ways in which to draw candidates for it."""

    line: Floats
    methods: Sequence[AverageMethod]
    road: Road | None

    @cached_property
    def lon_lat(self) -> Floats:
        return np.ascontiguousarray(self.line[:, :2])

    @cached_property
    def plane(self) -> Plane:
        return Plane.around(self.line)

    @cached_property
    def xy(self) -> Floats:
        return self.plane.to_xy(self.lon_lat)


class Drafts:
    """Lines are in metres. Values along the original are at the points of `even(original)`."""

    def __init__(self, task: Task, training: Sequence[Pass]) -> None:
        self.task, self.training = task, training
        self.averages = Averages([each.trace for each in training], shares(training))
        self._stations = even(task.xy)

    @cached_property
    def lines(self) -> dict[Method, Floats]:
        task = self.task
        lines: dict[Method, Floats] = {method: self._line(method) for method in task.methods}
        on_road = task.road(task.plane.to_lon_lat(self.averages.robust)) if task.road else None
        if on_road is not None:
            lines["road"] = simplified(with_level_ends(task.plane.to_xy(on_road[:, :2]), task.xy))
        return lines

    def _line(self, method: AverageMethod) -> Floats:
        """The medoid stays a real pass. The others keep what is right in the original."""
        line, original = self.averages.by(method), self.task.xy
        if method == "medoid":
            return simplified(with_level_ends(line, original))
        if method != "dba":
            line = bridged(line, self._holes, self._stations)
        return spliced(original, with_level_ends(line, original), self.tolerance_m)

    @cached_property
    def tolerance_m(self) -> Floats:
        """How far from the original a candidate must be to differ from it."""
        error_m = self._beside_robust.onto_first(self.averages.standard_error_m)
        noise_m = tolerance_m(self._beside_robust.offset_m, error_m, self._wiggle_m())
        return noise_m + ROUNDING_SHARE * self._corner_heights_m()

    @property
    def misfit_m(self) -> float:
        return float(self._beside_robust.apart_m.max())

    def original_misses_a_fork(self) -> bool:
        """Whether the passes split between two routes somewhere, and the original is on neither."""
        quiet = self.averages.shares @ is_muted(self.averages.votes.slack_m) / len(self.training)
        forked = self._beside_robust.onto_first(quiet) >= SPLIT_SHARE
        if not forked.any():
            return False
        spread = Spread(Votes.on(self._stations, self.averages.traces), TRUSTED_SLACK_M)
        return bool(spread.deserted()[forked].any())

    def _wiggle_m(self) -> Floats:
        """The bend in the original's offset from the robust line, where it is more than a kink."""
        bend_m = np.abs(bends(self._beside_robust.offset_m, steps(WIGGLE_REACH_M)))
        reach = steps(ZIGZAGS_M / 2)
        return medians(sliding_window_view(np.pad(bend_m, reach, "reflect"), 2 * reach + 1))

    def _corner_heights_m(self) -> Floats:
        """How sharply the robust line bends at each point where the original lies outside it."""
        robust = self.averages.robust
        beside, bend = (
            np.column_stack([self._beside_robust.onto_first(axis) for axis in points.T])
            for points in (robust, bends(robust, steps(CORNER_REACH_M)))
        )
        outwards = self._stations - beside
        heights_m: Floats = np.vecdot(bend, outwards) / np.maximum(np.hypot(*outwards.T), 1e-9)
        return heights_m.clip(min=0)

    @cached_property
    def _beside_robust(self) -> Alignment:
        return Alignment.of(self._stations, self.averages.robust)

    @cached_property
    def _holes(self) -> Ints:
        return holes(self.averages.votes)
