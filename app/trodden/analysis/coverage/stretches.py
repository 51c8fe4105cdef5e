"""The done and the missing stretches of a goal, as lines."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from trodden.analysis.coverage import shapes, spans
from trodden.analysis.coverage.goals import Goal
from trodden.domain.arrays import Floats, Ints
from trodden.domain.coverage import MissingStreet, State, Stretch
from trodden.kernels.geo import Plane

# A gap shorter than this is within the error of a receiver, and no reason to go back.
WORTH_A_VISIT_M = 10.0


def of(goal: Goal, covered: Ints, state: State) -> Iterator[Stretch]:
    """One at a time, since a city has hundreds of thousands."""
    pieces, within = goal.done(covered) if state == "done" else goal.missing(covered)
    names = [goal.names[street] for street in goal.streets[within].tolist()]
    way_ids = goal.network.edge_ways[spans.edges_of(pieces)].tolist()
    lines = shapes.lines(goal.network, pieces)
    return map(Stretch, repeat(state), names, way_ids, spans.metres(pieces).tolist(), lines)


def nearest_missing(goal: Goal, covered: Ints, place: Floats, most: int) -> list[MissingStreet]:
    """Streets by the straight distance to their nearest gap. Unnamed ways go one by one."""
    gaps, within = goal.missing(covered)
    streets = _streets_or_ways(goal, gaps, within)
    missing_m = np.bincount(streets, spans.metres(gaps))
    pieces, of_gap = shapes.Pieces.of(goal.network, gaps)
    distances_m, shares = pieces.on(Plane(*place)).nearest_to(np.zeros(2))
    order = np.argsort(distances_m, kind="stable")
    order = order[missing_m[streets[of_gap[order]]] >= WORTH_A_VISIT_M]
    nearest = order[np.sort(np.unique(streets[of_gap[order]], return_index=True)[1])[:most]]
    places = pieces[nearest].at(shares[nearest]).round(7).tolist()
    found = {
        streets[gap]: MissingStreet(
            name=goal.names[goal.streets[within[gap]]],
            distance_m=round(float(distance_m), 1),
            missing_m=round(float(missing_m[streets[gap]]), 1),
            lon=lon,
            lat=lat,
            lines=[],
        )
        for gap, distance_m, (lon, lat) in zip(
            of_gap[nearest], distances_m[nearest], places, strict=True
        )
    }
    shown = np.isin(streets, list(found))
    for street, line in zip(streets[shown], shapes.lines(goal.network, gaps[shown]), strict=True):
        found[street].lines.append(line)
    return list(found.values())


def _streets_or_ways(goal: Goal, gaps: Ints, within: Ints) -> Ints:
    """A number for each gap: that of its street or, beyond those, one for each unnamed way."""
    streets = goal.streets[within]
    is_named = np.array([name is not None for name in goal.names], bool)[streets]
    ways = np.unique(goal.network.edge_ways[spans.edges_of(gaps)], return_inverse=True)[1]
    return np.where(is_named, streets, len(goal.names) + ways)
