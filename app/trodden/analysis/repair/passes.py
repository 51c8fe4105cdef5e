"""Gathering the passes along a line, and splitting them into training and test passes.

Every order here comes from a hash of the fixes, so ids, names and upload order change nothing.
"""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, zip_longest
from typing import TypeVar

import numpy as np

from trodden.analysis.repair.polylines import STEP_M
from trodden.domain.arrays import Floats, Ints
from trodden.domain.repair import PassRange, Recording
from trodden.domain.track import UNTRAVELLED_SPORTS
from trodden.kernels import efforts
from trodden.kernels.geo import Plane, along_m
from trodden.kernels.repair import Trace

MIN_PASSES = 3
# More than this many training passes, or test passes, add time and hardly any accuracy.
SIDE_PASSES = 30
# All of these are asked whether a group stays with the original: enough to see one of 4%.
MAX_PASSES = 400
# On a long segment fewer are gathered, to bound the memory: this is their total length.
MAX_TOTAL_M = 6_000_000.0

# With fewer than these, no test is trusted to change a segment with nobody looking.
ENOUGH_PASSES = 10
ENOUGH_ATHLETES = 6
# A bad segment was often drawn from a bad track, so the loss of one pass is no objection.
STRAY_PASSES = 1

# Wider than efforts are matched, since the passes that match a bad line are few and biased.
LOOSE_CORRIDOR_M = 50.0
# Tried in turn while too few passes are found, for passes that follow most of the line closely.
WIDE_CORRIDORS_M = (120.0, 300.0)
WIDE_MIN_PROGRESS = 0.5

# A fix this far outside the square that holds the line is a spike.
SPIKE_M = 1000.0
# A pass that is longer than this many times the line, plus a kilometre, shows something else.
MAX_LENGTH_RATIO = 5.0
# A pass is matched again, against each candidate, with this many more fixes at each end.
MARGIN_FIXES = 30

T = TypeVar("T")


def digest(lon_lat: Floats) -> bytes:
    return hashlib.sha256(np.ascontiguousarray(lon_lat).data).digest()


@dataclass(frozen=True, eq=False)
class Source:
    """A recording with its hash, which also stands for the athlete if none is named."""

    recording: Recording
    digest: bytes

    @cached_property
    def athlete(self) -> Hashable:
        return self.digest if self.recording.athlete is None else self.recording.athlete


@dataclass(frozen=True, eq=False)
class Pass:
    source: Source
    range: PassRange
    trace: Trace
    ele_m: Floats | None  # at the trace's fixes
    # The pass with a margin, as the matcher takes it, and the index in the track of its first fix.
    prepared: efforts.PreparedTrack
    first: int

    def effort_on(self, corridor: efforts.Corridor) -> tuple[bool, efforts.Pass]:
        """Whether this pass would be timed on a line, and how well it follows it."""
        start, end = self.range.start_index - self.first, self.range.end_index - self.first
        for found in corridor.passes(self.prepared):
            if found.start <= (start + end) / 2 <= found.end:
                return True, found
        return False, corridor.fit(self.prepared, start, end)


@dataclass(frozen=True)
class Fold:
    training: list[Pass]
    test: list[Pass]


def distinct(recordings: Iterable[Recording]) -> list[Source]:
    """The recordings that someone travelled, identical ones once, with athletes taking turns."""
    sources = [
        Source(each, digest(each.track.lon_lat))
        for each in recordings
        if each.track.lon_lat is not None
        and len(each.track) > 1
        and each.track.sport not in UNTRAVELLED_SPORTS
    ]
    sources.sort(key=lambda each: (each.digest, each.recording.athlete or "", each.recording.id))
    once = {each.digest: each for each in sources}
    return _in_turns(_grouped(once.values(), lambda each: each.athlete))


def gather(line: Floats, plane: Plane, sources: Sequence[Source]) -> list[Pass]:
    """The passes along a line on the plane, which may be far off in places."""
    limit = int(np.clip(MAX_TOTAL_M / along_m(line)[-1], 2 * SIDE_PASSES, MAX_PASSES))
    found = list(islice(passes_along(line, plane, sources, LOOSE_CORRIDOR_M), limit))
    for corridor_m in WIDE_CORRIDORS_M:
        if len(found) >= ENOUGH_PASSES or len(found) >= len(sources):
            break
        close = efforts.Corridor.on_plane(line, LOOSE_CORRIDOR_M)
        wide = passes_along(line, plane, without(sources, found), corridor_m)
        near = (each for each in wide if each.effort_on(close)[1].progress >= WIDE_MIN_PROGRESS)
        found += islice(near, limit - len(found))
    return sorted(found, key=lambda each: (each.source.digest, each.range.start_index))


