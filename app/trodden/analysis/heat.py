"""The cells of a heat map that a track passes through, and sums of many tracks' cells.

Cells are squares of the Web Mercator map, numbered along a Z-order curve. So the cells of a tile
are consecutive, and a cell's number one zoom further out is a quarter of its own.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from trodden.analysis.privacy import outside
from trodden.analysis.recordings.motion import Step, motion_of
from trodden.domain.arrays import Floats, Ints
from trodden.domain.heat import Cells
from trodden.domain.track import Track
from trodden.kernels.geo import DEGREE_M

# A tile has 256 × 256 cells up to this zoom. A cell is then 19 m wide at the equator, and 13 m at
# 45°, which is about as exact as tracks are.
FINEST_ZOOM = 13
TILE_BITS = 8
WORLD_BITS = FINEST_ZOOM + TILE_BITS
# Sums are kept in blocks: the tiles of even zooms, with 512 × 512 cells. Each serves two zooms.
BLOCK_BITS = TILE_BITS + 1
BLOCK_ZOOMS = range(0, FINEST_ZOOM, 2)
# The way between fixes that are further apart is unknown, and is not drawn.
MAX_STEP_M = 500.0
# A line is sampled twice in each cell, or more thinly where it would take more samples than this.
MAX_SAMPLES = 2_000_000
MAX_LATITUDE = 85.05
# Each bit of a column's or a row's number, moved to twice its place.
_SPREAD: Ints = np.sum([(np.arange(1 << 11) >> bit & 1) << 2 * bit for bit in range(11)], axis=0)


def cells_of(track: Track, circles: Sequence[Floats] | Floats = ()) -> Ints:
    """The finest cells on its way, each once, in order. No line is drawn in any of the circles."""
    motion = motion_of(track)
    lon, lat = motion.lon_lat.T
    x = lon / 360 + 0.5
    x[1:] -= np.cumsum(np.rint(np.diff(x)))  # It goes on across the antimeridian.
    slope = np.tan(np.radians(lat.clip(-MAX_LATITUDE, MAX_LATITUDE)))
    y = 0.5 - np.arcsinh(slope) / (2 * np.pi)
    steps = np.sqrt(np.diff(x) ** 2 + np.diff(y) ** 2)
    # The map is stretched by the secant of the latitude.
    longest = MAX_STEP_M / (360 * DEGREE_M) * np.sqrt(1 + slope[1:] ** 2)
    known = (motion.steps <= Step.GAP.value) & (steps <= longest)
    samples = steps * known * (2 << WORLD_BITS)
    samples *= min(1, MAX_SAMPLES / max(1, samples.sum()))
    # Sampled at whole numbers on this scale, each step is cut into equal parts.
    scale = np.append(0, np.cumsum(np.maximum(1, np.ceil(samples))))[: len(x)]
    if not len(scale):
        return np.empty(0, np.int64)
    at = np.arange(scale[-1] + 1)
    x, y = np.interp(at, scale, x), np.interp(at, scale, y)
    if len(circles):
        lat = np.degrees(np.arctan(np.sinh(np.pi * (1 - 2 * y))))
        clear = outside(np.column_stack([360 * x - 180, lat]), circles)
        x, y = x[clear], y[clear]
    columns, rows = (np.floor(each * (1 << WORLD_BITS)).astype(np.int64) for each in (x, y))
    return _distinct(np.sort(_distinct(_numbered(columns, rows))))


def _numbered(columns: Ints, rows: Ints) -> Ints:
    """Columns wrap round the world."""
    x, y = (_SPREAD[each & 2047] | _SPREAD[each >> 11 & 1023] << 22 for each in (columns, rows))
    return np.asarray(x | y << 1)


def _distinct(numbers: Ints) -> Ints:
    """Without those that repeat the one before."""
    return numbers[_firsts(numbers)]


def _firsts(numbers: Ints) -> Ints:
    """Where each run of equal numbers starts."""
    changes = np.ones(len(numbers), bool)
    np.not_equal(numbers[1:], numbers[:-1], out=changes[1:])
    return changes.nonzero()[0]


class Block(NamedTuple):
    zoom: int
    number: int

    @property
    def key(self) -> int:
        return 1 << 2 * self.zoom | self.number

    @property
    def span(self) -> tuple[int, int]:
        """The first of its finest cells, and the first after them."""
        shift = 2 * (WORLD_BITS - self.zoom)
        return self.number << shift, self.number + 1 << shift

    def part_of(self, finest: Ints) -> Ints:
        """Those of its own cells that hold any of these."""
        first, stop = finest.searchsorted(self.span)
        shift = 2 * (WORLD_BITS - self.zoom - BLOCK_BITS)
        return _distinct((finest[first:stop] - self.span[0]) >> shift)


def blocks_of(finest: Ints) -> Iterator[Block]:
    for zoom in reversed(BLOCK_ZOOMS):
        for number in _distinct(finest >> 2 * (WORLD_BITS - zoom)).tolist():
            yield Block(zoom, number)


def block_at(z: int, x: int, y: int) -> Block:
    """The one that serves a tile."""
    zoom = min(z // 2 * 2, BLOCK_ZOOMS[-1])
    return Block(zoom, int(_numbered(np.array(x >> z - zoom), np.array(y >> z - zoom))))


def summed(parts: Sequence[Cells]) -> Cells:
    """Without the cells whose counts cancel out."""
    if len(parts) == 1:
        return parts[0]
    if not parts:
        return Cells.each_once(np.empty(0, np.int64))
    numbers, counts = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(numbers, kind="stable")
    starts = _firsts(numbers[order])
    sums = np.add.reduceat(counts[order], starts) if len(starts) else counts
    return Cells(numbers[order[starts]][sums != 0], sums[sums != 0])


def in_tile(cells: Cells, z: int, x: int, y: int) -> tuple[Floats, Ints]:
    """The middles of a block's cells in a tile, from 0 to 1 across it, and their counts."""
    zoom, bits = block_at(z, x, y).zoom, BLOCK_BITS
    numbers, counts = cells
    if z == zoom and len(numbers):
        # A track that crosses four cells counts once in the larger one, so take the most.
        starts = _firsts(numbers >> 2)
        numbers, counts, bits = numbers[starts] >> 2, np.maximum.reduceat(counts, starts), TILE_BITS
    cell = _SPREAD.searchsorted(np.column_stack([numbers, numbers >> 1]) & _SPREAD[-1])
    tiles = 1 << z - zoom
    places = (cell + 0.5) * tiles / (1 << bits) - np.array([x % tiles, y % tiles])
    inside = ((places >= 0) & (places < 1)).all(axis=1)
    return places[inside], counts[inside]
