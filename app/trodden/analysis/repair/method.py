"""The repair of one segment, from recordings to a verdict."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice

import numpy as np

from trodden.analysis.repair import passes as gathering
from trodden.analysis.repair.changes import with_level_ends
from trodden.analysis.repair.drafts import Drafts
from trodden.analysis.repair.elevation import Profile
from trodden.analysis.repair.groups import Stayers
from trodden.analysis.repair.passes import MIN_PASSES, SIDE_PASSES, Fold, Pass, Source
from trodden.analysis.repair.polylines import simplified
from trodden.analysis.repair.validation import Fit, Trial, summary
from trodden.analysis.repair.verdict import (
    ACCEPT_P,
    REVIEW_P,
    STRAY_PASSES,
    Evidence,
    leader,
    objection,
)
from trodden.domain.arrays import Floats
from trodden.domain.errors import TooLarge
from trodden.domain.repair import Candidate, Method, Recording, Repair, Validation, Verdict
from trodden.kernels.efforts import CORRIDOR_M
from trodden.kernels.geo import Plane, length_m

# Memory grows with the length, to about 1.5 GB here.
MAX_REPAIR_M = 500_000.0

Road = Callable[[Floats], Floats | None]


def repair(line: Floats, recordings: Iterable[Recording], road: Road | None = None) -> Repair:
    """Test a line of (lon, lat) or (lon, lat, ele) rows against candidates drawn from recordings.

    `road` may add a candidate: it gets the robust average as (lon, lat) rows, and gives the same
    way along a road network, or None.
    """
    segment = _Segment.of(line, road)
    sources = gathering.distinct(recordings)
    passes = gathering.gather(segment.lon_lat, segment.plane, sources)
    if len(passes) < MIN_PASSES:
        reason = f"A repair needs {MIN_PASSES} different passes, and there are {len(passes)}."
        original = Candidate("original", line, Validation(0, 0, length_m(segment.lon_lat)))
        return Repair("too_few_passes", reason, None, original)
    contest = _Contest(segment, passes, gathering.without(sources, passes))
    stayers = contest.stayers()
    if stayers.group is not None:
        return _on_its_own_path(contest, list(compress(passes, stayers.group)))
    return contest.result(*contest.verdict(stayers.stranded))


def _on_its_own_path(contest: "_Contest", group: list[Pass]) -> Repair:
    """Where the passes take two paths, only those on the segment's own may redraw it."""
    two_paths = f"The passes take two paths, and {len(group)} of them follow the segment's own."
    if len(group) < MIN_PASSES:
        return replace(contest.result("keep", "The passes take more than one path."), p_value=1.0)
    own = _Contest(contest.segment, group, [])
    verdict, reason = own.verdict(stranded=0)
    return own.result("keep" if verdict == "keep" else "review", f"{two_paths} {reason}")


@dataclass(frozen=True, eq=False)
class _Segment:
    line: Floats
    lon_lat: Floats
    plane: Plane
    xy: Floats
    road: Road | None

    @classmethod
    def of(cls, line: Floats, road: Road | None) -> "_Segment":
        lon_lat, plane = np.ascontiguousarray(line[:, :2]), Plane.around(line)
        if (metres := length_m(lon_lat)) > MAX_REPAIR_M:
            raise TooLarge(
                f"The segment is {metres / 1000:,.0f} km long, and a repair takes at most"
                f" {MAX_REPAIR_M / 1000:,.0f} km."
            )
        return cls(line, lon_lat, plane, plane.to_xy(lon_lat), road)

    def candidates(self, drafts: Drafts) -> dict[Method, Floats]:
        on_road = self.road and self.road(self.plane.to_lon_lat(drafts.averages.robust))
        if on_road is None:
            return drafts.lines
        levelled = with_level_ends(self.plane.to_xy(on_road[:, :2]), self.xy)
        return drafts.lines | {"road": simplified(levelled)}

    def on_earth(self, xy: Floats, profile: Profile | None) -> Floats:
        if profile is None:
            return self.plane.to_lon_lat(xy)
        points = profile.draped(xy)
        return np.column_stack([self.plane.to_lon_lat(points[:, :2]), points[:, 2]])


