"""A drawn shape, and the random walks that a search finds for it."""

import matplotlib.pyplot as plt
import numpy as np

from trodden import shapes


def main() -> None:
    shape = [3, 1, 1, 3]
    series = np.random.default_rng(0).normal(size=(500, 60)).cumsum(axis=1)
    figure, (drawn, *found) = plt.subplots(1, 4, figsize=(10, 2.4), layout="constrained")
    drawn.plot(shape, color="#d1495b", linewidth=2.5)
    drawn.set(title="The shape")
    for axes, match in zip(found, shapes.search(shape, series, k=3), strict=True):
        axes.plot(series[match.index], color="#00798c")
        axes.set(title=f"Series {match.index}, at {match.distance:.2f}")
    figure.savefig("docs/pictures/shapes.png", dpi=90)


if __name__ == "__main__":
    main()
