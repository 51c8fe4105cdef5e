"""Nearest neighbours, k-means and search beside aeon, tslearn and dtaidistance, on one thread."""

import random
import time
import warnings

import numpy as np
from aeon.clustering import TimeSeriesKMeans as AeonKMeans
from aeon.distances import dtw_pairwise_distance
from dtaidistance import dtw
from dtaidistance.clustering.kmeans import KMeans
from dtaidistance.subsequence.dtw import subsequence_search
from threadpoolctl import threadpool_limits
from tslearn.clustering import TimeSeriesKMeans
from tslearn.metrics import cdist_dtw

from benchmarks.harness import Figure, side_by_side
from tests import ucr
from trodden.library import shapes
from trodden.library.dtw import dtw_matrix

CLOCK = time.process_time
SEEDS = range(5)
# A peer's k-means gets no further seed once it has taken this long.
PATIENCE_S = 2.0


def against_fastest(name, peers_s, ours_s):
    times = ", ".join(f"{peer} {seconds * 1e3:.4g} ms" for peer, seconds in peers_s.items())
    speed_up = min(peers_s.values()) / ours_s
    return Figure(f"{name}: speed-up", speed_up, (">=", 20), f"{times} / {ours_s * 1e3:.3g} ms")


def published_errors():
    for name, errors in ucr.PUBLISHED_ERRORS.items():
        (known, classes), (asked, truth) = ucr.load(name, "TRAIN"), ucr.load(name, "TEST")
        for measure, published in errors.items():
            nearest, _ = shapes.neighbours(asked, known, measure=measure)
            error = (classes[nearest[:, 0]] != truth).mean()
            title = f"1-NN error, {name}, {measure}: gap to the published {published:.3f}"
            yield Figure(title, abs(round(error, 3) - published), ("<=", 0), f"{error:.4f}")


def abandoning_early(asked, known):
    """dtaidistance at its best on long series: each pair gives up at the best distance so far."""
    for query in asked:
        best, nearest = np.inf, 0
        for index, series in enumerate(known):
            if (distance := dtw.distance_fast(query, series, max_dist=best)) < best:
                best, nearest = distance, index
        yield nearest


def pruned_matrix(asked, known):
    block = ((0, len(asked)), (len(asked), len(asked) + len(known)))
    options = {"block": block, "parallel": False, "compact": True, "use_pruning": True}
    return np.reshape(
        dtw.distance_matrix_fast(np.vstack([asked, known]), **options), (len(asked), -1)
    )


NEAREST = {
    "aeon": lambda asked, known: dtw_pairwise_distance(asked[:, None], known[:, None]).argmin(1),
    "tslearn": lambda asked, known: cdist_dtw(asked, known).argmin(1),
    "dtaidistance's matrix": lambda asked, known: pruned_matrix(asked, known).argmin(1),
    "dtaidistance's loop": lambda asked, known: list(abandoning_early(asked, known)),
}


def nearest_neighbours(name):
    known, asked = ucr.load(name, "TRAIN")[0], ucr.load(name, "TEST")[0]
    (ours_s,) = side_by_side(lambda: shapes.neighbours(asked, known, threads=1), clock=CLOCK)
    ours, peers_s, differing = shapes.neighbours(asked, known)[0][:, 0], {}, {}
    for peer, nearest in NEAREST.items():
        nearest(asked[:2], known[:2])
        start = CLOCK()
        differing[peer] = (nearest(asked, known) != ours).sum()
        peers_s[peer] = CLOCK() - start
    yield against_fastest(f"1-NN under DTW, {name}", peers_s, ours_s)
    # dtaidistance's pruning loses some pairs whose best path is the diagonal, so it is no judge.
    title, unlike = f"1-NN under DTW, {name}", differing["aeon"] + differing["tslearn"]
    counts = ", ".join(f"{peer} {count}" for peer, count in differing.items())
    yield Figure(f"{title}: answers unlike aeon's or tslearn's", unlike, ("<=", 0), counts)


def dtaidistance_centres(series, k, seed):
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 (it draws from the global generator)
    model = KMeans(k, dists_options={"use_c": True}, show_progress=False)
    model.fit(series, use_parallel=False)
    return model.means


def aeon_centres(series, k, seed):
    model = AeonKMeans(k, "kmeans++", "dtw", n_init=1, random_state=seed)
    return model.fit(series[:, None]).cluster_centers_[:, 0]


CENTRES = {
    "aeon": aeon_centres,
    "tslearn": lambda series, k, seed: (
        TimeSeriesKMeans(k, metric="dtw", random_state=seed).fit(series).cluster_centers_
    ),
    "dtaidistance": dtaidistance_centres,
}


def our_centres(series, k, seed):
    return shapes.cluster(series, k, prepare=[], seed=seed, threads=1).centres


def clustering(centres_of, series, k):
    """The times and the inertias of some seeds."""
    centres_of(series[:12, :20].copy(), 2, 0)
    runs = []
    for seed in SEEDS:
        start = CLOCK()
        centres = centres_of(series, k, seed)
        runs.append((CLOCK() - start, (dtw_matrix(series, centres).min(axis=1) ** 2).sum()))
        if sum(seconds for seconds, _ in runs) > PATIENCE_S:
            break
    return np.transpose(runs)


def kmeans(name, series, k):
    peers = {
        peer: clustering(centres_of, series, k).mean(axis=1) for peer, centres_of in CENTRES.items()
    }
    times_s, inertias = clustering(our_centres, series, k)
    title = f"k-means with DBA, {name}"
    peers_s = {peer: seconds for peer, (seconds, _) in peers.items()}
    yield against_fastest(title, peers_s, times_s.mean())
    theirs = ", ".join(f"{peer} {found:.1f}" for peer, (_, found) in peers.items())
    share = inertias.max() / min(found for _, found in peers.values())
    note = f"{inertias.max():.1f} / {theirs}"
    yield Figure(f"{title}: worst seed's inertia over the best peer's mean", share, ("<=", 1), note)


def search(walks, window):
    query, series = walks[0], walks[1:]
    options = {"use_c": True, "window": window and window + 1}  # it counts the diagonal
    start = CLOCK()
    theirs = [match.idx for match in subsequence_search(query, series, options).kbest_matches(5)]
    peer_s = CLOCK() - start

    def ours():
        return shapes.search(query, series, 5, prepare=[], window=window, threads=1)

    title = f"search of 100,000 series of 128 points, window {window}"
    yield against_fastest(title, {"dtaidistance": peer_s}, *side_by_side(ours, clock=CLOCK))
    unlike = np.not_equal([match.index for match in ours()], theirs).sum()
    yield Figure(f"{title}: answers unlike dtaidistance's", unlike, ("<=", 0))


def run():
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        yield from published_errors()
        for name in ("GunPoint", "ItalyPowerDemand"):
            yield from nearest_neighbours(name)
        for name in ("GunPoint", "ArrowHead", "ItalyPowerDemand"):
            series, classes = ucr.load(name, "TRAIN")
            yield from kmeans(name, series, len(set(classes)))
        walks = np.random.default_rng(0).normal(size=(100_001, 128)).cumsum(axis=1)
        yield from kmeans("100 random walks", walks[:100], 5)
        walks = np.array(shapes.prepare(walks, ["standardise"]))
        for window in (None, 12):
            yield from search(walks, window)
