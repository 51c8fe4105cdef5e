"""Whether two tracks are copies of one recording, and the one track that holds them both.

A copy may be in another format, trimmed, thinned, or without some of the sensors.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from more_itertools import map_reduce

from trodden.domain.arrays import Floats, Ints
from trodden.domain.track import Track
from trodden.kernels.geo import steps_m

# Exporters drop a few fixes at the ends.
END_SLACK_S = 5.0
# They also round times to the second: to the nearest, down or up.
TIME_TOLERANCE_S = 1.0
# Just short of a second, which takes in a rounded time and not the next fix.
ROUNDING_S = 0.999
SHIFTS_S = (0.0, 0.5, -0.5)
# Five decimals of a degree round to this. Two receivers carried together differ by more.
PLACE_TOLERANCE_M = 1.5
# Whole km/h round to this.
SPEED_TOLERANCE_MPS = 0.15
# Readers mend invalid fixes differently, so a few may disagree.
AGREEING_SHARE = 0.95
# These tell how a copy's own times were mended, and are zero where they were not. They are no
# sensor's readings, and stay with those times.
ABOUT_THE_CLOCK = {"clock_shift_s", "time_error_s"}

Span = tuple[float, float]


class Pairs(NamedTuple):
    """Rows of two tracks that are one fix, and what to add to the first's times to match them."""

    rows: Ints
    other_rows: Ints
    shift_s: float


def same_recording(a: Track, b: Track, *, same_sport: bool = True) -> bool:
    """Whether they agree throughout the time that both cover.

    A phone's sparse history may hold a few of the very fixes of a ride, and is still no copy of
    it. So tracks that differ in sport and in extent must share most of the fixes of both.
    """
    if not (a.dated and b.dated):
        return _in_step(a, b) and _agree(a, b, Pairs(np.arange(len(a)), np.arange(len(b)), 0.0))
    (a_first, a_last), (b_first, b_last) = span_of(a), span_of(b)
    starts_s, ends_s = a_first - b_first, a_last - b_last
    same_ends = max(abs(starts_s), abs(ends_s)) <= END_SLACK_S
    # One recording may begin at the moment and the place at which another ends.
    overlap_s = min(a_last, b_last) - max(a_first, b_first)
    if not same_ends and starts_s * ends_s > 0 and overlap_s <= END_SLACK_S:
        return False
    sparse, dense = sorted((a, b), key=lambda each: _count_in_common_time(each, a, b))
    if (pairs := _pairs(sparse, dense)) is None:
        return False
    compared = sparse if same_ends or same_sport else dense
    if 2 * len(pairs.rows) < _count_in_common_time(compared, a, b):
        return False
    # Any two cars agree while they stand still.
    return (
        same_ends or a.lon_lat is not None or bool(sparse.channels["speed_mps"][pairs.rows].any())
    )


def merged(stored: Track, sent: Track) -> Track:
    """All the fixes and readings of two copies. It is `stored` itself if `sent` adds nothing."""
    other, base = sorted(
        (sent, stored),
        key=lambda each: (_count_in_common_time(each, stored, sent), len(_readings(each))),
    )
    pairs = _pairs(other, base) or Pairs(np.empty(0, np.int64), np.empty(0, np.int64), 0.0)
    joined = _with_fixes(_with_readings(base, other, pairs), other, pairs.shift_s)
    return stored if holds_all(stored, joined) else joined


def holds_all(copy: Track, whole: Track) -> bool:
    """Whether a copy has as many fixes, and readings of each kind, as the track that holds it."""
    own = {name: np.isfinite(values).sum() for name, values in _readings(copy).items()}
    return (
        len(copy) >= len(whole)
        and copy.barometric >= whole.barometric
        and all(own.get(name, 0) >= np.isfinite(v).sum() for name, v in _readings(whole).items())
    )


