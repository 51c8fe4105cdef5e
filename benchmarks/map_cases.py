"""Tracks with their true network, for the benchmark of maps: real ones, and made-up journeys."""

import json
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import trodden
from benchmarks.scorers import networks as network_scorer
from tests.data import DATA
from trodden.domain.networks import Network
from trodden.domain.profiles import Rules
from trodden.kernels.geo import Plane, along_m, resample
from trodden.simulate.streets import Drawing
from trodden.simulate.suburbs import suburb
from trodden.simulate.tracks import FOOTHILLS, drift, record, winding_road
from trodden.simulate.trails import village

# Residential districts of greater Porto.
DISTRICTS = [Plane(-8.668, 41.163), Plane(-8.585, 41.185), Plane(-8.625, 41.195)]


class Case(NamedTuple):
    tracks: list[np.ndarray]
    network: Network
    counts: np.ndarray  # of the tracks on each edge
    required: int  # so many make an edge one that must be found

    def lines(self, edges):
        return [self.network.lon_lat(self.network.edge_points(edge)) for edge in edges]

    def score(self, lines):
        required = self.lines(np.flatnonzero(self.counts >= self.required))
        optional = self.lines(np.flatnonzero((self.counts > 0) & (self.counts < self.required)))
        junctions = (
            network_scorer.junctions_of(required),
            network_scorer.junctions_of(required + optional),
        )
        others = set(map(tuple, junctions[1])) - set(map(tuple, junctions[0]))
        truth = network_scorer.Truth(
            required, optional, junctions[0], np.reshape(list(others), (-1, 2))
        )
        return network_scorer.network_score(lines, truth)


@cache
def chicago():
    """Its streets have no tags, so each is a two-way road."""
    folder = DATA / "networks" / "chicago"
    features = json.loads((folder / "truth.geojson").read_text())["features"]
    drawing = Drawing(Plane(-87.66, 41.87))
    node = cache(lambda *lon_lat: drawing.node(drawing.plane.to_xy(np.array([lon_lat]))[0]))
    for each in features:
        nodes = [node(*point) for point in each["geometry"]["coordinates"]]
        drawing.way(nodes, {"highway": "residential"})
    network = trodden.Roads.load(drawing.osm()).network
    counts = np.array([each["properties"]["tracks"] for each in features])[network.edge_ways - 1]
    return Case(network_scorer.read_case(folder)[0], network, counts, 3)


@cache
def _porto():
    return trodden.Roads.load(DATA / "osm" / "porto.osm.pbf").network


