"""Fits the shipped mode model: `python -m scripts.fit_modes`.

It learns from simulated journeys and from the recordings of `elsewhere`, and from no other labels.
"""

import json
import re
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from tests.modes import journeys
from trodden.analysis.modes.inputs import CONDITIONS, INPUTS, MEASURES, inputs_of
from trodden.analysis.modes.segmentation import Stretch, Timeline
from trodden.analysis.modes.travellers import Travellers, may_weigh
from trodden.domain.arrays import Bools, Floats, Ints
from trodden.domain.modes import MODES, Features
from trodden.domain.track import Track
from trodden.kernels.modes import DEGREES_OF_FREEDOM, RIDE
from trodden.simulate.tracks import drift
from trodden.simulate.travellers import TRAVELLERS, journey, recorded

CREDIT = (
    "Fitted to simulated journeys, and to recordings from the test files of thomaschampagne/elevate"
    " (MPL-2.0), tormoder/fit, polyvertex/fitdecode and martin-ueding/geo-activity-playground (each"
    " MIT), the POLIDriving drives in Quito (MIT; Marcillo and others, 2024) and the Chicago"
    " shuttle trips of pfoser/mapconstruction (Apache-2.0; Ahmed, Karagiorgou, Pfoser and Wenk,"
    " 2015). It holds none of their fixes."
)
# Of the legs that are faster than a walk. They are stated, since no data here is a fair sample.
SHARES = {
    "walker": 0.005,
    "jogger": 0.04,
    "runner": 0.06,
    "commuter": 0.12,
    "hill rider": 0.06,
    "racer": 0.06,
    "crawling car": 0.08,
    "town car": 0.185,
    "country car": 0.09,
    "motorway car": 0.07,
    "town bus": 0.09,
    "coach": 0.04,
    "tram": 0.02,
    "metro": 0.03,
    "local train": 0.025,
    "railway": 0.015,
    "aircraft": 0.005,
    "ship": 0.005,
}
MODE = np.array([MODES.index(TRAVELLERS[kind].mode) for kind in SHARES])
JOURNEYS_PER_KIND = 900
CUTS_PER_RECORDING = 16
EVERY_S = (1, 2, 3, 5, 5, 10, 15, 30, 30, 60)
NOISE_M = (0.5, 12)
# Only a poor receiver makes a walk look like anything faster.
MISLEADING_NOISE_M = (4, 25)
# Of the tracks, those that begin and end on the move.
UNDER_WAY_SHARE = 0.3
# Each measure but the top speed is blurred by this much. Some sit at their floor in every example
# of a kind, and the least departure from it would otherwise rule the kind out.
BLUR = 0.12
# Of the tracks, those that lose the signal for a long stretch.
GAPPY_SHARE = 0.12
# The real recordings of a mode count as this many journeys at most, and each as no more than this.
REAL_JOURNEYS = 2000
JOURNEYS_PER_RECORDING = 85
# How much it matters to describe each kind, beside telling the modes apart. It keeps the numbers
# near what they mean, so that they hold where no example was.
DESCRIBING = 0.1
RIDGE = 0.3


class Examples(NamedTuple):
    inputs: Floats
    # The kinds that each may be: one if it is simulated, and those of its mode if it is real.
    allowed: Bools
    # The number of its recording, or -1.
    recording: Ints


def examples(seed: int = 0) -> Examples:
    rng, rows = np.random.default_rng(seed), []
    for index, kind in enumerate(SHARES):
        shortest_s = (
            600
            if kind in ("motorway car", "coach", "local train", "railway", "aircraft", "ship")
            else 30
        )
        for _ in range(JOURNEYS_PER_KIND):
            way = journey(rng, TRAVELLERS[kind], _between(rng, shortest_s, 3600))
            if rng.random() < UNDER_WAY_SHARE:
                way = way[
                    int(len(way) * rng.uniform(0.1, 0.3)) : int(len(way) * rng.uniform(0.7, 0.9))
                ]
            track = recorded(
                rng,
                way,
                every_s=_every_s(rng),
                noise_m=_between(rng, *(MISLEADING_NOISE_M if kind == "walker" else NOISE_M)),
                ele_noise_m=_between(rng, 0.4, 12),
                swell=rng.uniform(0, 0.7),
            )
            rows += [(leg, np.arange(len(MODE)) == index, -1) for leg in _rides(rng, track)]
    real = zip(journeys.truth("elsewhere"), journeys.tracks("elsewhere"), strict=True)
    for number, (name, track) in enumerate(real):
        allowed = np.equal(MODE, MODES.index(name.split("-")[0]))
        for cut in (track, *(_degraded(rng, track) for _ in range(CUTS_PER_RECORDING))):
            rows += [(leg, allowed, number) for leg in _rides(rng, cut)]
    legs, kinds, numbers = zip(*rows, strict=True)
    inputs = inputs_of(legs)
    blurred = inputs[:, INPUTS.index("top") + 1 :]
    blurred += rng.normal(0, BLUR, blurred.shape)
    return Examples(inputs, np.array(kinds), np.array(numbers))