def without(sources: Sequence[Source], passes: Iterable[Pass]) -> list[Source]:
    used = {each.source for each in passes}
    return [source for source in sources if source not in used]


def passes_along(
    line: Floats, plane: Plane, sources: Sequence[Source], corridor_m: float
) -> Iterator[Pass]:
    corridor = efforts.Corridor.on_plane(line, corridor_m)
    reach_m = float(np.abs(line).max()) + SPIKE_M
    max_points = (MAX_LENGTH_RATIO * corridor.length_m + 1000) / STEP_M
    for source in sources:
        xy, time_s = plane.to_xy(source.recording.track.positions()), source.recording.track.time_s
        whole = efforts.PreparedTrack.on_plane(xy, time_s)
        for found in corridor.passes(whole)[:SIDE_PASSES]:
            each = _cut(source, xy, whole, found, reach_m)
            if each is not None and len(each.trace.points) <= max_points:
                yield each


def _cut(
    source: Source, xy: Floats, prepared: efforts.PreparedTrack, found: efforts.Pass, reach_m: float
) -> Pass | None:
    """The pass from the start line to the finish line, which mostly lie between two fixes."""
    track = source.recording.track
    first, last = math.floor(found.start), math.ceil(found.end)
    kept: slice | Ints = slice(first, last + 1)
    cuts = found.start - first, last - found.end
    if np.abs(xy[kept]).max() > reach_m:
        near = np.abs(xy[kept]).max(axis=1) <= reach_m
        kept = first + np.flatnonzero(near)
        cuts = cuts[0] * near[:2].all(), cuts[1] * near[-2:].all()
    if len(fixes := xy[kept].copy()) < 2:
        return None
    margin = slice(max(0, first - MARGIN_FIXES), last + 1 + MARGIN_FIXES)
    if len(xy[margin]) < len(xy):
        time_s = None if track.time_s is None else track.time_s[margin]
        prepared = efforts.PreparedTrack.on_plane(xy[margin], time_s)
    return Pass(
        source,
        PassRange(source.recording.id, found.start_index, found.end_index),
        Trace.through(fixes, STEP_M, *cuts),
        None if track.ele_m is None else track.ele_m[kept],
        prepared,
        margin.start,
    )


def by_athlete(passes: Iterable[Pass]) -> list[list[Pass]]:
    return _grouped(passes, lambda each: each.source.athlete)


def are_enough(passes: Sequence[Pass]) -> bool:
    """Whether a test on these passes may change a segment with nobody looking."""
    return len(passes) >= ENOUGH_PASSES and len(by_athlete(passes)) >= ENOUGH_ATHLETES


def split(passes: Sequence[Pass]) -> list[Fold]:
    """Two halves, by athlete where there are enough. A few passes are each left out in turn."""
    if len(passes) < ENOUGH_PASSES:
        return [Fold([each for each in passes if each is not out], [out]) for out in passes]
    groups = by_athlete(passes)
    if len(groups) < ENOUGH_ATHLETES:
        groups = _grouped(_in_turns(groups), lambda each: each.source)
    if len(groups) < ENOUGH_ATHLETES:
        groups = [[each] for each in passes]
    half = math.ceil(len(groups) / 2)
    return [Fold(_in_turns(groups[:half])[:SIDE_PASSES], _in_turns(groups[half:])[:SIDE_PASSES])]


def shares(passes: Sequence[Pass]) -> Floats:
    """Weights with a mean of 1. About half of a device's error comes back on each of its passes."""
    counts = Counter(each.source.athlete for each in passes)
    weights = np.array([2 / (1 + counts[each.source.athlete]) for each in passes])
    scaled: Floats = weights / weights.mean()
    return scaled


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _in_turns(groups: Sequence[Sequence[T]]) -> list[T]:
    """The first of each group, then the second of each, and so on."""
    return [item for item in chain.from_iterable(zip_longest(*groups)) if item is not None]
