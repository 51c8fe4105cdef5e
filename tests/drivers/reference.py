"""The trip kernel's steps in plain NumPy: the oracle of its tests and the peer of its benchmark."""

import numpy as np

from trodden.kernels.drivers import (
    ACCELERATION_EDGES_MPS2,
    LOG_RATIO_EDGES,
    RPM_EDGES,
    SPEED_EDGES_MPS,
    Tally,
)


def sampled_median(values):
    sample = values[:: max(1, len(values) // 64)]
    sample = np.sort(sample[~np.isnan(sample)])
    return sample[len(sample) // 2] if len(sample) else 0.0


def with_short_holes_filled(time_s, rpm):
    holes = np.isnan(rpm)
    if not holes.any():
        return rpm
    known_s, hole_s, filled = time_s[~holes], time_s[holes], rpm.copy()
    span_s = np.diff(known_s, prepend=-np.inf, append=np.inf)[known_s.searchsorted(hole_s)]
    filled[holes] = np.where(span_s <= 3, np.interp(hole_s, known_s, rpm[~holes]), np.nan)
    return filled


def mean_of_each_second(time_s, speed, rpm):
    second = np.floor(time_s - time_s[0] + 0.5).astype(int)

    def mean(values, read):
        with np.errstate(invalid="ignore"):
            return np.bincount(second, np.where(read, values, 0)) / np.bincount(second, read)

    read = np.isfinite(speed) & (speed >= 0)
    means = mean(speed, read)
    kept = ~np.isnan(means)
    if rpm is not None:
        rpm = with_short_holes_filled(time_s, rpm)
        rpm = mean(rpm, np.isfinite(rpm) & (rpm >= 0))[kept]
    return mean(time_s, read)[kept], means[kept], rpm


def without_spikes(time_s, a, allowance):
    known = np.pad(np.nan_to_num(a), 1)
    before, after = known[:-2], known[2:]
    beyond = np.maximum(a - np.maximum(before, after), np.minimum(before, after) - a)
    size = np.abs(a)
    impossible = size > 12 + allowance
    jumps = np.flatnonzero((size > 2.5) & ((beyond > 2.5 + allowance) | impossible))
    real = ~impossible[jumps] & (a[jumps] < 0) & (before[jumps] + after[jumps] <= 0.4 * a[jumps])
    a[jumps[~real]] = np.nan
    for first in np.flatnonzero(np.diff(time_s[jumps]) <= 6):
        a[jumps[first] : jumps[first + 1] + 1] = np.nan
    return a


def cleaned(time_s, speed):
    step_s = np.diff(time_s)
    usual_s = sampled_median(step_s)
    counts = (step_s >= 0.5) & (step_s <= np.clip(2.5 * usual_s, 3, 30))
    a = np.where(counts, np.diff(speed) / step_s, np.nan)
    roughness = np.where(speed[1:-2] > 0, np.abs(np.diff(a, 2)), np.nan)
    noise = sampled_median(roughness) / (0.6745 * np.sqrt(10))
    if usual_s > 3 or noise <= 0.45:
        return speed, without_spikes(time_s, a, 0)
    broken = np.isnan(without_spikes(time_s, a, 4 * noise))
    for _ in range(min(10, int(np.ceil(2 * (0.266 * noise / 0.2) ** (4 / 3))))):
        speed = speed + np.diff(np.pad(np.where(broken, 0, np.diff(speed) / 4), 1))
    return speed, np.where(broken, np.nan, np.diff(speed) / step_s)


def events(time_s, speed, a, counted):
    hard = np.flatnonzero(counted & (np.abs(a) >= 3))
    apart = (a[hard[1:]] * a[hard[:-1]] < 0) | (time_s[hard[1:]] - time_s[hard[:-1] + 1] > 2)
    found = []
    for steps in np.split(hard, np.flatnonzero(apart) + 1) if len(hard) else []:
        first, end, peak = steps[0], steps[-1] + 1, max(a[steps], key=abs)
        before = first - (first > 0 and not np.isnan(a[first - 1]))
        after = end + (end < len(a) and not np.isnan(a[end]))
        change = (speed[[after, end, after]] - speed[[before, before, first]]) * np.sign(peak)
        if min(change[0], change[1:].max()) >= 4.5:
            found.append((time_s[first], time_s[end] - time_s[first], peak, *speed[[first, end]]))
    return np.reshape(found, (-1, 5))


def histogram(first, second, edges, weights):
    inside = first.clip(*SPEED_EDGES_MPS[[0, -1]]), second.clip(*edges[[0, -1]])
    return np.histogram2d(*inside, [SPEED_EDGES_MPS, edges], weights=weights)[0]


def engine(time_s, speed, rpm, counted):
    i = np.flatnonzero(counted & (rpm[:-1] >= 300) & (rpm[1:] >= 300))
    v, revs = (speed[i] + speed[i + 1]) / 2, (rpm[i] + rpm[i + 1]) / 2
    step_s, gain = time_s[i + 1] - time_s[i], speed[i + 1] - speed[i]
    seconds = histogram(v, revs, RPM_EDGES, step_s)
    steady = (v >= 2) & (np.abs((rpm[i + 1] - rpm[i]) * v - gain * revs) < 0.03 * v * revs)
    steady &= (revs >= np.exp(3) * v) & (revs < np.exp(7) * v)
    i, log_ratio = i[steady], np.log(revs[steady] / v[steady])
    change = np.append(np.diff(log_ratio), 0)[: len(i)]
    change[:-1][time_s[i[1:]] - time_s[i[:-1] + 1] > 4] = 0
    up, down = change <= -0.12, change >= 0.12
    rows = step_s[steady], np.abs(gain[steady]), up, up * rpm[i + 1], down, down * rpm[i + 1]
    ratio_bin = ((log_ratio - 3) * 100).astype(int)
    return seconds, np.array([np.bincount(ratio_bin, w, len(LOG_RATIO_EDGES) - 1) for w in rows])


def tally_speeds(time_s, speed, rpm=None):
    time_s, speed, rpm = mean_of_each_second(time_s, speed, rpm)
    speed, a = cleaned(time_s, speed)
    v, step_s = (speed[:-1] + speed[1:]) / 2, np.diff(time_s)
    counted = ~np.isnan(a) & (v <= 70)
    counted_s = step_s * counted
    return Tally(
        time_s,
        speed,
        histogram(v[counted], a[counted], ACCELERATION_EDGES_MPS2, step_s[counted]),
        events(time_s, speed, a, counted),
        v @ counted_s,
        counted_s[step_s > 6].sum(),
        step_s[~np.isnan(a) & ~counted].sum(),
        None if rpm is None else engine(time_s, speed, rpm, counted),
    )
