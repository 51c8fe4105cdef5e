"""How far, how long and how high a track went."""

from dataclasses import dataclass

import numpy as np

from trodden.analysis.recordings.elevation import ascent_descent, travelled_elevations
from trodden.analysis.recordings.motion import Motion, Step, motion_of, parameters_for
from trodden.analysis.recordings.odometer import by_speeds
from trodden.domain.arrays import Floats, Ints
from trodden.domain.track import Sport, Track
from trodden.kernels.recordings import Parameters

# The way through a gap is at most this many times its chord. Any more time was spent at rest.
GAP_WINDING = 2.0


@dataclass(frozen=True)
class Summary:
    """A track's figures. The times are None without times, and the heights without elevations.

    Attributes:
        distance_m: Without the spikes. A drive with no positions has it from its speeds.
        elapsed_s: From the first fix to the last.
        moving_s: Without stops and pauses.
        warnings: A sentence for each thing that was left out or is doubtful.
    """

    distance_m: float
    elapsed_s: float | None
    moving_s: float | None
    ascent_m: float | None
    descent_m: float | None
    warnings: tuple[str, ...] = ()


def summarize(
    track: Track, sport: Sport | None = None, parameters: Parameters | None = None
) -> Summary:
    """Without positions, the distance comes from the speeds. `sport` defaults to the track's."""
    parameters = parameters or parameters_for(sport or track.sport)
    time_s = track.time_s if len(track) else None
    elapsed_s = None if time_s is None else float(time_s[-1] - time_s[0])
    if track.lon_lat is None:
        return _from_speeds(track, elapsed_s, parameters)
    motion = motion_of(track, parameters=parameters)
    moving_s = None if time_s is None else _moving_s(motion, time_s, parameters)
    ascent_m = descent_m = None
    if track.ele_m is not None and np.isfinite(track.ele_m).any():
        heights_m = travelled_elevations(motion, track.ele_m)
        ascent_m, descent_m = ascent_descent(motion.along_m, heights_m, parameters)
    warnings = outlier_warnings(motion.kept, len(track)) + _leap_warnings(motion)
    distance_m = whole_distance_m(track, motion)
    return Summary(distance_m, elapsed_s, moving_s, ascent_m, descent_m, warnings)


def whole_distance_m(track: Track, motion: Motion) -> float:
    """With what the odometer counted before the first position and after the last."""
    unplaced_m = track.channels.get("unplaced_m")
    return motion.distance_m + (0 if unplaced_m is None else float(np.nansum(unplaced_m)))


def along_each_fix(track: Track) -> Floats:
    """The distance so far, at outliers too. It ends at the summary's."""
    motion = motion_of(track)
    along_m = np.interp(np.arange(len(track)), motion.kept, motion.along_m)
    unplaced_m = track.channels.get("unplaced_m")
    return along_m if unplaced_m is None else along_m + np.nancumsum(unplaced_m)


def _from_speeds(track: Track, elapsed_s: float | None, parameters: Parameters) -> Summary:
    if track.time_s is None or "speed_mps" not in track.channels:
        return Summary(0.0, elapsed_s, None, None, None)
    steps_m, steps_s = by_speeds(track.channels["speed_mps"], track.time_s), np.diff(track.time_s)
    moving_s = steps_s[steps_m > parameters.slowest_mps * steps_s].sum()
    return Summary(float(np.nansum(steps_m)), elapsed_s, float(moving_s), None, None)


def _moving_s(motion: Motion, time_s: Floats, parameters: Parameters) -> float:
    steps_m, steps_s = np.diff(motion.along_m), np.diff(time_s[motion.kept])
    brisk = steps_m > parameters.slowest_mps * steps_s
    # An odometer may show travel where the positions stand.
    seen = (motion.steps == Step.MOVING.value) | (motion.steps == Step.STILL.value) & brisk
    seen &= brisk | (steps_s <= parameters.gap_s)
    seen_s, seen_m = steps_s[seen].sum(), steps_m[seen].sum()
    gaps = motion.steps == Step.GAP.value
    pace_mps = seen_m / seen_s if seen_m > 0 and seen_s > 0 else parameters.slowest_mps
    return float(seen_s + np.minimum(steps_s[gaps], GAP_WINDING * steps_m[gaps] / pace_mps).sum())


def outlier_warnings(kept: Ints, count: int) -> tuple[str, ...]:
    """About those of `count` fixes that are not among the real ones."""
    if not (dropped := count - len(kept)):
        return ()
    first = np.count_nonzero(kept == np.arange(len(kept)))
    what = "1 spike or stray fix" if dropped == 1 else f"{dropped:,} spikes or stray fixes"
    return (f"Left {what} out of the distance; the first is at index {first}.",)


def _leap_warnings(motion: Motion) -> tuple[str, ...]:
    ends = motion.kept[1:][motion.steps == Step.LEAP.value]
    if not len(ends):
        return ()
    what = "1 impossible leap" if len(ends) == 1 else f"{len(ends):,} impossible leaps"
    return (f"Left {what} out of the distance; the first ends at index {ends[0]}.",)
