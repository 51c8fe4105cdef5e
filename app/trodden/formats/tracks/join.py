"""Several tracks as one, with a pause at each seam."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from trodden.domain.arrays import Floats, Ints
from trodden.domain.track import UNTRAVELLED_SPORTS, Sport, Track
from trodden.formats import limits
from trodden.formats.text import fixes
from trodden.kernels.geo import steps_m

# Handhelds begin a new track whenever they are switched on; a longer break ends the outing.
MAX_BREAK_S = 3 * 3600
# Two devices on one bike agree to within this.
COPY_M = 50.0


def join(tracks: Sequence[Track]) -> Track:
    """In order of time where they have times. Recorded tracks displace a plan in the same file."""
    if len(tracks) == 1:
        return tracks[0]
    warnings = [warning for track in tracks for warning in track.warnings]
    chosen = _recorded(tracks)
    if left_out := sum(map(len, tracks)) - sum(map(len, chosen)):
        warnings.append(f"Left out {fixes(left_out)} of lines that are plans or have no times.")
    parts = list(_without_copies(chosen)) if chosen[0].time_s is not None else chosen
    if copies := sum(map(len, chosen)) - sum(map(len, parts)):
        warnings.append(f"Dropped {fixes(copies)} that another track of the file holds too.")
    joined = _end_to_end(parts)
    if len(sports := dict.fromkeys(track.sport for track in parts if track.sport)) > 1:
        warnings.append(f"The file has several sports ({', '.join(sports)}), joined as one track.")
    if joined.time_s is not None and (np.diff(joined.time_s) < 0).any():
        joined = joined.taken(np.argsort(joined.time_s, kind="stable"))
        warnings.append(
            "Tracks that run at the same time in different places were interleaved, with a pause"
            " at each change. Import the file to keep them apart."
        )
    return replace(joined, warnings=tuple(dict.fromkeys(warnings)))


def by_sport(tracks: Sequence[Track]) -> list[list[Track]]:
    """The tracks in runs of one sport, in order of time, each of which `join` makes one.

    A track with no sport goes with the one before. So does one that overlaps it, such as a copy.
    """
    timed = [(track.time_s, track) for track in _recorded(tracks) if track.time_s is not None]
    runs: list[list[Track]] = [[]]
    sport, end_s = None, -np.inf
    for time_s, track in sorted(timed, key=lambda pair: pair[0][0]):
        follows = time_s[len(time_s) // 2] > end_s
        if sport and track.sport and track.sport != sport and follows:
            runs.append([])
            sport = None
        runs[-1].append(track)
        sport, end_s = sport or track.sport, max(end_s, time_s[-1])
    if len(runs) == 1:
        return [list(tracks)]
    # `join` tells of those that it leaves out.
    placed = {track for run in runs for track in run}
    runs[0] += [track for track in tracks if track not in placed]
    return runs


def _recorded(tracks: Sequence[Track]) -> Sequence[Track]:
    """Those that are no plans and have positions and times, as far as there are any."""
    chosen = [track for track in tracks if track.sport != "planned"] or tracks
    chosen = [track for track in chosen if track.lon_lat is not None] or chosen
    return [track for track in chosen if track.time_s is not None] or chosen


def outings(tracks: Iterable[Track]) -> Iterator[Track]:
    """Joins each track to the one before if it soon follows it, in the same sport."""
    run: list[Track] = []
    for track in tracks:
        if run and not _continues(run[-1], track):
            yield join(run)
            run = []
        run.append(track)
    if run:
        yield join(run)


def between_breaks(time_s: Floats) -> list[Ints]:
    """The rows of each outing in a log that runs on from one to the next."""
    breaks = np.flatnonzero(np.diff(time_s) > MAX_BREAK_S) + 1
    limits.check(len(breaks), limits.MAX_TRACKS, "tracks in a file")
    return np.split(np.arange(len(time_s)), breaks)


def _continues(first: Track, second: Track) -> bool:
    if first.time_s is None or second.time_s is None:
        return False
    alike = (first.sport, first.group) == (second.sport, second.group)
    return alike and bool(0 <= second.time_s[0] - first.time_s[-1] <= MAX_BREAK_S)


def _without_copies(tracks: Sequence[Track]) -> Iterator[Track]:
    """By start time, less the fixes that repeat the earlier track that lasts longest."""
    timed = [(track.time_s, track) for track in tracks if track.time_s is not None]
    earlier_s, earlier = np.array([-np.inf]), Track()
    for time_s, track in sorted(timed, key=lambda pair: pair[0][0]):
        shared = int(np.searchsorted(time_s, earlier_s[-1], side="right"))
        if shared and track.lon_lat is not None:
            at = [np.interp(time_s[:shared], earlier_s, axis) for axis in earlier.positions().T]
            pairs = np.column_stack([*at, track.lon_lat[:shared]]).reshape(-1, 2)
            shared *= bool(np.quantile(steps_m(pairs)[::2], 0.9) < COPY_M)
        if shared < len(track):
            yield track.taken(np.arange(shared, len(track))) if shared else track
        if time_s[-1] > earlier_s[-1]:
            earlier_s, earlier = time_s, track


def _end_to_end(tracks: Sequence[Track]) -> Track:
    def chained(arrays: list[Floats | None]) -> Floats:
        pairs = zip(arrays, tracks, strict=True)
        return np.concatenate([np.full(len(t), np.nan) if a is None else a for a, t in pairs])

    def optional(arrays: list[Floats | None]) -> Floats | None:
        return None if all(array is None for array in arrays) else chained(arrays)

    starts = accumulate(map(len, tracks), initial=0)
    pauses = [
        start + row
        for track, start in zip(tracks, starts, strict=False)
        for row in (0, *track.pauses.tolist())
    ]
    names = dict.fromkeys(name for track in tracks for name in track.channels)
    return Track(
        optional([track.lon_lat for track in tracks]),
        optional([track.time_s for track in tracks]),
        optional([track.ele_m for track in tracks]),
        {name: chained([track.channels.get(name) for track in tracks]) for name in names},
        np.array(pauses[1:], np.int64),
        name=next((track.name for track in tracks if track.name), None),
        sport=_common_sport({track.sport for track in tracks if track.sport}),
        barometric=all(track.barometric for track in tracks),
        group=tracks[0].group,
    )


def _common_sport(sports: set[Sport]) -> Sport | None:
    if len(sports) < 2:
        return next(iter(sports), None)
    return next((sport for sport in UNTRAVELLED_SPORTS if sport in sports), "other")
