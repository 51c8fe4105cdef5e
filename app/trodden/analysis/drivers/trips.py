"""From a track to its totals and events, by way of the better of its two sources of speed."""

from trodden.analysis.drivers.traits import moving_s
from trodden.analysis.recordings.motion import motion_of
from trodden.analysis.recordings.summary import whole_distance_m
from trodden.domain.arrays import Floats
from trodden.domain.drivers import Driving, Engine, Event, EventKind, Trip
from trodden.domain.errors import InvalidInput
from trodden.domain.track import Track
from trodden.kernels.drivers import Tally, tally_positions, tally_speeds

# A stuck sensor or a burst of noise takes less of the moving time than this, or only seconds.
MOST_TOO_FAST_SHARE = 0.1
MOST_TOO_FAST_S = 10.0


def summarise(track: Track) -> Trip:
    """Raises InvalidInput if the track has no speeds, or speeds that no profile can hold."""
    if track.time_s is None or len(track) == 0:
        raise InvalidInput("The track has no times, so its speeds are unknown.", "no_speeds")
    tally = _best_tally(track, track.time_s)
    _refuse_too_fast(tally)
    events = [_event(track, track.time_s, *row) for row in tally.events.tolist()]
    brakes = sum(event.kind == "hard_brake" for event in events)
    distance_m = tally.distance_m
    if track.lon_lat is not None:
        distance_m = whole_distance_m(track, motion_of(track))
    driving = Driving(tally.seconds, 1, distance_m, tally.sparse_s, brakes, len(events) - brakes)
    engine = Engine(*tally.engine) if tally.engine and tally.engine[0].any() else None
    return Trip(tally.time_s, tally.speed_mps, driving, engine, events)


def _refuse_too_fast(tally: Tally) -> None:
    """Time above 70 m/s is in no bin, so a profile would describe only the rest of the drive."""
    total_s = moving_s(tally.seconds) + tally.too_fast_s
    if tally.too_fast_s > max(MOST_TOO_FAST_S, MOST_TOO_FAST_SHARE * total_s):
        raise InvalidInput(
            f"The speeds cannot be a car's in m/s: {tally.too_fast_s / total_s:.0%} of the moving"
            " time is above 70. Divide km/h by 3.6, or mph by 2.237.",
            "implausible_speeds",
        )


def _best_tally(track: Track, time_s: Floats) -> Tally:
    """Measured speeds are the less noisy, unless they miss most of the drive."""
    if (speed_mps := track.channels.get("speed_mps")) is None:
        if track.lon_lat is None:
            raise InvalidInput("The track has neither speeds nor positions.", "no_speeds")
        return _tally_real_fixes(track, time_s)
    measured = tally_speeds(time_s, speed_mps, track.channels.get("rpm"))
    if track.lon_lat is None:
        return measured
    measured_s = moving_s(measured.seconds) + measured.too_fast_s
    if 2 * measured_s >= time_s[-1] - time_s[0]:
        return measured
    derived = _tally_real_fixes(track, time_s)
    # A parked receiver's fixes wander, so the positions must show real travel to be preferred.
    return derived if derived.seconds[2:].sum() > 2 * measured_s else measured


def _tally_real_fixes(track: Track, time_s: Floats) -> Tally:
    """As they were sent, since smoothing would blunt a hard stop."""
    real = motion_of(track).kept
    return tally_positions(time_s[real], track.positions()[real])


def _event(
    track: Track,
    time_s: Floats,
    start_s: float,
    duration_s: float,
    peak_mps2: float,
    from_mps: float,
    to_mps: float,
) -> Event:
    index = min(int(time_s.searchsorted(start_s)), len(time_s) - 1)
    lon = lat = None
    if track.lon_lat is not None:
        real = motion_of(track).kept
        lon, lat = track.lon_lat[real[min(int(real.searchsorted(index)), len(real) - 1)]].tolist()
    kind: EventKind = "hard_brake" if peak_mps2 < 0 else "hard_acceleration"
    offset_s = start_s - float(time_s[0])
    return Event(kind, offset_s, index, duration_s, peak_mps2, from_mps, to_mps, lon, lat)
