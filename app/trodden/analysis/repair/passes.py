"""Gathering the passes along a line, and telling which of them are independent.

Every order here comes from a hash of the fixes, so ids, names and upload order change nothing.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np

from trodden.analysis.geometry.polylines import STEP_M
from trodden.analysis.repair.parameters import Parameters
from trodden.analysis.turns import by_turns
from trodden.domain.arrays import Floats, Ints
from trodden.domain.repair import PassRange, Recording
from trodden.domain.track import UNTRAVELLED_SPORTS, Track
from trodden.kernels import efforts
from trodden.kernels.geo import Plane, along_m
from trodden.kernels.repair import Trace


def digest(lon_lat: Floats) -> bytes:
    return hashlib.sha256(np.ascontiguousarray(lon_lat).data).digest()


@dataclass(frozen=True, eq=False)
class Source:
    """A recording with its hash, which also stands for the athlete if none is named."""

    recording: Recording
    digest: bytes

    @property
    def athlete(self) -> Hashable:
        return self.digest if self.recording.athlete is None else self.recording.athlete


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Some fixes in a row, on the plane and as the matcher takes them."""

    first: int  # the index in the track
    xy: Floats
    prepared: efforts.PreparedTrack

    @classmethod
    def of(cls, track: Track, plane: Plane, start: int, stop: int, margin: int) -> Self:
        """From `start` to `stop`, with a margin."""
        part = slice(max(0, start - margin), stop + margin)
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
        Source(each, each.digest or digest(each.track.lon_lat))
        for each in recordings
        if each.track.lon_lat is not None
        and len(each.track) > 1
        and each.track.sport not in UNTRAVELLED_SPORTS
    ]
    sources.sort(key=lambda each: (each.digest, each.recording.athlete or "", each.recording.id))
    once = {each.digest: each for each in sources}
    return by_turns(once.values(), lambda each: each.athlete)


def gather(line: Floats, plane: Plane, sources: Sequence[Source], p: Parameters) -> list[Pass]:
    """The passes along a line on the plane, which may be far off in places. Athletes take turns."""
    limit = int(np.clip(p.max_work_m / 3 / along_m(line)[-1], 2 * p.sample, p.max_passes))
    usual_m, *wider_m = p.corridors_m
    found = list(islice(_passes_along(line, plane, sources, usual_m, p), limit))
    for corridor_m in wider_m:
        used = {each.source for each in found}
        if len(found) >= p.enough_passes or len(used) == len(sources):
            break
        close = efforts.Corridor.on_plane(line, usual_m)
        others = [source for source in sources if source not in used]
        wide = _passes_along(line, plane, others, corridor_m, p)
        near = (each for each in wide if each.effort_on(close)[1].progress >= 0.5)
        found += islice(near, limit - len(found))
    found.sort(key=lambda each: (each.source.digest, each.range.start_index))
    return by_turns(found, lambda each: each.source.athlete)


def _passes_along(
    line: Floats, plane: Plane, sources: Sequence[Source], corridor_m: float, p: Parameters
) -> Iterator[Pass]:
    corridor = efforts.Corridor.on_plane(line, corridor_m)
    reach_m = float(np.hypot(*line.T).max()) + p.spike_m
    max_points = (p.max_length_ratio * corridor.length_m + p.spike_m) / STEP_M
    for source in sources:
        # Most of a long recording is elsewhere, and projecting it would take most of the time.
        track = source.recording.track
        start, stop = plane.range_near(track.positions(), reach_m)
        nearby = Excerpt.of(track, plane, start, stop, p.sample)
        for found in corridor.passes(nearby.prepared)[: p.sample]:
            each = _cut(source, plane, nearby, found, reach_m, p.sample)
            if each is not None and len(each.trace.points) <= max_points:
                yield each


def _cut(
    source: Source, plane: Plane, nearby: Excerpt, found: efforts.Pass, reach_m: float, margin: int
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
    if first > margin or last + 1 + margin < len(nearby.xy):
        nearby = Excerpt.of(track, plane, shift + first, shift + last + 1, margin)
    indices = PassRange(source.recording.id, shift + found.start_index, shift + found.end_index)
    return Pass(source, indices, Trace.through(fixes, STEP_M, *cuts), ele_m, nearby)


def athletes_of(passes: Sequence[Pass], p: Parameters) -> list[Hashable]:
    """Unnamed passes may all be one athlete's. They count so wherever a line could be accepted."""
    names: list[Hashable] = [each.source.recording.athlete for each in passes]
    if len(set(names) - {None}) >= p.enough_athletes:
        return names
    return [each.source.athlete for each in passes]


def units_of(passes: Sequence[Pass], p: Parameters) -> Ints:
    """A number for each pass's athlete or, where those are too few, its recording or itself."""
    for keys in athletes_of(passes, p), [each.source for each in passes]:
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        if len(numbers) >= p.enough_athletes:
            return np.array([numbers[key] for key in keys])
    return np.arange(len(passes))


def weights_of(athletes: Sequence[Hashable]) -> Floats:
    """Weights with a mean of 1. About half of a device's error comes back on each of its passes."""
    counts = Counter(athletes)
    weights = np.array([2 / (1 + counts[each]) for each in athletes])
    scaled: Floats = weights / weights.mean()
    return scaled
