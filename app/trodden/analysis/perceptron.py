"""Small neural networks that scikit-learn fits, as plain arrays that predict without it.

A layer is a matrix of weights, with its biases as the last row. Hidden units are rectified.
"""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trodden.domain.arrays import Floats


def fit(inputs: NDArray[Any], outputs: NDArray[Any], **options: Any) -> list[Floats]:
    """`options` are those of MLPRegressor."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    # Stopping early is meant: the last rounds would learn the examples by heart.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network = MLPRegressor(**options).fit(inputs, outputs)
    pairs = zip(network.coefs_, network.intercepts_, strict=True)
    return [np.vstack(pair).astype(np.float64) for pair in pairs]


def predict(layers: Sequence[Floats], inputs: Floats) -> Floats:
    *hidden, last = layers
    for layer in hidden:
        inputs = np.maximum(inputs @ layer[:-1] + layer[-1], 0)
    outputs: Floats = inputs @ last[:-1] + last[-1]
    return outputs
