"""Checks an installed trodden: its command must take a bulge out of a segment.

It needs nothing from the checkout, so it can be piped to any environment's `python`.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import trodden

START, DEGREES_PER_M = np.array([11.0, 46.0]), np.array([1.3e-5, 0.9e-5])


def lon_lat(east_m: np.ndarray, north_m: np.ndarray) -> np.ndarray:
    return START + np.column_stack([east_m, north_m]) * DEGREES_PER_M


def write_files(folder: Path) -> None:
    """Rides along a straight road, each by another athlete, and a line that strays 20 m from it."""
    rng = np.random.default_rng(0)
    east_m = np.arange(0.0, 1000, 10)
    bulge_m = 20 * np.exp(-(((east_m - 500) / 80) ** 2))
    trodden.write(lon_lat(east_m, bulge_m), folder / "segment.gpx")
    for day in range(20):
        east_m = np.arange(-100.0, 1100, rng.uniform(5, 8))
        north_m = rng.normal(0, 2) + rng.normal(0, 1, len(east_m))
        time_s = 1.7e9 + 86_400 * day + np.arange(len(east_m))
        (athlete := folder / f"athlete-{day}").mkdir()
        trodden.write(trodden.Track(lon_lat(east_m, north_m), time_s), athlete / "ride.gpx")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        write_files(folder := Path(name))
        command = [Path(sys.executable).with_name("trodden"), "repair", "segment.gpx"]
        options = ["--athlete-by", "folder", "--output", "repaired.gpx"]
        subprocess.run([*command, *folder.glob("*/ride.gpx"), *options], cwd=folder, check=True)
        line_m = (trodden.read(folder / "repaired.gpx").lon_lat - START) / DEGREES_PER_M
    off_m = np.abs(line_m[:, 1]).max()
    print(f"The line strayed 20 m from the road, and now strays {off_m:.1f} m.")
    sys.exit(0 if off_m < 3 else 1)


if __name__ == "__main__":
    main()