def shares(
    sent: Track, copies: Sequence[Track], may_grow: Sequence[bool]
) -> list[tuple[int, Ints]]:
    """Divides a track among its stored copies: the rows of each copy, or with -1 a run of new ones.

    Each copy takes the fixes of its own time, and where one lies in another's pause, those that are
    nearest to its own. Fixes between copies go to the one before them, or else to the one after, if
    it may grow.
    """
    takers, nearest_s = np.full(len(sent), -1), np.full(len(sent), np.inf)
    for index, copy in enumerate(copies):
        rows = rows_during(sent, span_of(copy))
        apart_s = _apart_s(_clock(sent)[rows], _clock(copy))
        nearer = apart_s < nearest_s[rows]
        takers[rows[nearer]], nearest_s[rows[nearer]] = index, apart_s[nearer]
    for rows in _runs(takers):
        if takers[rows[0]] < 0:
            beside = [takers[row] for row in (rows[0] - 1, rows[-1] + 1) if 0 <= row < len(sent)]
            takers[rows] = next((index for index in beside if may_grow[index]), -1)
    runs = map_reduce(_runs(takers), lambda rows: int(takers[rows[0]]))
    new = [(-1, rows) for rows in runs.pop(-1, [])]
    return new + [(index, np.concatenate(own)) for index, own in runs.items()]


def adds_a_stretch(whole: Track, copy: Track) -> bool:
    """Whether it has fixes at times that the copy leaves out, at an end or in a gap."""
    return bool((_apart_s(_clock(whole), _clock(copy)) > END_SLACK_S).any())


def span_of(track: Track) -> Span:
    """The first and the last time; for a track with no dates, the first and the last row."""
    first, last = _clock(track)[[0, -1]].tolist()
    return first, last


def rows_during(track: Track, span: Span, slack_s: float = END_SLACK_S) -> Ints:
    time_s = _clock(track)
    return np.arange(
        time_s.searchsorted(span[0] - slack_s), time_s.searchsorted(span[1] + slack_s, "right")
    )


def moved_crop(crop: Sequence[int], old: Track, new: Track) -> list[int] | None:
    """The same crop of a track that has gained or lost fixes. An uncut end stays uncut.

    None if it would leave fewer than two fixes.
    """
    first, last = _nearest(_clock(old)[list(crop)], _clock(new)).tolist()
    first, last = first if crop[0] else 0, last if crop[1] < len(old) - 1 else len(new) - 1
    return [first, last] if first < last else None


def _clock(track: Track) -> Floats:
    if track.dated and track.time_s is not None:
        return track.time_s
    return np.arange(len(track), dtype=np.float64)


def _runs(values: Ints) -> list[Ints]:
    return np.split(np.arange(len(values)), np.flatnonzero(np.diff(values)) + 1)


def _count_in_common_time(track: Track, a: Track, b: Track) -> int:
    firsts, lasts = zip(span_of(a), span_of(b), strict=True)
    return len(rows_during(track, (max(firsts), min(lasts)), ROUNDING_S))


def _in_step(a: Track, b: Track) -> bool:
    if len(a) != len(b) or a.dated or b.dated:
        return False
    if a.time_s is None or b.time_s is None:
        return a.time_s is b.time_s
    return bool(np.ptp(a.time_s - b.time_s) <= TIME_TOLERANCE_S)


def _pairs(sparse: Track, dense: Track) -> Pairs | None:
    """The fixes that were taken at the same time, if those agree."""
    ours_s, theirs_s = _clock(sparse), _clock(dense)
    offset_s = float(np.median(theirs_s - ours_s)) if len(sparse) == len(dense) else np.inf
    rows = rows_during(sparse, span_of(dense))
    for shift_s in (*SHIFTS_S, *[offset_s] * (abs(offset_s) <= TIME_TOLERANCE_S)):
        nearest = _nearest(ours_s[rows] + shift_s, theirs_s)
        close = np.abs(theirs_s[nearest] - ours_s[rows] - shift_s) < TIME_TOLERANCE_S
        pairs = Pairs(rows[close], nearest[close], shift_s)
        if close.any() and _agree(sparse, dense, pairs):
            return pairs
    return None


