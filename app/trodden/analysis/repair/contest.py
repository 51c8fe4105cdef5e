"""Candidates from some passes, each tried against the original on the passes that were held out."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from trodden.analysis.repair.changes import with_level_ends
from trodden.analysis.repair.drafts import Drafts
from trodden.analysis.repair.elevation import Profile
from trodden.analysis.repair.passes import (
    SIDE_PASSES,
    Fold,
    Pass,
    Source,
    are_enough,
    passes_along,
    split,
)
from trodden.analysis.repair.polylines import simplified
from trodden.analysis.repair.validation import Evidence, Fit, Trial, summary
from trodden.domain.arrays import Floats
from trodden.domain.repair import AverageMethod, Candidate, Method
from trodden.kernels.efforts import CORRIDOR_M
from trodden.kernels.geo import Plane, length_m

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

    def lines(self, drafts: Drafts) -> dict[Method, Floats]:
        lines: dict[Method, Floats] = {method: drafts.line(method) for method in self.methods}
        on_road = self.road(self.plane.to_lon_lat(drafts.averages.robust)) if self.road else None
        if on_road is not None:
            lines["road"] = simplified(with_level_ends(self.plane.to_xy(on_road[:, :2]), self.xy))
        return lines


class Contest:
    """`unmatched` have no pass along the original, but may have one along a better line."""

    def __init__(self, task: Task, passes: list[Pass], unmatched: Sequence[Source] = ()) -> None:
        self.task, self.passes = task, passes
        folds = split(passes)
        self.test = [each for fold in folds for each in fold.test]
        self.drafts = Drafts(task.xy, folds[0].training if len(folds) == 1 else passes)
        if more := self._more_training(unmatched):
            self.drafts = Drafts(task.xy, [*self.drafts.training, *more])
            folds = [Fold(fold.training + more, fold.test) for fold in folds]
        self.lines = task.lines(self.drafts)
        self.original_fits = [Fit(task.xy, fold.test) for fold in folds]
        trials = [self._trials(*pair) for pair in zip(folds, self.original_fits, strict=True)]
        self.evidence = {
            method: Evidence([of_fold[method] for of_fold in trials], self._units)
            for method in self.lines
            if all(method in of_fold for of_fold in trials)
        }

    def original(self) -> Candidate:
        validation = summary(self.original_fits, length_m(self.task.lon_lat))
        return Candidate("original", self.task.line, validation)

    def candidates(self) -> tuple[Candidate, ...]:
        profile = Profile.measured(self.drafts.training, self.drafts.averages.votes)
        if profile is None and self.task.line.shape[1] == 3:
            profile = Profile.drawn(self.task.xy, self.task.line[:, 2])
        return tuple(self._candidate(method, profile) for method in self.evidence)

    def _candidate(self, method: Method, profile: Profile | None) -> Candidate:
        points = profile.draped(self.lines[method]) if profile else self.lines[method]
        lon_lat, evidence = self.task.plane.to_lon_lat(points[:, :2]), self.evidence[method]
        validation = summary(evidence.fits, length_m(lon_lat), evidence.gain)
        return Candidate(method, np.hstack([lon_lat, points[:, 2:]]), validation)

    @cached_property
    def _units(self) -> list[Hashable]:
        """One device repeats its errors, so athletes are the units where there are enough."""
        by_athlete = are_enough(self.passes)
        return [each.source.athlete if by_athlete else each for each in self.test]

    def _more_training(self, unmatched: Sequence[Source]) -> list[Pass]:
        """Passes along the new line that the original missed. They never join the test."""
        testers = set(self._units)
        sources = [source for source in unmatched if source.athlete not in testers]
        wanted = SIDE_PASSES - len(self.drafts.training)
        if wanted <= 0 or not sources:
            return []
        more = passes_along(self.drafts.averages.robust, self.task.plane, sources, CORRIDOR_M)
        return list(islice(more, wanted))

    def _trials(self, fold: Fold, original: Fit) -> dict[Method, Trial]:
        drafts, lines = self.drafts, self.lines
        if fold.training != drafts.training:
            drafts = Drafts(self.task.xy, fold.training)
            lines = self.task.lines(drafts)
        trials = {}
        for method, xy in lines.items():
            same = np.array_equal(xy, self.task.xy)
            fit = original if same else Fit(xy, fold.test)
            trials[method] = Trial.of(original, fit, drafts.tolerance_m)
        return trials
