"""One segment beside its passes: the tests of its line and its heights, and the candidates."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from trodden.analysis.geometry.polylines import simplified
from trodden.analysis.repair.candidates import Averages
from trodden.analysis.repair.heights import Heights
from trodden.analysis.repair.parameters import Parameters
from trodden.analysis.repair.passes import Pass, athletes_of, units_of, weights_of
from trodden.analysis.repair.splice import Beside, with_level_ends
from trodden.analysis.repair.validation import CrossValidation, Fit, Gain, fit_to, gains_m2
from trodden.domain.arrays import Floats
from trodden.domain.repair import AverageMethod, Candidate, Method
from trodden.kernels.geo import Plane, length_m
from trodden.kernels.repair import Alignment

Road = Callable[[Floats], Floats | None]


class Comparison:
    """Candidates are compared on the first fold: the `test` passes. Lines are in metres."""

    def __init__(
        self, line: Floats, plane: Plane, passes: Sequence[Pass], corridor_m: float, p: Parameters
    ) -> None:
        self.line, self.plane, self.corridor_m, self.p = line, plane, corridor_m, p
        self._athletes = athletes_of(passes, p)
        xy, traces = plane.to_xy(line[:, :2]), [each.trace for each in passes]
        self.averages = Averages(traces, weights_of(self._athletes), units_of(passes, p), p, xy)
        self.survey = self.averages.survey
        self.original = self.averages.original or Beside(self.survey, xy)
        self._beside = {id(self.original.xy): self.original}
        self.position = CrossValidation(self.survey, self.original.offset_m)
        self.heights = Heights.of(self.original, line[:, 2] if line.shape[1] == 3 else None, passes)
        self._held_out = self.position.fold_of_pass == 0
        self.test = list(compress(passes, self._held_out))
        self.training = list(compress(passes, ~self._held_out))
        self._original_fit = fit_to(self.original.xy, self.test[: p.sample], corridor_m)

    def misfit_m(self, xy: Floats) -> float:
        """How far a line is from the middle of all the passes, at its worst."""
        centre_m = self.survey.offsets_of(self.survey.centre.line)
        return float(np.abs(self.offsets_of(xy) - centre_m).max())

    def redrawn(self) -> Floats:
        """The original with its faults redrawn from all the passes."""
        if not self.position.faults.any():
            return self.original.xy
        robust = self.averages.line("robust", self.survey.centre)
        return self._if_any(self.original.redrawn(robust, self.position.faults))

    def from_training(
        self, methods: Sequence[AverageMethod], road: Road | None
    ) -> dict[Method, Floats]:
        """The medoid stays a real pass, and the road a road. The others keep what is right."""
        lines: dict[Method, Floats] = dict.fromkeys(methods, self.original.xy)
        if not (self.position.faults.any() or "medoid" in methods or road):
            return lines
        centre, faults = self.position.without(0)
        for method in methods:
            if method == "medoid":
                lines[method] = self._whole(self.averages.line(method, centre))
            elif faults.any():
                points = self.averages.line(method, centre)
                if method == "dba":
                    points = Alignment.of(centre.line, points).onto_first(points)
                lines[method] = self.original.redrawn(points, faults)
        if road and (on_road := road(self.plane.to_lon_lat(centre.line))) is not None:
            lines["road"] = self._whole(self.plane.to_xy(on_road[:, :2]))
        return {method: self._if_any(xy) for method, xy in lines.items()}

    def _if_any(self, xy: Floats) -> Floats:
        """A loop that is no larger than the noise can shrink to a point, which is no line."""
        return xy if (xy != xy[0]).any() else self.original.xy

    def _whole(self, xy: Floats) -> Floats:
        return simplified(with_level_ends(xy, self.original.xy, self.p))

    def offsets_of(self, xy: Floats) -> Floats:
        if id(xy) not in self._beside:
            self._beside[id(xy)] = Beside(self.survey, xy)
        return self._beside[id(xy)].offset_m

    def fit(self, xy: Floats) -> Fit:
        same = xy is self.original.xy
        return (
            self._original_fit if same else fit_to(xy, self.test[: self.p.sample], self.corridor_m)
        )

    def gain(self, xy: Floats) -> Gain | None:
        """On the test passes, where a line differs from the original."""
        old_m, new_m = self.original.offset_m, self.offsets_of(xy)
        differ = np.abs(old_m - new_m) > self.p.right_m
        return self._mean(gains_m2(self.survey, self._held_out, old_m, new_m, differ))

    def is_closer(self, fit: Fit, than: Fit) -> bool:
        """Whether a line is clearly closer to the test passes than another, from end to end."""
        gains = than.means_m**2 - fit.means_m**2
        on_path = self.survey.on_path[self._held_out][: len(gains)].all(axis=1)
        lead = self._mean(np.where(on_path, gains, np.nan))
        return lead is not None and lead.p_above(self.p.min_gain_m) < self.p.better_p

    def _mean(self, gains: Floats) -> Gain | None:
        rows = np.flatnonzero(self._held_out)[: len(gains)]
        return Gain.of(gains, self.survey.units[rows], self.survey.drift.roughness[rows])

    def athletes(self, method: Method) -> int:
        """The fewest whose passes are averaged at any point that a candidate redraws."""
        if method == "medoid":
            return 1
        rows, faults = np.ones_like(self._held_out), self.position.faults
        if method in ("dba", "ridge"):
            rows, faults = ~self._held_out, self.position.without(0)[1]
        voting = self.survey.on_path[rows][:, faults]
        names = list(compress(self._athletes, rows))
        if voting.all():
            return len(set(names))
        return min(len(set(compress(names, each))) for each in np.unique(voting.T, axis=0))

    def candidate(
        self, method: Method, xy: Floats, ele_m: Floats | None, fit: Fit, gain: Gain | None = None
    ) -> Candidate:
        if xy is self.original.xy and ele_m is self.heights.original_m:
            line = self.line
        else:
            points = xy if ele_m is None else self.heights.draped(xy, ele_m)
            line = np.hstack([self.plane.to_lon_lat(points[:, :2]), points[:, 2:]])
        validation = replace(fit.validation, length_m=length_m(line[:, :2]))
        if gain is not None:
            p_value = gain.p_above(self.p.min_gain_m)
            validation = replace(
                validation, gain_m=gain.metres, gain_ci95_m=gain.ci95_m, p_value=p_value
            )
        return Candidate(method, line, validation, self.misfit_m(xy), self.athletes(method))
