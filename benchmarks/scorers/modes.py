"""Score transport-mode labels, fix by fix, against the sets in data/modes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

MAX_WEIGHT_S = 30.0

Journeys = Mapping[str, pd.DataFrame]
Predictions = Mapping[str, Sequence[str | None] | np.ndarray | pd.Series]


def read_journeys(file: str | Path) -> dict[str, pd.DataFrame]:
    """Each journey's fixes in time order. Empty text is "", empty numbers are NaN."""
    text = ["user", "journey", "phone_activity", "label"]
    fixes = pd.read_csv(file, dtype=dict.fromkeys(text, str))
    fixes[text] = fixes[text].fillna("")
    fixes["time"] = pd.to_datetime(fixes["time"], format="ISO8601", utc=True)
    return {
        str(name): journey.reset_index(drop=True)
        for name, journey in fixes.groupby("journey", sort=False)
    }


def weights(journey: pd.DataFrame) -> np.ndarray:
    """Seconds until the next fix, capped. The last fix repeats the one before it."""
    gaps = -journey["time"].diff(-1).dt.total_seconds()
    return gaps.ffill().fillna(1.0).clip(upper=MAX_WEIGHT_S).to_numpy()


def f1_by_class(
    truth: Journeys, predicted: Predictions, merge_bus_into_car: bool
) -> dict[str, float]:
    """Time-weighted F1, over labelled fixes, of each class that occurs in `truth`.

    `truth` comes from `read_journeys`. `predicted` maps a journey to one mode for
    each of its fixes, labelled or not. None, "", any other word and a missing
    journey all count as wrong.
    """
    parts = []
    for name, journey in truth.items():
        guess = list(predicted.get(name, [None] * len(journey)))
        if len(guess) != len(journey):
            raise ValueError(f"{name}: {len(guess)} modes for {len(journey)} fixes")
        parts.append(journey[["label"]].assign(guess=guess, weight=weights(journey)))
    fixes = pd.concat(parts).query("label != ''").fillna({"guess": ""})
    if merge_bus_into_car:
        fixes = fixes.replace("bus", "car")
    scores = {}
    for mode in sorted(set(fixes["label"])):
        real, said = fixes["label"].eq(mode), fixes["guess"].eq(mode)
        seconds = [fixes["weight"][rows].sum() for rows in (real & said, real, said)]
        scores[mode] = float(2 * seconds[0] / (seconds[1] + seconds[2]))
    return scores


def macro_f1(truth: Journeys, predicted: Predictions, merge_bus_into_car: bool) -> float:
    """The plain mean of `f1_by_class`."""
    scores = f1_by_class(truth, predicted, merge_bus_into_car)
    return sum(scores.values()) / len(scores)
