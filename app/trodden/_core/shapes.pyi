from collections.abc import Callable, Sequence
from typing import TypeAlias

from trodden._core.dtw import Reach
from trodden.domain.arrays import Floats, Ints

_Many: TypeAlias = Sequence[Floats] | Floats

def nearest(
    queries: _Many, series: _Many, k: int, max_distance: float, reach: Reach, threads: int, /
) -> tuple[Ints, Floats]: ...
def kmeans(
    series: _Many, k: int, seed: int, reach: Reach, threads: int, report: Callable[[float], None], /
) -> tuple[Ints, list[Floats], float]: ...
def seeded_labels(matrix: Floats, k: int, seed: int, /) -> list[Ints]: ...
def frechet_distances(series: _Many, others: _Many, reach: Reach, threads: int, /) -> Floats: ...
def hausdorff_distances(series: _Many, others: _Many, threads: int, /) -> Floats: ...
def lcss_distances(
    series: _Many, others: _Many, epsilon: float, reach: Reach, threads: int, /
) -> Floats: ...
