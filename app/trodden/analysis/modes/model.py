"""A mode model: labelling functions, and what has been learnt about and from their votes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import chain, compress
from typing import Any, Literal, Self, get_args

import numpy as np

from trodden.analysis.modes.end_models import Forest, Network, inputs_of
from trodden.analysis.modes.evidence import COMBINATIONS, evidence_of, with_less_evidence
from trodden.analysis.modes.functions import FUNCTIONS, TELLING_S, LabellingFunction
from trodden.analysis.modes.label_model import LabelModel, majority, normalised
from trodden.analysis.modes.votes import cast_votes
from trodden.domain.arrays import Bools, Floats, Ints
from trodden.domain.errors import InvalidInput
from trodden.domain.modes import MODES, Features

Method = Literal["majority", "label_model", "forest", "network"]
METHODS: tuple[Method, ...] = get_args(Method)
DEFAULT_METHOD: Method = "network"
PARTS: dict[str, Any] = {"label_model": LabelModel, "forest": Forest, "network": Network}
# With fewer legs, an end model would know less than the labelling functions do.
END_MODEL_LEGS = 100
# An end model chooses among the modes to which the votes leave this chance. So one that has seen
# no train, or no map, cannot overrule clear votes for a train.
PLAUSIBLE = 0.05
# A leg's kind is its mode before training, with or without the phone's activity, and on or off
# the map.
KINDS = COMBINATIONS * len(MODES)
# What was learnt applies to the kinds of which training saw this many legs. A model that stretches
# to others, such as one trained before the stops were loaded, does worse than none.
FAMILIAR_LEGS = 30


@dataclass(frozen=True, eq=False)
class ModeModel:
    functions: Sequence[LabellingFunction]
    label_model: LabelModel
    forest: Forest | None = None
    network: Network | None = None
    method: Method = DEFAULT_METHOD
    # How many legs of each kind it was trained on.
    seen: Ints = field(default_factory=lambda: np.zeros(KINDS, np.int64))

    def __post_init__(self) -> None:
        names = [function.name for function in self.functions]
        if not names or len(set(names)) < len(names):
            raise InvalidInput("Give one labelling function or more, each with its own name.")
        if self.method not in METHODS:
            raise InvalidInput(f"The method is one of {METHODS}, not {self.method!r}.")

    @classmethod
    def untrained(cls, functions: Sequence[LabellingFunction] = FUNCTIONS) -> Self:
        """Weighs the votes by the skill that each function states."""
        return cls(functions, _stated(functions))

    @classmethod
    def fit(
        cls,
        legs: Sequence[Features],
        functions: Sequence[LabellingFunction] = FUNCTIONS,
        method: Method = DEFAULT_METHOD,
    ) -> Self:
        if not legs:
            raise InvalidInput("There is no leg to learn from.", "no_legs")
        votes, stated = cast_votes(functions, legs), _stated(functions)
        label_model = LabelModel.fit(votes, stated.skill)
        telling = _telling(legs)
        legs, votes = list(compress(legs, telling)), votes[telling]
        if len(legs) < END_MODEL_LEGS:
            return cls(functions, label_model, method=method, seen=_seen(functions, legs))
        # What the phone and the map tell of a leg teaches the end models to do without them.
        copies = [[leg, *with_less_evidence(leg)] for leg in legs]
        examples = list(chain.from_iterable(copies))
        inputs = inputs_of(examples)
        wanted = np.repeat(label_model.probabilities(votes), list(map(len, copies)), axis=0)
        end_models = Forest.fit(inputs, wanted), Network.fit(inputs, wanted)
        return cls(functions, label_model, *end_models, method, _seen(functions, examples))

    @cached_property
    def stated(self) -> LabelModel:
        """The label model as it was before training."""
        return _stated(self.functions)

    def probabilities(self, legs: Sequence[Features], votes: Ints) -> Floats:
        """Of each mode, for each leg, given the functions' votes on it."""
        if self.method == "majority":
            return majority(votes)
        stated = self.stated.probabilities(votes)
        familiar = _telling(legs) & (self.seen[_kinds(legs, stated)] >= FAMILIAR_LEGS)
        if not familiar.any():
            return stated
        return np.where(familiar[:, None], self._learnt(legs, votes), stated)

    def _learnt(self, legs: Sequence[Features], votes: Ints) -> Floats:
        weighed = self.label_model.probabilities(votes)
        end_model = self.network if self.method == "network" else self.forest
        if self.method == "label_model" or end_model is None:
            return weighed
        odds = end_model.probabilities(inputs_of(legs)) + PLAUSIBLE * weighed
        return normalised(np.where(weighed >= PLAUSIBLE, odds, PLAUSIBLE * weighed))

    def to_arrays(self) -> dict[str, Any]:
        """Everything but the functions' code."""
        return {
            "functions": np.array([function.name for function in self.functions]),
            "method": np.array(self.method),
            "seen": self.seen,
            **{
                f"{name}.{array.name}": getattr(part, array.name)
                for name in PARTS
                if (part := getattr(self, name)) is not None
                for array in fields(part)
            },
        }

    @classmethod
    def from_arrays(
        cls, saved: Mapping[str, Any], functions: Sequence[LabellingFunction] = FUNCTIONS
    ) -> Self:
        by_name = {function.name: function for function in functions}
        names = saved["functions"].tolist()
        if missing := [name for name in names if name not in by_name]:
            raise InvalidInput(f"The model needs the labelling functions {missing}.")
        parts = {
            name: kind(*(saved[f"{name}.{array.name}"] for array in fields(kind)))
            for name, kind in PARTS.items()
            if any(key.startswith(f"{name}.") for key in saved)
        }
        own = [by_name[name] for name in names]
        return cls(own, method=saved["method"].item(), seen=saved["seen"], **parts)


def _telling(legs: Sequence[Features]) -> Bools:
    """Brief legs look alike in every mode, so the end models neither learn nor decide them."""
    return np.array([leg.duration_s > TELLING_S for leg in legs], bool)


def _kinds(legs: Sequence[Features], stated: Floats) -> Ints:
    evidence = np.array(list(map(evidence_of, legs)), np.int64)
    kinds: Ints = evidence * len(MODES) + stated.argmax(axis=1)
    return kinds


def _seen(functions: Sequence[LabellingFunction], legs: Sequence[Features]) -> Ints:
    stated = _stated(functions).probabilities(cast_votes(functions, legs))
    return np.bincount(_kinds(legs, stated), minlength=KINDS)


def _stated(functions: Sequence[LabellingFunction]) -> LabelModel:
    return LabelModel.untrained(np.array([function.skill for function in functions]))
