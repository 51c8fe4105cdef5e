"""How each kind of traveller moves, and so what a leg's motion says of its mode.

`travellers.json` holds the fitted numbers and their credit. `scripts/fit_modes.py` writes it.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any, Self

import numpy as np

from trodden.analysis.modes.inputs import CONDITIONS, INPUTS, MEASURES, MOTION_FUNCTIONS
from trodden.domain.arrays import Floats, Ints
from trodden.domain.modes import MODES, Mode
from trodden.kernels import modes as kernel

# Roughly the shares of a town's legs, in the order of MODES.
PRIOR = np.array([0.3, 0.14, 0.33, 0.11, 0.11, 0.004, 0.005, 0.001])
# The log density of each measure of something that is none of the kinds, and may move anyhow.
STRAY = -1.2
# A bus in traffic moves as the traffic does, a tram as a bus, and a bicycle uphill as a runner. So
# however well a leg fits a kind, motion alone leaves these chances to other modes.
LOOKALIKES: dict[str, dict[Mode, float]] = {
    "walker": {"bike": 0.03, "car": 0.005},
    "jogger": {"bike": 0.03, "car": 0.005},
    "runner": {"bike": 0.03, "car": 0.005},
    "commuter": {"walk": 0.005, "car": 0.01, "bus": 0.003, "train": 0.003},
    "hill rider": {"walk": 0.005, "car": 0.01},
    "racer": {"car": 0.02, "bus": 0.003, "train": 0.003},
    "crawling car": {"bike": 0.03, "bus": 0.1, "train": 0.02},
    "town car": {"bike": 0.005, "bus": 0.12, "train": 0.02},
    "country car": {"bus": 0.12, "train": 0.03},
    "motorway car": {"bus": 0.08, "train": 0.04},
    "town bus": {"bike": 0.005, "car": 0.2, "train": 0.08},
    "coach": {"car": 0.3, "train": 0.05},
    "tram": {"bike": 0.002, "car": 0.15, "bus": 0.3},
    "metro": {"car": 0.08, "bus": 0.04},
    "local train": {"car": 0.05, "bus": 0.03},
    "railway": {"car": 0.03},
    "ship": {"walk": 0.1, "bike": 0.35, "car": 0.05},
}
_FUNCTION = np.array([MOTION_FUNCTIONS.index(function) for function, _ in MEASURES.values()])


def may_weigh(measure: str) -> list[int]:
    """The inputs that a measure's centre depends on."""
    return [INPUTS.index(name) for name in (*CONDITIONS, *MEASURES[measure][1])]


@dataclass(frozen=True, eq=False)
class Travellers:
    """The arrays are those of `travellers.hpp`. Training changes `shift` alone."""

    kinds: tuple[str, ...]
    mode: Ints
    share: Floats
    weight: Floats
    mean: Floats
    log_scale: Floats
    shift: Floats

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        kinds = saved["kinds"].values()
        mean = np.zeros((len(kinds), len(MEASURES), len(INPUTS)))
        for column, name in enumerate(MEASURES):
            mean[:, column, may_weigh(name)] = [kind[name][0] for kind in kinds]
        return cls(
            kinds=tuple(saved["kinds"]),
            mode=np.array([MODES.index(kind["mode"]) for kind in kinds]),
            share=np.array([kind["share"] for kind in kinds]),
            weight=np.array([saved["weights"][name] for name in MEASURES]),
            mean=mean,
            log_scale=np.array([[kind[name][1] for name in MEASURES] for kind in kinds]),
            shift=np.zeros((len(kinds), len(INPUTS))),
        )

    def log_likelihoods(self, inputs: Floats) -> Floats:
        """Of each leg under each kind."""
        return self._kernel.log_likelihoods(inputs)

    def lifts(self, inputs: Floats) -> Floats:
        """For each leg, motion function and mode, the factor on that mode's probability."""
        return self._kernel.lifts(inputs, PRIOR, STRAY)

    @cached_property
    def modes(self) -> Floats:
        """For each kind, the shares of the modes among those who move like it."""
        alike = np.zeros((len(self.kinds), len(MODES)))
        for row, kind in zip(alike, self.kinds, strict=True):
            for mode, share in LOOKALIKES.get(kind, {}).items():
                row[MODES.index(mode)] = share
        alike[np.arange(len(alike)), self.mode] = 1 - alike.sum(axis=1)
        return alike

    @cached_property
    def paces(self) -> dict[Mode, float]:
        """Each mode's speed, as a share of what the shipped model expects."""
        paces = np.exp(self.shift[:, INPUTS.index("top")]).tolist()
        return {MODES[mode]: pace for mode, pace in zip(self.mode.tolist(), paces, strict=True)}

    @cached_property
    def _kernel(self) -> kernel.Travellers:
        return kernel.Travellers(
            self.mean, self.log_scale, self.shift, self.weight, _FUNCTION, self.share, self.modes
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_kernel"}


@cache
def shipped() -> Travellers:
    text = files(__package__).joinpath("travellers.json").read_text("utf-8")
    return Travellers.from_json(json.loads(text))
