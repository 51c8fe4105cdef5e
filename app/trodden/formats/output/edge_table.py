"""The edges of any number of matches, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from trodden.domain.arrays import Floats, Ints, counted_within
from trodden.domain.matches import EDGE, EDGE_FLAGS, LABELS, Labels, Match, labels_of

# A centimetre, which is as finely as OpenStreetMap draws.
DEGREE_DIGITS = 7
TIMES = ("enter_time", "exit_time")


@dataclass(frozen=True)
class EdgeTable:
    """A row for each pass over an edge. The TIMES are in seconds, and what is unknown is NaN."""

    columns: dict[str, NDArray[Any]]
    # The number of rows of each match.
    counts: Ints
    # The points of all the rows' lines, and how many each line has.
    lon_lat: Floats
    sizes: Ints

    @classmethod
    def of(cls, matches: Sequence[Match]) -> Self:
        edges = records([each.edges for each in matches], EDGE)
        counts = np.array([len(each.edges) for each in matches], np.int64)
        lengths = np.array([len(each.lon_lat) for each in matches], np.int64)
        firsts = edges["first_point"] + (lengths.cumsum() - lengths).repeat(counts)
        sizes = edges["end_point"] - edges["first_point"]
        points = np.concatenate([np.empty((0, 2)), *(each.lon_lat for each in matches)])
        lon_lat = points.take(firsts.repeat(sizes) + counted_within(sizes), axis=0)
        columns = {
            **_labels(matches, edges["arc"]),
            "length_m": np.abs(edges["to_m"] - edges["from_m"]).round(2),
            "enter_time": edges["enter_s"],
            "exit_time": edges["exit_s"],
            "confidence": edges["confidence"].round(3),
            **{name: edges[name] for name in EDGE_FLAGS},
        }
        return cls(columns, counts, lon_lat.round(DEGREE_DIGITS), sizes)


def records(arrays: Sequence[NDArray[np.void]], kind: np.dtype[np.void]) -> NDArray[np.void]:
    """One after another. NumPy would copy them a field at a time, which is many times slower."""
    return np.frombuffer(bytearray().join(each.view(np.uint8).data for each in arrays), kind)


def _labels(matches: Sequence[Match], arcs: Ints) -> Labels:
    networks = {getattr(each, "network", None) for each in matches}
    if len(networks) == 1 and (network := networks.pop()) is not None:
        return labels_of(network, arcs)
    return {
        name: np.concatenate([np.empty(0, kind), *(each.labels[name] for each in matches)])
        for name, kind in LABELS.items()
    }
