"""The end model: a network of radial basis functions, which corrects what motion says.

It learns how the legs move that a sport, a phone, an engine, the map or a person has labelled, and
carries that over to legs that move alike. Far from every leg that it saw, it changes nothing.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from trodden.analysis.modes.inputs import INPUTS
from trodden.analysis.modes.label_model import normalised
from trodden.domain.arrays import Floats
from trodden.domain.modes import MODES

# The inputs that it sees, and the difference in each at which legs begin to look unlike.
WIDTHS = {
    "brevity": 0.2,
    "sparseness": 0.8,
    "top": 0.3,
    "lull": 0.6,
    "crawl": 0.8,
    "halts": 1.0,
    "acceleration": 0.5,
    "unsteadiness": 0.8,
    "bend": 1.0,
}
MOST_CENTRES = 150
# Each round takes the last one's answers for the legs that nothing labels.
ROUNDS = 6
RIDGE = 0.3
# Corrections to the log odds fade out below this size. Those come from a few legs, or from the
# teachers' own errors, and would only turn over legs that are in the balance.
SLIGHT = 1.5

_COLUMNS = [INPUTS.index(name) for name in WIDTHS]
_WIDTHS = np.array(list(WIDTHS.values()))


@dataclass(frozen=True, eq=False)
class EndModel:
    centres: Floats
    # For each centre, what it adds to the logarithm of each mode's odds.
    weights: Floats

    @classmethod
    def untrained(cls) -> Self:
        return cls(np.empty((0, len(WIDTHS))), np.empty((0, len(MODES))))

    def fitted(self, inputs: Floats, untold: Floats, told: Floats, weights: Floats) -> Self:
        """With more centres. `untold` are the odds without the teachers, who say `told`."""
        from scipy.optimize import minimize

        if not len(inputs) or not len(centres := _spread_over(_places(inputs), weights)):
            return self
        untold = normalised(untold * self.factors(inputs))
        near = _nearness(_places(inputs), centres)

        def said(flat: Floats) -> Floats:
            return normalised(untold * np.exp((near @ flat.reshape(-1, len(MODES))).clip(-50, 50)))

        def loss(flat: Floats, wanted: Floats) -> tuple[float, Floats]:
            chances = said(flat)
            slope = near.T @ (chances * weights[:, None] - wanted)
            misfit = -(wanted * np.log(chances)).sum()
            return misfit + RIDGE / 2 * flat @ flat, slope.ravel() + RIDGE * flat

        flat = np.zeros(len(centres) * len(MODES))
        for _ in range(ROUNDS):
            wanted = normalised(said(flat) * told) * weights[:, None]
            flat = minimize(loss, flat, (wanted,), "L-BFGS-B", True, options={"maxiter": 60}).x
        added = flat.reshape(-1, len(MODES))
        return type(self)(np.vstack([self.centres, centres]), np.vstack([self.weights, added]))

    def factors(self, inputs: Floats) -> Floats:
        """On the probability of each mode, for each leg."""
        logs = _nearness(_places(inputs), self.centres) @ self.weights
        factors: Floats = np.exp(logs * (1 - np.exp(-((logs / SLIGHT) ** 4))))
        return factors


def _places(inputs: Floats) -> Floats:
    """An unknown measure lies apart from every known one."""
    places: Floats = np.fmax(inputs[:, _COLUMNS], -6.0) / _WIDTHS
    return places


def _nearness(places: Floats, centres: Floats) -> Floats:
    halved = ((places**2).sum(axis=1)[:, None] + (centres**2).sum(axis=1)) / 2
    nearness: Floats = np.exp(places @ centres.T - halved)
    return nearness


def _spread_over(places: Floats, weights: Floats) -> Floats:
    """Greedily, the places about which the most weight is not yet near a centre."""
    candidates = places[np.argsort(-weights, kind="stable")[: 10 * MOST_CENTRES]]
    near = _nearness(candidates, places)
    left = weights.copy()
    chosen: list[int] = []
    while len(chosen) < MOST_CENTRES and (gains := near @ left).max() > 0.2:
        chosen.append(int(gains.argmax()))
        left *= 1 - near[chosen[-1]]
    return candidates[chosen]
