"""Winding roads, and what a GPS receiver records along them."""

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.track import Track
from trodden.kernels.geo import Plane, along_m

FOOTHILLS = Plane(5.72, 45.19)
MAY_MORNING_S = 1_714_550_400.0

# A receiver's error wanders as satellites and reflections change, over about this long.
DRIFT_TIME_S = 30.0
ROAD_STEP_M = 5.0


def drift(rng: np.random.Generator, count: int, memory: float) -> Floats:
    """`count` standard normal values, each of which forgets the last ones over `memory` steps."""
    keep = np.exp(-1 / memory)
    echo = keep ** np.arange(int(8 * memory) + 1)
    return np.convolve(rng.normal(size=count + len(echo) - 1), echo / np.linalg.norm(echo), "valid")


def winding_road(rng: np.random.Generator, length_m: float, bend_rad: float = 0.7) -> Floats:
    """A road in metres from (0, 0), heading east give or take `bend_rad`, with rounded bends."""
    steps = max(1, round(length_m / ROAD_STEP_M))
    rounding = np.hanning(15)
    heading = np.convolve(drift(rng, steps + 14, memory=50), rounding / rounding.sum(), "valid")
    moves = np.column_stack([np.cos(bend_rad * heading), np.sin(bend_rad * heading)])
    return np.vstack([[0, 0], np.cumsum(moves * length_m / steps, axis=0)])


def with_bulge(xy: Floats, start_m: float, length_m: float, height_m: float) -> Floats:
    """The line, pushed to its left by a half sine wave. Its points must be close together."""
    share = np.clip((along_m(xy) - start_m) / length_m, 0, 1)
    ahead = xy[np.argmax(share >= share.max())] - xy[max(0, int(np.argmax(share > 0)) - 1)]
    left = np.array([-ahead[1], ahead[0]]) / np.hypot(*ahead)
    bulged: Floats = xy + np.outer(height_m * np.sin(np.pi * share), left)
    return bulged


def record(
    rng: np.random.Generator,
    xy: Floats,
    *,
    plane: Plane = FOOTHILLS,
    speed_mps: float = 7.0,
    every_s: float = 1.0,
    noise_m: float = 4.0,
    drift_s: float = DRIFT_TIME_S,
    start_s: float = MAY_MORNING_S,
    ele_m: Floats | None = None,
) -> Track:
    """One journey along `xy` at a steady speed, with drifting noise of `noise_m` on each axis."""
    along = along_m(xy)
    duration_s = along[-1] / speed_mps
    time_s = np.append(np.arange(0, duration_s - every_s / 100, every_s), duration_s)

    def read(truth: Floats, scatter_m: float) -> Floats:
        error = scatter_m * drift(rng, len(time_s), drift_s / every_s)
        return np.interp(time_s * speed_mps, along, truth) + error

    fixes = np.column_stack([read(axis, noise_m) for axis in xy.T])
    # A device's elevations share one offset, which is larger than their scatter.
    heights = None if ele_m is None else read(ele_m, noise_m / 2) + rng.normal(0, 3 * noise_m)
    return Track(plane.to_lon_lat(fixes), start_s + time_s, heights)
