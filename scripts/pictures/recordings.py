"""A simulated walk with the usual faults, and what is made of it."""

import matplotlib.pyplot as plt
import numpy as np

from trodden.analysis.recordings.motion import motion_of
from trodden.domain.track import Track
from trodden.kernels.geo import along_m
from trodden.simulate.tracks import FOOTHILLS, winding_road

GREY, RED, BLUE = "#9aa0a6", "#d1495b", "#00798c"


def main() -> None:
    rng = np.random.default_rng(3)
    road = winding_road(rng, 600)
    time_s = np.delete(np.arange(0.0, 730, 2), np.s_[290:315])
    walked_m = np.interp(time_s, [0, 180, 480, 728], [0, 252, 252, 600])
    xy = np.column_stack([np.interp(walked_m, along_m(road), axis) for axis in road.T])
    xy += rng.normal(0, 3, xy.shape)
    xy[[40, 41, 260], 1] += [110, 120, -130]
    motion = motion_of(Track(FOOTHILLS.to_lon_lat(xy), time_s, sport="walk"))

    figure, (plan, so_far) = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
    plan.plot(*xy.T, ".-", color=GREY, linewidth=0.5, markersize=2, label="As sent")
    plan.plot(*np.delete(xy, motion.kept, axis=0).T, "x", color=RED, label="Outliers")
    plan.plot(*FOOTHILLS.to_xy(motion.line()).T, color=BLUE, label="The way travelled")
    stops = motion.lon_lat[motion.kept.searchsorted(motion.stops[:, 0])]
    plan.plot(*FOOTHILLS.to_xy(stops).T, "o", color=BLUE, label="Stop")
    plan.set(title="From above", xlabel="Metres east", ylabel="Metres north")
    plan.set_aspect("equal", adjustable="datalim")
    plan.legend(frameon=False)
    so_far.plot(time_s, along_m(xy), color=GREY, label="Every step added up")
    so_far.plot(time_s[motion.kept], motion.along_m, color=BLUE, label="The distance")
    so_far.plot(time_s, walked_m, ":", color="black", label="The truth")
    so_far.set(title="Distance so far", xlabel="Seconds", ylabel="Metres")
    so_far.legend(frameon=False)
    figure.savefig("docs/pictures/recordings.png", dpi=90)


if __name__ == "__main__":
    main()
