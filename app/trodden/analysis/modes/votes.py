"""The votes of labelling functions on legs, as arrays."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from trodden.analysis.modes.functions import Graded, LabellingFunction, Modes
from trodden.analysis.modes.inputs import MOTION_FUNCTIONS, inputs_of
from trodden.analysis.modes.travellers import PRIOR, Travellers
from trodden.domain.arrays import Floats, Ints
from trodden.domain.errors import InvalidInput
from trodden.domain.modes import MODES, Features, Mode

# A set of modes is held as one bit for each, and 0 is an abstention.
BITS = 1 << np.arange(len(MODES))
ALLOWS = (np.arange(2 ** len(MODES))[:, None] & BITS) > 0
ALLOWED = [tuple(mode for mode, on in zip(MODES, row, strict=True) if on) for row in ALLOWS]
# The chance that each set holds the true mode by luck.
LUCK = np.append(1.0, ALLOWS[1:] @ PRIOR)
# The lifts of a whole vote for each set. No rule knows of `unknown`, so none speaks against it.
LIFTS = np.vstack([np.ones(len(MODES)), ALLOWS[1:] / LUCK[1:, None]])
LIFTS[:, -1] = LIFTS[:, -1].clip(1)
# A vote on motion shows as the modes that it does not halve, of those that still have a chance.
SHOWN_LIFT = 0.5
SHOWN_CHANCE = 0.01


class Votes(NamedTuple):
    """Each array has a row for each leg, and a column for each function."""

    # The set of modes that the vote allows.
    allowed: Ints
    # For each mode, how much likelier one who knows is to cast this vote than one who guesses.
    lifts: Floats


class Voters:
    """Some functions, laid out to vote quickly."""

    def __init__(self, functions: Sequence[LabellingFunction], travellers: Travellers) -> None:
        self._travellers, self._count = travellers, len(functions)
        self._rules = [(column, f.rule) for column, f in enumerate(functions) if f.rule]
        names = {f.name: column for column, f in enumerate(functions) if not f.rule}
        self._motion = np.array(list(names.values()), np.int64)
        self._chosen = np.array(list(map(MOTION_FUNCTIONS.index, names)), np.int64)

    def __call__(self, legs: Sequence[Features]) -> Votes:
        allowed = np.zeros((len(legs), self._count), np.int64)
        strengths = np.zeros((len(legs), self._count, 1))
        for row, leg in enumerate(legs):
            for column, rule in self._rules:
                if vote := rule(leg):
                    modes, strength = vote if isinstance(vote, Graded) else (vote, 1.0)
                    if strength > 0:
                        allowed[row, column] = _bits(modes)
                        strengths[row, column, 0] = min(strength, 1.0)
        lifts = 1 + strengths * (LIFTS[allowed] - 1)
        if riding := [row for row, leg in enumerate(legs) if leg.riding]:
            motion = self._travellers.lifts(inputs_of([legs[row] for row in riding]))
            shown = (motion >= SHOWN_LIFT) & (motion.cumprod(axis=1) * PRIOR >= SHOWN_CHANCE)
            cells = np.array(riding)[:, None], self._motion
            lifts[cells] = motion[:, self._chosen]
            allowed[cells] = ((shown @ BITS) * (motion[:, :, 0] != 1))[:, self._chosen]
        return Votes(allowed, lifts)


def _bits(modes: Modes) -> int:
    return _bits_of(modes if isinstance(modes, str | tuple) else tuple(modes))


@cache
def _bits_of(modes: Mode | tuple[Mode, ...]) -> int:
    chosen = {modes} if isinstance(modes, str) else set(modes)
    if not chosen <= set(MODES):
        raise InvalidInput(f"A labelling function voted {modes!r}; the modes are {MODES}.")
    return sum(1 << MODES.index(mode) for mode in chosen)
