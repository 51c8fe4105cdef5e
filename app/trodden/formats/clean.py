"""From a recording to a Track: ordinary dirt is mended, and each repair is reported."""

import unicodedata
from bisect import bisect_left

import numpy as np

from trodden.domain.arrays import Bools, Floats, Ints
from trodden.domain.errors import UnreadableFile
from trodden.domain.track import EARLIEST_DATE_S, Track
from trodden.formats.recording import COORDINATES, Recording
from trodden.formats.sports import in_watopia
from trodden.kernels.geo import length_m

# The end of 2040. Later dates come from a receiver whose week counter has rolled over.
LATEST_DATE_S = 2_240_611_200.0
# No sensor reads this high; such values stand for "unknown".
LARGEST_READING = 1e7
MAX_NAME_LENGTH = 200
# Times that are rounded to more than this say too little to estimate the rest.
MAX_TICK_S = 60
# A car keeps near the straight line between two positions that are this close in time.
MAX_BRIDGE_S = 10


def fixes(count: int | np.integer) -> str:
    return "1 fix" if count == 1 else f"{count:,} fixes"


def clean(recording: Recording) -> Track:
    """The track, which is empty or has no positions if the recording has none.

    The recording gives up its columns one by one, so that a long one is not held twice.
    """
    count, columns, warnings = len(recording), recording.columns, list(recording.warnings)
    if recording.sport == "drive" and recording.placed and {"speed_mps", "time_s"} <= set(columns):
        _keep_speeds(columns, warnings)
    lon_lat, kept = _positions(columns.pop("lon", None), columns.pop("lat", None), count, warnings)
    time_s = columns.pop("time_s", None)
    untimed = time_s is None or np.isnan(time_s).all()
    if time_s is not None:
        time_s = None if untimed else _times(time_s[kept], recording.relative, warnings)
    if time_s is not None and not (time_s[1:] > time_s[:-1]).all():
        time_s = _finer(time_s, lon_lat, warnings)
    if time_s is not None and not (time_s[1:] > time_s[:-1]).all():
        order = _in_time_order(time_s, lon_lat, warnings)
        kept, time_s = kept[order], time_s[order]
        lon_lat = None if lon_lat is None else lon_lat[order]
    channels = _readings(columns, kept)
    virtual = lon_lat is not None and recording.sport != "planned" and in_watopia(lon_lat)
    return Track(
        lon_lat,
        time_s,
        channels.pop("ele_m", None),
        channels,
        _pauses(recording.pauses, kept),
        name=tidy_name(recording.name),
        sport="planned" if untimed else "virtual" if virtual else recording.sport,
        barometric=recording.barometric,
        warnings=tuple(warnings),
        group=recording.group,
    )


def tidy_name(name: str | None) -> str | None:
    """On one line, and free of the control characters that XML and PostgreSQL refuse."""
    if not name:
        return None
    words = unicodedata.normalize("NFC", name.strip()[:MAX_NAME_LENGTH]).split()
    return "".join(c for c in " ".join(words) if c.isprintable() or c in "\u200c\u200d") or None


def _keep_speeds(columns: dict[str, Floats], warnings: list[str]) -> None:
    """A car's logger may read the speed more often than the position, or long without one."""
    time_s, lon, lat = columns["time_s"], columns["lon"], columns["lat"]
    placed = np.abs(lon) + np.abs(lat) > 0
    lost, known = np.flatnonzero(~placed & (columns["speed_mps"] >= 0)), np.flatnonzero(placed)
    if not len(lost) or not len(known):
        return
    place = known.searchsorted(lost)
    before, after = known[(place - 1).clip(0)], known[place.clip(max=len(known) - 1)]
    since_s, span_s = time_s[lost] - time_s[before], time_s[after] - time_s[before]
    near = (since_s > 0) & (since_s < span_s) & (span_s <= MAX_BRIDGE_S)
    near &= np.abs(lon[after] - lon[before]) < 180
    if 2 * np.count_nonzero(~near) >= len(time_s):
        del columns["lon"], columns["lat"]
        warnings.append("Kept the speeds and no positions, because most fixes have none.")
    elif near.any():
        share = since_s[near] / span_s[near]
        for axis in (lon, lat):
            axis[lost[near]] = (1 - share) * axis[before[near]] + share * axis[after[near]]
        warnings.append(f"Estimated the position of {fixes(near.sum())} from their neighbours.")


def _positions(
    lon: Floats | None, lat: Floats | None, count: int, warnings: list[str]
) -> tuple[Floats | None, Ints]:
    """The real positions and their rows, or None and all rows."""
    if lon is None or lat is None:
        return None, np.arange(count)
    sizes = np.abs(lon), np.abs(lat)
    for (name, what), size, limit in zip(COORDINATES.items(), sizes, (180, 90), strict=True):
        if np.fmax.reduce(size, initial=0) > limit:
            index = int(np.argmax(size > limit))
            raise UnreadableFile(
                f"Fix {index + 1} has the {what} {(lon if name == 'lon' else lat)[index]:.10g},"
                f" which is out of range: `{name}` runs from -{limit} to {limit}."
            )
    size = np.add(*sizes, out=sizes[0])
    (kept,) = (size > 0).nonzero()
    if not len(kept):
        return None, np.arange(count)
    if len(kept) < count:
        zeros = np.count_nonzero(size == 0)
        for dropped, why in (zeros, "at (0, 0)"), (count - len(kept) - zeros, "with no position"):
            if dropped:
                warnings.append(f"Dropped {fixes(dropped)} {why}.")
    lon_lat = np.empty((len(kept), 2))
    lon_lat[:, 0], lon_lat[:, 1] = lon[kept], lat[kept]
    return lon_lat, kept


