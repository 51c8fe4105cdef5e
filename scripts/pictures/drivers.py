"""Two of the demo's drivers, and the gears of one car."""

import matplotlib.pyplot as plt
import numpy as np

from trodden import drivers
from trodden.demo.drivers import drives


def main() -> None:
    figure, (*habits, engine) = plt.subplots(1, 3, figsize=(10, 3.2), layout="constrained")
    tracks: dict[str, list] = {}
    for each in drives():
        tracks.setdefault(each.details.athlete, []).append(each.track)
    for axes, name in zip(habits, ("driver-1", "driver-3"), strict=True):
        shares = drivers.profile([drivers.summarise(track) for track in tracks[name]]).raw
        edges = drivers.SPEED_EDGES_MPS, drivers.ACCELERATION_EDGES_MPS2
        axes.pcolormesh(*edges, np.sqrt(shares).T, cmap="GnBu")
        axes.set(title=name, xlabel="Speed, m/s", ylabel="Acceleration, m/s²")
    speed, rpm = (
        np.concatenate([track.channels[name] for track in tracks["driver-1"]])
        for name in ("speed_mps", "rpm")
    )
    engine.scatter(speed, rpm, s=1, alpha=0.3, color="#00798c")
    engine.set(title="A five-speed gearbox", xlabel="Speed, m/s", ylabel="rpm")
    figure.savefig("docs/pictures/drivers.png", dpi=90)


if __name__ == "__main__":
    main()
