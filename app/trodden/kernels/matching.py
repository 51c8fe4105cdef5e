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

PART = np.dtype([("bounds", "i8", 6), ("confidence", "f8")])


def match(
    network: Network, rules: Rules, lon_lat: Floats, time_s: Floats, accuracy_m: Floats
) -> Match:
    """`time_s` and `accuracy_m` are empty where the track has none."""
    try:
        points, parts, edges, fixes, noise_m = matching.match(
            network, rules.tolls, rules.banned_turns, rules.pace, lon_lat, time_s, accuracy_m
        )
    except matching.TooMuchWork as error:
        raise TooLarge(
            "The track has too many long steps to search routes for. Match it in pieces, and check"
            " that it is one traveller's."
        ) from error
    records = parts.view(PART)
    return Match(
        network,
        [
            Part(points[b[0] : b[1]], confidence, slice(b[2], b[3]), slice(b[4], b[5]))
            for b, confidence in zip(
                records["bounds"].tolist(), records["confidence"].tolist(), strict=True
            )
        ],
        points,
        edges.view(EDGE),
        fixes.view(FIX),
        noise_m,
    )
