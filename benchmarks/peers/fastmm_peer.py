"""fastmm, set up on one of our networks, for the benchmark of map matching."""

import math
import os
from contextlib import contextmanager
from functools import partial
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

import fastmm
import numpy as np
from scipy.spatial import KDTree

from trodden.domain.profiles import Rules
from trodden.kernels.geo import Plane

# Where it looks for the quickest route: the speed on the best roads, and the power of a road's
# weight by which others are slower.
BEST_ROAD_MPS, SLOWING = 16, 1.5


class Settings(NamedTuple):
    routes_m: float  # it tabulates all routes up to this length
    error_m: float | None = None  # None for its defaults
    spacing_m: float = 0  # to which the fixes are thinned, which is not timed
    reference_mps: float | None = None  # with this it takes the quickest routes, not the shortest

    def options(self):
        if self.error_m is None:
            return {
                "candidate_search_radius": 50,
                "gps_error": 50,
                "reference_speed": self.reference_mps,
            }
        radius_m = min(max(4 * self.error_m, 50), 100)
        reach = {"candidate_search_radius": radius_m, "reverse_tolerance": radius_m}
        return {"max_candidates": 16, "gps_error": self.error_m, **reach}


@contextmanager
def silenced():
    """fastmm logs to the standard output, from C++."""
    stdout = os.dup(1)
    with TemporaryFile() as log:
        os.dup2(log.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(stdout, 1)
            os.close(stdout)


def arcs_near(network, tracks, within_m):
    """Whether each arc has a point near one of the tracks."""
    plane = Plane.around(tracks[0])
    tree = KDTree(plane.to_xy(np.concatenate(tracks)))
    away_m, _ = tree.query(plane.to_xy(network.lon_lat()), distance_upper_bound=within_m)
    return np.minimum.reduceat(away_m, network.edge_starts[:-1].astype(int)).repeat(2) < within_m


class Peer:
    """It has the arcs that the profile may lawfully use, or those of them that `wanted` marks."""

    @silenced()
    def __init__(self, network, profile, settings, wanted=True):
        # Its index is a hundred times slower on negative coordinates, so this gives it none.
        self.plane = Plane(*network.lon_lat().min(axis=0) - 0.1)
        xy, ends = self.plane.to_xy(network.lon_lat()), network.arc_junctions.tolist()
        costs = Rules.of(network, profile).costs[network.edge_kinds].ravel()
        speeds_mps = (BEST_ROAD_MPS / costs["weight"] ** SLOWING).tolist()
        self.network = fastmm.Network()
        for arc in np.flatnonzero((costs["penalty"] == 0) & wanted).tolist():
            line = list(map(tuple, xy[network.edge_points(arc >> 1)][:: -1 if arc & 1 else 1]))
            self.network.add_edge(arc, ends[arc], ends[arc ^ 1], line, speeds_mps[arc])
        self.network.finalize()
        if settings.reference_mps:
            table = fastmm.TransitionMode.FASTEST, None, settings.routes_m / settings.reference_mps
        else:
            table = fastmm.TransitionMode.SHORTEST, settings.routes_m
        with TemporaryDirectory() as folder:
            self.matcher = fastmm.FastMapMatch(self.network, *table, cache_dir=folder)

    def job(self, case, settings):
        """A function that matches the case."""
        rows = np.column_stack([self.plane.to_xy(case.track), case.times - case.times[0]]).tolist()
        kept = rows[:1]
        for row in rows[1:]:
            if row is rows[-1] or math.dist(row[:2], kept[-1][:2]) >= settings.spacing_m:
                kept.append(row)
        track = fastmm.Trajectory.from_xyt_tuples(list(map(tuple, kept)))
        return partial(self.matcher.match, track, **settings.options())

    def lines(self, result):
        """Every line of what a job gave, in longitudes and latitudes."""
        return [
            self.plane.to_lon_lat(np.array([(point.x, point.y) for point in edge.points]))
            for piece in result.subtrajectories
            for segment in piece.segments
            for edge in segment.edges
            if len(edge.points) > 1
        ]
