"""The best stretch of a long series, beside stumpy's `mass`. Each may use every core."""

import numpy as np
import stumpy

from benchmarks.harness import Figure, ratio
from trodden.library import shapes

POINTS = 200_000


def contests(name, query, series):
    def peer():
        return stumpy.mass(query, series).argmin()

    def ours(measure):
        return shapes.search(query, [series], 1, measure, stretch=len(query))[0].start

    title = f"{len(query):,} points in {name} of {POINTS:,}"
    yield ratio(f"{title}: speed-up", peer, lambda: ours("euclidean"), (">=", 2), rounds=3)
    # It finds another stretch, for stumpy cannot warp.
    yield ratio(f"{title}, ours under DTW: speed-up", peer, lambda: ours("dtw"), rounds=3)
    yield Figure(
        f"{title}: points from stumpy's answer", abs(ours("euclidean") - peer()), ("<=", 0)
    )


def run():
    rng = np.random.default_rng(0)
    walk = rng.normal(size=POINTS).cumsum()
    for points in 32, 128, 1024:
        yield from contests("a walk", rng.normal(size=points).cumsum(), walk)
    yield from contests("noise", rng.normal(size=128), rng.normal(size=POINTS))
