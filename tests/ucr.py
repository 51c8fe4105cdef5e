"""Sets of the UCR time series archive (Dau and others, 2018), from the copies that aeon ships."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

DATA = Path(find_spec("aeon").origin).parent / "datasets" / "data"
# The archive's published 1-NN test errors: Euclidean, then DTW with no window.
PUBLISHED_ERRORS = {
    "GunPoint": {"euclidean": 0.087, "dtw": 0.093},
    "ItalyPowerDemand": {"euclidean": 0.045, "dtw": 0.050},
    "ArrowHead": {"euclidean": 0.200, "dtw": 0.297},
    "OSULeaf": {"euclidean": 0.479, "dtw": 0.409},
}


def load(name, split):
    """The series and their classes. Importing aeon's own reader would take seconds."""
    path = DATA / name / f"{name}_{split}.ts"
    rows = [line.split(":") for line in path.read_text().split("@data")[-1].split()]
    return np.array([row[0].split(",") for row in rows], float), np.array([row[1] for row in rows])
