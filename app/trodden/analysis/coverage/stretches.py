"""The done and the missing stretches of a goal, as lines."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from trodden.analysis.coverage import shapes, spans
from trodden.analysis.coverage.goals import Goal
from trodden.domain.arrays import Floats, Ints
from trodden.domain.coverage import State, Stretch

# A gap shorter than this is within the error of a receiver, and no reason to go back.
WORTH_A_VISIT_M = 10.0


def of(goal: Goal, covered: Ints, states: Sequence[State]) -> list[Stretch]:
    finders = {"done": goal.done, "missing": goal.missing}
    return [each for state in states for each in _drawn(goal, *finders[state](covered), state)]


def _drawn(goal: Goal, pieces: Ints, within: Ints, state: State) -> list[Stretch]:
    return [
        Stretch(state, goal.names[street], way_id, length_m, line)
        for street, way_id, length_m, line in zip(
            goal.streets[within].tolist(),
            goal.network.edge_ways[spans.edges_of(pieces)].tolist(),
            spans.metres(pieces).tolist(),
            shapes.lines(goal.network, pieces),
            strict=True,
        )
    ]


def nearest_missing(goal: Goal, covered: Ints, place: Floats, most: int) -> list[dict[str, Any]]:
    """Streets by the straight distance to their nearest gap. Unnamed ways go one by one."""
    gaps, within = goal.missing(covered)
    is_named = np.array([name is not None for name in goal.names], bool)[goal.streets[within]]
    ways = np.unique(goal.network.edge_ways[spans.edges_of(gaps)], return_inverse=True)[1]
    streets = np.where(is_named, goal.streets[within], len(goal.names) + ways)
    missing_m = np.bincount(streets, spans.metres(gaps))
    pieces, of_gap = shapes.Pieces.of(goal.network, gaps)
    distances_m, shares = pieces.nearest_to(place)
    order = np.argsort(distances_m, kind="stable")
    order = order[missing_m[streets[of_gap[order]]] >= WORTH_A_VISIT_M]
    nearest = order[np.sort(np.unique(streets[of_gap[order]], return_index=True)[1])[:most]]
    found = []
    for piece, (lon, lat) in zip(
        nearest, pieces[nearest].at(shares[nearest]).round(7), strict=True
    ):
        street = streets[of_gap[piece]]
        lines = shapes.lines(goal.network, gaps[streets == street])
        found.append(
            {
                "name": goal.names[street] if street < len(goal.names) else None,
                "distance_m": round(distances_m[piece], 1),
                "missing_m": round(missing_m[street], 1),
                "lon": lon,
                "lat": lat,
                "geometry": {"type": "MultiLineString", "coordinates": [a.tolist() for a in lines]},
            }
        )
    return found
