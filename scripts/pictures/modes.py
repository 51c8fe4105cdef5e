"""A commute cut into legs, and two of the measures that tell travellers apart."""

import matplotlib.pyplot as plt
import numpy as np

from trodden import modes
from trodden.simulate import days
from trodden.simulate.travellers import TRAVELLERS, journey, recorded

COLOURS = {
    "walk": "#009e73",
    "bike": "#cc79a7",
    "car": "#d55e00",
    "bus": "#e69f00",
    "train": "#0072b2",
    "ferry": "#56b4e9",
}


def main() -> None:
    rng = np.random.default_rng(0)
    figure, (trip, kinds) = plt.subplots(1, 2, figsize=(10, 3.4), layout="constrained")
    diary = days.Diary((0, 2500)).go("bike", (0, 300)).go("walk", (0, 0)).go("train", (8000, 0))
    track = diary.go("walk", (8000, 500)).record(rng, every_s=5)
    minutes = (track.time_s - track.time_s[0]) / 60
    for leg in modes.legs(track, transit=modes.TransitMap(days.stops())):
        rows = slice(leg.start_index, leg.end_index + 1)
        trip.plot(minutes[rows], track.channels["speed_mps"][rows], color=COLOURS[leg.mode])
        trip.text(minutes[rows].mean(), leg.features.top_mps + 2, leg.mode, ha="center")
    trip.set(title="One trip, four legs", xlabel="Minutes", ylabel="Speed, m/s", ylim=(0, 30))

    for mode, colour in COLOURS.items():
        travellers = [who for who in TRAVELLERS.values() if who.mode == mode]
        tracks = [recorded(rng, journey(rng, who, 1500)) for who in travellers * 30]
        legs = [max(modes.legs(track), key=lambda leg: leg.distance_m) for track in tracks]
        measures = np.array(
            [(leg.features.top_mps, leg.features.acceleration_mps2) for leg in legs]
        )
        kinds.scatter(*measures.T, s=7, color=colour, label=mode)
    kinds.set(xscale="log", yscale="log", xlabel="Top speed, m/s", ylabel="Acceleration, m/s²")
    for axis, ticks in ((kinds.xaxis, [2, 5, 10, 20, 50]), (kinds.yaxis, [0.03, 0.1, 0.3, 1])):
        axis.set_ticks(ticks, list(map(str, ticks)))
    kinds.minorticks_off()
    kinds.set_title("Simulated journeys")
    kinds.legend(frameon=False, handletextpad=0)
    figure.savefig("docs/pictures/modes.png", dpi=90)


if __name__ == "__main__":
    main()