def _between(rng: np.random.Generator, least: float, most: float) -> float:
    return float(np.exp(rng.uniform(np.log(least), np.log(most))))


def _every_s(rng: np.random.Generator) -> int:
    """Now and then a phone reports only every few minutes."""
    return int(rng.choice(EVERY_S) if rng.random() < 0.93 else _between(rng, 90, 600))


def _degraded(rng: np.random.Generator, track: Track) -> Track:
    """A part of the recording, as a worse device would have made it."""
    time_s, lasting_s, every_s = track.time_s, _between(rng, 90, 3000), _every_s(rng)
    start_s = time_s[0] + rng.uniform(0, max(0, np.ptp(time_s) - lasting_s))
    rows = np.flatnonzero((time_s >= start_s) & (time_s < start_s + lasting_s))
    rows = rows[np.unique(time_s[rows] // every_s, return_index=True)[1]]
    error = np.column_stack([drift(rng, len(rows) + 1, max(30 / every_s, 0.1)) for _ in "xy"])
    return Track(track.lon_lat[rows] + error[1:] * rng.choice([0, 0, 2e-5, 5e-5]), time_s[rows])


def _rides(rng: np.random.Generator, track: Track) -> list[Features]:
    """The whole, and one of the pieces that halts cut it into, since both get classified."""
    if len(track) < 2:
        return []
    if rng.random() < GAPPY_SHARE:
        start_s, lost_s = rng.uniform([0, 0.1], [0.8, 0.7]) * np.ptp(track.time_s)
        since_s = track.time_s - track.time_s[0] - start_s
        seen = np.append((since_s[:-1] <= 0) | (since_s[:-1] > lost_s), True)
        track = Track(track.lon_lat[seen], track.time_s[seen])
    timeline = Timeline(track, None, slice(0, len(track)))
    pieces = [piece for piece in timeline.split() if piece.kind == RIDE]
    if len(pieces) > 1:
        pieces = [Stretch(pieces[0].begin, pieces[-1].end, RIDE), pieces[rng.integers(len(pieces))]]
    return timeline.describe(pieces)


def fit(given: Examples, held_out: Ints | tuple[int, ...] = ()) -> Travellers:
    """Without the recordings of these numbers."""
    inputs, allowed, recording = (part[~np.isin(given.recording, held_out)] for part in given)
    # A long leg holds more of people's time and emissions than a brief one.
    lasting = np.minimum(1 / inputs[:, INPUTS.index("brevity")], 5.5)
    objective = _Objective(inputs, allowed, _weights(allowed, recording) * lasting / lasting.mean())
    start = objective.start(recording < 0)
    found = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 80})
    mean, log_scale, log_weight = objective.unpacked(found.x)
    shares, shift = np.array(list(SHARES.values())), np.zeros((len(MODE), len(INPUTS)))
    return Travellers(tuple(SHARES), MODE, shares, np.exp(log_weight), mean, log_scale, shift)


def _weights(allowed: Bools, recording: Ints) -> Floats:
    """Each kind and mode weighs as much as its share, and a rare one as if it were less rare."""
    weights = np.ones(len(recording))
    for mode in set(MODE):
        own = allowed[:, mode == MODE].any(axis=1) & (recording >= 0)
        worth = min(REAL_JOURNEYS, JOURNEYS_PER_RECORDING * len(set(recording[own])))
        weights[own] = worth / max(own.sum(), 1)
    shares = np.array(list(SHARES.values())).clip(0.015)
    simulated = allowed[recording < 0]
    weights[recording < 0] = simulated @ (JOURNEYS_PER_KIND * len(MODE) * shares / simulated.sum(0))
    return weights


