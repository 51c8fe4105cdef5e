"""The path network that tracks reveal, from the first track to the last junction."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from trodden.analysis.geometry.polylines import SIMPLIFY_M, medians
from trodden.analysis.maps.carriageways import divided
from trodden.analysis.maps.centring import Votes
from trodden.analysis.maps.courses import Courses, Piece, regions
from trodden.analysis.maps.graph import PASSES, Graph
from trodden.analysis.maps.heights import node_heights_m
from trodden.analysis.maps.junctions import tidied, without_spurs
from trodden.analysis.maps.parameters import DEFAULTS, Parameters
from trodden.analysis.maps.strokes import merged
from trodden.analysis.maps.tracing import Tracing
from trodden.domain.arrays import Bools, Floats, Ints
from trodden.domain.maps import Path, PathNetwork
from trodden.kernels.geo import along_m, simplify

# Called now and then with the share of the work that is done. It may raise, to give up.
Progress = Callable[[float], None]


def unwatched(_share: float) -> None:
    pass


class Quorum(NamedTuple):
    """How many must have been on every part of a path."""

    tracks: int
    athletes: int = 1


@dataclass(frozen=True, eq=False)
class Inferred:
    """The network of one region, and where each course ran on it."""

    courses: Courses
    tracing: Tracing

    @property
    def graph(self) -> Graph:
        return self.tracing.graph

    @cached_property
    def tracks(self) -> Ints:
        """How many have been on each edge."""
        return self.tracing.distinct(self.courses.tracks)

    @cached_property
    def athletes(self) -> Ints:
        return self.tracing.distinct(self.courses.athletes)

    def with_quorum(self, quorum: Quorum) -> Bools:
        return (self.tracks >= quorum.tracks) & (self.athletes >= quorum.athletes)

    def paths(self) -> Iterator[Path]:
        heights_m, passes = node_heights_m(self.tracing, self.courses), self.tracing.passes.ravel()
        for chain in self.graph.chains:
            counts = [self.tracks[chain >> 1], self.athletes[chain >> 1]]
            table = np.array([*counts, passes[chain], passes[chain ^ 1]])
            tracks, athletes, forward, backward = np.ceil(medians(table)).astype(int).tolist()
            nodes = self.graph.nodes_of(chain)[:: 1 if forward >= backward else -1]
            xy, ele_m = _simplified(self.graph.nodes[nodes], heights_m[nodes])
            yield Path(
                self.courses.plane.to_lon_lat(xy),
                ele_m,
                float(along_m(xy)[-1]),
                tracks,
                athletes,
                max(forward, backward),
                min(forward, backward),
                bool(self.graph.one_way[chain >> 1].all() and not min(forward, backward)),
            )


def _simplified(xy: Floats, ele_m: Floats) -> tuple[Floats, Floats | None]:
    kept, known = simplify(xy, SIMPLIFY_M), np.isfinite(ele_m)
    if known.mean() < 0.5:
        return xy[kept], None
    along = along_m(xy)
    ele_m = np.interp(along, along[known], ele_m[known])
    kept = np.union1d(kept, simplify(np.column_stack([along, ele_m]), SIMPLIFY_M))
    return xy[kept], ele_m[kept]


def infer_network(
    pieces: Sequence[Piece],
    quorum: Quorum,
    progress: Progress = unwatched,
    p: Parameters = DEFAULTS,
) -> PathNetwork:
    paths = [
        path
        for region, report in by_region(pieces, progress)
        for path in infer(region, quorum, report, p).paths()
    ]
    return PathNetwork(sorted(paths, key=lambda path: (-path.tracks, -path.length_m)))


def by_region(
    pieces: Sequence[Piece], progress: Progress
) -> Iterator[tuple[list[Piece], Progress]]:
    """Each region's pieces, with a function that reports its progress as a part of the whole."""
    done = 0
    for region in regions(pieces):
        yield region, part_of(progress, done / len(pieces), (done + len(region)) / len(pieces))
        done += len(region)
    progress(1.0)


def part_of(progress: Progress, start: float, stop: float) -> Progress:
    return lambda share: progress(start + share * (stop - start))


def infer(pieces: Sequence[Piece], quorum: Quorum, progress: Progress, p: Parameters) -> Inferred:
    """For pieces of one region."""
    courses = Courses.of(pieces, p)
    graph, scatter_m2 = Graph.of([], p.step_m), np.full(len(courses), p.scatter_m**2)
    shares = iter(np.linspace(0, 1, p.rounds + 3, endpoint=False).tolist())

    def traced(graph: Graph, *, grow: bool = False) -> Tracing:
        progress(next(shares))
        return Tracing.of_courses(graph, courses, scatter_m2, p, grow=grow)

    def votes_of(tracing: Tracing) -> Votes:
        return Votes(tracing, courses, scatter_m2, p)

    def travelled(graph: Graph) -> Tracing:
        tracing = traced(graph)
        return tracing.only(Inferred(courses, tracing).with_quorum(quorum))

    for _ in range(p.rounds):
        # A lone pass would always find its own line again, so it has to earn that line anew.
        tracing = traced(graph.only(graph.support[:, PASSES] >= 2), grow=True)
        votes = votes_of(tracing.only(tracing.passes.sum(axis=1) > 0))
        graph = merged(votes.centred(), votes.wild_points(), p)
        scatter_m2 = votes.course_scatter_m2()
        del tracing, votes
    graph = tidied(votes_of(travelled(graph)).centred(), p)
    graph = divided(votes_of(traced(graph)), max(2, *quorum), p)
    tracing = travelled(graph)
    tracing = tracing.only(without_spurs(tracing.graph, p))
    return Inferred(courses, replace(tracing, graph=votes_of(tracing).centred()))
