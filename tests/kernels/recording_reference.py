"""The outliers, the smoother and the stops of a timed recording, worked out the slow, plain way.

Places are rows of metres on a plane. There are no pauses, masts or repeated fixes.
"""

from itertools import combinations, pairwise

import numpy as np
from numpy.linalg import norm

from trodden.kernels.recordings import Parameters

P = Parameters()
NEIGHBOURS = 5


def duration_s(time_s, first, last):
    return max(1.0, time_s[last] - time_s[first])


def excess(xy, time_s, first, last, margin_m, dash_mps2):
    """How many times as long a step is as the noise, a dash and the pace around it allow."""
    step, took_s = xy[last] - xy[first], duration_s(time_s, first, last)
    ahead_mps = [
        (xy[i + 1] - xy[i]) @ step / norm(step) / duration_s(time_s, i, i + 1)
        for i in (first - 1, last)
        if 0 <= i < len(xy) - 1
    ]
    steady_mps = sorted(
        norm(xy[i + 2] - xy[i]) / duration_s(time_s, i, i + 2)
        for i in [*range(first - 1 - NEIGHBOURS, first - 1), *range(last, last + NEIGHBOURS)]
        if 0 <= i < len(xy) - 2
    )
    pace_mps = max([0, *ahead_mps, *steady_mps[len(steady_mps) // 3 :][:1]])
    dash_mps = P.dash_mps + dash_mps2 * took_s
    return max(1, norm(step) / (margin_m + (dash_mps + P.pace_ratio * pace_mps) * took_s))


def best_choices(xy, time_s):
    """Of all choices of fixes, those with the least sum of surprise and of fixes dropped."""
    count = len(xy)
    surprise = {
        step: P.surprise_fixes * np.log(excess(xy, time_s, *step, P.noise_m, P.dash_mps2))
        for step in combinations(range(count), 2)
    }

    def is_spike(first, last):
        out_m, across_m, back_m = norm(
            np.diff(xy[[first, first + 1, last - 1, last]], axis=0), axis=1
        )
        detour_m = out_m + across_m + back_m - norm(xy[last] - xy[first])
        abrupt = surprise[first, first + 1] or surprise[last - 1, last]
        return abrupt and detour_m > max(out_m, back_m) / 2

    def is_end(dropped, step):
        leaps = excess(xy, time_s, step, step + 1, P.noise_m + P.leap_m, P.leap_mps2) > 1
        return dropped < count / 2 and leaps

    steps = {(a, b) for a, b in surprise if b == a + 1 or is_spike(a, b)}
    firsts = {0, *(i for i in range(1, count) if is_end(i, i - 1))}
    lasts = {count - 1, *(i for i in range(count - 1) if is_end(count - 1 - i, i))}
    choices = (
        kept
        for size in range(1, count + 1)
        for kept in combinations(range(count), size)
        if kept[0] in firsts and kept[-1] in lasts and steps.issuperset(pairwise(kept))
    )
    costs = {kept: sum(map(surprise.get, pairwise(kept))) - len(kept) for kept in choices}
    least = min(costs.values())
    return {kept for kept, cost in costs.items() if cost < least + 1e-6}


def errors_m(xy, time_s):
    """Noise makes each fix's offset from its neighbours' chord oppose the next one's."""
    share = (time_s[1:-1] - time_s[:-2]) / (time_s[2:] - time_s[:-2])
    offsets = xy[1:-1] - xy[:-2] - (xy[2:] - xy[:-2]) * share[:, None]
    variances_m2 = [((a @ a + b @ b) / 2 - 4 * a @ b) / 11 for a, b in pairwise(offsets)]
    around_m2 = [np.mean(variances_m2[max(0, i - 16) : i + 14]) for i in range(len(xy))]
    return np.sqrt(np.maximum(around_m2, 0))


def smoothed(xy, time_s, error_m):
    """The likeliest places under a velocity that wanders, as one problem of least squares."""
    count, noise_m2 = len(xy), error_m**2 + 1e-4
    # The unknowns are each fix's place and velocity, in turn.
    information = np.diag(np.column_stack([1 / noise_m2, np.zeros(count)]).ravel())
    information[1, 1] = 1e-4
    for i in range(1, count):
        t = time_s[i] - time_s[i - 1]
        beside = int(min(NEIGHBOURS, 10 / duration_s(time_s, i - 1, i)))
        first, last = max(0, i - 1 - beside), min(i + beside, count - 1)
        pace_mps = max(1, norm(xy[last] - xy[first]) / duration_s(time_s, first, last))
        wander = duration_s(time_s, i - 1, i) * max(
            (P.agility_per_s * pace_mps) ** 2, (pace_mps / P.smoothing_errors) ** 4 / noise_m2[i]
        )
        covariance = wander * np.array([[t**3 / 3, t**2 / 2], [t**2 / 2, t]])
        change, both = np.array([[-1, -t, 1, 0], [0, -1, 0, 1]]), slice(2 * i - 2, 2 * i + 2)
        information[both, both] += change.T @ np.linalg.inv(covariance) @ change
    pulls = np.zeros((2 * count, 2))
    pulls[::2] = xy / noise_m2[:, None]
    return np.linalg.solve(information, pulls)[::2]


def settled(xy, time_s, error_m):
    """Smoothed places with each stop at its centre, and whether each step is within a stop."""
    xy, count, radius_m = xy.copy(), len(xy), P.stop_m + 3 * error_m
    weights = radius_m**-2

    def centre_of(start, stop):
        return np.average(xy[start:stop], axis=0, weights=weights[start:stop])

    def joins(start, i):
        drift_m = min(P.drift_mps * (time_s[i] - time_s[start]), P.max_drift_m)
        reach_m = np.sqrt(1 / weights[start:i].sum() + radius_m[i] ** 2) + drift_m
        off_m = norm(xy[i : i + 2] - centre_of(start, i), axis=1)
        return off_m[0] <= 2 * reach_m and off_m.min() <= reach_m

    def arrival(rows, centre):
        slow_m = P.slowest_mps * np.abs(time_s[rows] - time_s[rows[0]])
        return rows[np.argmin(slow_m + norm(xy[rows] - centre, axis=1))]

    still, begin, after_stay = np.zeros(count - 1, dtype=bool), 0, 0
    while begin < count - 1:
        end = next((i for i in range(begin + 1, count) if not joins(begin, i)), count)
        centre, start = centre_of(begin, end), begin
        is_stay = time_s[end - 1] - time_s[begin] >= P.stay_s
        is_near = norm(xy - centre, axis=1) <= radius_m + P.max_drift_m
        while is_stay and start > after_stay and is_near[start - 1]:
            start -= 1
        first = arrival(range(start, end), centre) if begin else 0
        last = arrival(range(end - 1, first - 1, -1), centre) if end < count else end - 1
        rows, centre = slice(first, last + 1), centre_of(first, last + 1)
        spread_m2 = np.average(norm(xy[rows] - centre, axis=1) ** 2, weights=weights[rows])
        if np.sqrt(12 * spread_m2) < P.slowest_mps * (time_s[last] - time_s[first]):
            xy[rows], still[first:last] = centre, True
            begin, after_stay = end, last if is_stay else after_stay
        else:
            begin += (end - begin + 1) // 2
    return xy, still
