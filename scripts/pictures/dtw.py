"""Two series aligned, and the warp path inside its window."""

import matplotlib.pyplot as plt
import numpy as np

from trodden.kernels import dtw

GREY, RED, BLUE = "#9aa0a6", "#d1495b", "#00798c"
POINTS, WINDOW, APART = 40, 9, 1.4


def main() -> None:
    along = np.linspace(0, 1, POINTS)
    a, b = (np.sin(2 * np.pi * along**pace) ** 2 for pace in (0.9, 1.45))
    (path,) = dtw.warp_paths(a, [b], dtw.Reach(WINDOW))
    figure, (pairs, grid) = plt.subplots(
        1, 2, figsize=(10, 3.8), width_ratios=[3, 2], layout="constrained"
    )
    pairs.plot(path.T, [a[path[:, 0]] + APART, b[path[:, 1]]], color=GREY, linewidth=0.7)
    pairs.plot(a + APART, ".-", color=BLUE, label="a")
    pairs.plot(b, ".-", color=RED, label="b")
    pairs.set(title="Each point has at least one partner", xlabel="Index", yticks=[])
    pairs.legend(frameon=False)
    i, j = np.indices((POINTS, POINTS))
    costs = np.ma.masked_where(abs(i - j) > WINDOW, (a[i] - b[j]) ** 2)
    figure.colorbar(grid.imshow(costs, cmap="Blues", origin="lower"), label="Squared distance")
    grid.plot(path[:, 1], path[:, 0], ".-", color="black", markersize=4)
    grid.set(title=f"The path, in a window of {WINDOW}", xlabel="j, in b", ylabel="i, in a")
    figure.savefig("docs/pictures/dtw.png", dpi=110)


if __name__ == "__main__":
    main()
