"""The streets of an area, and how much of them some spans cover."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import shapely

from trodden.analysis.coverage import spans
from trodden.analysis.coverage.shapes import Pieces, nearest_to_origin, whole
from trodden.analysis.coverage.streets import is_goal, kinds_where
from trodden.domain.arrays import Bools, Floats, Ints
from trodden.domain.coverage import Links
from trodden.domain.networks import Network
from trodden.domain.profiles import Profile
from trodden.kernels.geo import Plane

# Streets are cut at the border to within a step. Steps grow where a border crosses very many.
CLIP_STEP_M = 0.5
MAX_CLIP_STEPS = 1_000_000
# Less than this of a street that only pokes over the border is left out.
SLIVER_M = 3.0
# A pavement inside a privacy zone counts for a street up to this far outside it.
ZONE_MARGIN_M = 30.0


def clipped(network: Network, outline: shapely.Geometry, edges: Ints, are_within: Bools) -> Ints:
    """The set of these edges that lies in the outline, where some are known to do so wholly."""
    shapely.prepare(outline)
    pieces = Pieces.of_edges(network, np.sort(edges[~are_within]))
    lines = shapely.linestrings(np.stack([pieces.starts, pieces.ends], axis=1))
    is_across = np.abs(pieces.starts - pieces.ends)[:, 0] > 180
    inside = shapely.covers(outline, lines) & ~is_across
    crossing = pieces[np.flatnonzero((shapely.intersects(outline, lines) | is_across) & ~inside)]
    steps = crossing.densified(
        max(CLIP_STEP_M, spans.metres(crossing.spans).sum() / MAX_CLIP_STEPS)
    )
    steps_inside = steps.spans[shapely.intersects_xy(outline, steps.at(0.5))]
    parts = spans.union(np.concatenate([pieces.spans[inside], steps_inside]))
    parts = parts[spans.metres(parts) >= SLIVER_M]
    return spans.union(np.concatenate([whole(network, edges[are_within]), parts]))


@dataclass(frozen=True, eq=False)
class Goal:
    """What there is to cover. Ways of one name are one street, and so are all that have none."""

    network: Network
    spans: Ints  # a set
    streets: Ints  # of each span, into `names`
    names: list[str | None]  # in alphabetical order, with None last

    @classmethod
    def of(cls, network: Network, links: Links, district: Ints, profile: Profile) -> Self:
        wanted = kinds_where(network, lambda tags: is_goal(tags, profile))
        edges = spans.edges_of(district)
        _, linked, used = spans.overlap(whole(network, edges), links.pavement)
        counts = wanted[network.edge_kinds[edges]]
        # A pavement stays a goal only if the street beside it is none.
        counts[linked[wanted[network.edge_kinds[spans.edges_of(links.street[used])]]]] = False
        edges = edges[counts]
        numbers, streets = np.unique(network.edge_names[edges], return_inverse=True)
        names = [network.names[number] for number in numbers.tolist()]
        order = sorted(range(len(names)), key=lambda i: (not names[i], (names[i] or "").casefold()))
        ranks = np.argsort(order).astype(np.int64)
        return cls(network, district[counts], ranks[streets], [names[i] for i in order])

    def by_street(self, pieces: Ints, within: Ints) -> Floats:
        """Metres for each of `names`, given pieces and the index of each in `spans`."""
        metres = np.bincount(self.streets[within], spans.metres(pieces), len(self.names))
        return metres.astype(np.float64).round(1)

    def done(self, covered: Ints) -> tuple[Ints, Ints]:
        """The covered pieces, and the index of each in `spans`."""
        pieces, _, within = spans.overlap(covered, self.spans)
        return pieces, within

    def missing(self, covered: Ints) -> tuple[Ints, Ints]:
        """Likewise for the rest. `covered` must be a set."""
        return spans.without(self.spans, covered)

    @cached_property
    def totals_m(self) -> Floats:
        return self.by_street(self.spans, np.arange(len(self.spans)))

    @cached_property
    def total_m(self) -> float:
        return round(float(self.totals_m.sum()), 1)

    def shown_m(self, covered: Ints, zones: Floats | None) -> float:
        """The metres done that others may know of, given the athlete's privacy zones."""
        done = self.done(covered)[0]
        if zones is not None:
            done = _outside_zones(self.network, done, zones)
        return round(float(spans.metres(done).sum()), 1)

    def metres_by(self, these: Ints, keys: Ints) -> tuple[Ints, Floats]:
        """Each key of a span that meets the goal, in rising order, and its metres of the goal."""
        pieces, sources, _ = spans.overlap(these, self.spans)
        distinct, groups = np.unique(keys[sources], return_inverse=True)
        return distinct, np.bincount(groups, spans.metres(pieces)).astype(np.float64).round(1)


def _outside_zones(network: Network, these: Ints, zones: Floats) -> Ints:
    """The spans whose edges enter none of the circles, which are rows of lon, lat and radius.

    An edge goes as a whole: cuts at a circle's rim would give its centre away.
    """
    edges = spans.edges_of(these)
    pieces = Pieces.of_edges(network, np.unique(edges))
    enters = np.zeros(len(pieces.spans), bool)
    for lon, lat, radius_m in zones:
        starts, ends = map(Plane(lon, lat).to_xy, (pieces.starts, pieces.ends))
        enters |= nearest_to_origin(starts, ends - starts)[0] <= radius_m + ZONE_MARGIN_M
    return these[~np.isin(edges, spans.edges_of(pieces.spans[enters]))]
