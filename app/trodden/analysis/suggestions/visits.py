"""Who went through each cell of the earth, where a cell is a square and a heading."""

from collections.abc import Sequence

import numpy as np

from trodden.analysis.geometry.polylines import normals
from trodden.analysis.suggestions.paths import Path
from trodden.domain.arrays import Bools, Floats, Ints, ranges
from trodden.kernels.geo import DEGREE_M

# Two passes along one road are rarely more than half of this apart.
SQUARE_M = 50.0
HEADINGS = 8
SQUARES_PER_DEGREE = DEGREE_M / SQUARE_M
COLUMNS = 1 << 20
# A guide is judged by the cells within this many of the seed, which is about 600 m.
GUIDE_REACH = 15

Span = tuple[int, slice]


def cells_of(lon_lat: Floats) -> Ints:
    return _cells(lon_lat, _headings(lon_lat), 0, 0)


def cells_around(lon_lat: Floats) -> Ints:
    """For each point of an even line, a row of the four nearest squares in two headings each."""
    heading, sides = _headings(lon_lat), (-0.5, 0.5)
    return np.column_stack(
        [_cells(lon_lat, heading + turn, x, y) for turn in sides for x in sides for y in sides]
    )


def _headings(lon_lat: Floats) -> Floats:
    left = normals(lon_lat)
    angle: Floats = np.arctan2(left[:, 1] * np.cos(np.radians(lon_lat[:, 1])), left[:, 0])
    # Half a heading on, so that a grid of streets does not run along the borders between them.
    return angle * HEADINGS / (2 * np.pi) + 0.5


def _cells(lon_lat: Floats, heading: Floats, east: float, north: float) -> Ints:
    row = np.floor(lon_lat[:, 1] * SQUARES_PER_DEGREE + north)
    narrowing = np.cos(np.radians(row / SQUARES_PER_DEGREE))
    column = np.floor(lon_lat[:, 0] * SQUARES_PER_DEGREE * narrowing + east)
    cells: Ints = ((row * COLUMNS + column) * HEADINGS + np.floor(heading) % HEADINGS).astype(int)
    return cells


class Visits:
    """Each entry into a cell, on some spans of the paths. `voters` has a number for each path."""

    def __init__(self, paths: Sequence[Path], voters: Ints, spans: Sequence[Span]) -> None:
        self.spans = spans
        entries = [_entries(paths[path].lon_lat, part) for path, part in spans]
        cell, point = np.concatenate([np.empty((2, 0), int), *entries], axis=1)
        span = np.repeat(np.arange(len(spans)), [e.shape[1] for e in entries])
        voter = voters[[path for path, _ in spans]][span]
        order = np.lexsort((voter, cell))
        self.span, self.point, self.voter = span[order], point[order].astype(np.int32), voter[order]
        self.cells, starts = np.unique(cell[order], return_index=True)
        self._starts = np.append(starts, len(order))
        new_voter = np.diff(self.voter, prepend=-1) != 0
        new_voter[starts] = True
        self.votes = np.add.reduceat(new_voter, starts, dtype=np.int32)
        votes = np.empty_like(span)
        votes[order] = np.repeat(self.votes, np.diff(self._starts))
        self._merit = _sums_nearby(votes, span)[order]

    def busiest(self, min_votes: int) -> Ints:
        enough = np.flatnonzero(self.votes >= min_votes)
        return self.cells[enough[np.argsort(-self.votes[enough], kind="stable")]]

    def has(self, cells: Ints) -> Bools:
        first, end = self._bounds(cells)
        return end > first

    def to(self, cells: Ints) -> tuple[Ints, Ints]:
        """The visits to rows of cells, and the row of each."""
        first, end = self._bounds(cells.ravel())
        visits, places = ranges(first, end - first)
        return visits, places // cells.shape[1]

    def guide(self, cell: int) -> int:
        """The visit whose path keeps most to busy cells before and after this one."""
        visits, _ = self.to(np.array([[cell]]))
        return int(visits[np.argmax(self._merit[visits])])

    def _bounds(self, cells: Ints) -> tuple[Ints, Ints]:
        first, end = (np.searchsorted(self.cells, cells, side) for side in ("left", "right"))
        return self._starts[first], self._starts[end]


def _entries(lon_lat: Floats, part: slice) -> Ints:
    """Two rows: each cell that the part enters, and the point at which it does."""
    cells = cells_of(lon_lat[part])
    entering = np.flatnonzero(np.append(True, cells[1:] != cells[:-1]))
    return np.stack([cells[entering], entering + part.start])


def _sums_nearby(values: Ints, span: Ints) -> Ints:
    """For each visit, the sum of the values within GUIDE_REACH of it on its own span."""
    totals, here = np.concatenate([[0], np.cumsum(values)]), np.arange(len(values))
    first = np.maximum(here - GUIDE_REACH, np.searchsorted(span, span))
    end = np.minimum(here + GUIDE_REACH, np.searchsorted(span, span, side="right"))
    sums: Ints = totals[end] - totals[first]
    return sums
