"""What a model has learnt about its functions, and how it fares against people's corrections."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from trodden.analysis.modes.model import METHODS, ModeModel
from trodden.analysis.modes.votes import cast_votes
from trodden.domain.modes import MODES, Features, Mode

# Weaker dependence is not worth a reader's attention.
NOTABLE_DEPENDENCE = 0.3


def report(
    model: ModeModel, legs: Sequence[Features], corrected: Sequence[tuple[Features, Mode]] = ()
) -> dict[str, Any]:
    trained = METHODS if model.forest else METHODS[:2]
    truth = [MODES.index(mode) for _, mode in corrected]
    known = [leg for leg, _ in corrected]
    votes, scores = cast_votes(model.functions, known), {}
    for method in trained if corrected else ():
        said = replace(model, method=method).probabilities(known, votes)
        scores[method] = float(np.mean(said.argmax(axis=1) == truth))
    return {
        "legs": len(legs),
        "method": model.method if model.method in trained else "label_model",
        "functions": _functions(model, legs),
        "corrections": {"legs": len(corrected), "accuracy": scores},
    }


def _functions(model: ModeModel, legs: Sequence[Features]) -> list[dict[str, Any]]:
    """Two votes conflict where they allow no mode in common."""
    votes = cast_votes(model.functions, legs)
    voted = votes > 0
    apart = (votes[:, :, None] & votes[:, None, :]) == 0
    conflicts = (voted & (apart & voted[:, None, :]).any(axis=2)).mean(axis=0)
    accuracy, names = model.label_model.accuracy(votes), [f.name for f in model.functions]
    return [
        {
            "name": name,
            "coverage": float(voted[:, index].mean()),
            "conflicts": float(conflicts[index]),
            "accuracy": None if np.isnan(accuracy[index]) else float(accuracy[index]),
            "correlated_with": [
                other
                for other, kappa in zip(names, model.label_model.dependence[index], strict=True)
                if other != name and kappa > NOTABLE_DEPENDENCE
            ],
        }
        for index, name in enumerate(names)
    ]
