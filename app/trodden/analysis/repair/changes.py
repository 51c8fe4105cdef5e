"""Where a candidate really differs from the original, and a line that differs only there."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from trodden.analysis.geometry.polylines import (
    even,
    runs,
    simplified,
    steps,
)
from trodden.domain.arrays import Floats, Ints
from trodden.kernels.geo import Plane, along_m
from trodden.kernels.repair import Alignment

# Two lines differ where they are further apart than an average's own noise can put them, and than
# two lanes are.
LEAST_CHANGE_M = 2.5
# The first number of standard errors is for an original that is mostly right, where a small
# difference is likelier to be the average's fault. The second is for one that is often astray. The
# standard error comes from the votes' weights, which underrate it by a third.
NOISE_STANDARD_ERRORS = 7.0, 4.0
# Those are originals with these shares of their length beyond this many standard errors.
ASTRAY_SHARE = 0.15, 0.4
ASTRAY_STANDARD_ERRORS = 3.25
# A change of this size goes to the test however few or sparse the training passes are.
SURE_CHANGE_M = 11.0

# A changed stretch goes on while the lines are this share of that tolerance apart, and a bit more.
STRETCH_SHARE = 0.5
STRETCH_PAD_M = 8.0

# The original is replaced a little more readily than a change is counted, so that what is left
# cannot count in the next repair. The lines ease into each other once they are close.
REPLACE_SHARE = 0.8
JOIN_SHARE = 0.45
JOIN_PAD_M = 20.0

# The direction of a line at its end is taken over this distance.
END_HEADING_M = 16.0


def tolerance_m(offset_m: Floats, standard_error_m: Floats, wiggle_m: Floats) -> Floats:
    """An average's noise is smooth, so it explains less of a difference that wiggles."""
    astray_m = np.minimum(ASTRAY_STANDARD_ERRORS * standard_error_m, SURE_CHANGE_M / 2)
    allowed = np.interp(np.mean(np.abs(offset_m) > astray_m), ASTRAY_SHARE, NOISE_STANDARD_ERRORS)
    noise_m: Floats = np.minimum(allowed * standard_error_m, SURE_CHANGE_M)
    return np.maximum(noise_m - wiggle_m, LEAST_CHANGE_M)


@dataclass(frozen=True, eq=False)
class Changes:
    """The stretches where two even lines differ, as (start, stop) rows of indices into each."""

    on_original: Ints
    on_candidate: Ints
    # How far each point of either line is from the other line.
    original_apart_m: Floats
    candidate_apart_m: Floats
    # How far the original runs on beyond an end of the candidate.
    overhang_m: float

    @classmethod
    def between(cls, original: Floats, candidate: Floats, tolerance_m: Floats) -> Self:
        """`tolerance_m` has a value for each point of the original."""
        both = Alignment.of(original, candidate)
        stretches = _stretches(both, tolerance_m, 1.0, STRETCH_SHARE, STRETCH_PAD_M)
        ranges = np.stack([both.path[stretches[:, 0]], both.path[stretches[:, 1] - 1] + 1], axis=1)
        on_original, on_candidate = ranges.astype(np.int64).transpose(2, 0, 1).copy()
        original_apart_m, candidate_apart_m = (
            np.bincount(index, both.apart_m) / np.bincount(index) for index in both.path.T
        )
        overhang_m = max(_overhang_m(original, both, end) for end in (0, -1))
        return cls(on_original, on_candidate, original_apart_m, candidate_apart_m, overhang_m)


def _overhang_m(original: Floats, both: Alignment, end: int) -> float:
    """The extent of the original's points that all align with the candidate's first or last."""
    beyond = original[both.path[both.path[:, 1] == both.path[end, 1], 0]]
    return float(np.hypot(*(beyond - original[end]).T).max())


def _stretches(
    both: Alignment, tolerance_m: Floats, begin_share: float, end_share: float, pad_m: float
) -> Ints:
    """Ranges of steps. One begins only on good evidence, but does not end where that gets thin."""
    local_m = tolerance_m[both.path[:, 0]]
    usual_m = np.minimum(local_m, np.sort(tolerance_m)[len(tolerance_m) // 4])
    return runs(
        both.apart_m > end_share * usual_m, both.apart_m > begin_share * local_m, steps(pad_m)
    )


def spliced(original: Floats, candidate: Floats, tolerance_m: Floats) -> Floats:
    """The original's own points, with the candidate's wherever the passes tell the two apart."""
    stations, points = even(original), even(candidate)
    both = Alignment.of(stations, points)
    along = along_m(original)
    station_m = np.linspace(0, along[-1], len(stations))
    pieces, kept_from_m = [], -np.inf
    for start, stop in _stretches(both, tolerance_m, REPLACE_SHARE, JOIN_SHARE, JOIN_PAD_M):
        (left, first), (rejoined, last) = both.path[[start, stop - 1]]
        pieces.append(original[(along > kept_from_m) & (along < station_m[left])])
        piece = points[first : last + 1].copy()
        if start > 0:
            _ease_from(stations[left], piece)
        if stop < len(both.path):
            _ease_from(stations[rejoined], piece[::-1])
        pieces.append(simplified(piece))
        kept_from_m = station_m[rejoined]
    return np.vstack([*pieces, original[along > kept_from_m]])


def _ease_from(start: Floats, piece: Floats) -> None:
    """Bends the head of a piece so that it begins at `start`."""
    count = min(steps(JOIN_PAD_M), len(piece))
    piece[:count] += np.outer(1 - np.arange(count) / count, start - piece[0])


def with_level_ends(line: Floats, original: Floats) -> Floats:
    """The line, cut or extended to lie abreast of the original's ends, which define the race."""
    return _from_abreast(_from_abreast(even(line), original[0])[::-1], original[-1])[::-1]


def _from_abreast(line: Floats, start: Floats) -> Floats:
    """The line from its nearest place to `start`, which may lie on its straight run-up."""
    reach_m = math.dist(start, line[0])
    back = line[0] - line[min(steps(END_HEADING_M), len(line) // 2)]
    run_up = line[0] + back * (reach_m / max(math.hypot(*back), 1e-9))
    head = np.concatenate([[run_up], line[: min(steps(reach_m) + 2, len(line) // 3 + 1)]])
    pieces, to_start = head[1:] - head[:-1], start - head[:-1]
    shares = np.vecdot(to_start, pieces) / (np.vecdot(pieces, pieces) + 1e-12)
    misses = to_start - pieces * shares.clip(0, 1)[:, None]
    nearest = np.vecdot(misses, misses).argmin()
    return np.concatenate([[start - misses[nearest]], line[nearest:]])


def offsets_along(original: Floats, line: Floats) -> tuple[Floats, Floats]:
    """Metres along a lon/lat original, and how many to its left the line lies at each."""
    plane = Plane.around(original)
    xy = plane.to_xy(original[:, :2])
    offset_m = Alignment.of(even(xy), even(plane.to_xy(line[:, :2]))).offset_m
    return np.linspace(0, along_m(xy)[-1], len(offset_m)), offset_m
