"""The map matcher, and the arrays that it needs of a network."""

import numpy as np

from trodden._core import matching
from trodden._core.matching import survey
from trodden.domain.arrays import Floats
from trodden.domain.errors import TooLarge
from trodden.domain.matches import EDGE, FIX, Match, Part
from trodden.domain.networks import Network
from trodden.domain.profiles import Rules

__all__ = ["match", "survey"]

# Where a part's points, edges and fixes begin and end, and its confidence.
PART = np.dtype([("points", "i8", 2), ("edges", "i8", 2), ("fixes", "i8", 2), ("confidence", "f8")])


def match(
    network: Network, rules: Rules, lon_lat: Floats, time_s: Floats, accuracy_m: Floats
) -> Match:
    """`time_s` and `accuracy_m` are empty where the track has none."""
    try:
        points, part_bytes, edge_bytes, fix_bytes, noise_m = matching.match(
            network, rules.tolls, rules.banned_turns, rules.pace, lon_lat, time_s, accuracy_m
        )
    except matching.TooMuchWork as error:
        raise TooLarge(
            "The track has too many long steps to search routes for. Match it in pieces, and check"
            " that it is one traveller's."
        ) from error
    parts = [
        Part(points[slice(*line)], confidence, slice(*edges.tolist()), slice(*fixes.tolist()))
        for line, edges, fixes, confidence in part_bytes.view(PART).tolist()
    ]
    return Match(network, parts, points, edge_bytes.view(EDGE), fix_bytes.view(FIX), noise_m)
