"""The DTW kernels beside dtaidistance's C code, on one thread each."""

import time

import numpy as np
from dtaidistance import dtw_barycenter, dtw_ndim

from benchmarks.harness import Figure, ratio, side_by_side
from trodden.kernels import dtw as kernel
from trodden.library.dtw import dba, dtw, dtw_matrix
from trodden.simulate.tracks import drift, winding_road

WINDOW = 40
TIMING = {"rounds": 7, "clock": time.process_time}


def passes(rng, count, points):
    """Lines along one road, each at its own pace and with drifting noise."""
    road = winding_road(rng, 5.0 * points)
    lines = []
    for _ in range(count):
        along = np.exp(0.3 * drift(rng, points, 30)).cumsum()
        along *= (len(road) - 1) / along[-1]
        axes = [np.interp(along, np.arange(len(road)), axis) for axis in road.T]
        lines.append(np.column_stack([axis + 4 * drift(rng, points, 30) for axis in axes]))
    return np.array(lines)


def walks(rng, count, points):
    """Unrelated series, where few cells can be skipped."""
    return rng.normal(size=(count, points, 2)).cumsum(axis=1)


def contests(series, pair, window):
    """Each job's name and target, the peer's way to do it, and ours."""
    # dtaidistance counts the diagonal in its window.
    band = {} if window is None else {"window": window + 1}

    def peer_dba(start):
        return lambda: dtw_barycenter.dba_loop(series, start, 10, thr=None, use_c=True, **band)

    yield (
        "dtw_matrix",
        30,
        lambda: dtw_ndim.distance_matrix_fast(series, parallel=False, **band),
        lambda: dtw_matrix(series, window=window, threads=1),
    )
    yield (
        "ten passes of dba",
        20,
        peer_dba(series[0]),
        lambda: dba(series, series[0], window=window, threads=1),
    )
    # The peer is handed the start that we spend time on finding.
    yield (
        "dba with no initial series",
        20,
        peer_dba(dba(series, iterations=0, window=window)),
        lambda: dba(series, window=window, threads=1),
    )
    yield (
        "one pair of 2,000 points",
        15,
        lambda: dtw_ndim.distance_fast(*pair, **band),
        lambda: dtw(*pair, window=window),
    )


def with_avx2(series, pair):
    """As on a processor without AVX-512, which is most."""
    widest = kernel.instruction_sets()[-1]
    if widest == "avx512":
        kernel.use_instruction_set("avx2")
        for window in (None, WINDOW):
            for job, _, peer, ours in contests(series, pair, window):
                title = f"AVX2: {job}, walks, window {window}: speed-up"
                yield ratio(title, peer, ours, (">=", 20), **TIMING)
        kernel.use_instruction_set(widest)


def long_lines(rng):
    short, long = passes(rng, 2, 7_500), passes(rng, 2, 75_000)
    works = {
        "coarse-to-fine path": lambda a, b: kernel.warp_paths(a, [b], kernel.COARSE_TO_FINE),
        "Fréchet distance": kernel.frechet,
        "Hausdorff distance": kernel.hausdorff,
    }
    for name, work in works.items():
        short_s, long_s = side_by_side(lambda w=work: w(*short), lambda w=work: w(*long), **TIMING)
        yield Figure(f"{name}, 75,000 points, ms", long_s * 1e3, note=f"7,500: {short_s * 1e3:.2g}")


def run():
    rng = np.random.default_rng(0)
    worst = 0.0
    for make in (passes, walks):
        series, pair = make(rng, 30, 400), make(rng, 2, 2000)
        for window in (None, WINDOW):
            for name, target, peer, ours in contests(series, pair, window):
                title = f"{name}, {make.__name__}, window {window}: speed-up"
                yield ratio(title, peer, ours, (">=", target), **TIMING)
                expected = peer()
                worst = max(worst, np.abs(ours() - expected).max() / np.abs(expected).max())
    yield Figure("largest relative difference from dtaidistance", worst, ("<=", 1e-4))
    yield from with_avx2(walks(rng, 30, 400), walks(rng, 2, 2000))
    yield from long_lines(rng)
