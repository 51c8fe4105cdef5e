"""A simulated segment with a bulge, its passes, and what a repair makes of it."""

import matplotlib.pyplot as plt
import numpy as np

import trodden
from trodden.analysis.repair import offsets_along
from trodden.simulate.fleets import fleet
from trodden.simulate.tracks import FOOTHILLS, winding_road, with_bulge

GREY, RED, BLUE = "#9aa0a6", "#d1495b", "#00798c"


def main() -> None:
    rng = np.random.default_rng(3)
    road = winding_road(rng, 600)
    truth, segment = (FOOTHILLS.to_lon_lat(xy) for xy in (road, with_bulge(road, 220, 160, 20)))
    passes = [each.track.lon_lat for each in fleet(rng, road, 30)]
    result = trodden.repair(segment, passes, range(len(passes)))

    figure, (plan, offsets) = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
    lines = [(each, GREY, 0.5, None) for each in passes[1:]] + [
        (passes[0], GREY, 0.5, "30 passes"),
        (segment, RED, 2.5, "The segment"),
        (result.line, BLUE, 1.5, "The repaired line"),
    ]
    for line, colour, width, label in lines:
        style = {"color": colour, "linewidth": width, "label": label}
        plan.plot(*FOOTHILLS.to_xy(line[:, :2]).T, **style)
        offsets.plot(*offsets_along(truth, line), **style)
    plan.set(title="From above", xlabel="Metres east", ylabel="Metres north")
    plan.set_aspect("equal", adjustable="datalim")
    plan.legend(frameon=False)
    offsets.set(title="Straightened out", xlabel="Metres along", ylabel="Metres from the true path")
    offsets.set(ylim=(-16, 24), xlim=(0, 600))
    figure.savefig("docs/pictures/repair.png", dpi=90)


if __name__ == "__main__":
    main()
