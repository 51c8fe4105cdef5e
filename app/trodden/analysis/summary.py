"""How far and how long a track went, with its spikes left out."""

from dataclasses import dataclass

import numpy as np

from trodden.domain.arrays import Ints
from trodden.domain.track import Track
from trodden.kernels.geo import steps_m
from trodden.kernels.spikes import spikes

# An OBD log that is silent for longer than this says nothing about the distance.
MAX_SPEED_GAP_S = 60.0


@dataclass(frozen=True)
class Summary:
    distance_m: float
    elapsed_s: float | None
    warnings: tuple[str, ...] = ()


def summarize(track: Track) -> Summary:
    """The distance counts no step across a pause. Without positions, it comes from the speeds."""
    elapsed_s = None if track.time_s is None else float(track.time_s[-1] - track.time_s[0])
    if track.lon_lat is None:
        return Summary(_driven_m(track), elapsed_s)
    found = spikes_of(track)
    steps = steps_m(np.delete(track.lon_lat, found, axis=0))
    pauses = track.pauses - np.searchsorted(found, track.pauses)
    steps[pauses[(pauses > 0) & (pauses <= len(steps))] - 1] = 0
    return Summary(float(steps.sum()), elapsed_s, spike_warnings(found))


def spikes_of(track: Track) -> Ints:
    """The indices of the fixes that leap away from the track and back."""
    if track.lon_lat is None or track.time_s is None:
        return np.empty(0, np.int64)
    return spikes(track.lon_lat, track.time_s)


def spike_warnings(found: Ints) -> tuple[str, ...]:
    if not len(found):
        return ()
    count = "1 spike" if len(found) == 1 else f"{len(found):,} spikes"
    return (f"Left {count} out of the distance; the first is at index {found[0]}.",)


def _driven_m(track: Track) -> float:
    speeds = track.channels.get("speed_mps")
    if speeds is None or track.time_s is None:
        return 0.0
    known = np.isfinite(speeds)
    speeds, steps_s = speeds[known], np.diff(track.time_s[known])
    return float((steps_s * (speeds[1:] + speeds[:-1]) / 2)[steps_s <= MAX_SPEED_GAP_S].sum())
