"""Files from real devices, and what each must give."""

import csv
from datetime import datetime

import numpy as np

from tests.data import DATA
from trodden.kernels.geo import length_m

FILES = DATA / "files"


def expected_rows():
    if not FILES.is_dir():
        return []
    return list(csv.DictReader((FILES / "expected.csv").read_text("utf-8").splitlines()))


def check_expected(row, lon_lat, time_s):
    assert int(row["points_min"]) <= len(lon_lat) <= int(row["points"])
    for end, index in ("first", 0), ("last", -1):
        if row[f"{end}_lon"]:
            place = float(row[f"{end}_lon"]), float(row[f"{end}_lat"])
            assert length_m(np.array([place, lon_lat[index]])) < 10
        if row[f"{end}_time"]:
            assert int(time_s[index]) == datetime.fromisoformat(row[f"{end}_time"]).timestamp()
