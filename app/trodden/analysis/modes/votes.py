"""The votes of labelling functions as a matrix of legs by functions.

A vote is a set of modes, held as one bit for each. 0 is an abstention.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from trodden.analysis.modes.functions import LabellingFunction, Vote
from trodden.domain.arrays import Ints
from trodden.domain.errors import InvalidInput
from trodden.domain.modes import MODES, Features, Mode

# Whether each vote allows each mode, and the modes that it allows.
ALLOWS = (np.arange(2 ** len(MODES))[:, None] >> np.arange(len(MODES)) & 1).astype(bool)
ALLOWED = [tuple(mode for mode, on in zip(MODES, row, strict=True) if on) for row in ALLOWS]


def cast_votes(functions: Sequence[LabellingFunction], legs: Sequence[Features]) -> Ints:
    rules = [function.rule for function in functions]
    bits = [_bits(vote) if (vote := rule(leg)) else 0 for leg in legs for rule in rules]
    return np.array(bits, np.int64).reshape(len(legs), len(rules))


def _bits(vote: Vote) -> int:
    return _bits_of((vote,) if isinstance(vote, str) else tuple(vote or ()))


@cache
def _bits_of(modes: tuple[Mode, ...]) -> int:
    if not set(modes) <= set(MODES):
        raise InvalidInput(f"A labelling function voted {modes}; the modes are {MODES}.")
    return sum(1 << MODES.index(mode) for mode in set(modes))
