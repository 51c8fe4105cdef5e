"""What a model has learnt, and how it fares against people's corrections."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from trodden.analysis.modes.model import METHODS, ModeModel
from trodden.analysis.modes.votes import ALLOWS
from trodden.domain.modes import MODES, Features, Mode

# Weaker dependence is not worth a reader's attention.
NOTABLE_DEPENDENCE = 0.3


def report(
    model: ModeModel, legs: Sequence[Features], corrected: Sequence[tuple[Features, Mode]] = ()
) -> dict[str, Any]:
    """Each function's record on `legs`, each mode's pace, and each method's score on `corrected`.

    A pace of 0.8 means that the mode is a fifth slower than the shipped model expects.

    Args:
        model: One from `train`, or `ModeModel.untrained()`.
        legs: The `features` of some legs.
        corrected: Pairs of a leg's `features` and its true mode.

    Returns:
        `legs`, `method`, `paces`, `corrections` and `functions`. A function's `coverage` and
            `conflicts` are shares of the legs, and its `accuracy` is as the label model judges it.
    """
    return {
        "legs": len(legs),
        "method": model.method,
        "paces": {mode: round(pace, 2) for mode, pace in model.travellers.paces.items()},
        "functions": _functions(model, legs),
        "corrections": agreement(model, corrected),
    }


def agreement(model: ModeModel, corrected: Sequence[tuple[Features, Mode]]) -> dict[str, Any]:
    """The share of these legs to which each method gives the corrected mode."""
    truth = [MODES.index(mode) for _, mode in corrected]
    legs = [leg for leg, _ in corrected]
    votes, scores = model.vote(legs), {}
    for method in METHODS if corrected else ():
        said = replace(model, method=method).probabilities(legs, votes)
        scores[method] = float(np.mean(said.argmax(axis=1) == truth))
    return {"legs": len(corrected), "accuracy": scores}


def _functions(model: ModeModel, legs: Sequence[Features]) -> list[dict[str, Any]]:
    """Two votes conflict where they allow no mode in common."""
    votes = model.vote(legs)
    sets, voted = votes.allowed, votes.allowed > 0
    apart = (sets[:, :, None] & sets[:, None, :]) == 0
    conflicts = (voted & (apart & voted[:, None, :]).any(axis=2)).mean(axis=0)
    right = np.einsum("njy,ny->j", ALLOWS[sets], model.label_model.probabilities(votes))
    return [
        {
            "name": name,
            "coverage": float(voted[:, index].mean()),
            "conflicts": float(conflicts[index]),
            "accuracy": float(right[index] / count) if (count := voted[:, index].sum()) else None,
            "skill": float(model.label_model.skill[index]),
            "correlated_with": [
                other
                for other, kappa in zip(
                    model.names, model.label_model.dependence[index], strict=True
                )
                if other != name and kappa > NOTABLE_DEPENDENCE
            ],
        }
        for index, name in enumerate(model.names)
    ]
