"""A location history: one person's whereabouts, from all the devices of their account."""

from itertools import pairwise

import numpy as np

from trodden.domain.arrays import Bools, Floats, Ints
from trodden.domain.track import EARLIEST_DATE_S
from trodden.formats.text import fixes
from trodden.formats.times import DAY_S
from trodden.formats.tracks.days import STAY_M, STAY_S
from trodden.formats.tracks.raw import RawTrack
from trodden.kernels.geo import Plane

# An account has had a few dozen devices at most, and far fewer on one day.
MAX_DEVICES = 20


def of_one_person(recording: RawTrack) -> RawTrack:
    """In order of time, one fix an instant, less those of devices that were not carried.

    A history lists paths, visits and signals apart, begins each entry at the instant at which the
    last one ends, and repeats a message that it could not send. None of that is a faulty clock.
    """
    columns = recording.columns
    device = columns.pop("device", None)
    if not recording.placed:
        return recording
    _keep(recording, order := _in_time_order(columns["time_s"]))
    lon, lat, time_s = (columns[name] for name in ("lon", "lat", "time_s"))
    sound = (np.abs(lon) <= 180) & (np.abs(lat) <= 90) & (lat != 0) & np.isfinite(time_s)
    kept = np.ones(len(time_s), bool)
    if device is not None and len(rows := np.flatnonzero(sound & np.isfinite(device[order]))):
        lon_lat = np.column_stack([lon[rows], lat[rows]])
        kept[rows] = ~_left_behind(lon_lat, time_s[rows], device[order[rows]])
        if left := np.count_nonzero(~kept):
            recording.warnings.append(f"Dropped {fixes(left)} of devices that were left behind.")
    rows = np.flatnonzero(sound & kept)
    kept[rows[1:][np.diff(time_s[rows]) == 0]] = False
    _keep(recording, np.flatnonzero(kept))
    return recording


def skipped(entries: int) -> list[str]:
    """The warning, if any, for entries that could not be read."""
    count = "1 entry" if entries == 1 else f"{entries:,} entries"
    return [f"Skipped {count} that could not be read."] if entries else []


def _in_time_order(time_s: Floats) -> Ints:
    """A fix with no date stays after the one before it, where its time can be estimated."""
    rows = np.where(time_s >= EARLIEST_DATE_S, np.arange(len(time_s)), 0)
    return np.argsort(np.nan_to_num(time_s)[np.maximum.accumulate(rows)], kind="stable")


def _keep(recording: RawTrack, rows: Ints) -> None:
    for name, values in recording.columns.items():
        recording.columns[name] = values[rows]


def _left_behind(lon_lat: Floats, time_s: Floats, device: Floats) -> Bools:
    """The fixes of a tablet at home, say, while the phone travels. They are in order of time."""
    left = np.zeros(len(time_s), bool)
    day = time_s // DAY_S
    for start, stop in pairwise([0, *np.flatnonzero(np.diff(day)) + 1, len(day)]):
        rows = slice(start, stop)
        if np.ptp(device[rows]):
            xy = Plane.around(lon_lat[rows]).to_xy(lon_lat[rows])
            left[rows] = _away_from(_carried(xy, device[rows]), xy, time_s[rows])
    return left


def _carried(xy: Floats, device: Floats) -> Bools:
    """The fixes of the device that ranges widest, or else of the one that has most."""
    tags, counts = np.unique(device, return_counts=True)
    busiest = [device == tag for tag in tags[np.argsort(-counts)[:MAX_DEVICES]]]
    carried: Bools = max(busiest, key=lambda own: np.hypot(*xy[own].std(axis=0)) // STAY_M)
    return carried


def _away_from(carried: Bools, xy: Floats, time_s: Floats) -> Bools:
    own_s = time_s[carried]
    meanwhile = (time_s > own_s[0] - STAY_S) & (time_s < own_s[-1] + STAY_S)
    offsets = [axis - np.interp(time_s, own_s, axis[carried]) for axis in xy.T]
    away: Bools = meanwhile & ~carried & (np.hypot(*offsets) > STAY_M)
    return away
