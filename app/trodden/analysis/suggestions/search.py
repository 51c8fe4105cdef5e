"""From the busiest cell on: follow a path through it while others do, and average them all."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from trodden.analysis.suggestions import lines
from trodden.analysis.suggestions.extents import STRIDE, Company
from trodden.analysis.suggestions.paths import MIN_LENGTH_M, STEP_M, Path, climbs, evened
from trodden.analysis.suggestions.visits import Visits, cells_around, cells_of
from trodden.domain.arrays import Floats
from trodden.domain.suggestions import Kind, Suggestion
from trodden.domain.track import Sport

# Fewer are a coincidence.
MIN_VOTERS = 3
# About ten minutes' worth. A climb is as long as it is, up to the longest that roads have.
MAX_STRETCH_M: dict[Sport, float] = {"run": 2000, "walk": 1000, "hike": 1000, "drive": 10_000}
OTHER_MAX_STRETCH_M = 5000.0
MAX_CLIMB_M = 50_000.0
# Bounds the work where busy cells lead nowhere, as in a car park or on a football pitch.
SEEDS_PER_SUGGESTION = 20


class Search:
    """Over paths of one sport. Each activity has a vote or, if `shared`, each athlete."""

    def __init__(
        self, paths: Sequence[Path], sport: Sport, *, shared: bool, min_voters: int = MIN_VOTERS
    ) -> None:
        self._paths, self._shared, self._min_voters = paths, shared, min_voters
        self._max_stretch_m = MAX_STRETCH_M.get(sport, OTHER_MAX_STRETCH_M)
        names = [self._voter(path) for path in paths]
        voters = np.unique(names, return_inverse=True)[1]
        whole = [(n, slice(0, len(path.lon_lat))) for n, path in enumerate(paths)]
        uphill = [(n, part) for n, path in enumerate(paths) for part in climbs(path)]
        self._everywhere = Visits(paths, voters, whole)
        self._climbing = Visits(paths, voters, uphill)
        self._taken: set[int] = set()

    def exclude(self, line: Floats) -> None:
        """Suggest nothing that runs along this line, the same way."""
        cells = np.unique(cells_around(evened(line[:, :2])))
        self._taken.update(cells[self._everywhere.has(cells)].tolist())

    def suggestions(self, most: int) -> Iterator[Suggestion]:
        """Up to `most` climbs, which come first lest a stretch cut one, and as many stretches."""
        yield from islice(self._grown("climb", self._climbing, most), most)
        yield from islice(self._grown("stretch", self._everywhere, most), most)

    def votes(self, found: Suggestion) -> int:
        return found.athletes if self._shared else found.activities

    def _voter(self, path: Path) -> str | int:
        return path.athlete if self._shared else path.activity_id

    def _grown(self, kind: Kind, visits: Visits, most: int) -> Iterator[Suggestion]:
        tried: set[int] = set()
        busiest = map(int, visits.busiest(self._min_voters))
        seeds = (cell for cell in busiest if cell not in self._taken and cell not in tried)
        for cell in islice(seeds, SEEDS_PER_SUGGESTION * most):
            draft = self._draft(kind, visits, cell)
            if (found := self._confirmed(draft)) and kind in (found.kind, "stretch"):
                self.exclude(found.line)
                yield found
            tried.update(cells_around(draft).ravel().tolist())

    def _draft(self, kind: Kind, visits: Visits, cell: int) -> Floats:
        """The part of one path through the cell that enough others share."""
        visit = visits.guide(cell)
        path, part = visits.spans[visits.span[visit]]
        reach = round((MAX_CLIMB_M if kind == "climb" else self._max_stretch_m) / STEP_M)
        point = int(visits.point[visit])
        start, stop = max(part.start, point - reach), min(part.stop, point + reach)
        guide, seed = self._free_part(self._paths[path].lon_lat[start:stop], point - start)
        if len(guide) * STEP_M < MIN_LENGTH_M:
            return guide
        company = Company.of(visits, guide, seed // STRIDE)
        if kind == "climb":
            first, last = company.climb(self._min_voters)
        else:
            first, last = company.stretch(self._min_voters, self._max_stretch_m)
        return guide[first * STRIDE : last * STRIDE + 1]

    def _free_part(self, guide: Floats, seed: int) -> tuple[Floats, int]:
        """As far to each side of the seed as nothing is taken, from a whole number of stations."""
        taken = np.flatnonzero([cell in self._taken for cell in cells_of(guide).tolist()])
        start = int(taken[taken < seed].max(initial=-1)) + 1
        start += (seed - start) % STRIDE
        return guide[start : taken[taken > seed].min(initial=len(guide))], seed - start

    def _confirmed(self, draft: Floats) -> Suggestion | None:
        """The average of the draft's passes, if the matcher finds enough voters on all of it."""
        if len(draft) * STEP_M <= MIN_LENGTH_M:
            return None
        passes = self._passes(draft)
        if len({self._voter(each) for each in passes}) < self._min_voters:
            return None
        line = lines.averaged(passes)
        found = lines.described(line, self._passes(line))
        # Noise lengthens the draft, and so the average may fall a little short of it.
        long_enough = found.length_m >= 0.9 * MIN_LENGTH_M
        return found if long_enough and self.votes(found) >= self._min_voters else None

    def _passes(self, line: Floats) -> list[Path]:
        visits = self._everywhere
        cells = cells_around(evened(line))
        middle = cells[max(0, len(cells) // 2 - STRIDE) :][: 2 * STRIDE]
        found, _ = visits.to(np.unique(middle)[np.newaxis])
        spans, points = visits.span[found].tolist(), visits.point[found].tolist()
        # One look at each path is enough for all the visits that lie within the line's length.
        sightings = {(s, p // len(cells)): p for s, p in zip(spans, points, strict=True)}
        return lines.passes_along(
            line, [(self._paths[span], point) for (span, _), point in sorted(sightings.items())]
        )
