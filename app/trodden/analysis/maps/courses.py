"""Tracks as the method takes them: cleaned, cut at their breaks, and redrawn at even steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from trodden.analysis.geometry.polylines import runs
from trodden.analysis.maps.parameters import DEFAULTS, Parameters
from trodden.analysis.privacy import crossing, outside
from trodden.analysis.recordings.motion import motion_of
from trodden.domain.arrays import Bools, Floats, Ints
from trodden.domain.track import Track
from trodden.kernels import maps
from trodden.kernels.efforts import CORRIDOR_M
from trodden.kernels.geo import Plane, geocentric_m, steps_m

# A line may lie a corridor's width from a pass that counts for it, and must stay out of its zones.
ZONE_MARGIN_M = CORRIDOR_M + 10.0
# Pieces are on one plane if a chain of cubes of this size links them.
REGION_M = 20_000.0


class Piece(NamedTuple):
    """An unbroken part of a track, with the numbers of its track and of its athlete."""

    track: int
    athlete: int
    lon_lat: Floats
    ele_m: Floats | None = None

    def taken(self, rows: slice) -> Self:
        ele_m = None if self.ele_m is None else self.ele_m[rows]
        return self._replace(lon_lat=self.lon_lat[rows], ele_m=ele_m)

    def parts(self, kept: Bools) -> list[Self]:
        """A piece for each run of kept fixes."""
        return [self.taken(slice(*ends)) for ends in runs(kept).tolist() if ends[1] - ends[0] > 1]


def pieces_of(
    track: Track,
    number: int,
    athlete: int,
    zones: Floats | Sequence[Floats] = (),
    max_stride_m: float = DEFAULTS.max_stride_m,
) -> Iterator[Piece]:
    """The way travelled, without spikes or the jitter of stops, between its gaps and pauses.

    It keeps clear of the zones, each a longitude, a latitude and a radius. Their fixes go first, so
    that they have no part in cleaning the others.
    """
    if track.lon_lat is None:
        return
    if not (clear := outside(track.lon_lat, zones, ZONE_MARGIN_M)).all():
        track = track.taken(np.flatnonzero(clear))
    if len(track) < 2:
        return
    motion = motion_of(track)
    rows = np.flatnonzero(motion.on_line)
    lon_lat, ele_m = motion.lon_lat[rows], track.ele_m
    # Some apps write a constant for no elevation.
    if ele_m is not None:
        known = ele_m[np.isfinite(ele_m)]
        ele_m = ele_m[motion.kept[rows]] if len(known) and np.ptp(known) else None
    broken = motion.broken[rows[1:] - 1] | (steps_m(lon_lat) > max_stride_m)
    broken |= np.diff(np.cumsum(~clear)[clear][motion.kept[rows]]) > 0
    broken |= crossing(lon_lat, zones, ZONE_MARGIN_M)
    whole = Piece(number, athlete, lon_lat, ele_m)
    for start, stop in pairwise([0, *(np.flatnonzero(broken) + 1).tolist(), len(rows)]):
        if stop - start > 1:
            yield whole.taken(slice(start, stop))


def regions(pieces: Sequence[Piece]) -> list[list[Piece]]:
    """The pieces in groups that lie far apart, so that each can have a plane of its own."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    if not pieces:
        return []
    # Fixes lie at most a stride apart, so every 20th misses no cube by much.
    places = [piece.lon_lat[::20] for piece in pieces]
    owners = np.repeat(np.arange(len(pieces)), [len(each) for each in places])
    cubes = np.round(geocentric_m(np.concatenate(places)) / REGION_M)
    _, firsts, cube_of = np.unique(cubes @ (1, 1e3, 1e6), return_index=True, return_inverse=True)
    beside = KDTree(cubes[firsts]).query_pairs(1, p=np.inf, output_type="ndarray") + len(pieces)
    links = np.vstack([np.column_stack([owners, cube_of + len(pieces)]), beside])
    size = len(pieces) + len(firsts)
    labels = connected_components(coo_array((np.ones(len(links)), links.T), (size, size)), False)[1]
    groups: dict[int, list[Piece]] = {}
    for piece, label in zip(pieces, labels.tolist(), strict=False):
        groups.setdefault(label, []).append(piece)
    return list(groups.values())


@dataclass(frozen=True, eq=False)
class Courses:
    """Course i has the points from `starts[i]` up to `starts[i + 1]`."""

    plane: Plane
    pieces: Sequence[Piece]  # of each course
    starts: Ints
    xy: Floats
    doubt_m2: Floats  # the variance of each point, for lying between fixes
    fixes: Floats  # each point's place among its piece's fixes, as a fractional index

    @classmethod
    def of(cls, pieces: Sequence[Piece], p: Parameters) -> Self:
        """The best drawn come first, and the order in which they were given does not matter."""
        plane = Plane.around(np.array(sorted(piece.lon_lat[0].tolist() for piece in pieces)))
        drawn = [(each, *maps.course(plane.to_xy(each.lon_lat), p.step_m)) for each in pieces]
        drawn = [each for each in drawn if len(each[1])]
        drawn.sort(key=lambda each: (each[2].mean(), *each[1][0]))
        return cls(
            plane,
            [each[0] for each in drawn],
            np.cumsum([0, *(len(each[1]) for each in drawn)]),
            np.concatenate([np.empty((0, 2)), *(each[1] for each in drawn)]),
            np.concatenate([[], *(each[2] for each in drawn)]) ** 2,
            np.concatenate([[], *(each[3] for each in drawn)]),
        )

    @cached_property
    def tracks(self) -> Ints:
        return np.array([piece.track for piece in self.pieces], int)

    @cached_property
    def athletes(self) -> Ints:
        return np.array([piece.athlete for piece in self.pieces], int)

    def __len__(self) -> int:
        return len(self.pieces)

    @cached_property
    def course_of(self) -> Ints:
        """The course of each point."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))
