"""Fits the kinds of traveller to the legs at hand, by finding each mode's pace.

No label is needed. Slow riders still coast, halt and turn as riders do, so the legs as a whole are
likelier if bicycles are slow here than if there are many odd runners.
"""

from dataclasses import replace
from itertools import product

import numpy as np

from trodden.analysis.modes.inputs import INPUTS
from trodden.analysis.modes.label_model import normalised
from trodden.analysis.modes.travellers import Travellers
from trodden.domain.arrays import Floats
from trodden.domain.modes import MODES, Mode

# The modes whose pace depends on the people and the place, with the least that a change must add to
# the log likelihood of each of their legs: no kind is described exactly, so with enough legs some
# change always fits better. Cars and buses share their roads, and their kinds already span most.
PACED: dict[tuple[Mode, ...], float] = {("bike",): 0.1, ("car", "bus"): 0.6}
# How each input follows the logarithm of the speed, and that of the acceleration.
BY_SPEED = {"top": 1.0, "unsteadiness": -0.8, "power": 0.8, "climb": 0.7, "cornering": 0.7}
BY_VIGOUR = {"acceleration": 0.8, "unsteadiness": 0.8, "power": 0.8, "cornering": 0.5}
# The changes of those two that are tried, and how much places are thought to differ in each.
PACES = np.array(list(product(np.linspace(-0.5, 0.5, 11), np.linspace(-0.6, 0.6, 5))))
USUAL_CHANGE = np.array([0.12, 0.2])
# The shipped shares of the kinds count as this many legs.
STATED_LEGS = 20
ROUNDS = 6

_SHIFTS = PACES @ [[by.get(name, 0.0) for name in INPUTS] for by in (BY_SPEED, BY_VIGOUR)]
_LOG_PRIOR = -((PACES / USUAL_CHANGE) ** 2).sum(axis=1) / 2
_UNCHANGED = _LOG_PRIOR.argmax()


def adapted(start: Travellers, inputs: Floats, told: Floats, weights: Floats) -> Travellers:
    """`told` is the likelihood of each leg's other evidence under each mode."""
    if not len(inputs):
        return start
    # Paces × legs × kinds. A kind's likelihood depends on the pace of its own mode alone.
    logs = np.array([start.log_likelihoods(inputs - shift) for shift in _SHIFTS])
    fits = np.exp(logs - logs.max(axis=(0, 2), keepdims=True)) * (told @ start.modes.T) + 1e-100
    kinds, share = np.arange(len(start.kinds)), start.share
    pace = np.full(len(kinds), _UNCHANGED)
    for _ in range(ROUNDS):
        for modes, least_gain in PACED.items():
            own = np.isin(start.mode, [MODES.index(mode) for mode in modes])
            others = (share * ~own) @ fits[pace, :, kinds]
            gains = np.log(fits @ (share * own) + others) @ weights + _LOG_PRIOR
            gains[_UNCHANGED] += least_gain * share[own].sum() * weights.sum()
            pace[own] = gains.argmax()
        seen = weights @ normalised(fits[pace, :, kinds].T * share) + STATED_LEGS * start.share
        share = seen / seen.sum()
    # How common each kind is depends on whose legs these are, so it is not carried over to others.
    return replace(start, shift=start.shift + _SHIFTS[pace])
