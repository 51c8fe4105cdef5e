"""The matcher's beam search against the whole table."""

import numpy as np
import pytest

from tests.journeys import circuit, path, road, switchbacks, with_run_in
from tests.kernels.effort_reference import Reference
from trodden.kernels.efforts import Corridor, PreparedTrack
from trodden.kernels.geo import resample
from trodden.simulate.tracks import drift

# With these, every alignment that reaches the finish is a pass, and the cheaper of two wins.
UNJUDGED = {
    "min_progress": 0,
    "max_shortfall_widths": np.inf,
    "usual_offset_widths": np.inf,
    "max_sideways": np.inf,
    "min_roundness": np.inf,
    "clearly_cheaper": 0,
}
LINES = {
    "road": lambda rng: road(rng.uniform(200, 500), rng.integers(1000)),
    "loop": lambda rng: circuit(rng.uniform(250, 500)),
    "switchbacks": lambda rng: switchbacks(3, rng.uniform(80, 150), rng.uniform(15, 60)),
    "out and back": lambda rng: path((0, 0), (rng.uniform(100, 250), 0), (0, 0)),
}


def some_way(rng, line):
    """Along the line, perhaps with a detour, a cut, a doubling back, or in reverse."""
    # It begins at the start, since the matcher cuts its steps from wherever it skips to.
    way = resample(with_run_in(line, 6), 6.0)
    first, last = np.sort(rng.integers(5, len(way) - 5, 2))
    match rng.integers(6):
        case 0:
            way[first:last] += rng.normal(0, 30, 2)
        case 1:
            way = path(way[:first], way[last:])
        case 2:
            way = path(way[:last], way[last:first:-1], way[first:])
        case 3:
            way = way[::-1]
    way = resample(way, rng.uniform(3, 8))
    return way + rng.uniform(0, 6) * np.column_stack([drift(rng, len(way), 30) for _ in "xy"])


def cheapest_m(line, xy, width_m, **changes):
    corridor = Corridor.on_plane(line, width_m, **UNJUDGED, **changes)
    passes = corridor.passes(PreparedTrack.on_plane(xy))
    return min((each.cost_m for each in passes), default=np.inf)


@pytest.mark.parametrize("width_m", [35, 15])
@pytest.mark.parametrize("shape", LINES)
def test_the_cheapest_pass_costs_what_the_whole_table_gives(shape, width_m):
    exact, pruned, expected = [], [], []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        line = LINES[shape](rng)
        xy = some_way(rng, line)
        exact.append(cheapest_m(line, xy, width_m, beam_widths=1e9))
        pruned.append(cheapest_m(line, xy, width_m))
        expected.append(Reference(line, width_m).cheapest_m(xy))
    assert np.isfinite(expected).sum() >= 5
    assert exact == pytest.approx(expected, abs=0.01)
    # The beam loses no pass, though it may take a dearer way through a doubling back.
    assert pruned == pytest.approx(expected, rel=0.2)
    assert (np.array(pruned) >= np.array(expected) - 0.01).all()
