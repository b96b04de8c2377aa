"""The losses in float64, from their definitions, and gradients by finite differences."""

from itertools import pairwise

import numpy as np
from scipy.special import xlogy

from ceptron.base.activations import ACTIVATIONS
from ceptron.model.network import Network


def random_network(rng, sizes, activations, scale=1.0):
    network = Network.zeros(sizes, activations)
    spread = np.concatenate([np.full((p + 1) * q, scale / np.sqrt(p)) for p, q in pairwise(sizes)])
    return network.with_flat(
        (rng.normal(size=network.n_parameters) * spread).astype(np.float32).astype(float)
    )


def mean_loss(network, x, t, loss, weights=None):
    output = network.activations[-1]
    y = ACTIVATIONS[output](network.forward(x))
    miss = np.abs(y - t)
    if loss == "log_loss":
        y, t = ((y + 1) / 2, (t + 1) / 2) if output == "tanh" else (y, t)
        cells = -t * np.log(y) if output == "softmax" else -t * np.log(y) - (1 - t) * np.log(1 - y)
    elif loss == "poisson":
        cells = xlogy(t, t / y) - t + y
    elif loss == "huber":
        cells = np.where(miss < 1, miss**2 / 2, miss - 0.5)
    else:
        cells = {"squared_error": miss**2 / 2, "absolute_error": miss, "injected": t * y}[loss]
    return np.average(np.nansum(cells, axis=1), weights=weights)


def differences(function, point, step=1e-6):
    return np.array(
        [
            (function(point + d) - function(point - d)) / (2 * step)
            for d in step * np.eye(len(point))
        ]
    )


def gradient(network, x, t, loss, weights=None):
    return differences(
        lambda flat: mean_loss(network.with_flat(flat), x, t, loss, weights), network.flat()
    )


# scikit-learn's checks that we cannot pass. test_reported_cases.py has our own test of weights.
EXEMPT = {
    f"check_sample_weight_equivalence_on_{kind}_data": "needs a relative tolerance of 1e-7"
    for kind in ("dense", "sparse")
}