def _times(time_s: Floats, relative: bool, warnings: list[str]) -> Floats | None:
    """Finite times, or None if too few are known to estimate the rest."""
    low, high = (
        (-EARLIEST_DATE_S, EARLIEST_DATE_S) if relative else (EARLIEST_DATE_S, LATEST_DATE_S)
    )
    known = (time_s >= low) & (time_s < high)
    if known.all():
        return time_s
    lacking = f"{fixes(np.count_nonzero(~known))} had no time or an impossible date"
    if np.count_nonzero(known) < max(2, len(time_s) / 2):
        warnings.append(f"Dropped all times, because {lacking}.")
        return None
    warnings.append(f"Estimated times from their neighbours where {lacking}.")
    return _filled(time_s, known)


def _filled(time_s: Floats, known: Bools) -> Floats:
    rows, at = np.arange(len(time_s)), np.flatnonzero(known)
    step_s = np.median(np.diff(time_s[at]) / np.diff(at))
    beyond = rows - np.clip(rows, at[0], at[-1])
    filled: Floats = np.interp(rows, at, time_s[at]) + beyond * step_s
    return filled


def _finer(time_s: Floats, lon_lat: Floats | None, warnings: list[str]) -> Floats | None:
    """A spreadsheet saves times to the minute, and dropping the repeats would lose the track."""
    steps = np.diff(time_s)
    moves = steps if lon_lat is None else steps[(lon_lat[1:] != lon_lat[:-1]).any(axis=1)]
    tick_s = steps[steps > 0].min(initial=np.inf)
    if (steps < 0).any() or tick_s <= 1 or 2 * np.count_nonzero(moves) >= len(moves):
        return time_s
    if tick_s > MAX_TICK_S:
        warnings.append("Dropped all times, because most fixes repeat the one before.")
        return None
    warnings.append(f"The times are rounded to {tick_s:g} s; those between were estimated.")
    _, firsts, counts = np.unique(time_s, return_index=True, return_counts=True)
    room = np.maximum(counts, np.median(counts[1:-1] if len(counts) > 2 else counts))
    places = np.arange(len(time_s), dtype=np.float64) - np.repeat(firsts, counts)
    # The recording began part of the way through its first tick.
    places[: counts[0]] += room[0] - counts[0]
    finer: Floats = time_s + tick_s * places / np.repeat(room, counts)
    return finer


def _in_time_order(time_s: Floats, lon_lat: Floats | None, warnings: list[str]) -> Ints:
    """The rows to keep, so that time rises."""
    order, steps = np.arange(len(time_s)), np.diff(time_s)
    if (steps < 0).any():
        if not (steps > 0).any():
            order = order[::-1]
            warnings.append("The fixes ran newest first, and were reversed.")
        elif _only_misordered(by_time := np.argsort(time_s, kind="stable"), steps, lon_lat):
            order = by_time
            warnings.append("The fixes were out of order, and were sorted by time.")
        else:
            order = _longest_rise(time_s)
    order = order[np.diff(time_s[order], prepend=-np.inf) > 0]
    if dropped := len(time_s) - len(order):
        warnings.append(f"Dropped {fixes(dropped)} whose time repeats or runs backwards.")
    return order


def _only_misordered(by_time: Ints, steps_s: Floats, lon_lat: Floats | None) -> bool:
    """Whether the times are right. Sorting by a faulty clock makes a zigzag, which is longer."""
    if np.mean(steps_s < 0) > 0.25:
        return True
    return lon_lat is None or length_m(lon_lat[by_time]) <= 1.001 * length_m(lon_lat)


def _longest_rise(time_s: Floats) -> Ints:
    """The most rows whose times rise, so that one leap ahead does not cost all that follows."""
    ends: list[float] = []
    ranks = []
    for time in time_s.tolist():
        ranks.append(rank := bisect_left(ends, time))
        ends[rank : rank + 1] = [time]
    rows, wanted = [], len(ends) - 1
    for row in reversed(range(len(ranks))):
        if ranks[row] == wanted:
            rows.append(row)
            wanted -= 1
    return np.array(rows[::-1])


def _readings(columns: dict[str, Floats], kept: Ints) -> dict[str, Floats]:
    readings = {}
    for name in list(columns):
        values = columns.pop(name)[kept]
        real = np.abs(values) < LARGEST_READING
        # Phones write -1 for a speed or an accuracy that they do not know.
        if name in ("speed_mps", "accuracy_m"):
            real &= values >= 0
        if found := np.count_nonzero(real):
            readings[name] = values if found == len(values) else np.where(real, values, np.nan)
    return readings


def _pauses(rows: list[int], kept: Ints) -> Ints:
    if not any(rows):
        return np.empty(0, np.int64)
    stretch = np.searchsorted(rows, kept, side="right")
    return np.flatnonzero(stretch[1:] != stretch[:-1]) + 1
