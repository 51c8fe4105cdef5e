"""The candidate lines that one set of training passes gives for one original."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from trodden.analysis.repair.candidates import Averages
from trodden.analysis.repair.changes import spliced, tolerance_m, with_level_ends
from trodden.analysis.repair.forks import deserted, is_muted
from trodden.analysis.repair.holes import bridged, holes
from trodden.analysis.repair.passes import Pass, shares
from trodden.analysis.repair.polylines import bends, even, simplified, steps
from trodden.domain.arrays import Floats, Ints
from trodden.domain.repair import AverageMethod
from trodden.kernels.repair import Alignment, Gaps

# A fork is a real choice of routes, and no stray pass, if this share takes its quieter side.
SPLIT_SHARE = 0.12

# An average rounds off corners and turnarounds. So the original may stand out beyond one by this
# share of the corner's own height over a chord that reaches this far to each side.
ROUNDING_SHARE = 0.8
CORNER_REACH_M = 12.0


class Drafts:
    """Lines are in metres. Values along the original are at the points of `even(original)`."""

    def __init__(self, original: Floats, training: Sequence[Pass]) -> None:
        self.original = original
        self._stations = even(original)
        self.training = training
        self.averages = Averages([each.trace for each in training], shares(training))

    def line(self, method: AverageMethod) -> Floats:
        """The medoid stays a real pass. The others keep what is right in the original."""
        line = self.averages.by(method)
        if method == "medoid":
            return simplified(with_level_ends(line, self.original))
        if method != "dba":
            line = bridged(line, self._holes, self._stations)
        return spliced(self.original, with_level_ends(line, self.original), self.tolerance_m)

    @cached_property
    def tolerance_m(self) -> Floats:
        """How far from the original a candidate must be to differ from it."""
        error_m = self._beside_robust.onto_first(self.averages.standard_error_m)
        return tolerance_m(error_m) + ROUNDING_SHARE * self._corner_heights_m()

    @property
    def misfit_m(self) -> float:
        return float(self._beside_robust.apart_m.max())

    def original_misses_a_fork(self) -> bool:
        """Whether the passes split between two routes somewhere, and the original is on neither."""
        quiet = self.averages.shares @ is_muted(self.averages.votes.slack_m) / len(self.training)
        forked = self._beside_robust.onto_first(quiet) >= SPLIT_SHARE
        if not forked.any():
            return False
        return bool(deserted(Gaps.between(self._stations, self.averages.traces))[forked].any())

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
