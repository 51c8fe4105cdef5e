"""From a track to its totals and events, by way of the better of its two sources of speed."""

import numpy as np

from trodden.domain.arrays import Floats
from trodden.domain.drivers import Driving, Engine, Event, EventKind, Trip
from trodden.domain.errors import InvalidInput
from trodden.domain.track import Track
from trodden.kernels.drivers import Tally, tally_positions, tally_speeds
from trodden.kernels.geo import steps_m

# A stuck sensor or a burst of noise takes less of the moving time than this; km/h takes more.
MOST_TOO_FAST_SHARE = 0.1
MOST_TOO_STRONG_SHARE = 0.02
# One sprint from rest at full throttle proves nothing.
LEAST_IMPOSSIBLE_S = 10.0
# Knots, the nearest other unit, read 1.94 times as much as m/s.
MOST_SPEED_OVER_GROUND = 1.6
# Stretches over which speeds and positions are compared: long enough to span a late fix, too
# short to span a bend.
COMPARED_S = 5.0
COMPARED_STRETCHES = 64
COMPARED_ABOVE_MPS = 3.0


def moving_s(seconds: Floats) -> float:
    """The time above the lowest speed bin, which holds standing and creeping."""
    return float(seconds[1:].sum())


def summarise(track: Track) -> Trip:
    """Raises InvalidInput if the track has no speeds, or speeds that cannot be m/s."""
    if track.time_s is None or len(track) == 0:
        raise InvalidInput("The track has no times, so its speeds are unknown.", "no_speeds")
    tally = _best_tally(track, track.time_s)
    _check_possible(tally)
    events = [_event(track.time_s, track.lon_lat, *row) for row in tally.events.tolist()]
    brakes = sum(event.kind == "hard_brake" for event in events)
    driving = Driving(
        tally.seconds, 1, tally.distance_m, tally.sparse_s, brakes, len(events) - brakes
    )
    engine = Engine(*tally.engine) if tally.engine and tally.engine[0].any() else None
    return Trip(tally.time_s, tally.speed_mps, driving, engine, events)


def _best_tally(track: Track, time_s: Floats) -> Tally:
    """Measured speeds are the less noisy, unless they miss most of the drive."""
    if (speed_mps := track.channels.get("speed_mps")) is None:
        if track.lon_lat is None:
            raise InvalidInput("The track has neither speeds nor positions.", "no_speeds")
        return tally_positions(time_s, track.lon_lat)
    measured = tally_speeds(time_s, speed_mps, track.channels.get("rpm"))
    if track.lon_lat is None:
        return measured
    _check_against_ground(time_s, speed_mps, track.lon_lat)
    measured_s = moving_s(measured.seconds) + measured.too_fast_s
    if 2 * measured_s >= time_s[-1] - time_s[0]:
        return measured
    derived = tally_positions(time_s, track.lon_lat)
    # A parked receiver's fixes wander, so the positions must show real travel to be preferred.
    return derived if derived.seconds[2:].sum() > 2 * measured_s else measured


def _not_mps(evidence: str) -> InvalidInput:
    return InvalidInput(
        f"The speeds cannot be a car's in m/s: {evidence}. Divide km/h by 3.6, or mph by 2.237.",
        "implausible_speeds",
    )


def _check_possible(tally: Tally) -> None:
    total_s = moving_s(tally.seconds) + tally.too_fast_s
    if tally.too_fast_s > max(LEAST_IMPOSSIBLE_S, MOST_TOO_FAST_SHARE * total_s):
        raise _not_mps(f"{tally.too_fast_s / total_s:.0%} of the moving time is above 70")
    if tally.too_strong_s > max(LEAST_IMPOSSIBLE_S, MOST_TOO_STRONG_SHARE * total_s):
        share = tally.too_strong_s / total_s
        raise _not_mps(f"for {share:.0%} of the moving time they rise faster than an engine allows")


def _check_against_ground(time_s: Floats, speed_mps: Floats, lon_lat: Floats) -> None:
    starts = np.arange(0, len(time_s), max(1, len(time_s) // COMPARED_STRETCHES))
    ends = np.searchsorted(time_s, time_s[starts] + COMPARED_S)
    starts, ends = starts[ends < len(time_s)], ends[ends < len(time_s)]
    if len(starts) == 0:
        return
    chords_m = steps_m(lon_lat[np.column_stack([starts, ends]).ravel()])[::2]
    ground_mps = chords_m / (time_s[ends] - time_s[starts])
    claimed_mps = np.minimum(speed_mps[starts], speed_mps[ends])
    moving = (ground_mps > COMPARED_ABOVE_MPS) & np.isfinite(claimed_mps)
    if moving.sum() >= COMPARED_STRETCHES // 8:
        ratio = np.median(claimed_mps[moving] / ground_mps[moving])
        if ratio > MOST_SPEED_OVER_GROUND:
            raise _not_mps(f"they are {ratio:.1f} times what the positions show")


def _event(
    time_s: Floats,
    lon_lat: Floats | None,
    start_s: float,
    duration_s: float,
    peak_mps2: float,
    from_mps: float,
    to_mps: float,
) -> Event:
    index = min(int(time_s.searchsorted(start_s)), len(time_s) - 1)
    lon = lat = None
    if lon_lat is not None:
        # The median of the nearest fixes, since the one at the event may itself be a spike.
        near = lon_lat[max(0, index - 2) : index + 3]
        lon, lat = np.sort(near, axis=0)[len(near) // 2].tolist()
    kind: EventKind = "hard_brake" if peak_mps2 < 0 else "hard_acceleration"
    offset_s = start_s - float(time_s[0])
    return Event(kind, offset_s, index, duration_s, peak_mps2, from_mps, to_mps, lon, lat)