class _Objective:
    """The cross-entropy of the true mode, plus a little of the negative log likelihood."""

    def __init__(self, inputs: Floats, allowed: Bools, weights: Floats) -> None:
        self.known = ~np.isnan(inputs[:, None, len(CONDITIONS) :])
        self.x, self.allowed, self.weights = np.nan_to_num(inputs), allowed, weights
        self.same_mode = allowed @ np.equal.outer(MODE, MODE)
        self.log_share = np.log(list(SHARES.values()))
        # The search runs in whitened coordinates, where it converges in tens of rounds.
        self.bases = [self._basis(may_weigh(name), j) for j, name in enumerate(MEASURES)]
        self.scale_bases = [self._basis(range(len(CONDITIONS)), j) for j in range(len(MEASURES))]

    def _basis(self, columns: list[int] | range, measure: int) -> Floats:
        """Kinds × inputs × coordinates."""
        bases = np.zeros((len(MODE), len(INPUTS), len(INPUTS)))
        for kind, basis in enumerate(bases):
            x = self.x[self.allowed[:, kind] & self.known[:, 0, measure]][:, columns]
            moments = x.T @ x + 10 * np.eye(len(columns))
            basis[np.ix_(columns, columns)] = np.linalg.inv(np.linalg.cholesky(moments)).T
        return bases

    def start(self, simulated: Bools) -> Floats:
        """Ridge regressions on the simulated journeys. The search moves away from them."""
        self.mean = np.zeros((len(MODE), len(MEASURES), len(INPUTS)))
        self.log_scale = np.zeros((len(MODE), len(MEASURES), len(CONDITIONS)))
        for j, name in enumerate(MEASURES):
            columns, known, own = may_weigh(name), self.known[:, 0, j], INPUTS.index(name)
            for kind in range(len(MODE)):
                rows = simulated & self.allowed[:, kind] & known
                x = self.x[rows if rows.sum() > 20 else known]
                ridge = np.diag([0.0] + [3] * (len(columns) - 1))
                given = x[:, columns]
                weights = np.linalg.solve(given.T @ given + ridge, given.T @ x[:, own])
                self.mean[kind, j, columns] = weights
                self.log_scale[kind, j, 0] = np.log(np.std(x[:, own] - given @ weights) + 0.02)
        self.steps = np.stack(self.bases, 1) * np.exp(self.log_scale[:, :, :1, None])
        self.scale_steps = np.stack(self.scale_bases, 1)[..., : len(CONDITIONS), : len(CONDITIONS)]
        return np.zeros(self.mean.size + self.log_scale.size + len(MEASURES))

    def unpacked(self, flat: Floats) -> tuple[Floats, Floats, Floats]:
        mean, scale, weight = np.split(flat, [self.mean.size, -len(MEASURES)])
        return (
            self.mean + np.einsum("kjic,kjc->kji", self.steps, mean.reshape(self.mean.shape)),
            self.log_scale
            + np.einsum("kjic,kjc->kji", self.scale_steps, scale.reshape(self.log_scale.shape)),
            np.log(0.7) + weight / 20,
        )

    def __call__(self, flat: Floats) -> tuple[float, Floats]:
        mean, log_scale, log_weight = self.unpacked(flat)
        conditions, nu = self.x[:, : len(CONDITIONS)], DEGREES_OF_FREEDOM
        spread = np.tensordot(conditions, log_scale, (1, 2))
        narrow = np.exp(-spread)
        z = (self.x[:, None, len(CONDITIONS) :] - np.tensordot(self.x, mean, (1, 2))) * narrow
        density = -(spread + (nu + 1) / 2 * np.log1p(z * z / nu)) * self.known
        weight = np.exp(log_weight)
        odds, plain = density @ weight + self.log_share, density.sum(axis=2) + self.log_share
        right, own = np.where(self.same_mode, odds, -np.inf), np.where(self.allowed, plain, -np.inf)
        losses = logsumexp(odds, 1) - logsumexp(right, 1) - DESCRIBING * logsumexp(own, 1)

        by_odds = (softmax(odds, 1) - softmax(right, 1)) * self.weights[:, None]
        by_plain = -DESCRIBING * softmax(own, 1) * self.weights[:, None]
        by_density = (by_odds[:, :, None] * weight + by_plain[:, :, None]) * self.known
        pull = (nu + 1) * z / (nu + z * z)
        by_mean = np.tensordot(by_density * pull * narrow, self.x, (0, 0))
        by_scale = np.tensordot(by_density * (pull * z - 1), conditions, (0, 0))
        gradient = (
            np.einsum("kjic,kji->kjc", self.steps, by_mean).ravel(),
            np.einsum("kjic,kji->kjc", self.scale_steps, by_scale).ravel(),
            np.einsum("nk,nkj->j", by_odds, density) * weight / 20,
        )
        loss = self.weights @ losses + RIDGE / 2 * flat @ flat
        return loss, np.concatenate(gradient) + RIDGE * flat


def as_json(model: Travellers) -> str:
    """Each measure has the weights of its centre, and those of the logarithm of its spread."""
    kinds = {
        kind: {"mode": MODES[model.mode[k]], "share": model.share[k]}
        | {
            name: [
                model.mean[k, j, may_weigh(name)].round(3).tolist(),
                model.log_scale[k, j].round(3).tolist(),
            ]
            for j, name in enumerate(MEASURES)
        }
        for k, kind in enumerate(model.kinds)
    }
    weights = dict(zip(MEASURES, model.weight.round(3).tolist(), strict=True))
    text = json.dumps({"credit": CREDIT, "weights": weights, "kinds": kinds}, indent=1)
    return re.sub(r"(?<=[\[\d\],])\n {4,}|\n {3}(?=\])", "", text) + "\n"


if __name__ == "__main__":
    path = Path(str(files("trodden.analysis.modes") / "travellers.json"))
    path.write_text(as_json(fit(examples())), "utf-8")
