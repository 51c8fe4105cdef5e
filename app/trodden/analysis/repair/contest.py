"""Candidates from some passes, each tried against the original on the passes that were held out."""

from collections.abc import Hashable, Sequence
from itertools import islice

import numpy as np

from trodden.analysis.repair.drafts import Drafts, Task
from trodden.analysis.repair.elevation import Profile
from trodden.analysis.repair.passes import (
    ENOUGH_PASSES,
    MAX_TRAINING,
    Pass,
    Source,
    are_enough,
    passes_along,
    split,
)
from trodden.analysis.repair.validation import Evidence, Fit, Trial, summary
from trodden.domain.repair import Candidate, Method
from trodden.kernels.efforts import CORRIDOR_M
from trodden.kernels.geo import length_m


class Contest:
    """`unmatched` have no pass along the original, but may have one along a better line."""

    def __init__(self, task: Task, passes: list[Pass], unmatched: Sequence[Source] = ()) -> None:
        self.task, self.passes = task, passes
        few = len(passes) < ENOUGH_PASSES
        training, self.test = (passes, passes) if few else split(passes)
        # One device repeats its errors, so athletes are the units where there are enough.
        by_athlete = are_enough(passes)
        units: list[Hashable] = [each.source.athlete if by_athlete else each for each in self.test]
        others = [source for source in unmatched if source.athlete not in units]
        self.drafts = _with_more_training(Drafts(task, training), others)
        folds = _leaving_one_out(self.drafts, passes) if few else [_trials(self.drafts, self.test)]
        self.evidence = {
            method: Evidence([fold[method] for fold in folds], units)
            for method in self.drafts.lines
            if all(method in fold for fold in folds)
        }

    def original(self) -> Candidate:
        fits = [trial.original for trial in self.evidence[self.task.methods[0]].trials]
        return Candidate("original", self.task.line, summary(fits, length_m(self.task.lon_lat)))

    def candidates(self) -> tuple[Candidate, ...]:
        profile = Profile.measured(self.drafts.training, self.drafts.averages.votes)
        if profile is None and self.task.line.shape[1] == 3:
            profile = Profile.drawn(self.task.xy, self.task.line[:, 2])
        return tuple(self._candidate(method, profile) for method in self.evidence)

    def _candidate(self, method: Method, profile: Profile | None) -> Candidate:
        xy, evidence = self.drafts.lines[method], self.evidence[method]
        points = profile.draped(xy) if profile else xy
        lon_lat = self.task.plane.to_lon_lat(points[:, :2])
        validation = summary(evidence.fits, length_m(lon_lat), evidence.gain)
        return Candidate(method, np.hstack([lon_lat, points[:, 2:]]), validation)


def _with_more_training(drafts: Drafts, sources: Sequence[Source]) -> Drafts:
    """Drawn again with passes along the new line that the original missed, which never test."""
    wanted = MAX_TRAINING - len(drafts.training)
    if not wanted or not sources:
        return drafts
    found = passes_along(drafts.averages.robust, drafts.task.plane, sources, CORRIDOR_M)
    more = list(islice(found, wanted))
    return Drafts(drafts.task, [*drafts.training, *more]) if more else drafts


def _leaving_one_out(drafts: Drafts, test: Sequence[Pass]) -> list[dict[Method, Trial]]:
    return [
        _trials(Drafts(drafts.task, [each for each in drafts.training if each is not out]), [out])
        for out in test
    ]


def _trials(drafts: Drafts, test: Sequence[Pass]) -> dict[Method, Trial]:
    original, trials = Fit(drafts.task.xy, test), {}
    for method, xy in drafts.lines.items():
        fit = original if np.array_equal(xy, drafts.task.xy) else Fit(xy, test)
        trials[method] = Trial.of(original, fit, drafts.tolerance_m)
    return trials
