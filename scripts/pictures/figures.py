"""The charts of the figures, from the recorded benchmarks."""

import re

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from benchmarks import record
from benchmarks.harness import Figure

GREY, BLUE = "#9aa0a6", "#00798c"
# Each bar's benchmark, and a pattern for the names of its rows.
SPEED_UPS = {
    "Map matching, over tuned fastmm": ("matching", "speed over tuned"),
    "Repair, over ten passes of dtaidistance's DBA": ("repair", "over ten passes"),
    "Stays and legs, over trackintel": ("tables", "the faster peer$"),
    "Path network, over footprint2graph": ("maps", "times as fast"),
    "Reading GPX, over gpxpy": ("files", "gpxpy"),
    "Reading FIT, over fitdecode": ("files", "fitdecode"),
    "DTW and DBA with AVX-512, over dtaidistance": ("dtw", "^(?!AVX2).*speed-up"),
    "DTW and DBA with AVX2, over dtaidistance": ("dtw", "^AVX2"),
    "Shape search and k-means, over the fastest peer": ("shapes", "speed-up"),
    "Best stretch, over stumpy's mass": ("stretches", "000: speed-up"),
}


def rows(benchmark: str, pattern: str) -> list[Figure]:
    return [each for each in record.load(benchmark) if re.search(pattern, each.name)]


def beside(axes: Axes, figures: list[Figure], other: str, unit: str) -> None:
    """Each figure's note begins with the value that it is compared with."""
    theirs = [float(re.findall(r"\d+\.\d+", each.note)[0]) for each in figures]
    ours, at = [each.value for each in figures], np.arange(len(figures))
    for shift, values, colour, label in (-0.2, theirs, GREY, other), (0.2, ours, BLUE, "trodden"):
        bars = axes.barh(at + shift, values, 0.4, color=colour, label=label)
        axes.bar_label(bars, fmt="%.2f", padding=2, fontsize=8)
    axes.set_yticks(at, [each.name.partition(":")[0] for each in figures])
    axes.set(xlabel=unit, xmargin=0.1)
    axes.invert_yaxis()
    axes.legend(frameon=False)


def speed_ups(axes: Axes) -> None:
    for at, (benchmark, pattern) in enumerate(SPEED_UPS.values()):
        found = rows(benchmark, pattern)
        # A target of "at most" belongs to our time over the peer's.
        times = [1 / f.value if f.target and f.target[0] == "<=" else f.value for f in found]
        axes.plot(times, [at] * len(times), "o-", color=BLUE, markersize=4, linewidth=1)
    axes.set_yticks(range(len(SPEED_UPS)), SPEED_UPS)
    axes.set(xscale="log", xlabel="Times as fast. Each dot is one input")
    axes.set_xticks(ticks := [1, 2, 5, 10, 20, 50, 100, 200, 500], map(str, ticks))
    axes.grid(axis="x", color=GREY, alpha=0.3)
    axes.invert_yaxis()


def main() -> None:
    repair, matching, speed = (
        plt.subplots(figsize=(8, height), layout="constrained")[1] for height in (2.6, 4, 3.6)
    )
    beside(repair, rows("repair", "track as the segment"), "Before", "Metres from the truth")
    beside(matching, rows("matching", "^[kp].*: mismatch"), "Best tuned peer", "Route mismatch, %")
    speed_ups(speed)
    for name, axes in {"repair": repair, "matching": matching, "speed": speed}.items():
        axes.spines[["top", "right"]].set_visible(False)
        plt.figure(axes.get_figure(root=True)).savefig(f"docs/pictures/figures-{name}.png", dpi=110)


if __name__ == "__main__":
    main()
