"""The streets of an area on the network that suits it. Each process caches the latest few."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import shapely

from trodden.analysis.coverage import goals, spans
from trodden.analysis.coverage.credit import tiles_of
from trodden.analysis.coverage.goals import Goal
from trodden.domain.access import Scope
from trodden.domain.arrays import Ints
from trodden.domain.errors import TooLarge
from trodden.domain.profiles import Profile
from trodden.services.networks import graphs
from trodden.services.networks.matching import IMPORT_ONE, NoNetwork
from trodden.store import areas
from trodden.store.memory_cache import cached
from trodden.store.networks import edges, networks
from trodden.store.networks.networks import VersionInUse
from trodden.store.postgres.database import Database, Tx

# Ten times greater Porto, or the largest cities.
MAX_EDGES = 1_000_000
MOST_CACHED = 16


@dataclass(frozen=True, eq=False)
class District:
    """An area, on one version of a network."""

    outline: shapely.Geometry
    version: VersionInUse
    spans: Ints  # the set of every kind of way in it
    length_m: float
    tiles: list[int]
    _goals: dict[Profile, Goal] = field(default_factory=dict)

    @property
    def mapped_share(self) -> float:
        """How much of the area lies within the network's bounds."""
        mapped = shapely.intersection(self.outline, self.version.bounds)
        return float(shapely.area(mapped) / shapely.area(self.outline))

    def must_have_ways(self) -> None:
        if not self.length_m:
            raise NoNetwork(f"No imported street lies in this area. {IMPORT_ONE}")

    def goal(self, db: Database, profile: Profile) -> Goal:
        if profile not in self._goals:
            graph = graphs.load(db, self.version)
            self._goals[profile] = Goal.of(graph.network, graph.pavements, self.spans, profile)
        return self._goals[profile]


@contextmanager
def opened(
    db: Database, scope: Scope, area_id: int, network_id: int | None
) -> Iterator[tuple[Tx, District]]:
    """The district, with a snapshot in which its version cannot be replaced."""
    with db.connect().execution_options(isolation_level="REPEATABLE READ") as tx:
        outline = areas.get(tx, scope, area_id).geometry
        if network_id is not None:
            networks.get(tx, network_id)
        versions = [
            version
            for version in networks.versions_in_use(tx)
            if version.version_id == version.matched_version_id
            and network_id in (None, version.network_id)
        ]
        if not versions:
            raise NoNetwork(f"Coverage needs a network. {IMPORT_ONE}")
        near = [each for each in versions if each.bounds.intersects(outline)] or versions[:1]
        found = [_district(tx, outline, version) for version in near]
        yield tx, max(found, key=lambda district: district.length_m)


def _surveyed(tx: Tx, outline: shapely.Geometry, version: VersionInUse) -> District:
    found, are_within = edges.meeting(tx, version.version_id, outline, MAX_EDGES + 1)
    if len(found) > MAX_EDGES:
        raise TooLarge(f"The area has more than {MAX_EDGES:,} edges. Take a smaller one.")
    network = graphs.load(tx.engine, version).network
    inside = goals.clipped(network, outline, found, are_within)
    tiles = np.unique(tiles_of(network, spans.edges_of(inside))).tolist()
    return District(outline, version, inside, float(spans.metres(inside).sum()), tiles)


_district = cached(_surveyed, MOST_CACHED)
