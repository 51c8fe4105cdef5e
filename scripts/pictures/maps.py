"""The demo's village from runs to findings, and the steps that draw one of its junctions."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

import trodden
from trodden.analysis.maps.courses import Courses, pieces_of
from trodden.analysis.maps.graph import Graph
from trodden.analysis.maps.parameters import DEFAULTS
from trodden.analysis.maps.tracing import Tracing
from trodden.demo.maps import VILLAGE, run_village
from trodden.domain.arrays import Floats
from trodden.simulate.tracks import record

GREY, DARK, RED, BLUE = "#9aa0a6", "#3c4043", "#d1495b", "#00798c"


def draw(axes: Axes, lines: list[Floats], colour: str, width: float, label: str = "") -> None:
    axes.add_collection(LineCollection(lines, colors=colour, linewidths=width, label=label))


def panels(titles: list[str], height: float) -> tuple[plt.Figure, list[Axes]]:
    figure, row = plt.subplots(
        1, len(titles), figsize=(11, height), layout="constrained", sharex=True, sharey=True
    )
    for axes, title in zip(row, titles, strict=True):
        axes.set(title=title, aspect="equal", xticks=[], yticks=[])
    return figure, list(row)


def draw_network(axes: Axes, network: trodden.PathNetwork) -> None:
    lines = [VILLAGE.to_xy(path.lon_lat) for path in network.paths]
    draw(axes, lines, BLUE, 1.8)
    ends, counts = np.unique([xy[i] for xy in lines for i in (0, -1)], axis=0, return_counts=True)
    axes.plot(*ends[counts > 2].T, "o", color=DARK, markersize=4)


def village() -> None:
    extract, runs = run_village()
    tracks, roads = [run.track for run in runs], trodden.Roads.load(extract, "foot")
    titles = [f"{len(tracks)} runs", "The network that they reveal", "Where the map is wrong"]
    figure, (first, second, third) = panels(titles, 4.0)
    draw(first, [VILLAGE.to_xy(track.positions()) for track in tracks], DARK, 0.35)
    draw_network(second, trodden.infer_network(tracks))
    ways = [roads.network.lon_lat(roads.network.edge_points(e)) for e in range(len(roads.network))]
    draw(third, list(map(VILLAGE.to_xy, ways)), GREY, 1.2, "The map")
    found = trodden.audit_map(tracks, roads)
    for kind, colour in ("missing", RED), ("misplaced", BLUE):
        lines = [VILLAGE.to_xy(each.lon_lat) for each in found if each.kind == kind]
        draw(third, lines, colour, 2, kind.capitalize())
    third.autoscale()
    figure.legend(loc="outside lower right", ncols=3, frameon=False)
    figure.savefig("docs/pictures/maps.png", dpi=110)


def method() -> None:
    rng = np.random.default_rng(2)
    routes = [[(-150, -20), (0, 0), (150, -10)], [(-150, -20), (0, 0), (50, 130)]]
    tracks = [
        record(rng, np.array(route, float), plane=VILLAGE, speed_mps=3, noise_m=4)
        for route in routes * 6
    ]
    titles = ["1. The first track", "2. The next adds what is new", "3. All twelve, centred"]
    figure, row = panels(titles, 2.7)
    for count, axes in zip((1, 2, len(tracks)), row, strict=True):
        draw(axes, [VILLAGE.to_xy(track.positions()) for track in tracks[:count]], GREY, 0.7)
        if count > 2:
            draw_network(axes, trodden.infer_network(tracks))
            continue
        pieces = [piece for n in range(count) for piece in pieces_of(tracks[n], n, n)]
        courses, empty = Courses.of(pieces, DEFAULTS), Graph.of([], DEFAULTS.step_m)
        scatter_m2 = np.full(count, DEFAULTS.scatter_m**2)
        graph = Tracing.of_courses(empty, courses, scatter_m2, DEFAULTS, grow=True).graph
        nodes = VILLAGE.to_xy(courses.plane.to_lon_lat(graph.nodes))
        draw(axes, list(nodes[graph.edges]), BLUE, 1.2)
        axes.plot(*nodes[graph.degrees > 0].T, ".", color=BLUE, markersize=4)
    figure.savefig("docs/pictures/maps-method.png", dpi=90)


if __name__ == "__main__":
    village()
    method()
