"""The layers of the service and of the library, and which calls which."""

import matplotlib.pyplot as plt
from matplotlib.patches import FancyBboxPatch

GREY, RED, BLUE = "#9aa0a6", "#d1495b", "#00798c"
WIDTH, HEIGHT = 2.7, 0.66
# Each box's column, row, colour and job.
BOXES = {
    "api, admin": (0, 0, RED, "HTTP and the admin page"),
    "worker": (1, 0, RED, "runs jobs"),
    "services": (0.5, 1, RED, "load, compute, store"),
    "tables": (2, 1, BLUE, "many tracks, on cores or Dask"),
    "library": (2, 2, BLUE, "the public functions"),
    "store": (0, 3, RED, "tables, queries and locks"),
    "formats": (1, 3, BLUE, "bytes to tracks and back"),
    "analysis": (2, 3, BLUE, "the methods, on arrays"),
    "PostGIS": (0, 4, GREY, "all data, and the job queue"),
    "kernels": (1.5, 4, BLUE, "the C++ core"),
}
CALLS = {
    "api, admin": ["services"],
    "worker": ["services"],
    "services": ["store", "formats", "analysis", "library"],
    "tables": ["library"],
    "library": ["formats", "analysis"],
    "store": ["PostGIS"],
    "formats": ["kernels"],
    "analysis": ["kernels"],
}


def centre(name: str) -> tuple[float, float]:
    column, row, *_ = BOXES[name]
    return 3.1 * column, -1.1 * row


def main() -> None:
    figure, axes = plt.subplots(figsize=(8, 4.8), layout="constrained")
    for name, (*_, colour, job) in BOXES.items():
        x, y = centre(name)
        corner = x - WIDTH / 2, y - HEIGHT / 2
        axes.add_patch(FancyBboxPatch(corner, WIDTH, HEIGHT, "round,pad=0.03", color=colour))
        axes.text(x, y + 0.03, name, ha="center", color="white", size=12, weight="bold")
        axes.text(x, y - 0.22, job, ha="center", color="white", size=10)
    for caller, names in CALLS.items():
        for name in names:
            (x, y), (to_x, to_y) = centre(caller), centre(name)
            lean = (to_x - x) / 6
            start, end = (x + lean, y - HEIGHT / 2), (to_x - lean, to_y + HEIGHT / 2)
            axes.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": "#444"})
    axes.set(xlim=(-1.5, 7.7), ylim=(-4.9, 0.5))
    axes.axis("off")
    figure.savefig("docs/pictures/architecture.png", dpi=100)


if __name__ == "__main__":
    main()
