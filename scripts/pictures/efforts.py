"""A pass and a shortcut on switchbacks, and a rest on the finish line."""

import matplotlib.pyplot as plt
import numpy as np
import shapely
from matplotlib.axes import Axes

import trodden
from tests.journeys import journey, path, switchbacks, with_run_in
from trodden.kernels.efforts import CORRIDOR_M
from trodden.simulate.tracks import FOOTHILLS

GREY, RED, BLUE = "#9aa0a6", "#d1495b", "#00798c"


def draw_passes(plan: Axes) -> None:
    line = switchbacks(5, 220, 45)
    corridor = shapely.LineString(line).buffer(CORRIDOR_M, cap_style="flat")
    plan.fill(*corridor.exterior.xy, color=GREY, alpha=0.2, linewidth=0, label="The corridor")
    plan.plot(*line.T, color=GREY, linewidth=4, label="The segment")
    for way, colour in (line, BLUE), (path(line[0], (110, 0), (110, 180), line[-1]), RED):
        track = journey(with_run_in(way, 40))
        label = trodden.explain_effort(FOOTHILLS.to_lon_lat(line), track).reason
        plan.plot(*FOOTHILLS.to_xy(track.lon_lat).T, ".-", color=colour, markersize=3, label=label)
    plan.set(title="Both tracks stay in the corridor", xlabel="Metres east", ylabel="Metres north")
    plan.set(xlim=(-60, 430), aspect="equal")
    plan.legend(frameon=False, loc="lower right")


def draw_rest(chart: Axes) -> None:
    line = path((0, 0), (400, 0))
    track = journey(with_run_in(line), stops=[(594, 90)], noise_m=4, seed=3)
    [[effort]] = trodden.find_efforts([FOOTHILLS.to_lon_lat(line)], track)
    past_m = FOOTHILLS.to_xy(track.lon_lat)[:, 0] - 400
    chart.axhline(0, color=GREY, linewidth=4, label="The finish line")
    chart.plot(np.subtract(track.time_s, effort.start_time_s), past_m, color=BLUE, label="Fixes")
    chart.plot(effort.elapsed_s, 0, "o", color=RED, label=f"Timed at {effort.elapsed_s:.0f} s")
    chart.set(title="A rest 6 m short of the finish", xlim=(35, 155), ylim=(-60, 40))
    chart.set(xlabel="Seconds from the start", ylabel="Metres past the finish")
    chart.legend(frameon=False, loc="lower right")


def main() -> None:
    figure, (plan, chart) = plt.subplots(1, 2, figsize=(10, 3.4), layout="constrained")
    draw_passes(plan)
    draw_rest(chart)
    figure.savefig("docs/pictures/efforts.png", dpi=90)


if __name__ == "__main__":
    main()
