"""A map with some of its ways spoiled, for an audit to find."""

from dataclasses import dataclass

import numpy as np

from trodden.domain.arrays import Floats, Ints
from trodden.domain.networks import Network
from trodden.kernels.geo import Plane, along_m, resample
from trodden.simulate.streets import Drawing
from trodden.simulate.tracks import with_bulge

BEND_M = 16.0


@dataclass(frozen=True)
class Spoiled:
    osm: bytes
    # Edges of the true network.
    deleted: Ints
    bent: Ints


def spoiled(rng: np.random.Generator, network: Network, edges: Ints, share: float) -> Spoiled:
    """Of these edges, `share` are deleted and as many bent aside. Each edge becomes a way."""
    count, shuffled = round(share * len(edges)), rng.permutation(edges)
    deleted, bent = shuffled[:count], shuffled[count : 2 * count]
    drawing, junctions = Drawing(Plane.around(network.lon_lat())), dict[int, int]()

    def junction(arc: int, xy: Floats) -> int:
        if (number := int(network.arc_junctions[arc])) not in junctions:
            junctions[number] = drawing.node(xy)
        return junctions[number]

    for edge in np.setdiff1d(np.arange(len(network)), deleted).tolist():
        xy = drawing.plane.to_xy(network.lon_lat(network.edge_points(edge)))
        if edge in bent:
            xy = resample(xy, BEND_M / 2)
            xy = with_bulge(xy, 0, along_m(xy)[-1], rng.choice([-BEND_M, BEND_M]))
        inner = map(drawing.node, xy[1:-1])
        nodes = [junction(2 * edge, xy[0]), *inner, junction(2 * edge + 1, xy[-1])]
        drawing.way(nodes, network.kinds[int(network.edge_kinds[edge])])
    return Spoiled(drawing.osm(), deleted, bent)
