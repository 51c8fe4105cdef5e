from collections.abc import Sequence
from typing import TypeAlias

from trodden._core.dtw import Reach
from trodden.domain.arrays import Floats, Ints

_Many: TypeAlias = Sequence[Floats] | Floats

def nearest(
    queries: _Many, series: _Many, k: int, max_distance: float, reach: Reach, threads: int, /
) -> tuple[Ints, Floats]: ...
def moved_centres(
    series: _Many,
    labels: Ints,
    centres: _Many,
    passes: int,
    most_members: int,
    reach: Reach,
    threads: int,
    /,
) -> list[Floats]: ...
def frechet_distances(series: _Many, others: _Many, reach: Reach, threads: int, /) -> Floats: ...
def hausdorff_distances(series: _Many, others: _Many, threads: int, /) -> Floats: ...
def lcss_distances(
    series: _Many, others: _Many, epsilon: float, reach: Reach, threads: int, /
) -> Floats: ...
