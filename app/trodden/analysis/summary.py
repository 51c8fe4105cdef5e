"""How far and how long a track went, with its spikes left out."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from trodden.domain.arrays import Floats, Ints
from trodden.domain.track import Track
from trodden.kernels.geo import steps_m

# A leap is a step longer than ordinary noise, faster than a cyclist, and several times as fast as
# the steps around it.
LEAP_M = 50.0
LEAP_MPS = 25.0
LEAP_RATIO = 4.0
NEIGHBOURS = 10
# A receiver that is wrong for longer than this has moved, for all that one track can tell.
MAX_SPIKE_FIXES = 10
# A leap at either end has no way back to give it away, so it must be faster than any train.
END_LEAP_MPS = 150.0
# An OBD log that is silent for longer than this says nothing about the distance.
MAX_SPEED_GAP_S = 60.0


@dataclass(frozen=True)
class Summary:
    distance_m: float
    elapsed_s: float | None
    # The indices of the fixes that leap away from the track and back.
    spikes: Ints

    @property
    def warnings(self) -> tuple[str, ...]:
        if not len(self.spikes):
            return ()
        count = "1 spike" if len(self.spikes) == 1 else f"{len(self.spikes):,} spikes"
        return (f"Left {count} out of the distance; the first is at index {self.spikes[0]}.",)


def summarize(track: Track) -> Summary:
    """The distance counts no step across a pause. Without positions, it comes from the speeds."""
    time_s, spikes = track.time_s, np.empty(0, np.int64)
    elapsed_s = None if time_s is None else float(time_s[-1] - time_s[0])
    if track.lon_lat is None:
        return Summary(_driven_m(track), elapsed_s, spikes)
    steps, pauses = steps_m(track.lon_lat), track.pauses
    if time_s is not None and len(spikes := _spikes(track.lon_lat, time_s, steps)):
        steps = steps_m(np.delete(track.lon_lat, spikes, axis=0))
        pauses = pauses - np.searchsorted(spikes, pauses)
        pauses = pauses[(pauses > 0) & (pauses <= len(steps))]
    steps[pauses - 1] = 0
    return Summary(float(steps.sum()), elapsed_s, spikes)


def _driven_m(track: Track) -> float:
    speeds = track.channels.get("speed_mps")
    if speeds is None or track.time_s is None:
        return 0.0
    known = np.isfinite(speeds)
    speeds, steps_s = speeds[known], np.diff(track.time_s[known])
    return float((steps_s * (speeds[1:] + speeds[:-1]) / 2)[steps_s <= MAX_SPEED_GAP_S].sum())


def _spikes(lon_lat: Floats, time_s: Floats, steps: Floats) -> Ints:
    steps_s = time_s[1:] - time_s[:-1]
    (leaps,) = (steps > np.maximum(LEAP_M, LEAP_MPS * steps_s)).nonzero()
    if not len(leaps):
        return leaps
    speeds = steps / np.maximum(steps_s, 1e-3)
    padded = np.pad(speeds.astype(np.float32), NEIGHBOURS, "reflect")
    around = sliding_window_view(padded, 2 * NEIGHBOURS + 1)[leaps]
    # The lower quartile, since a burst of spikes may take up half of the window.
    around.partition(NEIGHBOURS // 2)
    usual = around[:, NEIGHBOURS // 2]
    return _between_leaps(lon_lat, steps, speeds, leaps[speeds[leaps] > LEAP_RATIO * usual])


def _between_leaps(lon_lat: Floats, steps: Floats, speeds: Floats, leaps: Ints) -> Ints:
    spike = np.zeros(len(lon_lat), bool)
    settled = -1
    for rank, out in enumerate(leaps.tolist()):
        if out <= settled:
            continue
        backs = leaps[rank + 1 : rank + 1 + MAX_SPIKE_FIXES].tolist()
        for back in (back for back in backs if back - out <= MAX_SPIKE_FIXES):
            if steps_m(lon_lat[[out, back + 1]])[0] < min(steps[out], steps[back]):
                spike[out + 1 : back + 1], settled = True, back
                break
        else:
            ahead, behind = out + 1, len(lon_lat) - out - 1
            if speeds[out] > END_LEAP_MPS and min(ahead, behind) <= MAX_SPIKE_FIXES:
                spike[:ahead] |= 3 * ahead < behind
                spike[ahead:] |= 3 * behind < ahead
    return np.flatnonzero(spike)
