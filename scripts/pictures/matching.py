"""One drive through a made-up town, matched from dense fixes and from sparse ones."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

import trodden
from trodden.simulate.streets import random_route, town
from trodden.simulate.tracks import FOOTHILLS, record

GREY, INK = "#c9ccd1", "#22252a"


def draw(plan: Axes, roads: trodden.Roads, truth: np.ndarray, every_s: int) -> LineCollection:
    track = record(np.random.default_rng(1), truth, speed_mps=9, every_s=every_s, noise_m=15)
    match, network = roads.match(track), roads.network
    points, line = FOOTHILLS.to_xy(network.lon_lat()), FOOTHILLS.to_xy(match.lon_lat)
    streets = [points[network.edge_points(edge)] for edge in range(len(network))]
    plan.add_collection(LineCollection(streets, color=GREY, linewidth=1))
    passes = [line[first:end] for first, end in match.edges[["first_point", "end_point"]]]
    route = LineCollection(
        passes, array=match.edges["confidence"], cmap="viridis_r", clim=(0.5, 1), linewidth=4
    )
    plan.add_collection(route)
    plan.plot(*FOOTHILLS.to_xy(track.lon_lat).T, ".", color=INK, markersize=2 + every_s / 6)
    (west, south), (east, north) = truth.min(axis=0) - 90, truth.max(axis=0) + 90
    plan.set(title=f"A fix every {every_s} s", xlim=(west, east), ylim=(south, north))
    plan.set(aspect="equal", xlabel="Metres east")
    return route


def main() -> None:
    roads = trodden.Roads.load(town(np.random.default_rng(1)))
    truth = FOOTHILLS.to_xy(random_route(np.random.default_rng(3), roads.network, 2200).lon_lat)
    figure, plans = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
    draw(plans[0], roads, truth, every_s=1)
    route = draw(plans[1], roads, truth, every_s=40)
    plans[0].set(ylabel="Metres north")
    figure.colorbar(route, ax=plans, label="Confidence", shrink=0.8)
    figure.savefig("docs/pictures/matching.png", dpi=90)


if __name__ == "__main__":
    main()
