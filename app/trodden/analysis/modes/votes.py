"""The votes of labelling functions on legs, as arrays."""

from collections.abc import Sequence
from functools import cache
from itertools import count
from typing import NamedTuple

import numpy as np

from trodden.analysis.modes.functions import Graded, LabellingFunction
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
        self._for_rides = [(column, f.rule) for column, f in enumerate(functions) if f.rule]
        self._for_walks = [each for each in self._for_rides if not functions[each[0]].rides_only]
        names = {f.name: column for column, f in enumerate(functions) if not f.rule}
        self._motion = np.array(list(names.values()), np.int64)
        self._chosen = np.array(list(map(MOTION_FUNCTIONS.index, names)), np.int64)

    def __call__(self, legs: Sequence[Features]) -> Votes:
        cast, sets, strengths = [], [], []
        for first, leg in zip(count(0, self._count), legs, strict=False):
            for column, rule in self._for_rides if leg.riding else self._for_walks:
                if vote := rule(leg):
                    modes, strength = vote if isinstance(vote, Graded) else (vote, 1.0)
                    if strength > 0:
                        cast.append(first + column)
                        sets.append(_bits(modes if isinstance(modes, str) else tuple(modes)))
                        strengths.append(strength)
        allowed = np.zeros((len(legs), self._count), np.int64)
        lifts = np.ones((len(legs), self._count, len(MODES)))
        allowed.put(cast, sets)
        graded = np.minimum(strengths, 1.0)[:, None] * (LIFTS.take(sets, axis=0) - 1)
        lifts.reshape(-1, len(MODES))[cast] = 1 + graded
        if riding := [row for row, leg in enumerate(legs) if leg.riding]:
            motion = self._travellers.lifts(inputs_of([legs[row] for row in riding]))
            shown = (motion >= SHOWN_LIFT) & (motion.cumprod(axis=1) * PRIOR >= SHOWN_CHANCE)
            cells = np.array(riding)[:, None], self._motion
            lifts[cells] = motion[:, self._chosen]
            allowed[cells] = ((shown @ BITS) * (motion[:, :, 0] != 1))[:, self._chosen]
        return Votes(allowed, lifts)


@cache
def _bits(modes: Mode | tuple[Mode, ...]) -> int:
    chosen = {modes} if isinstance(modes, str) else set(modes)
    if not chosen <= set(MODES):
        raise InvalidInput(f"A labelling function voted {modes!r}; the modes are {MODES}.")
    return sum(1 << MODES.index(mode) for mode in chosen)
