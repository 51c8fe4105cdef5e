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
from typing import Self, TypeVar

import numpy as np

from trodden.analysis.geometry.polylines import STEP_M
from trodden.domain.arrays import Floats
from trodden.domain.repair import PassRange, Recording
from trodden.domain.track import UNTRAVELLED_SPORTS, Track
from trodden.kernels import efforts
from trodden.kernels.geo import Plane, along_m
from trodden.kernels.repair import Trace

MIN_PASSES = 3
# More than this many passes on either side add time and hardly any accuracy.
MAX_TRAINING = 40
MAX_TEST = 30
# Drawing a line takes more passes than testing it does. So only this share of them test, or up to
# half if the test would otherwise have fewer passes or athletes than these.
TEST_SHARE = 1 / 3
LEAST_TEST = 15
LEAST_TESTERS = 7
# All of these are asked whether a group stays with the original: enough to see one of 4%.
MAX_PASSES = 400
# Of one recording, so that its laps do not crowd out the other athletes.
MAX_LAPS = 30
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

# A fix this far beyond the line's furthest point from the plane's origin is no part of a pass.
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
class Excerpt:
    """Some fixes in a row, on the plane and as the matcher takes them."""

    first: int  # the index in the track
    xy: Floats
    prepared: efforts.PreparedTrack

    @classmethod
    def of(cls, track: Track, plane: Plane, start: int, stop: int) -> Self:
        """From `start` to `stop`, with a margin."""
        part = slice(max(0, start - MARGIN_FIXES), stop + MARGIN_FIXES)
        xy = plane.to_xy(track.positions()[part])
        time_s = None if track.time_s is None else track.time_s[part]
        return cls(part.start, xy, efforts.PreparedTrack.on_plane(xy, time_s))


@dataclass(frozen=True, eq=False)
class Pass:
    source: Source
    range: PassRange
    trace: Trace
    ele_m: Floats | None  # at the trace's fixes
    excerpt: Excerpt

    def effort_on(self, corridor: efforts.Corridor) -> tuple[bool, efforts.Pass]:
        """Whether this pass would be timed on a line, and how well it follows it."""
        first, prepared = self.excerpt.first, self.excerpt.prepared
        start, end = self.range.start_index - first, self.range.end_index - first
        for found in corridor.passes(prepared):
            if found.start <= (start + end) / 2 <= found.end:
                return True, found
        return False, corridor.fit(prepared, start, end)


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
    limit = int(np.clip(MAX_TOTAL_M / along_m(line)[-1], 2 * MAX_TEST, MAX_PASSES))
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
    reach_m = float(np.hypot(*line.T).max()) + SPIKE_M
    max_points = (MAX_LENGTH_RATIO * corridor.length_m + 1000) / STEP_M
    for source in sources:
        # Most of a long recording is elsewhere, and projecting it would take most of the time.
        track = source.recording.track
        nearby = Excerpt.of(track, plane, *plane.range_near(track.positions(), reach_m))
        for found in corridor.passes(nearby.prepared)[:MAX_LAPS]:
            each = _cut(source, plane, nearby, found, reach_m)
            if each is not None and len(each.trace.points) <= max_points:
                yield each


def _cut(
    source: Source, plane: Plane, nearby: Excerpt, found: efforts.Pass, reach_m: float
) -> Pass | None:
    """The pass from the start line to the finish line, which mostly lie between two fixes."""
    track, shift = source.recording.track, nearby.first
    first, last = math.floor(found.start), math.ceil(found.end)
    fixes = nearby.xy[first : last + 1].copy()
    ele_m = None if track.ele_m is None else track.ele_m[shift + first : shift + last + 1]
    cuts = found.start - first, last - found.end
    if np.abs(fixes).max() > reach_m:
        near = np.abs(fixes).max(axis=1) <= reach_m
        fixes, ele_m = fixes[near], None if ele_m is None else ele_m[near]
        cuts = cuts[0] * near[:2].all(), cuts[1] * near[-2:].all()
    if len(fixes) < 2:
        return None
    if first > MARGIN_FIXES or last + 1 + MARGIN_FIXES < len(nearby.xy):
        nearby = Excerpt.of(track, plane, shift + first, shift + last + 1)
    indices = PassRange(source.recording.id, shift + found.start_index, shift + found.end_index)
    return Pass(source, indices, Trace.through(fixes, STEP_M, *cuts), ele_m, nearby)


def by_athlete(passes: Iterable[Pass]) -> list[list[Pass]]:
    return _grouped(passes, lambda each: each.source.athlete)


def are_enough(passes: Sequence[Pass]) -> bool:
    """Whether a test on these passes may change a segment with nobody looking."""
    return len(passes) >= ENOUGH_PASSES and len(by_athlete(passes)) >= ENOUGH_ATHLETES


def split(passes: Sequence[Pass]) -> tuple[list[Pass], list[Pass]]:
    """Training and test passes, by athlete where there are enough, or else by recording."""
    groups = by_athlete(passes)
    if len(groups) < ENOUGH_ATHLETES:
        groups = _grouped(_in_turns(groups), lambda each: each.source)
    if len(groups) < ENOUGH_ATHLETES:
        groups = [[each] for each in passes]
    share = max(TEST_SHARE, LEAST_TEST / len(passes))
    testers = min(max(round(share * len(groups)), LEAST_TESTERS), len(groups) // 2)
    return _in_turns(groups[:-testers])[:MAX_TRAINING], _in_turns(groups[-testers:])[:MAX_TEST]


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