class Streets:
    """The edges of a network that a profile may use within some reach of a plane's origin."""

    def __init__(self, network, plane, profile, reach_m=np.inf):
        self.network, self.plane = network, plane
        costs = Rules.of(network, profile).costs[network.edge_kinds].ravel()
        starts = plane.to_xy(network.lon_lat(network.edge_starts[:-1].astype(int)))
        near = np.abs(starts).max(axis=1).repeat(2) < reach_m
        self.arcs = np.flatnonzero(near & (costs["penalty"] == 0) & np.isfinite(costs["weight"]))
        ends = network.arc_junctions[[self.arcs, self.arcs ^ 1]]
        self.tails, self.heads = np.unique(ends, return_inverse=True)[1].reshape(2, -1)
        self.lengths_m = network.edge_lengths_m[self.arcs >> 1]
        self.index = {ends: i for i, ends in enumerate(zip(self.tails, self.heads, strict=True))}

    def tree(self, start, weights):
        """The cost of each junction, and a function that gives the way to one."""
        kept, size = list(self.index.values()), max(self.tails.max(), self.heads.max()) + 1
        graph = csr_array((weights[kept], (self.tails[kept], self.heads[kept])), (size, size))
        costs, before = dijkstra(graph, indices=start, return_predecessors=True)

        def way_to(end):
            steps = []
            while before[end] >= 0:
                steps.append(self.index[before[end], end])
                end = before[end]
            return steps[::-1]

        return costs, way_to

    @property
    def home(self):
        """The junction, of a few, from which most can be reached."""
        tried = self.tails[:: len(self.tails) // 9 + 1]
        return max(tried, key=lambda n: np.isfinite(self.tree(n, self.lengths_m)[0]).sum())

    def xy(self, steps):
        network, arcs = self.network, self.arcs[steps].tolist()
        lines = [network.lon_lat(network.edge_points(a >> 1))[:: 1 - 2 * (a & 1)] for a in arcs]
        return self.plane.to_xy(np.vstack([lines[0][:1], *(line[1:] for line in lines)]))

    def case(self, journeys, tracks, required):
        edges = np.concatenate([np.unique(self.arcs[steps] >> 1) for steps in journeys])
        return Case(tracks, self.network, np.bincount(edges, None, len(self.network)), required)


def runs(rng, streets, count, home=None):
    """Loops through three places, which avoid the way that they came."""
    home = streets.home if home is None else home
    for _ in range(count):
        weights, steps = streets.lengths_m * rng.uniform(0.7, 1.4, len(streets.arcs)), []
        for leg in range(4):
            costs, way_to = streets.tree(streets.heads[steps[-1]] if steps else home, weights)
            steps += way_to(rng.choice(np.flatnonzero(costs < 1500)) if leg < 3 else home)
            weights[np.isin(streets.arcs >> 1, streets.arcs[steps] >> 1)] *= 3
        if steps:
            yield steps


def tour(streets, length_m):
    """One trip, always on to the nearest street that it has not driven."""
    steps, here = [], streets.home
    back = {}
    while streets.lengths_m[steps].sum() < length_m:
        costs, way_to = streets.tree(here, streets.lengths_m)
        costs = costs[streets.tails] + 1e9 * np.isin(streets.arcs >> 1, streets.arcs[steps] >> 1)
        for step in np.argsort(costs)[: (costs < 1e9).sum()].tolist():
            if (there := streets.heads[step]) not in back:
                back[there] = np.isfinite(streets.tree(there, streets.lengths_m)[0]).mean() > 0.5
            if back[there]:
                steps += [*way_to(streets.tails[step]), step]
                here = there
                break
        else:
            break
    return steps


def recorded(rng, xy, plane, speed_mps, every_s, noise_m):
    """Keeps to one side and rounds its corners. Receivers differ, and have bad spells."""
    xy = gaussian_filter1d(resample(xy, 1.0), speed_mps / 2, axis=0, mode="nearest")
    ahead = np.gradient(gaussian_filter1d(xy, 4, axis=0, mode="nearest"), axis=0)
    xy = xy + ahead[:, ::-1] * (1, -1) * min(speed_mps / 4, 2)
    along = along_m(xy)
    steps_m = speed_mps * every_s * np.exp(0.25 * drift(rng, int(3 * along[-1]), 5))
    at = np.cumsum(steps_m)[np.cumsum(steps_m) < along[-1]]
    fixes = np.column_stack([np.interp(at, along, axis) for axis in xy.T])
    errors = np.column_stack([drift(rng, len(at), rng.uniform(15, 60) / every_s) for _ in "xy"])
    scale_m = noise_m * np.exp(0.3 * rng.normal() + 0.35 * drift(rng, len(at), 120 / every_s))
    return plane.to_lon_lat(
        fixes + scale_m[:, None] * (errors + 0.1 * rng.normal(size=(len(at), 2)))
    )


def on_foot(seed, noise_m, every_s, district=None, count=39):
    """Runs from one home, on a made-up village's paths or on the streets of a district."""
    rng = np.random.default_rng(seed)
    if district is None:
        streets = Streets(trodden.Roads.load(village(rng)).network, FOOTHILLS, "foot")
    else:
        streets = Streets(_porto(), DISTRICTS[district], "foot", 700)
    journeys = list(runs(rng, streets, count))
    tracks = [recorded(rng, streets.xy(j), streets.plane, 3, every_s, noise_m) for j in journeys]
    return streets.case(journeys, tracks, 2)


def driven_once(seed, noise_m, every_s, district=None):
    """One trip through a made-up grid of streets, or those of a district."""
    rng = np.random.default_rng(seed)
    if district is None:
        grid = suburb(rng, {"High Street": FOOTHILLS.to_lon_lat(winding_road(rng, 800))})
        streets = Streets(trodden.Roads.load(grid).network, FOOTHILLS, "car")
    else:
        streets = Streets(_porto(), DISTRICTS[district], "car", 700)
    steps = tour(streets, 30_000)
    track = recorded(rng, streets.xy(steps), streets.plane, 8, every_s, noise_m)
    return streets.case([steps], [track], 1)


def countryside(villages):
    """So many villages' worth of paths, all joined, with 300 km of runs for each."""
    rng = np.random.default_rng(0)
    network = trodden.Roads.load(village(rng, junctions=90 * villages)).network
    streets = Streets(network, FOOTHILLS, "foot")
    journeys, left_m = [], 300_000 * villages
    while left_m > 0:
        for steps in runs(rng, streets, 1, rng.choice(streets.tails)):
            journeys.append(steps)
            left_m -= streets.lengths_m[steps].sum()
    tracks = [record(rng, streets.xy(steps), speed_mps=3).lon_lat for steps in journeys]
    return streets.case(journeys, tracks, 2)


def hamlet():
    """Small and well trodden, as footprint2graph needs it."""
    rng = np.random.default_rng(0)
    streets = Streets(
        trodden.Roads.load(village(rng, junctions=12, apart_m=180)).network, FOOTHILLS, "foot"
    )
    journeys = list(runs(rng, streets, 39))
    tracks = [recorded(rng, streets.xy(steps), FOOTHILLS, 3, 2, 4) for steps in journeys]
    return streets.case(journeys, tracks, 2)


def families():
    """Each case has a noise in metres and a time between fixes in seconds."""
    running, driving = [(2, 1), (3, 4), (5, 1), (7, 3)], [(2, 3), (3, 5), (5, 4), (3, 7)]
    seeded = [list(enumerate(each, 100)) for each in (running, driving)]
    return {
        "village paths, 39 runs": [on_foot(seed, *how) for seed, how in seeded[0]],
        "Porto's streets, 39 runs": [on_foot(seed, *how, seed % 3) for seed, how in seeded[0]],
        "a grid driven once": [driven_once(seed, *how) for seed, how in seeded[1]],
        "Porto driven once": [driven_once(seed, *how, seed % 3) for seed, how in seeded[1]],
    }