def _nearest(times: Floats, among: Floats) -> Ints:
    return np.rint(np.interp(times, among, np.arange(len(among)))).astype(np.int64)


def _apart_s(times: Floats, among: Floats) -> Floats:
    return np.abs(among[_nearest(times, among)] - times)


def _agree(a: Track, b: Track, pairs: Pairs) -> bool:
    if a.lon_lat is not None and b.lon_lat is not None:
        both = np.hstack([a.lon_lat[pairs.rows], b.lon_lat[pairs.other_rows]])
        apart_m = steps_m(both.reshape(-1, 2))[::2]
        return bool(np.mean(apart_m <= PLACE_TOLERANCE_M) >= AGREEING_SHARE)
    if a.lon_lat is None and b.lon_lat is None:
        ours = a.channels["speed_mps"][pairs.rows]
        theirs = b.channels["speed_mps"][pairs.other_rows]
        # All must agree: two short stop-and-go drives share much of their standing still.
        return bool(np.allclose(ours, theirs, rtol=0, atol=SPEED_TOLERANCE_MPS, equal_nan=True))
    return False


def _columns(track: Track) -> dict[str, Floats]:
    return {**track.channels, **({} if track.ele_m is None else {"ele_m": track.ele_m})}


def _readings(track: Track) -> dict[str, Floats]:
    return {name: v for name, v in _columns(track).items() if name not in ABOUT_THE_CLOCK}


def _with_columns(track: Track, columns: dict[str, Floats]) -> Track:
    return replace(track, ele_m=columns.pop("ele_m", None), channels=columns)


def _with_readings(base: Track, other: Track, pairs: Pairs) -> Track:
    """The other's readings fill the gaps. A barometer's heights replace a receiver's."""
    columns = _columns(base)
    for name, values in _readings(other).items():
        theirs = np.full(len(base), np.nan)
        theirs[pairs.other_rows] = values[pairs.rows]
        ours = columns.get(name, theirs)
        if name == "ele_m" and other.barometric > base.barometric:
            ours, theirs = theirs, ours
        columns[name] = np.where(np.isnan(ours), theirs, ours)
    return replace(_with_columns(base, columns), barometric=base.barometric or other.barometric)


def _with_fixes(base: Track, other: Track, shift_s: float) -> Track:
    """Adds the other's fixes beyond the base's ends, and those in its gaps."""
    base_s, other_s = _clock(base), _clock(other) + shift_s
    apart_s = _apart_s(other_s, base_s)
    inside = (other_s > base_s[0]) & (other_s < base_s[-1])
    new = np.flatnonzero(np.where(inside, apart_s > END_SLACK_S, apart_s >= TIME_TOLERANCE_S))
    if not len(new):
        return base
    order = np.argsort(np.concatenate([base_s, other_s[new]]), kind="stable")

    def joined(ours: Floats | None, theirs: Floats | None, absent: float = np.nan) -> Floats:
        kept = np.full(len(base), absent) if ours is None else ours
        added = np.full(len(new), absent) if theirs is None else theirs[new]
        return np.concatenate([kept, added])[order]

    ours, theirs = _columns(base), _columns(other)
    columns = {
        name: joined(ours.get(name), theirs.get(name), 0 if name in ABOUT_THE_CLOCK else np.nan)
        for name in ours | theirs
    }
    resumes = np.concatenate([np.isin(range(len(base)), base.pauses), np.isin(new, other.pauses)])
    # A pause that has been filled is none.
    resumes = resumes[order]
    resumes[1:] &= ~((order[1:] < len(base)) & (order[:-1] >= len(base)))
    return replace(
        _with_columns(base, columns),
        lon_lat=None if base.lon_lat is None else joined(base.lon_lat, other.lon_lat),
        time_s=joined(base_s, other_s),
        pauses=np.flatnonzero(resumes),
    )
