"""A mode model: labelling functions, and what has been learnt about and from their votes."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, Literal, Self, get_args

import numpy as np

from trodden.analysis.modes.adaptation import adapted
from trodden.analysis.modes.end_model import EndModel
from trodden.analysis.modes.functions import FUNCTIONS, LabellingFunction, ramp
from trodden.analysis.modes.inputs import inputs_of
from trodden.analysis.modes.label_model import LabelModel, majority, normalised
from trodden.analysis.modes.travellers import PRIOR, Travellers, shipped
from trodden.analysis.modes.votes import Voters, Votes
from trodden.domain.arrays import Floats
from trodden.domain.errors import InvalidInput
from trodden.domain.modes import MODES, Features, Mode

Method = Literal["majority", "label_model", "network"]
METHODS: tuple[Method, ...] = get_args(Method)
DEFAULT_METHOD: Method = "network"
# A leg this long counts in full. Brief ones look alike in every mode, and count for less.
TELLING_S = 600.0
# People correct few of the legs that are wrong, so each correction stands for this many.
CORRECTION_LEGS = 10
# A mode's pace begins to show in a leg this long, and shows as well in this many as in more.
PACE_SHOWS_S = (300.0, 900.0)
MOST_PACED_LEGS = 3000


@dataclass(frozen=True, eq=False)
class ModeModel:
    """What labels legs. `ModeModel.untrained()` is the shipped one, and `train` makes others."""

    functions: Sequence[LabellingFunction]
    label_model: LabelModel
    travellers: Travellers = field(default_factory=shipped)
    end_model: EndModel = field(default_factory=EndModel.untrained)
    method: Method = DEFAULT_METHOD
    # The untrained model that this one came from, if it is trained.
    origin: "ModeModel | None" = None

    def __post_init__(self) -> None:
        if not self.names or len(set(self.names)) < len(self.names):
            raise InvalidInput("Give one labelling function or more, each with its own name.")
        if self.method not in METHODS:
            raise InvalidInput(f"The method is one of {METHODS}, not {self.method!r}.")

    @classmethod
    def untrained(cls, functions: Sequence[LabellingFunction] = FUNCTIONS) -> Self:
        """Weighs the votes by the skill that each function states."""
        return cls(functions, LabelModel.untrained(np.array([f.skill for f in functions])))

    def trained(
        self, legs: Sequence[Features], corrected: Sequence[Mode | None] | None = None
    ) -> Self:
        """This model, fitted further. `corrected` has the mode of each leg that a person gave."""
        if not legs:
            raise InvalidInput("There is no leg to learn from.", "no_legs")
        labels = corrected or [None] * len(legs)
        known = np.array([[said in (mode, None) for mode in MODES] for said in labels], np.float64)
        weights = np.array(
            [
                CORRECTION_LEGS if said else ramp(leg.duration_s, 0, TELLING_S)
                for leg, said in zip(legs, labels, strict=True)
            ],
            np.float64,
        )
        rides = np.flatnonzero([leg.riding for leg in legs])
        inputs = inputs_of([leg for leg in legs if leg.riding])
        ruled = np.array([function.rule is not None for function in self.functions])
        teaches = np.array([function.teaches for function in self.functions])

        told = known * self.label_model.factors(self.vote(legs))[:, ruled].prod(axis=1)
        lasting = np.array([ramp(leg.duration_s, *PACE_SHOWS_S) for leg in legs if leg.riding])
        some = np.flatnonzero(lasting)[:MOST_PACED_LEGS]
        travellers = adapted(self.travellers, inputs[some], told[rides[some]], lasting[some])

        votes = Voters(self.functions, travellers)(legs)
        label_model = self.label_model.fitted(votes, known, teaches)

        factors = label_model.factors(votes)[rides]
        untold = PRIOR * factors[:, ~teaches].prod(axis=1)
        told = known[rides] * factors[:, teaches].prod(axis=1)
        end_model = self.end_model.fitted(inputs, untold, told, weights[rides])
        return type(self)(
            self.functions, label_model, travellers, end_model, self.method, self.stated
        )

    @cached_property
    def names(self) -> list[str]:
        """Those of the functions, in the order of their votes."""
        return [function.name for function in self.functions]

    @cached_property
    def vote(self) -> Voters:
        """Gives the functions' votes on some legs."""
        return Voters(self.functions, self.travellers)

    @cached_property
    def stated(self) -> "ModeModel":
        """The model as it was before any training."""
        return self.origin or (
            replace(self, method=DEFAULT_METHOD) if self.method == "majority" else self
        )

    def probabilities(self, legs: Sequence[Features], votes: Votes) -> Floats:
        """Of each mode, for each leg, given the functions' votes on it."""
        if self.method == "majority":
            return majority(votes)
        weighed = self.label_model.probabilities(votes)
        if self.method == "label_model" or not len(self.end_model.centres):
            return weighed
        if rides := [row for row, leg in enumerate(legs) if leg.riding]:
            factors = self.end_model.factors(inputs_of([legs[row] for row in rides]))
            weighed[rides] = normalised(weighed[rides] * factors)
        return weighed

    def to_arrays(self) -> dict[str, Any]:
        """Everything that was learnt, for `np.savez`. The functions' code is not in it."""
        return {
            "functions": np.array(self.names),
            "method": np.array(self.method),
            "shift": self.travellers.shift,
            **{name: getattr(self.label_model, name) for name in ("skill", "dependence")},
            **vars(self.end_model),
        }

    @classmethod
    def from_arrays(
        cls, saved: Mapping[str, Any], functions: Sequence[LabellingFunction] = FUNCTIONS
    ) -> Self:
        """The inverse of `to_arrays`, given the functions that the model was trained with."""
        by_name = {function.name: function for function in functions}
        names = saved["functions"].tolist()
        if "shift" not in saved:
            warnings.warn(
                "This mode model was saved by trodden 0.2 or earlier, whose functions have been"
                " replaced. The shipped model stands in for it: train it again.",
                stacklevel=2,
            )
            return cls.untrained(functions)
        if missing := [name for name in names if name not in by_name]:
            raise InvalidInput(f"The model needs the labelling functions {missing}.")
        origin = cls.untrained([by_name[name] for name in names])
        return cls(
            origin.functions,
            LabelModel(saved["skill"], saved["dependence"]),
            replace(shipped(), shift=saved["shift"]),
            EndModel(saved["centres"], saved["weights"]),
            saved["method"].item(),
            origin,
        )


@cache
def shipped_model() -> ModeModel:
    return ModeModel.untrained()