class _Contest:
    """The candidates from some passes, each tried against the original on the held-out ones."""

    def __init__(self, segment: _Segment, passes: list[Pass], unmatched: Sequence[Source]) -> None:
        self.segment, self.passes = segment, passes
        folds = gathering.split(passes)
        self.test = [each for fold in folds for each in fold.test]
        self.drafts = Drafts(segment.xy, folds[0].training if len(folds) == 1 else passes)
        if more := self._more_training(unmatched):
            self.drafts = Drafts(segment.xy, [*self.drafts.training, *more])
            folds = [Fold(fold.training + more, fold.test) for fold in folds]
        self.lines = segment.candidates(self.drafts)
        self.original_fits = [Fit(segment.xy, segment.plane, fold.test) for fold in folds]
        trials = [self._trials(*pair) for pair in zip(folds, self.original_fits, strict=True)]
        self.evidence = {
            method: Evidence([of_fold[method] for of_fold in trials], self._units())
            for method in self.lines
            if all(method in of_fold for of_fold in trials)
        }
        self.best = leader(self.evidence)
        self.p_value = self.evidence[self.best].corrected_p(len(self.evidence))

    def _more_training(self, unmatched: Sequence[Source]) -> list[Pass]:
        """Passes along the new line that the original missed. They never join the test."""
        wanted = SIDE_PASSES - len(self.drafts.training)
        if wanted <= 0 or not unmatched:
            return []
        testers = set(self._units())
        sources = [source for source in unmatched if source.athlete not in testers]
        plane = self.segment.plane
        line = plane.to_lon_lat(self.drafts.averages.robust)
        return list(islice(gathering.passes_along(line, plane, sources, CORRIDOR_M), wanted))

    def _units(self) -> list[Hashable]:
        """One device repeats its errors, so athletes are the units where there are enough."""
        by_athlete = gathering.are_enough(self.passes)
        return [each.source.athlete if by_athlete else each for each in self.test]

    def _trials(self, fold: Fold, original: Fit) -> dict[Method, Trial]:
        drafts, lines = self.drafts, self.lines
        if fold.training != drafts.training:
            drafts = Drafts(self.segment.xy, fold.training)
            lines = self.segment.candidates(drafts)
        trials = {}
        for method, xy in lines.items():
            same = np.array_equal(xy, self.segment.xy)
            fit = original if same else Fit(xy, self.segment.plane, fold.test)
            trials[method] = Trial.of(original, fit, drafts.tolerance_m)
        return trials

    def stayers(self) -> Stayers:
        line = self.lines[self.best]
        return Stayers.among(self.passes, self.segment.xy, line, self.drafts.tolerance_m)

    def verdict(self, stranded: int) -> tuple[Verdict, str]:
        evidence = self.evidence[self.best]
        if self.p_value > ACCEPT_P and self.drafts.changes_at_a_fork():
            self.best = "robust"
            return "review", (
                "The passes split between two routes where the segment follows neither,"
                " and the robust line takes the busier one."
            )
        if self.p_value > REVIEW_P or evidence.gain is None:
            return "keep", "No candidate fits the test passes clearly better than the segment does."
        finding = (
            f"Where it differs from the segment, the {self.best} line is {evidence.gain.mean:.1f} m"
            f" closer to {len(self.test)} test passes"
        )
        if doubt := self._doubt(stranded):
            return "review", f"{finding}, but {doubt}."
        return "accept", f"{finding}."

    def _doubt(self, stranded: int) -> str | None:
        if not gathering.are_enough(self.passes):
            return (
                f"a change with no review needs {gathering.ENOUGH_PASSES} passes"
                f" by {gathering.ENOUGH_ATHLETES} athletes"
            )
        if self.p_value > ACCEPT_P:
            return f"that may be chance (p = {self.p_value:.2f})"
        if stranded > STRAY_PASSES:
            return f"it is far from where {stranded} of the passes follow the segment"
        return objection(self.original_fits[0], self.evidence[self.best])

    def result(self, verdict: Verdict, reason: str) -> Repair:
        segment = self.segment
        profile = self.drafts.profile
        if profile is None and segment.line.shape[1] == 3:
            profile = Profile.drawn(segment.xy, segment.line[:, 2])
        candidates = []
        for method, evidence in self.evidence.items():
            line = segment.on_earth(self.lines[method], profile)
            validation = summary(evidence.fits, length_m(line[:, :2]), evidence.gain)
            candidates.append(Candidate(method, line, validation))
        validation = summary(self.original_fits, length_m(segment.lon_lat))
        return Repair(
            verdict,
            reason,
            None if verdict == "keep" else self.best,
            Candidate("original", segment.line, validation),
            tuple(candidates),
            tuple(each.range for each in self.drafts.training),
            tuple(each.range for each in self.test),
            self.p_value,
            self.drafts.misfit_m,
        )
