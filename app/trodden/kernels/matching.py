"""The map matcher, and the arrays that it needs of a network."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trodden._core import matching
from trodden._core.matching import parameters, survey
from trodden.domain.arrays import Floats, Ints, Octets
from trodden.domain.errors import InvalidInput, TooLarge
from trodden.domain.matches import EDGE, FIX, NEAR_PLACE, Match, Part
from trodden.domain.networks import Network
from trodden.domain.profiles import Rules
from trodden.kernels.recordings import Parameters

__all__ = ["Matcher", "connected", "parameters", "stay_parameters", "survey"]


def connected(network: Network) -> Network:
    """The network with its `arcs`, `breaks` and `cell_boxes`, which follow from the rest."""
    arcs, breaks, cell_boxes = matching.connect(network)
    return dataclasses.replace(network, arcs=arcs, breaks=breaks, cell_boxes=cell_boxes)


def stay_parameters(usual: Parameters) -> Parameters:
    """The model of a recording as the matcher sets it, to allow for drift indoors."""
    own = parameters()
    return usual.replace(
        stay_s=own["stay_s"], drift_mps=own["stay_drift_mps"], max_drift_m=own["stay_drift_m"]
    )


class Matcher:
    """`changes` replace some of the `parameters()`, which `parameters.hpp` explains."""

    def __init__(self, network: Network, rules: Rules, **changes: float) -> None:
        self._network = network
        self._core = matching.Matcher(network, rules, changes)

    def match(self, lon_lat: Floats, time_s: Floats, accuracy_m: Floats, pauses: Ints) -> Match:
        """`time_s` and `accuracy_m` are empty where the track has none."""
        return self.match_many([(lon_lat, time_s, accuracy_m, pauses)])[0]

    def match_many(self, tracks: list[tuple[Floats, Floats, Floats, Ints]]) -> list[Match]:
        """The GIL is released once for all, so that threads with short tracks do not queue."""
        try:
            return [self._match_of(*found) for found in self._core.match(tracks)]
        except matching.BadRecording as error:
            raise InvalidInput(str(error)) from None
        except matching.TooMuchWork as error:
            raise TooLarge(
                "The track has too many long steps to search routes for. Match it in pieces, and"
                " check that it is one traveller's."
            ) from error

    def _match_of(
        self, points: Floats, ranges: list[Any], edges: Octets, fixes: Octets, noise_m: float
    ) -> Match:
        parts = [
            Part(points[start:end], confidence, slice(edge, end_edge), slice(fix, end_fix))
            for start, end, edge, end_edge, fix, end_fix, confidence in ranges
        ]
        records = np.frombuffer(edges, EDGE), np.frombuffer(fixes, FIX)
        return Match(self._network, parts, points, *records, noise_m)

    def nearest(self, lon: float, lat: float, count: int, radius_m: float) -> NDArray[np.void]:
        """NEAR_PLACE records on up to `count` edges that the profile may use, nearest first."""
        return self._core.nearest(lon, lat, count, radius_m).view(NEAR_PLACE)
