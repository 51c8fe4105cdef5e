"""A random forest and a small network, which learn the label model's probabilities from features.

scikit-learn fits them. They are then plain arrays, which predict without it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from trodden.analysis import perceptron
from trodden.analysis.modes.functions import SPORTS
from trodden.analysis.modes.label_model import normalised
from trodden.domain.arrays import Floats, Ints
from trodden.domain.modes import MODES, Features

TREES = 60
DEPTH = 10
HIDDEN_UNITS = 24
# No measure is negative, so this sets a missing one apart.
MISSING = -1.0
_IMPLIED = {said: tuple(said == mode for mode in MODES) for said in (*MODES, None)}


def inputs_of(legs: Sequence[Features]) -> Floats:
    """The measures on a logarithmic scale, and the mode that the sport implies."""
    rows = [leg[:-1] + _IMPLIED[SPORTS.get(leg.sport)] for leg in legs]
    return np.fmax(np.log1p(np.array(rows, np.float64)), MISSING)


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees, in a row. Both children of a leaf are the leaf itself."""

    roots: Ints
    feature: Ints
    threshold: Floats
    children: Ints
    shares: Floats

    @classmethod
    def fit(cls, inputs: Floats, probabilities: Floats) -> Self:
        from sklearn.ensemble import RandomForestRegressor

        forest = RandomForestRegressor(
            TREES, max_depth=DEPTH, min_samples_leaf=2, max_features=0.3, random_state=0
        )
        trees = [tree.tree_ for tree in forest.fit(inputs, probabilities).estimators_]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        local = np.vstack([np.column_stack([t.children_left, t.children_right]) for t in trees])
        itself = np.arange(len(local))[:, None]
        return cls(
            roots,
            np.concatenate([tree.feature for tree in trees]).clip(0),
            np.concatenate([tree.threshold for tree in trees]),
            np.where(local < 0, itself, local + np.repeat(roots, sizes)[:, None]),
            np.vstack([tree.value[:, :, 0] for tree in trees]).round(4),
        )

    def probabilities(self, inputs: Floats) -> Floats:
        # scikit-learn chose the thresholds between single-precision values.
        values = inputs.astype(np.float32).astype(np.float64)
        rows = np.arange(0, values.size, values.shape[1])[:, None]
        nodes = self.roots
        for _ in range(DEPTH):
            right = values.take(rows + self.feature.take(nodes)) > self.threshold.take(nodes)
            nodes = self.children.take(2 * nodes + right)
        return normalised(self.shares.take(nodes, axis=0).sum(axis=1))


@dataclass(frozen=True, eq=False)
class Network:
    """A perceptron with one hidden layer, which takes the inputs unscaled."""

    hidden: Floats
    output: Floats

    @classmethod
    def fit(cls, inputs: Floats, probabilities: Floats) -> Self:
        # The floor keeps an input that hardly varied in training from ruling when it does.
        mean, scale = inputs.mean(axis=0), inputs.std(axis=0).clip(0.2)
        scaled, output = perceptron.fit(
            (inputs - mean) / scale,
            probabilities,
            hidden_layer_sizes=(HIDDEN_UNITS,),
            solver="lbfgs",
            alpha=1.0,
            random_state=0,
        )
        weights = scaled[:-1] / scale[:, None]
        return cls(np.vstack([weights, scaled[-1] - mean @ weights]), output)

    def probabilities(self, inputs: Floats) -> Floats:
        return normalised(perceptron.predict([self.hidden, self.output], inputs))
